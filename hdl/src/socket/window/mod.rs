//! The `window` interface: the kernel sees the neighbourhood of `lanes` elements, and answers `latency` cycles later.
//!
//! Each input tile is read once, in groups of `lanes` elements. Delay lines bring back the rows and planes before a
//! group, and a shift register the groups before it. Nothing stalls once a tile has begun.

mod neighbours;

use tilewright_design::{Pin, Role};
use tilewright_model::{Card, Direction, Halo};

use super::groups::{Geometry, Slot, gearbox, sweep};
use super::{Attached, KernelPins, Socket};
use crate::Sweep;
use crate::rtl::{Signal, all, module};

/// What the kernel sees in one cycle.
pub(crate) struct Windows {
    /// A bit for each lane that holds an element of the tile.
    pub valid: Signal,
    /// The position of lane 0 on each axis.
    pub position: Vec<Signal>,
    /// For each input, `lanes` elements and their halo, in memory order from the lowest bits up.
    pub inputs: Vec<Signal>,
}

/// `kernel` returns `lanes` elements for each output.
pub(crate) fn attach(
    socket: &Socket,
    lanes: u32,
    latency: u32,
    kernel: impl FnOnce(&Windows) -> Vec<Signal>,
) -> Attached {
    let (card, offers) = (socket.job.card, socket.offers());
    let geometry = Geometry::of_window(card, lanes);
    let mut accesses = Vec::new();
    let (acquire, slot, windows) = module("window_reader", || {
        let (origin, sizes) = offers[0].axes.iter().map(|axis| (axis.origin, axis.size)).unzip();
        let (acquire, beats) = sweep(&geometry, all(offers.iter().map(|offer| offer.available)), origin, sizes, ());
        let (valid, (beat, ())) = beats.take_when(Signal::high());
        let issued = Slot { valid, beat };
        let grouped = issued.after("read", gearbox::read_latency(&geometry));
        let inputs = card.operands_going(Direction::Input).map(|(input, operand)| {
            module(&operand.name, || {
                let (access, group) = gearbox::read(&geometry, input, offers[input].read_data, acquire, &issued);
                accesses.push(access);
                neighbours::gather(&geometry, input, operand.halo, group, &grouped)
            })
        });
        let (inputs, slot) = (inputs.collect(), grouped.after("gather", neighbours::latency(&geometry)));
        let valid = (slot.has_group() & slot.beat.yields).mux(slot.beat.lanes, 0).named("valid");
        (acquire, slot.clone(), Windows { valid, position: slot.beat.position, inputs })
    });
    let results = kernel(&windows);
    module("window_writer", || {
        let slot = slot.after("kernel", latency);
        let outputs = card.operands_going(Direction::Output).zip(results);
        accesses.extend(outputs.map(|((output, operand), result)| {
            module(&operand.name, || gearbox::write(&geometry, output, acquire, &slot, result))
        }));
    });
    Attached::new(&offers, accesses)
}

pub(crate) fn pace(card: &Card, lanes: u32, latency: u32) -> Sweep {
    let geometry = Geometry::of_window(card, lanes);
    let ours = gearbox::read_latency(&geometry) + neighbours::latency(&geometry) + gearbox::write_latency(&geometry);
    geometry.pace(0, 0, Halo::default(), ours + latency)
}

/// The ports of a kernel of the user's.
pub(crate) fn connect(pins: &KernelPins, card: &Card, windows: &Windows) -> Vec<Signal> {
    pins.send(Role::WindowValid, windows.valid);
    windows.position.iter().enumerate().for_each(|(axis, &position)| pins.send(Role::Position(axis), position));
    windows.inputs.iter().enumerate().for_each(|(input, &window)| pins.send(Role::Operand(input, Pin::Window), window));
    card.operands_going(Direction::Output).map(|(output, _)| pins.require(Role::Operand(output, Pin::Result))).collect()
}
