//! The names and widths of the AXI4 port. A design without inputs or outputs has the whole port all the same.

use tilewright_design::Design;

use super::{Traffic, WriteBeat};
use crate::rtl::{Signal, concat};

const INCR: u64 = 0b01;

/// Offers a burst on the address channel `channel`, and returns its ready.
pub(super) fn address_channel(
    channel: &str,
    valid: Signal,
    word: Signal,
    extra_words: Signal,
    design: &Design,
) -> Signal {
    let port = |name: &str| format!("m_axi_{channel}{name}");
    Signal::low().output(&port("id"));
    byte_address(word, design).output(&port("addr"));
    extra_words.resize(8).output(&port("len"));
    let (size, cache, prot) = (design.card.word_bytes.ilog2().into(), design.bus.cache.into(), design.bus.prot.into());
    for (name, width, value) in
        [("size", 3, size), ("burst", 2, INCR), ("lock", 1, 0), ("cache", 4, cache), ("prot", 3, prot)]
    {
        Signal::constant(width, value).output(&port(name));
    }
    valid.output(&port("valid"));
    Signal::input(&port("ready"), 1)
}

pub(super) fn byte_address(word: Signal, design: &Design) -> Signal {
    concat([Signal::zero(design.card.word_bytes.ilog2()), word]).resize(design.card.address_bits)
}

/// Offers a beat on W, and returns its ready.
pub(super) fn write_data_channel(valid: Signal, beat: &WriteBeat) -> Signal {
    beat.data.output("m_axi_wdata");
    beat.strobes.output("m_axi_wstrb");
    beat.is_last.output("m_axi_wlast");
    valid.output("m_axi_wvalid");
    Signal::input("m_axi_wready", 1)
}

/// The R or B channel, a cycle late. The engine is always ready for both.
pub(super) struct Answers {
    pub valid: Signal,
    pub error: Signal,
    pub ends_burst: Signal,
}

pub(super) fn write_answers() -> Answers {
    answers("b", Signal::high())
}

/// Also returns the data.
pub(super) fn read_answers(design: &Design) -> (Answers, Signal) {
    let data = Signal::input("m_axi_rdata", 8 * design.card.word_bytes).delayed("r_data");
    (answers("r", Signal::input("m_axi_rlast", 1).delayed("r_last")), data)
}

fn answers(channel: &str, ends_burst: Signal) -> Answers {
    let port = |name: &str| format!("m_axi_{channel}{name}");
    Signal::input(&port("id"), 1);
    let (response, valid) = (Signal::input(&port("resp"), 2), Signal::input(&port("valid"), 1));
    Signal::high().output(&port("ready"));
    // Bit 1 is set in SLVERR and DECERR alike.
    let error = (valid & response.bit(1)).pulse(&format!("{channel}_error"));
    Answers { valid: valid.pulse(&format!("{channel}_valid")), error, ends_burst }
}

pub(crate) fn unused_read_channels(design: &Design) -> Traffic {
    read_answers(design);
    unused_address_channel("ar", design)
}

pub(crate) fn unused_write_channels(design: &Design) -> Traffic {
    let lanes = design.card.word_bytes;
    write_data_channel(
        Signal::low(),
        &WriteBeat { data: Signal::zero(8 * lanes), strobes: Signal::zero(lanes), is_last: Signal::low() },
    );
    write_answers();
    unused_address_channel("aw", design)
}

fn unused_address_channel(channel: &str, design: &Design) -> Traffic {
    let (never, none) = (Signal::low(), Signal::zero(0));
    address_channel(channel, never, none, none, design);
    Traffic { beat: never, is_open: never, error: never, failed_operand: none, failed_address: none }
}
