//! The `hls` interface: one call of a Vitis HLS function for each step.
//!
//! The function's arrays are dense, an item wide and perhaps banked, which the scratchpad's buffers are not. So each
//! array has two slots of its own, and a tile is copied into or out of one while the function works on the other.

mod array;
mod bank;

use tilewright_design::{HlsArray, Role};
use tilewright_model::{Card, Operand};

use self::array::Array;
use super::{Attached, KernelPins, Pace, Socket, has_buffer, stream};
use crate::Sweep;
use crate::rtl::{Bundle, Signal, all, module};
use crate::walk::Steps;

pub(crate) fn is_array(arrays: &[HlsArray], operand: usize) -> bool {
    arrays.iter().any(|array| [array.input, array.output].contains(&Some(operand)))
}

pub(crate) fn array_name(operand: &Operand) -> String {
    format!("{}_array", operand.name)
}

/// The copies into and out of the slots.
pub(crate) fn pace(card: &Card, arrays: &[HlsArray]) -> Vec<Sweep> {
    let copies = arrays.iter().flat_map(|array| {
        let copy = |operand, latency| array::geometry(card, array, operand).pace_of_operand(card, operand, latency);
        [array.input.map(|input| copy(input, 0)), array.output.map(|output| copy(output, array::PLACE_LATENCY + 1))]
    });
    copies.flatten().collect()
}

pub(crate) fn attach(socket: &Socket, pins: &KernelPins, arrays: &[HlsArray], allows_stray_reads: bool) -> Attached {
    let (job, card) = (socket.job, socket.job.card);
    let is_array = |operand| is_array(arrays, operand);
    let offers = Vec::from_iter(
        (0..card.operands.len())
            .map(|operand| socket.offer(operand, if is_array(operand) { Pace::EachTile } else { Pace::EachStep })),
    );
    let (mut accesses, mut misdeeds) = (vec![None; offers.len()], Vec::new());
    for operand in (0..offers.len()).filter(|&operand| !is_array(operand)) {
        let port = stream::connect(socket, pins, operand, &offers[operand]);
        accesses[operand] = Some(port.access);
        misdeeds.extend(port.misdeed);
    }

    let (is_running, returns, is_finished) = module("calls", || {
        let is_running = Signal::flag("is_running");
        // Some functions hold `ap_done` high while they are idle.
        let returns = (is_running & pins.require(Role::Done)).named("returns");
        let (steps, calls) = (Steps::new(job), Signal::wire("calls", 1));
        let mut are_loaded = Vec::new();
        for array in arrays {
            let operand = &card.operands[array.operand()];
            let stay = steps.data.stay(operand);
            let leaves_slot = returns & stay.ends.held(&format!("{}_is_left", operand.name), calls);
            let array = module(&array_name(operand), || {
                Array { socket, pins, array, is_running, returns, leaves_slot, allows_stray_reads }
                    .build(&offers, &mut accesses)
            });
            are_loaded.push(has_buffer(stay, array.limit));
            misdeeds.push(array.misdeed);
        }

        pins.send_tile(None, &steps.data.tile(job).held("call", calls));
        let (is_taken, steps) = steps.take_when(all(are_loaded) & (!is_running | returns));
        calls.drive(is_taken);
        is_running.when(calls, 1).when(returns, 0);
        pins.send(Role::Start, Signal::flag("start").when(calls, 1).when(pins.require(Role::Ready) | returns, 0));
        (is_running, returns, steps.is_finished & !is_running)
    });
    let attached = Attached::new(&offers, accesses.into_iter().flatten().collect());
    Attached {
        is_busy: is_running,
        ends_step: returns,
        is_finished: attached.is_finished & is_finished,
        misdeeds,
        ..attached
    }
}
