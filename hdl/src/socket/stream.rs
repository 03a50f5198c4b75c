//! The `stream` interface: AXI4-Stream in and out, a tile a packet. Each row starts a beat.

use tilewright_design::{Pin, Role, VerilogKernel};
use tilewright_model::registers::Fault;
use tilewright_model::{Card, Direction};

use super::groups::{Geometry, Slot, gearbox, sweep_operand};
use super::{Access, Attached, KernelPins, Misdeed, Offer, Socket};
use crate::Sweep;
use crate::bus::SHALLOW;
use crate::rtl::{Bundle, Signal, bundle, module};
use crate::stream::{Ring, Stream};
use crate::walk::TileAxis;

bundle! {
    struct Beat {
        data: Signal,
        keep: Signal,
        is_last: Signal,
        tile: Vec<TileAxis>,
    }
}

/// One operand on a stream port.
pub(super) struct Streamed {
    pub access: Access,
    /// The tile that the beat on the port belongs to.
    pub tile: Vec<TileAxis>,
    pub misdeed: Option<Misdeed>,
}

pub(crate) fn attach(socket: &Socket, pins: &KernelPins) -> Attached {
    let offers = socket.offers();
    let ports = Vec::from_iter(offers.iter().enumerate().map(|(operand, offer)| connect(socket, pins, operand, offer)));
    pins.send_tile(None, &ports[0].tile);
    let accesses = ports.iter().map(|port| port.access).collect();
    Attached {
        misdeeds: ports.into_iter().filter_map(|port| port.misdeed).collect(),
        ..Attached::new(&offers, accesses)
    }
}

fn geometry(card: &Card, operand: usize, data_bits: Option<u32>) -> Geometry {
    let element_bytes = card.operands[operand].format.element_bytes().expect("a stream's operands are typed") as u32;
    let lanes = data_bits.expect("a stream has data") / (8 * element_bytes);
    Geometry::of_operand(card, &card.operands[operand], element_bytes, lanes)
}

pub(crate) fn pace(card: &Card, kernel: &VerilogKernel, operand: usize) -> Sweep {
    let data_bits = kernel.wiring.port(Role::Operand(operand, Pin::TData)).map(|port| port.bits);
    let fifo_latency = if card.operands[operand].direction == Direction::Input { 2 } else { 0 };
    geometry(card, operand, data_bits).pace_of_operand(card, operand, fifo_latency)
}

pub(super) fn connect(socket: &Socket, pins: &KernelPins, operand: usize, offer: &Offer) -> Streamed {
    let (card, named) = (socket.job.card, &socket.job.card.operands[operand]);
    let pin = |pin| Role::Operand(operand, pin);
    let geometry = geometry(card, operand, pins.bits(pin(Pin::TData)));
    module(&format!("{}_stream", named.name), || {
        let (acquire, beats) = sweep_operand(
            &geometry,
            named,
            offer,
            Signal::high(),
            if operand == 0 { pins.taken_of(&offer.axes) } else { Vec::new() },
        );
        if named.direction == Direction::Input {
            // The way from the buffer cannot stall, so room is reserved before a group is read.
            let reserved = Ring::new("reserved", SHALLOW);
            let (reads, (beat, tile)) = beats.take_when(reserved.has_room);
            reserved.push.drive(reads & beat.is_last_beat);
            let (issued, latency) = (Slot { valid: reads, beat }, gearbox::read_latency(&geometry));
            let (access, data) = gearbox::read(&geometry, 0, offer.read_data, acquire, &issued);
            let (slot, tile) = (issued.after("read", latency), (0..latency).fold(tile, |tile, _| tile.delayed("tile")));
            let keep = geometry.strobes(0, slot.beat.lanes).resize(pins.bits(pin(Pin::TKeep)).unwrap_or(0));
            let beats = Stream::new("beat", slot.has_group(), Beat { data, keep, is_last: slot.beat.ends_data, tile })
                .fifo("beats", SHALLOW);

            let Beat { data, keep, is_last, tile } = beats.data.clone();
            [(Pin::TValid, beats.valid), (Pin::TData, data), (Pin::TKeep, keep), (Pin::TLast, is_last)]
                .into_iter()
                .for_each(|(own, value)| pins.send(pin(own), value));
            reserved.pop.drive(beats.take_when(pins.require(pin(Pin::TReady))).0.pulse("was_taken"));
            return Streamed { access, tile, misdeed: None };
        }

        let is_last = pins.receive(pin(Pin::TLast));
        let results = Stream::new(
            "t",
            pins.require(pin(Pin::TValid)),
            (pins.require(pin(Pin::TData)), is_last.unwrap_or_else(Signal::low)),
        );
        // Ready only when the sweep is at a beat, so that `tile` describes what the kernel sends.
        let wants_data = beats.data.0.is_last_beat & beats.data.0.lanes.bit(0);
        pins.send(pin(Pin::TReady), beats.valid & wants_data);
        let (writes, ((beat, tile), (data, says_last))) =
            beats.join_when("joined", results, wants_data).take_when(Signal::high());
        let happens = is_last.map(|_| writes & wants_data & (says_last ^ beat.ends_data));
        let access = gearbox::write(&geometry, 0, acquire, &Slot { valid: writes, beat }, data);
        Streamed {
            access,
            tile,
            misdeed: happens.map(|happens| Misdeed { operand, fault: Fault::PacketLength, happens }),
        }
    })
}
