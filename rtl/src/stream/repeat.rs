//! The one loop. Nest it for planes of a tile, rows of a plane, bursts of a row and beats of a burst.

use super::Stream;
use crate::bundle::{Bundle, field_name};
use crate::graph::Signal;

/// One iteration of a loop.
pub struct Iteration<T, C> {
    /// What is being repeated.
    pub item: T,
    /// The loop's variables.
    pub cursor: C,
    /// This is the item's last iteration.
    pub is_last: Signal,
}

impl<T: Bundle> Stream<T> {
    /// Offers each item once and `extra` times more, an iteration a cycle, with no gap between items. It is also a
    /// pipeline stage. A cursor starts at `first`, and `advance` takes it from one iteration to the next.
    pub fn repeat<C: Bundle>(
        self,
        name: &str,
        extra: Signal,
        first: C,
        advance: impl FnOnce(&T, &C) -> C,
    ) -> Stream<Iteration<T, C>> {
        self.repeat_by(name, extra, first, |item, cursor| (Signal::high(), advance(item, cursor)))
    }

    /// The same, where `advance` also says how much of `extra` each iteration uses up. That must divide it.
    pub fn repeat_by<C: Bundle>(
        self,
        name: &str,
        extra: Signal,
        first: C,
        advance: impl FnOnce(&T, &C) -> (Signal, C),
    ) -> Stream<Iteration<T, C>> {
        let field = |field| field_name(name, field);
        let (loads, extra) = (self.ready, extra.named(&field("extra")));
        let valid = Signal::flag(&field("valid")).when(loads, self.valid);
        // Also high with no item: either way, the next move loads.
        let is_last = Signal::state(&field("is_last"), 1, 1);
        let iteration =
            Iteration { item: self.data.staged(name, loads), cursor: first.like_registers(&field("at")), is_last };
        let iterations = Stream::at_depth(self.depth.plus(1, 1), name, valid, iteration);

        // Whether a move loads or advances is known early. Only whether there is a move waits for `ready`.
        let moves = (!valid | iterations.ready).named(&field("moves"));
        loads.drive((moves & is_last).label(&field("loads"), None));
        let Iteration { item, cursor, .. } = &iterations.data;
        let (unit, advanced) = advance(item, cursor);
        let remaining = Signal::register(&field("remaining"), extra.width());
        remaining.when(moves, is_last.mux(extra, remaining.minus(unit)));
        cursor.update(moves, &first.zip(&advanced, |first, advanced| is_last.mux(first, advanced)));
        is_last.when(moves, is_last.mux(extra.is(0) | !self.valid, remaining.equals(unit.resize(extra.width()))));
        iterations
    }
}
