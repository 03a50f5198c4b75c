//! The `host` interface: the CPU is the kernel, and reaches the tiles through two registers.
//!
//! The word at the pointer is read all the time. It settles before the register port can take another access.

use tilewright_model::Direction;
use tilewright_model::registers::{Command, Register, WINDOW_OPERAND_SHIFT};
use tilewright_rtl::{Bundle, Signal, all, concat, module, select};

use super::attached::AttachedKernel;
use super::offer::{Access, Socket};
use crate::control::{HostWindow, command};
use crate::scratchpad::KernelPort;

pub(crate) fn attach(socket: &Socket) -> AttachedKernel {
    let (card, bus, offers) = (socket.job.card, socket.registers, socket.offers());
    let (accesses, window) =
        module("host_window", "Lets the CPU read and write the tiles, through a pointer and a data register.", || {
            let is_open = Signal::flag("is_open");
            let acquire = (all(offers.iter().map(|offer| offer.available)) & !is_open).named("acquire");
            let release = command(bus, Command::Release);
            is_open.when(acquire, 1).when(release, 0);

            let points = bus.write.hits(Register::WindowPointer as u32).named("sets_pointer");
            let writes = bus.write.hits(Register::WindowData as u32).named("writes_data");
            let operand = bus.write_data.above_bit(WINDOW_OPERAND_SHIFT).held("operand", points);
            // The pointer counts registers, of which a word has this many bits' worth.
            let part_bits = (card.word_bytes / 4).ilog2();
            let pointer = Signal::register(
                "pointer",
                part_bits + offers.iter().map(|offer| offer.address_bits).max().unwrap_or(0),
            );
            pointer.when(points, bus.write_data.above_bit(2).resize(pointer.width()));
            pointer.when(writes | bus.read.hits(Register::WindowData as u32), pointer + 1);
            let (part, parts) = (pointer.bits(0..part_bits), 0..u64::from(card.word_bytes / 4));

            // An output is worth reading only if it starts at a value.
            let is_readable = |index: usize| {
                card.operands[index].direction == Direction::Input || card.operands[index].fill.is_some()
            };
            let accesses = offers.iter().enumerate().map(|(index, offer)| {
                let is_written = |own: u64| {
                    (writes & operand.is(index as u64) & part.is(own))
                        .named(&format!("{}_writes_part{own}", card.operands[index].name))
                        .replicate(4)
                };
                let address = pointer.above_bit(part_bits).resize(offer.address_bits);
                let port = KernelPort {
                    releases: release,
                    read_address: address,
                    write_address: address,
                    read: if is_readable(index) { is_open } else { Signal::low() },
                    write_lanes: concat(parts.clone().map(is_written)),
                    write_data: bus.write_data.replicate(card.word_bytes / 4),
                };
                Access { acquire, port: port.named(&card.operands[index].name) }
            });
            let data = |index: usize| {
                if is_readable(index) { select(part, offers[index].read_data.chunks(32)) } else { Signal::zero(32) }
            };
            (
                accesses.collect(),
                HostWindow { is_open, data: select(operand, (0..offers.len()).map(data)).named("data") },
            )
        });
    AttachedKernel { window, ..AttachedKernel::new(&offers, accesses, Vec::new()) }.with_initializer()
}
