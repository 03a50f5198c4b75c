//! Cuts runs of words into AXI bursts that stay in their page, one burst a cycle.

use tilewright_design::{Bus, Design};

use crate::rtl::{Bundle, Signal, bundle, concat, module};
use crate::stream::Stream;
use crate::walk::Tag;

bundle! {
    /// Consecutive bus words: a row, or one burst of it.
    pub(crate) struct Run {
        tag: Tag,
        /// The address of the first, in words.
        word: Signal,
        /// How many follow the first.
        extra_words: Signal,
    }
}

impl Run {
    /// Without what only the engine needs, so that a FIFO does not store it.
    pub(super) fn untagged(self) -> Self {
        Self { tag: self.tag.map("", &mut |_, _| Signal::zero(0)), ..self }
    }
}

bundle! {
    struct Cuts {
        tag: Tag,
        word: Signal,
        /// The last word, counted from the multiple of `max_burst` at or before the first.
        end: Signal,
        is_one_burst: Signal,
    }
}

/// A run that makes a legal burst stays whole. Any other is cut at every multiple of the longest burst,
/// which includes every page boundary and takes no comparison of lengths.
pub(crate) fn split_into_bursts(runs: Stream<Run>, design: &Design) -> Stream<Run> {
    let burst_bits = design.bus.max_burst.ilog2();
    let page_bits = (Bus::PAGE_BYTES / design.card.word_bytes).ilog2();
    module("bursts", || {
        let cuts = runs.skid("run").map(|Run { tag, word, extra_words }| {
            let end = word.bits(0..burst_bits).resize(burst_bits.max(extra_words.width()) + 1).plus(extra_words);
            let is_short = extra_words.under(1 << burst_bits);
            let crosses_page =
                word.bits(0..page_bits).resize(page_bits + 1).plus(extra_words.resize(burst_bits)).top_bit();
            Cuts { tag, word, end, is_one_burst: is_short & !crosses_page }
        });
        let cuts = cuts.stage("cuts");
        let Cuts { word, end, is_one_burst, .. } = cuts.data;
        let extra_bursts = (!is_one_burst).mux(end.above_bit(burst_bits), 0);
        let bursts = cuts.repeat("burst", extra_bursts, word, |_, word| {
            concat([Signal::zero(burst_bits), word.above_bit(burst_bits) + 1])
        });
        bursts.map(|turn| {
            let last_word = turn.is_last.mux(turn.item.end.bits(0..burst_bits), Signal::ones(burst_bits));
            Run { tag: turn.item.tag, word: turn.cursor, extra_words: last_word - turn.cursor.bits(0..burst_bits) }
        })
    })
}
