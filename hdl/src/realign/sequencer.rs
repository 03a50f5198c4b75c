//! From rows to cycles: one for each word of the destination, and one before those if the row must prime the window.

use tilewright_rtl::{Bundle, Interface, Signal, Stream, WithSideband, bundle, concat, module};

use crate::walk::Tag;

bundle! {
    /// A row. Its bytes and words are counted in the destination, from the row's first word.
    pub(crate) struct Transfer {
        tag: Tag,
        /// The row's first word in the buffer, whichever end of the transfer that is.
        buffer_word: Signal,
        /// The bytes that come from the source. Those around them are padding.
        first_byte: Signal,
        last_byte: Signal,
        last_word: Signal,
        /// Where `first_byte` lies in its source word.
        source_lane: Signal,
        /// No byte comes from the source.
        is_blank: Signal,
        /// The other bytes of its words are to be left as they are.
        is_patch: Signal,
        ends_tile: Signal,
        /// If the row needs priming, the caller supplies that word beside the next one, which takes no cycle.
        is_preloaded: Signal,
        /// If it needs priming, the row before must not do that for it.
        forbids_prefetch: Signal,
    }
}

impl Transfer {
    /// The lane of the destination in which each source word starts.
    pub fn rotation(&self) -> Signal {
        self.first_byte.resize(self.source_lane.width()) - self.source_lane
    }
}

/// Where the source words come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// A stream, in which one row's words follow another's. `buffer_word` addresses the destination, all of whose words
    /// are written, blank rows included.
    Bus,
    /// A RAM, which `buffer_word` addresses. A blank row emits nothing.
    Buffer,
}

bundle! {
    /// One cycle of a row. Its comparisons are done, and [`decode`](super::decode) combines them.
    pub(crate) struct RowCycle {
        tag: Tag,
        buffer_word: Signal,
        rotation: Signal,
        /// The lanes of the row's first and last byte from the source.
        first_lane: Signal,
        last_lane: Signal,
        /// Where this cycle's source word starts in the row, and where the next one does, in bytes.
        source_start: Signal,
        source_end: Signal,
        /// The cycle only primes the window.
        is_priming: Signal,
        /// The caller supplies the word that would have primed it.
        preloads: Signal,
        /// The cycle takes the word that primes the next row.
        prefetches: Signal,
        /// It takes the row's first source word, of which it emits nothing yet.
        takes_early: Signal,
        /// Its destination word has bytes from the source: any, the first, and the last.
        has_data: Signal,
        has_first_byte: Signal,
        has_last_byte: Signal,
        /// See [`Aligned`].
        last_is_early: Signal,
        emits: Signal,
        is_patch: Signal,
        ends_tile: Signal,
    }
}

bundle! {
    /// A row, with all that follows from its lanes.
    struct Aligned {
        row: Transfer as "",
        rotation: Signal,
        /// The first, or the last, byte lies below the rotation. So its source word enters the window one cycle before
        /// the byte is emitted.
        first_is_early: Signal,
        last_is_early: Signal,
        /// For the first byte, that cycle comes before destination word 0.
        needs_priming: Signal,
        /// The row's last cycle takes no word.
        ends_idle: Signal,
    }
}

bundle! {
    struct Cursor {
        /// The destination word, counted in the row.
        index: Signal,
        /// One more, so that no comparison waits for an adder.
        next_index: Signal,
        buffer_word: Signal,
    }
}

pub(crate) fn sequence<S: Bundle>(
    transfers: Stream<WithSideband<Transfer, S>>,
    source: Source,
) -> Stream<WithSideband<RowCycle, S>> {
    let purpose = "Turns each row into the realigner's cycles: one to prime if need be, and one for each word.";
    module("sequencer", purpose, || {
        transfers.as_ports("in");
        let rows = transfers.map(|row| row.map_item(align)).stage("row");
        let (starts_next_row, next) = (rows.ready, rows.data.item.clone());
        let next_needs_priming = (rows.valid & next.needs_priming & !next.row.is_preloaded).named("next_needs_priming");

        let index = Signal::zero(next.row.last_word.width() + 1);
        let first = Cursor { index, next_index: index + 1, buffer_word: next.row.buffer_word };
        let words = rows.repeat("word", next.row.last_word, first, |_, at| Cursor {
            index: at.next_index,
            next_index: at.next_index + 1,
            buffer_word: at.buffer_word + 1,
        });

        // A row that primes offers its word 0 twice: first to prime, and then to emit. It is spared that cycle if the
        // row before ends on one that takes nothing, and so can take the word for it. A RAM has only this row's
        // address.
        let is_priming = Signal::flag("is_priming");
        let ends_row = (words.data.is_last & !is_priming).named("ends_row");
        let WithSideband { item: current, .. } = &words.data.item;
        let has_spare_cycle =
            if source == Source::Bus { words.valid & ends_row & current.ends_idle } else { Signal::low() };
        let prefetches = (has_spare_cycle & next_needs_priming & !next.row.forbids_prefetch).named("prefetches");
        let cycles = words.repeat_while("cycle", is_priming);
        is_priming.when(starts_next_row, next_needs_priming & !prefetches).when(cycles.ready, 0);

        let phase = Phase { is_priming, prefetches, ends_row };
        let cycles = cycles.map(|word| word.item.map_item(|row| locate(row, &word.cursor, phase, source)));
        cycles.as_ports("cycle");
        cycles
    })
}

fn align(row: Transfer) -> Aligned {
    let (lane_bits, rotation) = (row.source_lane.width(), row.rotation().named("rotation"));
    let first_is_early = row.first_byte.resize(lane_bits).below(row.source_lane).named("first_is_early");
    let last_is_early = row.last_byte.resize(lane_bits).below(rotation).named("last_is_early");
    Aligned {
        rotation,
        first_is_early,
        last_is_early,
        needs_priming: first_is_early & row.first_byte.above_bit(lane_bits).is(0) & !row.is_blank,
        ends_idle: row.is_blank | last_is_early | !row.last_byte.above_bit(lane_bits).equals(row.last_word),
        row,
    }
}

/// What a cycle does besides its destination word.
#[derive(Clone, Copy)]
struct Phase {
    is_priming: Signal,
    prefetches: Signal,
    ends_row: Signal,
}

fn locate(aligned: Aligned, at: &Cursor, phase: Phase, source: Source) -> RowCycle {
    let Aligned { row, rotation, first_is_early, last_is_early, needs_priming, .. } = aligned;
    let (lane_bits, Phase { is_priming, prefetches, ends_row }) = (rotation.width(), phase);
    let (first_word, last_word) = (row.first_byte.above_bit(lane_bits), row.last_byte.above_bit(lane_bits));
    let buffer_word = match source {
        Source::Bus => at.buffer_word,
        // Priming has read word 0, so each later cycle reads one further.
        Source::Buffer => at.buffer_word.plus(needs_priming & !is_priming),
    };
    let takes_early = match source {
        // Whole words of padding may come first. The last of them then does what priming would.
        Source::Bus => is_priming | (first_is_early & at.next_index.equals(first_word) & !row.is_blank),
        Source::Buffer => is_priming,
    };
    let emits = match source {
        Source::Bus => !is_priming,
        Source::Buffer => !is_priming & !row.is_blank,
    };
    RowCycle {
        tag: row.tag,
        buffer_word,
        rotation,
        first_lane: row.first_byte.resize(lane_bits),
        last_lane: row.last_byte.resize(lane_bits),
        source_start: concat([rotation, at.index]),
        source_end: concat([rotation, at.next_index]),
        is_priming,
        preloads: row.is_preloaded & needs_priming & at.index.is(0),
        prefetches,
        takes_early,
        has_data: !at.index.below(first_word) & !last_word.below(at.index) & !row.is_blank & !is_priming,
        has_first_byte: at.index.equals(first_word),
        has_last_byte: at.index.equals(last_word),
        last_is_early,
        emits,
        is_patch: row.is_patch,
        ends_tile: row.ends_tile & ends_row,
    }
}
