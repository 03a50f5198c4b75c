//! Joins rows that follow one another in memory into one run of words.

use tilewright_rtl::{Bundle, Interface, Signal, Stream, bundle, module};

use super::layout::BusRow;
use crate::bus::Run;

bundle! {
    pub(super) struct RunTag {
        operand: Signal,
        lanes: Lanes as "",
    }
}

bundle! {
    /// Where a run starts in its first word, and where it ends in its last.
    pub(super) struct Lanes {
        first: Signal as "first_lane",
        last: Signal as "last_lane",
    }
}

/// A run leaves with its last row, or when a row comes that does not follow it. It has fewer than 2^`length_bits` words.
pub(super) fn join_rows(rows: Stream<BusRow>, length_bits: u32) -> Stream<Run<RunTag>> {
    module("joiner", "Joins rows that follow one another in memory into one run of bus words.", || {
        rows.as_ports("in");
        let row = rows.data.clone();
        let (has_run, is_whole) = (Signal::flag("has_run"), Signal::flag("is_whole"));
        let is_offered = has_run & (is_whole | (rows.valid & !row.follows));
        let run = Stream::at_depth(rows.depth().plus(1, 1), "run", is_offered, ());
        let takes = rows.take_when(!has_run | row.follows | run.ready).valid.named("takes_row");
        let starts = (takes & !row.follows).named("starts_run");
        has_run.when(takes, row.moves).when(run.is_taken(), 0);
        is_whole.when(takes, row.ends_run);

        let extra_words = Signal::register("run_extra_words", length_bits.max(row.words.width()));
        extra_words.when(takes, row.follows.mux(extra_words, Signal::ones(extra_words.width())).plus(row.words));
        let lanes = Lanes {
            first: row.first_lane.held("run_first_lane", starts),
            last: row.last_lane.held("run_last_lane", takes),
        };
        let tag = RunTag { operand: row.operand.staged("run_operand", starts), lanes };
        let runs = run.map(|()| Run { tag, word: row.word.held("run_word", starts), extra_words });
        runs.as_ports("run");
        runs
    })
}
