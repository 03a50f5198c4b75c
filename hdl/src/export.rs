//! From the buffers to memory: walk the tiles, realign and write.

use tilewright_design::Design;
use tilewright_model::Direction;

use crate::bus::{Stop, Traffic, WriteBeat, split_into_bursts, write_channels, write_depth};
use crate::control::Descriptor;
use crate::realign::{Move, Side, Transfer, realign, ticks};
use crate::rtl::{Bundle, Signal, module};
use crate::scratchpad::{Drain, Limits, READ_LATENCY};
use crate::walk::{rows, tiles};

/// `drained` is the scratchpad's answer to the returned requests.
pub(crate) fn export(
    design: &Design,
    job: &Descriptor,
    limits: &Limits,
    drained: Signal,
    stop: Stop,
) -> (Drain, Traffic) {
    let word_bytes = design.card.word_bytes;
    let lane_bits = word_bytes.ilog2();
    module("exporter", || {
        let (rows, runs) = rows(tiles(job, Direction::Output), word_bytes, false);
        let bursts = split_into_bursts(runs, design).wait_until("request", |burst| limits.allows(&burst.tag));

        let transfers = rows.map(|(row, bus_end)| Transfer {
            tag: row.tag,
            buffer_word: row.buffer_word,
            first_byte: row.address.bits(0..lane_bits),
            last_byte: bus_end,
            last_word: Signal::zero(0),
            source_lane: row.first_byte,
            is_blank: row.is_outside,
            is_patch: Signal::low(),
            ends_tile: row.ends_tile,
            reuse: row.reuse,
        });
        // The FIFO covers the time that a row's bursts take to be issued.
        let transfers = transfers
            .fifo("transfers", write_depth(design))
            .map(|row| Transfer { last_word: row.last_byte.above_bit(lane_bits), ..row });
        let ticks = ticks(transfers, Side::Drain, word_bytes)
            .skid("tick")
            .wait_until("cleared", |tick| limits.allows(&tick.tag));

        let mut drain = None;
        let traffic = write_channels(bursts, stop, design, |tickets| {
            let emits = ticks.data.emits;
            let (moves, request) = ticks.join_when("ticketed", tickets, emits).take_when(Signal::high());
            let (mut moves, mut request) = (moves.pulse("read_valid"), request.delayed("read"));
            let tick = &request.0;
            drain = Some(Drain {
                operand: tick.tag.operand,
                reads: moves & tick.takes,
                word: tick.buffer_word,
                ends_tile: moves & tick.ends_tile,
            });
            for cycle in 1..=READ_LATENCY {
                (moves, request) =
                    (moves.pulse(&format!("wait{cycle}_valid")), request.delayed(&format!("wait{cycle}")));
            }
            let read = Move { valid: moves, tick: request.0, word: drained, head: Signal::zero(0) };
            let (valid, data, (tick, is_last)) = realign(read, &request.1, |_| Signal::zero(8 * word_bytes));
            (valid & tick.emits, WriteBeat { data, strobes: tick.lanes, is_last })
        });
        (drain.expect("the port asks for its data"), traffic)
    })
}
