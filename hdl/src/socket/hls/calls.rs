//! Calls the function for each step whose arrays are ready, with the `ap_ctrl_hs` handshake.

use tilewright_design::{HlsArray, Role};
use tilewright_model::{Direction, Operand};
use tilewright_rtl::{Bundle, Signal, all, module};

use super::array::{SLOTS, build_array};
use super::bank::Function;
use super::layout::Layout;
use super::stalls::{Supply, state};
use crate::costs::Sweep;
use crate::socket::attached::AttachedKernel;
use crate::socket::offer::{Acquisition, Socket, has_buffer};
use crate::socket::pins::KernelPins;
use crate::socket::stream;
use crate::walk::Steps;

/// The name of an array's module.
pub(crate) fn array_name(operand: &Operand) -> String {
    format!("{}_array", operand.name)
}

pub(crate) fn attach(
    socket: &Socket,
    pins: &KernelPins,
    arrays: &[HlsArray],
    allows_stray_reads: bool,
) -> AttachedKernel {
    let (job, card) = (socket.job, socket.job.card);
    let is_array = |operand| arrays.iter().any(|array| [array.input, array.output].contains(&Some(operand)));
    let acquisition = |operand: usize| match card.operands[operand].direction {
        _ if !is_array(operand) => Acquisition::EachStep,
        Direction::Input => Acquisition::TileStart,
        Direction::Output => Acquisition::TileEnd,
    };
    let offers = Vec::from_iter((0..card.operands.len()).map(|operand| socket.offer(operand, acquisition(operand))));

    let (mut accesses, mut faults) = (vec![None; offers.len()], Vec::new());
    let (mut sweeps, mut copies, mut slot_words) = (Vec::new(), Vec::new(), vec![0; offers.len()]);
    for operand in (0..offers.len()).filter(|&operand| !is_array(operand)) {
        let port = stream::connect(socket, pins, operand, &offers[operand]);
        accesses[operand] = Some(port.access);
        faults.extend(port.fault);
        sweeps.push(port.costs);
    }

    let purpose = "Calls the HLS function for each step, once its arrays are loaded.";
    let (state, returns, is_finished) = module("calls", purpose, || {
        let is_running = Signal::flag("is_running");
        // Some functions hold `ap_done` high while they are idle.
        let returns = (is_running & pins.require(Role::Done)).named("returns");
        let function = Function { pins, is_running, returns, allows_stray_reads, has_unknowns: socket.has_unknowns };
        let (steps, calls) = (Steps::new(job), Signal::wire("calls_function", 1));
        let stream =
            |&Sweep { operand, .. }| Supply::of_stream(&card.operands[operand].name, &offers[operand], returns);
        let (mut are_loaded, mut supplies) = (Vec::new(), Vec::from_iter(sweeps.iter().map(stream)));
        for array in arrays {
            let operand = &card.operands[array.operand()];
            let (lifetime, name) = (steps.data.lifetime(operand), |what| format!("{}_{what}", operand.name));
            let leaves_slot = (returns & lifetime.ends.held(&name("call_is_last"), calls)).named(&name("leaves_slot"));
            let purpose = "One array of the HLS function: two slots, and the copies into and out of them.";
            let layout = Layout::new(card, array, function.writes_with_both_ports(array));
            let built =
                module(&array_name(operand), purpose, || build_array(job, &function, &layout, &offers, leaves_slot));
            let is_loaded = has_buffer(&name("is_loaded"), lifetime, built.limit);
            are_loaded.push(is_loaded);
            supplies.push(Supply::of_array(&operand.name, &built, is_loaded, is_running));
            faults.push(built.fault);
            for copy in built.copies {
                accesses[copy.costs.operand] = Some(copy.access);
                slot_words[copy.costs.operand] = layout.bank_words();
                copies.push(copy.costs);
            }
        }

        pins.send_tile(None, &steps.data.tile(job).staged("call_axis", calls));
        let steps = steps.take_when(all(are_loaded) & (!is_running | returns));
        calls.drive(steps.valid.named("calls_function"));
        is_running.when(calls, 1).when(returns, 0);
        pins.send(Role::Start, Signal::flag("start").when(calls, 1).when(pins.require(Role::Ready) | returns, 0));
        let has_ended = (steps.data.is_finished & !is_running).named("has_returned_for_good");
        let has_outputs = card.operands_going(Direction::Output).next().is_some();
        (state(&supplies, is_running, has_ended, has_outputs), returns, has_ended)
    });

    let mut kernel = AttachedKernel::new(&offers, accesses.into_iter().flatten().collect(), sweeps);
    (kernel.costs.copies, kernel.costs.array_slots, kernel.costs.slot_words) = (copies, SLOTS, slot_words);
    AttachedKernel { state, ends_step: returns, is_finished: kernel.is_finished & is_finished, faults, ..kernel }
}
