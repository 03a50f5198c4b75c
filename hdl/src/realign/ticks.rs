//! From rows to the realigner's work in each cycle.

use crate::rtl::{Signal, bundle, module};
use crate::stream::Stream;
use crate::walk::Tag;

bundle! {
    /// A row, in bytes and words of the destination.
    pub(crate) struct Transfer {
        tag: Tag,
        buffer_word: Signal,
        /// The bytes that come from the source.
        first_byte: Signal,
        last_byte: Signal,
        last_word: Signal,
        /// Where `first_byte` lies in its source word.
        source_lane: Signal,
        /// No byte comes from the source.
        is_blank: Signal,
        ends_tile: Signal,
    }
}

bundle! {
    /// One move of the window.
    pub(crate) struct Tick {
        tag: Tag,
        buffer_word: Signal,
        /// The next source word enters the window.
        takes: Signal,
        /// A destination word is cut from it.
        emits: Signal,
        /// The lane of that word where the older source word gives way to the newer.
        seam: Signal,
        /// A bit for each of its lanes that comes from the source.
        lanes: Signal,
        ends_tile: Signal,
    }
}

/// Which end of a transfer the buffer is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Fill,
    Drain,
}

bundle! {
    struct Alignment {
        seam: Signal,
        /// The first, or the last, byte lies before the seam: its source word enters a tick before it is emitted.
        first_is_early: Signal,
        last_is_early: Signal,
        /// The first source word is due before destination word 0.
        needs_priming: Signal,
        /// The row's last tick takes no word.
        ends_idle: Signal,
    }
}

bundle! {
    /// Where a tick stands in its row.
    struct Standing {
        is_inside: Signal,
        is_first: Signal,
        is_last: Signal,
        /// It takes a word that it has no use for itself.
        takes_early: Signal,
        emits: Signal,
    }
}

pub(crate) fn ticks(transfers: Stream<Transfer>, side: Side, word_bytes: u32) -> Stream<Tick> {
    let lane_bits = word_bytes.ilog2();
    let lane = |byte: Signal| byte.resize(lane_bits);
    let word = |byte: Signal| byte.above_bit(lane_bits);
    module("ticks", || {
        let rows = transfers.map(|row| {
            let seam = lane(row.first_byte) - row.source_lane;
            let (first_is_early, last_is_early) =
                (lane(row.first_byte).below(row.source_lane), lane(row.last_byte).below(seam));
            let needs_priming = first_is_early & word(row.first_byte).is(0) & !row.is_blank;
            let ends_idle = row.is_blank | last_is_early | !same(word(row.last_byte), row.last_word);
            (row, Alignment { seam, first_is_early, last_is_early, needs_priming, ends_idle })
        });
        let rows = rows.stage("row");
        let (loads, next_needs_priming) = (rows.ready, rows.valid & rows.data.1.needs_priming);
        let (last_word, buffer_word) = (rows.data.0.last_word, rows.data.0.buffer_word);
        let words =
            rows.repeat("word", last_word, (Signal::zero(last_word.width()), buffer_word), |_, &(index, word)| {
                (index + 1, word + 1)
            });

        // Priming costs a tick, unless the row before has one to spare. A buffer cannot be read ahead like that.
        let is_priming = Signal::flag("is_priming");
        let ((row, alignment), (index, buffer_word), is_final) =
            (words.data.item, words.data.cursor, words.data.is_last);
        let has_spare_tick = words.valid & is_final & alignment.ends_idle & !is_priming;
        let primes_next = if side == Side::Fill { has_spare_tick & next_needs_priming } else { Signal::low() };
        let (first_word, last_word) = (word(row.first_byte), word(row.last_byte));
        let is_inside = !index.below(first_word) & !last_word.below(index) & !row.is_blank;
        let precedes_first =
            alignment.first_is_early & same(index.resize(index.width() + 1) + 1, first_word) & !row.is_blank;
        let standing = Standing {
            is_inside: is_inside & !is_priming,
            is_first: same(index, first_word),
            is_last: same(index, last_word),
            takes_early: is_priming | primes_next | if side == Side::Fill { precedes_first } else { Signal::low() },
            emits: !is_priming & if side == Side::Fill { Signal::high() } else { !row.is_blank },
        };
        let buffer_word = match side {
            Side::Fill => buffer_word,
            Side::Drain => buffer_word.plus(alignment.needs_priming & !is_priming),
        };
        let row = Transfer { buffer_word, ends_tile: row.ends_tile & is_final & !is_priming, ..row };
        let placed = Stream::new("placed", words.valid, ((row, alignment), standing));
        words.ready.drive(placed.ready & !is_priming);
        is_priming.when(loads, next_needs_priming & !primes_next).when(placed.ready, 0);

        placed.stage("tick").map(|((row, alignment), standing)| {
            let from = standing.is_first.mux(lane(row.first_byte), 0);
            let up_to = standing.is_last.mux(lane(row.last_byte), Signal::ones(lane_bits));
            let all_lanes = Signal::ones(word_bytes);
            Tick {
                tag: row.tag,
                buffer_word: row.buffer_word,
                takes: standing.takes_early | (standing.is_inside & !(standing.is_last & alignment.last_is_early)),
                emits: standing.emits,
                seam: alignment.seam,
                lanes: standing.is_inside.mux(all_lanes.shifted_up(from) & all_lanes.shifted_down(!up_to), 0),
                ends_tile: row.ends_tile,
            }
        })
    })
}

fn same(a: Signal, b: Signal) -> Signal {
    let width = a.width().max(b.width());
    a.resize(width).equals(b.resize(width))
}
