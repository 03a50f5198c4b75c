//! The `memory` interface: the socket itself.

use tilewright_design::{Pin, Role};
use tilewright_model::registers::Fault;
use tilewright_rtl::Signal;

use super::attached::AttachedKernel;
use super::offer::{Access, Offer, Socket};
use super::pins::KernelPins;
use crate::control::KernelFault;
use crate::scratchpad::KernelPort;

pub(crate) fn attach(socket: &Socket, pins: &KernelPins) -> AttachedKernel {
    let (card, offers) = (socket.job.card, socket.offers());
    let accesses = Vec::from_iter(offers.iter().enumerate().map(|(operand, offer)| connect(pins, operand, offer)));
    let stray_access = |(operand, Access { port, .. }): (usize, &Access)| {
        let is_outside = |address: Signal| !address.under(card.buffer_words(&card.operands[operand]));
        // A read between tiles does no harm, and lets a kernel tie its read high.
        let happens = (port.read & offers[operand].is_held & is_outside(port.read_address))
            | (port.write_lanes.any() & (is_outside(port.write_address) | !offers[operand].is_held));
        KernelFault { operand, fault: Fault::StrayAccess, happens }
    };
    let faults = accesses.iter().enumerate().map(stray_access).collect();
    let mut kernel = AttachedKernel { faults, ..AttachedKernel::new(&offers, accesses, Vec::new()) }.with_initializer();
    kernel.needs.scrambling = socket.has_unknowns;
    kernel
}

fn connect(pins: &KernelPins, operand: usize, offer: &Offer) -> Access {
    let pin = |pin| Role::Operand(operand, pin);
    pins.send(pin(Pin::Available), offer.available);
    pins.send_tile(Some(operand), &offer.axes);
    offer.pitches.iter().enumerate().for_each(|(own, &pitch)| pins.send(pin(Pin::Pitch(own)), pitch));
    pins.send(pin(Pin::LastByte), offer.row_span);
    pins.send(pin(Pin::ReadData), offer.read_data);

    let receive = |own| pins.receive(pin(own)).unwrap_or_else(Signal::empty);
    let acquire = receive(Pin::Acquire);
    let port = KernelPort {
        releases: receive(Pin::Release),
        read: receive(Pin::Read).any(),
        read_address: receive(Pin::ReadAddress),
        write_lanes: receive(Pin::Write),
        write_address: receive(Pin::WriteAddress),
        write_data: receive(Pin::WriteData),
    };
    Access { acquire, port }
}
