//! From rows to the realigner's work in each cycle.

use crate::rtl::{Signal, bundle, concat, module};
use crate::stream::Stream;
use crate::walk::{Reuse, Tag};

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
        /// The other bytes of its words are left as they are.
        is_patch: Signal,
        ends_tile: Signal,
        reuse: Reuse,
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
        is_patch: Signal,
        ends_tile: Signal,
        kept: Kept,
    }
}

bundle! {
    /// A tick's part in halo reuse. Of the words that a row leaves for the next tile, the head is one that starts
    /// before that tile's row does, and the others are its tail. A head enters the window beside a tick's own word.
    pub(crate) struct Kept {
        takes_head: Signal,
        /// In place of a source word.
        takes_tail: Signal,
        /// The head that it takes is the next tile's too.
        passes_head_on: Signal,
        /// What becomes of the tick's own word.
        leaves_head: Signal,
        leaves_tail: Signal,
    }
}

/// Which end of a transfer the buffer is.
#[derive(Clone, Copy)]
pub(crate) enum Side<'a> {
    /// For an operand, the bytes from its tile to the next, and those that the two share.
    Fill(&'a dyn Fn(&Tag) -> [Signal; 2]),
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
        /// That word reaches into the next tile.
        keeps_primer: Signal,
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
        /// It takes a word that a later tick of its row starts with.
        takes_early: Signal,
        /// It takes the word that the next row starts with.
        primes_next: Signal,
        emits: Signal,
        /// What holds if it takes a word for its own row.
        kept: Kept,
    }
}

pub(crate) fn ticks(transfers: Stream<Transfer>, side: Side, word_bytes: u32) -> Stream<Tick> {
    let lane_bits = word_bytes.ilog2();
    module("ticks", || {
        let rows = transfers.map(|row| (align(&row, side, lane_bits), row)).stage("row");
        let (loads, (next, next_row)) = (rows.ready, rows.data.clone());
        let next_primes = rows.valid & next.needs_priming & !next_row.reuse.takes;
        // The index is kept one ahead as well, so that no comparison waits for an adder.
        let index_bits = next_row.last_word.width() + 1;
        let first = ((Signal::zero(index_bits), Signal::constant(index_bits, 1)), next_row.buffer_word);
        let words =
            rows.repeat("word", next_row.last_word, first, |_, &((_, ahead), word)| ((ahead, ahead + 1), word + 1));
        let ((alignment, row), (indices, buffer_word), is_final) =
            (words.data.item, words.data.cursor, words.data.is_last);

        // Priming costs a tick, unless the row before has one to spare. A buffer cannot be read ahead like that.
        let is_priming = Signal::flag("is_priming");
        let (primes_next, buffer_word) = match side {
            Side::Fill(_) => (
                words.valid & is_final & alignment.ends_idle & !is_priming & next_primes & !next.keeps_primer,
                buffer_word,
            ),
            Side::Drain => (Signal::low(), buffer_word.plus(alignment.needs_priming & !is_priming)),
        };
        let standing = Standing { primes_next, ..stand(&row, &alignment, side, indices, is_priming, lane_bits) };
        let row = Transfer { buffer_word, ends_tile: row.ends_tile & is_final & !is_priming, ..row };
        let placed = Stream::new("placed", words.valid, ((row, alignment), standing));
        words.ready.drive(placed.ready & !is_priming);
        is_priming.when(loads, next_primes & !primes_next).when(placed.ready, 0);
        placed.stage("tick").map(|((row, alignment), standing)| tick(row, &alignment, &standing, lane_bits))
    })
}

fn align(row: &Transfer, side: Side, lane_bits: u32) -> Alignment {
    let (first_lane, last_lane) = (row.first_byte.resize(lane_bits), row.last_byte.resize(lane_bits));
    let seam = first_lane - row.source_lane;
    let (first_is_early, last_is_early) = (first_lane.below(row.source_lane), last_lane.below(seam));
    Alignment {
        seam,
        first_is_early,
        last_is_early,
        needs_priming: first_is_early & row.first_byte.above_bit(lane_bits).is(0) & !row.is_blank,
        keeps_primer: match side {
            Side::Fill(sizes) => row.reuse.keeps & sizes(&row.tag)[0].below(seam),
            Side::Drain => Signal::low(),
        },
        ends_idle: row.is_blank | last_is_early | !same(row.last_byte.above_bit(lane_bits), row.last_word),
    }
}

fn stand(
    row: &Transfer,
    alignment: &Alignment,
    side: Side,
    (index, ahead): (Signal, Signal),
    is_priming: Signal,
    lane_bits: u32,
) -> Standing {
    let (first_word, last_word) = (row.first_byte.above_bit(lane_bits), row.last_byte.above_bit(lane_bits));
    let never = Signal::low();
    let standing = Standing {
        is_inside: !index.below(first_word) & !last_word.below(index) & !row.is_blank & !is_priming,
        is_first: same(index, first_word),
        is_last: same(index, last_word),
        takes_early: is_priming,
        primes_next: never,
        emits: !is_priming & !row.is_blank,
        kept: Kept {
            takes_head: never,
            takes_tail: never,
            passes_head_on: never,
            leaves_head: never,
            leaves_tail: never,
        },
    };
    let Side::Fill(sizes) = side else { return standing };

    // Where in the row this tick's source word starts, and where it ends.
    let ([step, overlap], [start, end]) =
        (sizes(&row.tag), [index, ahead].map(|index| concat([alignment.seam, index])));
    let (takes_head, is_kept) =
        (row.reuse.takes & alignment.needs_priming & index.is(0), row.reuse.keeps & step.below(end));
    let kept = Kept {
        takes_head,
        takes_tail: row.reuse.takes & start.below(overlap),
        passes_head_on: takes_head & alignment.keeps_primer,
        leaves_head: is_priming.mux(alignment.keeps_primer, is_kept & start.below(step)),
        leaves_tail: !is_priming & row.reuse.keeps & !start.below(step),
    };
    let precedes_first = alignment.first_is_early & same(ahead, first_word) & !row.is_blank;
    Standing { takes_early: is_priming | precedes_first, emits: !is_priming, kept, ..standing }
}

fn tick(row: Transfer, alignment: &Alignment, standing: &Standing, lane_bits: u32) -> Tick {
    let from = standing.is_first.mux(row.first_byte.resize(lane_bits), 0);
    let up_to = standing.is_last.mux(row.last_byte.resize(lane_bits), Signal::ones(lane_bits));
    let all_lanes = Signal::ones(1 << lane_bits);
    let takes_own = standing.takes_early | (standing.is_inside & !(standing.is_last & alignment.last_is_early));
    let kept = &standing.kept;
    Tick {
        tag: row.tag,
        buffer_word: row.buffer_word,
        takes: (takes_own & !kept.takes_tail) | standing.primes_next,
        emits: standing.emits,
        seam: alignment.seam,
        lanes: standing.is_inside.mux(all_lanes.shifted_up(from) & all_lanes.shifted_down(!up_to), 0),
        is_patch: row.is_patch,
        ends_tile: row.ends_tile,
        kept: Kept {
            takes_tail: takes_own & kept.takes_tail,
            leaves_head: takes_own & kept.leaves_head,
            leaves_tail: takes_own & kept.leaves_tail,
            ..*kept
        },
    }
}

fn same(a: Signal, b: Signal) -> Signal {
    let width = a.width().max(b.width());
    a.resize(width).equals(b.resize(width))
}
