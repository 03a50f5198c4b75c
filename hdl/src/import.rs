//! From memory to the buffers: walk the tiles, read ahead, realign and pad.

use tilewright_design::Design;
use tilewright_model::Direction;

use crate::bus::{Traffic, read_channels, split_into_bursts};
use crate::control::Descriptor;
use crate::realign::{Side, Transfer, realign, ticks};
use crate::rtl::{Bundle, Signal, module};
use crate::scratchpad::{Fill, Limits};
use crate::walk::{rows, tiles};

pub(crate) fn import(design: &Design, job: &Descriptor, limits: &Limits, stop: Signal) -> (Fill, Traffic) {
    let word_bytes = design.card.word_bytes;
    module("importer", || {
        let (rows, runs) = rows(tiles(job, Direction::Input), word_bytes);
        let (words, traffic) = read_channels(split_into_bursts(runs, design), stop, design);

        let transfers = rows.map(|row| Transfer {
            tag: row.tag,
            buffer_word: row.buffer_word,
            first_byte: row.first_byte,
            last_byte: row.last_byte,
            last_word: row.last_word,
            source_lane: row.address.bits(0..word_bytes.ilog2()),
            is_blank: row.is_outside,
            ends_tile: row.ends_tile,
        });
        // As deep as the words' FIFO, since a row can be one word.
        let transfers = transfers.fifo("transfers", design.bus.read_ahead).stage("transfer");
        let ticks = ticks(transfers, Side::Fill, word_bytes).skid("tick");
        let ticks = ticks.wait_until("cleared", |tick| limits.allows_word(&tick.tag, tick.buffer_word, tick.ends_tile));
        let takes = ticks.data.takes;
        let (moves, (tick, source)) = ticks.join_when("fed", words, takes).take_when(Signal::high());

        let (valid, data, (tick, ())) =
            realign(moves.pulse("moves"), &tick.delayed("move"), &(), source.delayed("source"));
        let fill = Fill {
            operand: tick.tag.operand,
            writes: valid & tick.emits,
            word: tick.buffer_word,
            data,
            ends_tile: valid & tick.ends_tile,
        };
        (fill, traffic)
    })
}
