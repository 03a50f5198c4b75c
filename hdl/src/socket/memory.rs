//! The `memory` interface: the socket itself.

use tilewright_design::{Pin, Role};
use tilewright_model::registers::Fault;

use super::{Access, Attached, KernelPins, Misdeed, Socket};
use crate::rtl::Signal;

pub(crate) fn attach(socket: &Socket, pins: &KernelPins) -> Attached {
    let (card, offers) = (socket.job.card, socket.offers());
    let (accesses, misdeeds) = (offers.iter().enumerate())
        .map(|(operand, offer)| {
            let pin = |pin| Role::Operand(operand, pin);
            pins.send(pin(Pin::Available), offer.available);
            pins.send_tile(Some(operand), &offer.axes);
            offer.pitches.iter().enumerate().for_each(|(own, &pitch)| pins.send(pin(Pin::Pitch(own)), pitch));
            pins.send(pin(Pin::LastByte), offer.row_span);
            pins.send(pin(Pin::ReadData), offer.read_data);

            let receive = |own| pins.receive(pin(own)).unwrap_or_else(|| Signal::zero(0));
            let [acquire, release, read, read_word] =
                [Pin::Acquire, Pin::Release, Pin::Read, Pin::ReadAddress].map(receive);
            let [write_lanes, write_word, write_data] = [Pin::Write, Pin::WriteAddress, Pin::WriteData].map(receive);
            let access = Access { acquire, release, read: read.any(), read_word, write_lanes, write_word, write_data };
            // A read between tiles does no harm, and lets a kernel tie its read high.
            let is_outside = |word: Signal| !word.under(card.buffer_words(&card.operands[operand]));
            let happens = (access.read & offer.is_held & is_outside(read_word))
                | (write_lanes.any() & (is_outside(write_word) | !offer.is_held));
            (access, Misdeed { operand, fault: Fault::StrayAccess, happens })
        })
        .unzip();
    Attached {
        needs_initializer: true,
        has_unknowns: socket.has_unknowns,
        misdeeds,
        ..Attached::new(&offers, accesses)
    }
}
