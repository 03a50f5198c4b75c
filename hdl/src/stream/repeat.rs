//! The one loop: planes of a tile, rows of a plane, bursts of a row and beats of a burst are all this.

use super::Stream;
use crate::rtl::{Bundle, Signal};

/// One turn of a loop over `item`.
pub(crate) struct Turn<T, C> {
    pub item: T,
    pub cursor: C,
    pub is_last: Signal,
}

impl<T: Bundle> Stream<T> {
    /// Offers each item once and `extra` times more, one turn a cycle, with no gap between items.
    /// A cursor starts at `first`, and `advance` takes it from turn to turn.
    pub fn repeat<C: Bundle>(
        self,
        name: &str,
        extra: Signal,
        first: C,
        advance: impl FnOnce(&T, &C) -> C,
    ) -> Stream<Turn<T, C>> {
        self.repeat_by(name, extra, first, |item, cursor| (Signal::high(), advance(item, cursor)))
    }

    /// The same, where `advance` also says how much of `extra` each turn uses up. That must divide it.
    pub fn repeat_by<C: Bundle>(
        self,
        name: &str,
        extra: Signal,
        first: C,
        advance: impl FnOnce(&T, &C) -> (Signal, C),
    ) -> Stream<Turn<T, C>> {
        let (loads, extra) = (self.ready, extra.or_named(&format!("{name}_extra")));
        let valid = Signal::flag(&format!("{name}_valid")).when(loads, self.valid);
        // Also high with no item: either way, the next move loads.
        let is_last = Signal::state(&format!("{name}_is_last"), 1, 1);
        let item = self.data.held(name, loads);
        let cursor = first.map(&format!("{name}_at"), &mut |name, signal| Signal::register(name, signal.width()));
        let turns = Stream::new(name, valid, Turn { item, cursor, is_last });

        // Whether a move loads or advances is known early. Only whether there is a move waits for `ready`.
        let moves = (!valid | turns.ready).named(&format!("{name}_moves"));
        loads.drive(moves & is_last);
        let Turn { item, cursor, .. } = &turns.data;
        let (unit, advanced) = advance(item, cursor);
        let remaining = Signal::register(&format!("{name}_remaining"), extra.width());
        remaining.when(moves, is_last.mux(extra, remaining - unit.resize(extra.width())));
        is_last.when(moves, is_last.mux(extra.is(0) | !self.valid, remaining.equals(unit.resize(extra.width()))));
        let next = first.zip(&advanced, name, |_, first, next| is_last.mux(first, next));
        cursor.zip(&next, name, |_, register, next| register.when(moves, next));
        turns
    }
}
