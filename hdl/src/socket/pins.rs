//! A kernel's ports, by what they are for.

use tilewright_design::{Role, TileFact, Wiring};
use tilewright_rtl::{Pins, Signal, clock};

use super::offer::Socket;
use crate::walk::TileAxis;

pub(crate) struct KernelPins<'a> {
    pins: &'a dyn Pins,
    wiring: &'a Wiring,
}

impl<'a> KernelPins<'a> {
    /// Connects the ports that every interface has.
    pub fn new(pins: &'a dyn Pins, wiring: &'a Wiring, socket: &Socket) -> Self {
        for (port, role) in wiring.wires() {
            match role {
                Role::Clock => pins.send(&port.name, clock()),
                Role::Reset => pins.send(&port.name, socket.reset),
                Role::ResetLow => pins.send(&port.name, (!socket.reset).named("kernel_reset_n")),
                Role::Param(param) => pins.send(&port.name, socket.job.param(param)),
                Role::High => pins.send(&port.name, Signal::ones(port.bits)),
                Role::Low => pins.send(&port.name, Signal::zero(port.bits)),
                Role::Ignored => _ = pins.receive(&port.name, port.bits),
                _ => {}
            }
        }
        Self { pins, wiring }
    }

    pub fn bits(&self, role: Role) -> Option<u32> {
        self.wiring.port(role).map(|port| port.bits)
    }

    /// Drives the kernel's inputs for `role`, if it has any.
    pub fn send(&self, role: Role, value: Signal) {
        self.wiring
            .wires()
            .filter(|&(_, own)| own == role)
            .for_each(|(port, _)| self.pins.send(&port.name, value.resize(port.bits)));
    }

    /// The kernel's output for `role`, if it has one. Call it once for a role.
    pub fn receive(&self, role: Role) -> Option<Signal> {
        self.wiring.port(role).map(|port| self.pins.receive(&port.name, port.bits))
    }

    /// An output that the design has been checked to have.
    pub fn require(&self, role: Role) -> Signal {
        self.receive(role).unwrap_or_else(|| unreachable!("the kernel has a port for {role:?}"))
    }

    pub fn send_tile(&self, operand: Option<usize>, tile: &[TileAxis]) {
        for (axis, tile) in tile.iter().enumerate() {
            facts(tile).into_iter().for_each(|(fact, value)| self.send(Role::Tile { operand, axis, fact }, value));
        }
    }

    /// `tile` with no bits for what the kernel does not take, so that a FIFO need not store it.
    pub fn taken_of(&self, tile: &[TileAxis]) -> Vec<TileAxis> {
        let trim = |(axis, tile)| {
            let taken = |(fact, value): (_, Signal)| {
                value.resize(self.bits(Role::Tile { operand: None, axis, fact }).unwrap_or(0).min(value.width()))
            };
            let [origin, size, is_first, is_last] = facts(tile).map(taken);
            TileAxis { origin, size, is_first, is_last }
        };
        tile.iter().enumerate().map(trim).collect()
    }
}

fn facts(tile: &TileAxis) -> [(TileFact, Signal); 4] {
    [
        (TileFact::Origin, tile.origin),
        (TileFact::Size, tile.size),
        (TileFact::First, tile.is_first),
        (TileFact::Last, tile.is_last),
    ]
}
