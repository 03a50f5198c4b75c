//! The `host` interface: the CPU is the kernel, and reaches the tiles through two registers.
//!
//! The word at the pointer is read all the time. It settles before the register port can take another access.

use tilewright_model::Direction;
use tilewright_model::registers::{Command, Register, WINDOW_OPERAND_SHIFT};

use super::{Access, Attached, Socket};
use crate::control::command;
use crate::rtl::{Signal, all, concat, module, select};

pub(crate) fn attach(socket: &Socket) -> Attached {
    let (card, bus, offers) = (socket.job.card, socket.registers, socket.offers());
    let (accesses, window_is_open, window_data) = module("host_window", || {
        let is_open = Signal::flag("is_open");
        let acquire = (all(offers.iter().map(|offer| offer.available)) & !is_open).named("acquire");
        let release = command(bus, Command::Release);
        is_open.when(acquire, 1).when(release, 0);

        let (points, writes) =
            (bus.write.hits(Register::WindowPointer as u32), bus.write.hits(Register::WindowData as u32));
        let operand = bus.write_data.above_bit(WINDOW_OPERAND_SHIFT).held("operand", points);
        // The pointer counts registers, of which a word has this many bits' worth.
        let part_bits = (card.word_bytes / 4).ilog2();
        let pointer =
            Signal::register("pointer", part_bits + offers.iter().map(|offer| offer.address_bits).max().unwrap_or(0));
        pointer.when(points, bus.write_data.above_bit(2).resize(pointer.width()));
        pointer.when(writes | bus.read.hits(Register::WindowData as u32), pointer + 1);
        let (part, parts) = (pointer.bits(0..part_bits), 0..u64::from(card.word_bytes / 4));

        // An output is worth reading only if it starts at a value.
        let is_readable =
            |index: usize| card.operands[index].direction == Direction::Input || card.operands[index].fill.is_some();
        let accesses = offers.iter().enumerate().map(|(index, offer)| {
            let is_written = |own: u64| (writes & operand.is(index as u64) & part.is(own)).sign_extend(4);
            let word = pointer.above_bit(part_bits).resize(offer.address_bits);
            Access {
                acquire,
                release,
                read_word: word,
                write_word: word,
                read: if is_readable(index) { is_open } else { Signal::low() },
                write_lanes: concat(parts.clone().map(is_written)),
                write_data: concat(parts.clone().map(|_| bus.write_data)),
            }
        });
        let data = |index: usize| {
            if is_readable(index) {
                select(part, &Vec::from_iter(offers[index].read_data.chunks(32)))
            } else {
                Signal::zero(32)
            }
        };
        (accesses.collect(), is_open, select(operand, &Vec::from_iter((0..offers.len()).map(data))).named("data"))
    });
    Attached { needs_initializer: true, window_is_open, window_data, ..Attached::new(&offers, accesses) }
}
