//! From memory to the buffers: walk the tiles, read ahead, realign and pad.

mod reuse;

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_model::descriptor::{OperandField, WalkField};

use crate::bus::{Stop, Traffic, read_channels, split_into_bursts};
use crate::control::Descriptor;
use crate::realign::{Side, Tick, Transfer, funnel_latency, realign, ticks};
use crate::rtl::{Signal, module, select};
use crate::scratchpad::{Fill, Limits};
use crate::walk::{Tag, rows, tiles};

pub(crate) fn import(design: &Design, job: &Descriptor, limits: &Limits, stop: Stop) -> (Fill, Traffic) {
    let word_bytes = design.card.word_bytes;
    let of_input = |tag: &Tag, value: &dyn Fn(usize) -> Signal| {
        select(
            tag.operand,
            &Vec::from_iter(design.card.operands_going(Direction::Input).map(|(input, _)| value(input))),
        )
    };
    module("importer", || {
        let (rows, runs) = rows(tiles(job, Direction::Input), word_bytes, job.mirrors());
        let (words, traffic) = read_channels(split_into_bursts(runs, design), stop, design);

        let transfers = rows.map(|(row, _)| Transfer {
            tag: row.tag,
            buffer_word: row.buffer_word,
            first_byte: row.first_byte,
            last_byte: row.last_byte,
            last_word: row.last_word,
            source_lane: row.address.bits(0..word_bytes.ilog2()),
            is_blank: row.is_outside,
            is_patch: row.mirror.is_patch,
            ends_tile: row.ends_tile,
            reuse: row.reuse,
        });
        // As deep as the words' FIFO, since a row can be one word.
        let transfers = transfers.fifo("transfers", design.bus.read_ahead).stage("transfer");
        let sizes = |tag: &Tag| {
            [
                of_input(tag, &|input| job.walk(input, 0, WalkField::Step)),
                of_input(tag, &|input| job.operand(input, OperandField::Overlap)),
            ]
        };
        let ticks = ticks(transfers, Side::Fill(&sizes), word_bytes).skid("tick");
        let ticks = ticks.wait_until("cleared", |tick| limits.allows_word(&tick.tag, tick.buffer_word, tick.ends_tile));

        let fed = reuse::feed(ticks, words, &design.card);
        // The realigner takes two cycles and those of its funnel.
        let announcements = design.card.operands_going(Direction::Input).map(|(input, _)| {
            let ends = fed.valid & fed.tick.ends_tile & fed.tick.tag.operand.is(input as u64);
            (0..funnel_latency(word_bytes.ilog2())).fold(ends, |ends, _| ends.pulse("will_end"))
        });
        let announcements = announcements.collect();
        let padding = |tick: &Tick| of_input(&tick.tag, &|input| job.fill_word(input, tick.buffer_word));
        let (valid, data, (tick, ())) = realign(fed, &(), padding);
        let lanes =
            if job.mirrors() { tick.is_patch.mux(tick.lanes, Signal::ones(word_bytes)) } else { Signal::high() };
        let write_lanes = (valid & tick.emits).mux(lanes, 0);
        (
            Fill {
                operand: tick.tag.operand,
                write_lanes,
                word: tick.buffer_word,
                data,
                ends_tile: valid & tick.ends_tile,
                announcements,
            },
            traffic,
        )
    })
}
