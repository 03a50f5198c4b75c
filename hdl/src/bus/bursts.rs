//! Cuts runs of words into AXI bursts that stay in their 4 KiB page, one burst a cycle.
//!
//! A run that makes a legal burst stays whole. Any other is cut at every multiple of the longest burst, which includes
//! every page boundary and takes no comparison of lengths. With bursts of up to 4 words:
//!
//! ```text
//! word    0 1 2 3 | 4 5 6 7 | 8 9
//! run         a a   a                 one burst, of 3 words
//! run         b b   b b b b   b       three bursts, of 2, 4 and 1
//! ```

use tilewright_design::Bus;
use tilewright_rtl::{Bundle, Interface, Signal, Stream, bundle, concat, module};

bundle! {
    /// Consecutive bus words: a row, or one burst of it.
    pub(crate) struct Run<T> {
        tag: T,
        /// The address of the first word, in words.
        word: Signal,
        /// How many follow the first.
        extra_words: Signal,
    }
}

impl<T> Run<T> {
    pub fn map_tag<U>(self, change: impl FnOnce(T) -> U) -> Run<U> {
        Run { tag: change(self.tag), word: self.word, extra_words: self.extra_words }
    }
}

bundle! {
    /// The tag of a burst: that of its run, and which of the run's bursts it is.
    pub(crate) struct Piece<T> {
        of_run: T as "",
        is_first: Signal as "starts_run",
        is_last: Signal as "ends_run",
    }
}

bundle! {
    struct MeasuredRun<T> {
        tag: T,
        word: Signal,
        /// The last word, counted from the multiple of `max_burst` at or before the first.
        end: Signal,
        is_one_burst: Signal,
    }
}

bundle! {
    struct Cursor {
        word: Signal,
        is_first: Signal,
    }
}

/// `max_burst` is a power of two.
pub(crate) fn split_into_bursts<T: Bundle>(
    runs: Stream<Run<T>>,
    max_burst: u32,
    word_bytes: u32,
) -> Stream<Run<Piece<T>>> {
    let (burst_bits, page_bits) = (max_burst.ilog2(), (Bus::PAGE_BYTES / word_bytes).ilog2());
    module("splitter", "Cuts runs of bus words into AXI bursts that stay in their page.", || {
        runs.as_ports("in");
        let measured = runs.at_full_rate().skid("run").map(|Run { tag, word, extra_words }| {
            let end = word.bits(0..burst_bits).resize(burst_bits.max(extra_words.width()) + 1).plus(extra_words);
            let end_in_page = word.bits(0..page_bits).resize(page_bits + 1).plus(extra_words.resize(burst_bits));
            let crosses_page = end_in_page.named("end_in_page").top_bit().named("crosses_page");
            MeasuredRun { tag, word, end, is_one_burst: extra_words.under(max_burst.into()) & !crosses_page }
        });
        let measured = measured.stage("measured");

        let MeasuredRun { word, end, is_one_burst, .. } = measured.data;
        let extra_bursts = (!is_one_burst).mux(end.above_bit(burst_bits), 0);
        let bursts =
            measured.repeat("burst", extra_bursts, Cursor { word, is_first: Signal::high() }, |_, at| Cursor {
                is_first: Signal::low(),
                word: concat([Signal::zero(burst_bits), at.word.above_bit(burst_bits) + 1]),
            });
        let bursts = bursts.map(|burst| {
            let Cursor { word, is_first } = burst.cursor;
            let end = burst.is_last.mux(burst.item.end.bits(0..burst_bits), Signal::ones(burst_bits));
            let tag = Piece { of_run: burst.item.tag, is_first, is_last: burst.is_last };
            Run { tag, word, extra_words: end - word.bits(0..burst_bits) }
        });
        bursts.as_ports("burst");
        bursts
    })
}

#[cfg(test)]
mod tests;
