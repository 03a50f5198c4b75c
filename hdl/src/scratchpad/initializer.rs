//! Visits every word of each free buffer, so that an output can start at a value while the kernel works on another.

use tilewright_model::bits_for;

use crate::rtl::{Signal, module};
use crate::stream::Stream;
use crate::walk::TURN_BITS;

pub(crate) struct Initializer {
    pub writes: Signal,
    pub word: Signal,
    pub ends_tile: Signal,
    /// The turn of the first tile whose buffer it has not finished.
    pub initialized: Signal,
}

impl Initializer {
    /// `limit` is the turn of the first tile whose buffer is not free.
    pub fn new(name: &str, words: u64, limit: Signal) -> Self {
        module(name, || {
            let begun = Signal::state("begun", TURN_BITS, 0);
            let buffers = Stream::new("buffer", !begun.equals(limit), ());
            begun.when(buffers.is_taken(), begun + 1);
            let last_word = Signal::constant(bits_for(words - 1), words - 1);
            let (writes, turn) = buffers
                .repeat("word", last_word, Signal::zero(last_word.width()), |(), &word| word + 1)
                .take_when(Signal::high());
            let ends_tile = (writes & turn.is_last).named("ends_tile");
            Self {
                writes,
                word: turn.cursor,
                ends_tile,
                initialized: Signal::counter("initialized", TURN_BITS, ends_tile),
            }
        })
    }
}
