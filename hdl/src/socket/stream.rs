//! The `stream` interface: AXI4-Stream in and out, a tile a packet. Each row starts a beat.

use tilewright_design::{Pin, Role};
use tilewright_model::Direction;
use tilewright_model::registers::Fault;
use tilewright_rtl::{Flow, Interface, Ring, Signal, Stream, bundle, module};

use super::attached::AttachedKernel;
use super::groups::{Beat, Geometry, Swept, gearbox, sweep_operand};
use super::offer::{Access, Offer, Socket};
use super::pins::KernelPins;
use crate::control::KernelFault;
use crate::costs::Sweep;
use crate::scratchpad::KernelPort;
use crate::walk::TileAxis;

/// One rank of LUT RAM, which covers the way from the buffer.
const FIFO_DEPTH: u32 = 16;

bundle! {
    /// What an input's port carries.
    struct Transfer {
        data: Signal,
        keep: Signal,
        is_last: Signal,
        tile: Vec<TileAxis> as "tile_axis",
    }
}

/// One operand on a stream port.
pub(super) struct Streamed {
    pub access: Access,
    /// The tile that the beat on the port belongs to.
    pub tile: Vec<TileAxis>,
    pub fault: Option<KernelFault>,
    pub costs: Sweep,
}

pub(crate) fn attach(socket: &Socket, pins: &KernelPins) -> AttachedKernel {
    let offers = socket.offers();
    let ports = Vec::from_iter(offers.iter().enumerate().map(|(operand, offer)| connect(socket, pins, operand, offer)));
    pins.send_tile(None, &ports[0].tile);
    let faults = ports.iter().filter_map(|port| port.fault).collect();
    let (accesses, sweeps) = ports.into_iter().map(|port| (port.access, port.costs)).unzip();
    AttachedKernel { faults, ..AttachedKernel::new(&offers, accesses, sweeps) }
}

pub(super) fn connect(socket: &Socket, pins: &KernelPins, operand: usize, offer: &Offer) -> Streamed {
    let (card, named) = (socket.job.card, &socket.job.card.operands[operand]);
    let element_bytes = named.format.element_bytes().expect("a stream's operands are typed") as u32;
    let lanes = pins.bits(Role::Operand(operand, Pin::TData)).expect("a stream has data") / (8 * element_bytes);
    let port = Port { pins, operand, geometry: Geometry::of_operand(card, named, element_bytes, lanes) };
    let purpose = match named.direction {
        Direction::Input => "Sends each tile of an input to the kernel, as one AXI4-Stream packet.",
        Direction::Output => "Writes each AXI4-Stream packet from the kernel to its buffer, as one tile of an output.",
    };
    module(&format!("{}_stream", named.name), purpose, || {
        let tile = if operand == 0 { pins.taken_of(&offer.axes) } else { Vec::new() };
        let Swept { acquire, beats } = sweep_operand(&port.geometry, named, offer, Signal::high(), tile);
        let lead = beats.depth().latency;
        let end = if named.direction == Direction::Input { port.send(beats, offer) } else { port.receive(beats) };
        end.buffer.as_ports("buffer");
        let costs =
            Sweep { is_independent: true, ..port.geometry.costs(operand, named.halo, lead, end.latency - lead) };
        Streamed { access: Access { acquire, port: end.buffer }, tile: end.tile, fault: end.fault, costs }
    })
}

struct Port<'a> {
    pins: &'a KernelPins<'a>,
    operand: usize,
    geometry: Geometry,
}

/// What lies behind the sweep.
struct End {
    buffer: KernelPort,
    tile: Vec<TileAxis>,
    fault: Option<KernelFault>,
    /// The cycles from the offer of a tile to the far end of its first group's way.
    latency: u32,
}

impl Port<'_> {
    fn role(&self, pin: Pin) -> Role {
        Role::Operand(self.operand, pin)
    }

    fn send(&self, beats: Stream<Beat>, offer: &Offer) -> End {
        // The way from the buffer cannot stall, so room is reserved before a group is read.
        let reserved = Ring::new("reserved", FIFO_DEPTH);
        let beats = beats.take_when(reserved.has_room);
        reserved.push.drive(beats.valid & beats.data.is_last_beat);
        let (buffer, groups) = gearbox::read(&self.geometry, 0, offer.read_data, &beats);

        let keep_bits = self.pins.bits(self.role(Pin::TKeep)).unwrap_or(0);
        let transfers =
            beats.align("read", groups.latency()).filter(|beat| beat.is_last_beat).zip(groups, |beat, data| {
                let keep = self.geometry.strobes(0, beat.lanes).resize(keep_bits);
                Transfer { data, keep, is_last: beat.ends_data, tile: beat.tile }
            });
        let transfers = transfers.fifo("beats", "Holds the beats that the kernel has yet to take.", FIFO_DEPTH);

        let Transfer { data, keep, is_last, tile } = transfers.data.clone();
        for (pin, value) in
            [(Pin::TValid, transfers.valid), (Pin::TData, data), (Pin::TKeep, keep), (Pin::TLast, is_last)]
        {
            self.pins.send(self.role(pin), value);
        }
        let taken = transfers.take_when(self.pins.require(self.role(Pin::TReady)));
        reserved.pop.drive(taken.valid.pulse("was_taken"));
        End { buffer, tile, fault: None, latency: taken.latency() }
    }

    fn receive(&self, beats: Stream<Beat>) -> End {
        let [valid, data] = [Pin::TValid, Pin::TData].map(|pin| self.pins.require(self.role(pin)));
        // Ready only when the sweep is at a beat, so that `tile` describes what the kernel sends.
        let wants_data = (beats.data.is_last_beat & beats.data.lanes.bit(0)).named("wants_data");
        self.pins.send(self.role(Pin::TReady), beats.valid & wants_data);
        let (beats, data) = beats.join_when("joined", Stream::new("result", valid, data), wants_data);
        let beats: Flow<Beat> = beats.into_flow();

        let fault = self.pins.receive(self.role(Pin::TLast)).map(|is_last| {
            let happens = (beats.valid & wants_data & (is_last ^ beats.data.ends_data)).named("tlast_is_wrong");
            KernelFault { operand: self.operand, fault: Fault::PacketLength, happens }
        });
        let (buffer, latency) = gearbox::write("gearbox", &self.geometry, 0, &beats, data);
        End { buffer, tile: beats.data.tile, fault, latency }
    }
}
