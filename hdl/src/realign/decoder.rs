//! From a cycle's place in its row to what the data path does in it.

use tilewright_rtl::{Bundle, Interface, Signal, Stream, WithSideband, bundle, module};

use super::sequencer::RowCycle;
use crate::walk::Tag;

bundle! {
    /// The data path's work in one cycle.
    pub(crate) struct MicroOp {
        tag: Tag,
        buffer_word: Signal,
        /// The row's next source word enters the window.
        takes: Signal,
        /// The next row's first does. It never happens together with `takes`.
        prefetches: Signal,
        /// The word before it enters the window too.
        preloads: Signal,
        /// A destination word is cut from the window.
        emits: Signal,
        /// The lane of that word where the older source word gives way to the newer.
        rotation: Signal,
        /// A bit for each of its lanes that comes from the source.
        lanes: Signal,
        is_patch: Signal,
        ends_tile: Signal,
    }
}

pub(crate) fn decode<S: Bundle>(cycles: Stream<WithSideband<RowCycle, S>>) -> Stream<WithSideband<MicroOp, S>> {
    let purpose = "Works out, for each cycle of the realigner, whether it takes a word and which lanes it emits.";
    module("decoder", purpose, || {
        cycles.as_ports("in");
        let uops = cycles.stage("cycle").map(|cycle| cycle.map_item(micro_op));
        uops.as_ports("uop");
        uops
    })
}

/// A bit for each lane of a word, from lane `first` if the word `has_first`, to lane `last` if it `has_last`.
pub(crate) fn lanes_between(has_first: Signal, first: Signal, has_last: Signal, last: Signal) -> Signal {
    let lowest = has_first.mux(first, 0).named("lowest_lane");
    let highest = has_last.mux(last, Signal::ones(last.width())).named("highest_lane");
    let every_lane = Signal::ones(1 << last.width());
    every_lane.shift_left(lowest) & every_lane.shift_right(!highest)
}

fn micro_op(cycle: RowCycle) -> MicroOp {
    let lanes = lanes_between(cycle.has_first_byte, cycle.first_lane, cycle.has_last_byte, cycle.last_lane);
    let last_byte_is_in_window = cycle.has_last_byte & cycle.last_is_early;
    MicroOp {
        tag: cycle.tag,
        buffer_word: cycle.buffer_word,
        takes: cycle.takes_early | (cycle.has_data & !last_byte_is_in_window),
        prefetches: cycle.prefetches,
        preloads: cycle.preloads,
        emits: cycle.emits,
        rotation: cycle.rotation,
        lanes: cycle.has_data.mux(lanes, 0),
        is_patch: cycle.is_patch,
        ends_tile: cycle.ends_tile,
    }
}
