//! The `window` interface: the kernel sees the neighbourhood of `lanes` elements, and answers `latency` cycles later.
//!
//! Each input tile is read once, in groups of `lanes` elements. Delay lines bring back the rows and planes before a
//! group, and a shift register the groups before it. Nothing stalls once a tile has begun.

mod gearbox;
mod neighbours;
mod sweep;

use tilewright_model::{Card, Direction};

use self::sweep::{Geometry, sweep};
use super::{Access, Offer};
use crate::rtl::{Bundle, Pins, Signal, bundle, module};

/// What the kernel sees in one cycle.
pub(crate) struct Windows {
    /// A bit for each lane that holds an element of the tile.
    pub valid: Signal,
    /// The position of lane 0 on each axis.
    pub position: Vec<Signal>,
    /// For each input, `lanes` elements and their halo, in memory order from the lowest bits up.
    pub inputs: Vec<Signal>,
}

bundle! {
    /// Something that travels beside the data, and whether it is there.
    struct Slot {
        valid: Signal,
        beat: sweep::Beat,
    }
}

impl Slot {
    fn after(&self, name: &str, cycles: u32) -> Self {
        (1..=cycles).fold(self.clone(), |slot, cycle| Self {
            valid: slot.valid.pulse(&format!("{name}{cycle}_valid")),
            beat: slot.beat.delayed(&format!("{name}{cycle}")),
        })
    }
}

/// `kernel` returns `lanes` elements for each output.
pub(crate) fn attach(
    card: &Card,
    offers: &[Offer],
    latency: u32,
    kernel: impl FnOnce(&Windows) -> Vec<Signal>,
) -> Vec<Access> {
    let geometry = Geometry::new(card);
    let (acquire, slot, mut accesses, windows) = module("window_reader", || {
        let (acquire, issued) = sweep(&geometry, offers);
        let (mut accesses, mut inputs, mut slot) = (Vec::new(), Vec::new(), issued.after("idle", 1));
        let groups = card.operands_going(Direction::Input).map(|(input, operand)| {
            let (access, group) = module(&format!("{}_gearbox", operand.name), || {
                gearbox::read(&geometry, input, &offers[input], acquire, &issued)
            });
            accesses.push(access);
            group
        });
        let groups: Vec<_> = groups.collect();
        if !groups.is_empty() {
            let grouped = issued.after("read", gearbox::read_latency(&geometry));
            for ((input, operand), group) in card.operands_going(Direction::Input).zip(groups) {
                inputs.push(module(&format!("{}_neighbours", operand.name), || {
                    neighbours::gather(&geometry, input, group, &grouped)
                }));
            }
            slot = grouped.after("gather", neighbours::latency(&geometry));
        }
        let is_due = slot.valid & slot.beat.is_last_beat & slot.beat.yields;
        let windows = Windows {
            valid: is_due.mux(slot.beat.lanes, 0).named("valid"),
            position: slot.beat.position.clone(),
            inputs,
        };
        (acquire, slot, accesses, windows)
    });
    let results = kernel(&windows);
    module("window_writer", || {
        let slot = slot.after("kernel", latency);
        for ((output, operand), result) in card.operands_going(Direction::Output).zip(results) {
            accesses.push(module(&format!("{}_gearbox", operand.name), || {
                gearbox::write(&geometry, output, &offers[output], acquire, &slot, result)
            }));
        }
    });
    accesses
}

/// The ports of a kernel of the user's.
pub(crate) fn connect(pins: &impl Pins, card: &Card, windows: &Windows) -> Vec<Signal> {
    pins.send("valid", windows.valid);
    for (axis, &position) in card.axes.iter().zip(&windows.position) {
        pins.send(&format!("position_{}", axis.name), position);
    }
    for ((_, input), &window) in card.operands_going(Direction::Input).zip(&windows.inputs) {
        pins.send(&format!("{}_window", input.name), window);
    }
    let geometry = Geometry::new(card);
    card.operands_going(Direction::Output)
        .map(|(output, named)| pins.receive(&format!("{}_result", named.name), 8 * geometry.group_bytes(output)))
        .collect()
}
