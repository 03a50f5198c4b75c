//! The window, and the words that are cut from it.

use tilewright_rtl::{Bundle, Flow, Interface, Signal, WithSideband, bundle, concat, module};

use super::decoder::MicroOp;
use super::funnel::{Shift, funnel};

bundle! {
    /// A micro-op with its source words.
    pub(crate) struct Move<S> {
        uop: MicroOp as "",
        sideband: S as "",
        /// The word that enters the window. It can be anything if the micro-op takes none.
        word: Signal,
        /// If it preloads, the word before that, less its first byte, which no rotation reaches.
        preloaded: Signal,
    }
}

bundle! {
    /// A micro-op with its destination word.
    pub(crate) struct Realigned<S> {
        uop: MicroOp as "",
        sideband: S as "",
        data: Signal,
    }
}

/// `padding` gives the word whose bytes go into the lanes that do not come from the source.
pub(crate) fn realign<S: Bundle>(moves: Flow<Move<S>>, padding: impl FnOnce(&MicroOp) -> Signal) -> Flow<Realigned<S>> {
    module("realigner", "Cuts each destination word from the last two source words, and pads it.", || {
        moves.as_ports("in");
        let Move { ref uop, word, preloaded, .. } = moves.data;
        let newer = word.held("newer_word", moves.valid);
        let older =
            uop.preloads.mux(preloaded.resize(word.width() - 8), newer.above_bit(8)).held("older_word", moves.valid);
        let window = concat([older, newer]).named("window");
        let uops = moves.map(|Move { uop, sideband, .. }| WithSideband { item: uop, sideband }).stage("window");
        let shifts =
            uops.map(|uop| Shift { data: window, distance: (!uop.item.rotation).named("distance"), sideband: uop });

        let words =
            funnel("shift", shifts, 8).map(|Shift { data, sideband: WithSideband { item: uop, sideband }, .. }| {
                let bytes = data.chunks(8).zip(padding(&uop).named("padding").chunks(8)).zip(uop.lanes.chunks(1));
                // Where the padding is constant, the flip-flops' own set and reset put it in, at no LUT.
                Realigned {
                    data: concat(bytes.map(|((byte, padding), is_data)| is_data.mux(byte, padding))),
                    uop,
                    sideband,
                }
            });
        let words = words.stage("out");
        words.as_ports("out");
        words
    })
}
