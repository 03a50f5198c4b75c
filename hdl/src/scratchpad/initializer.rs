//! Visits every word of each free buffer, so that an output can start at a value while the kernel works on another.

use tilewright_rtl::{Interface, Signal, Stream, bundle, module};

use super::limits::HANDOVER_LATENCY;
use crate::walk::SEQUENCE_BITS;

bundle! {
    pub(crate) struct Initializer {
        writes: Signal,
        address: Signal,
        ends_tile: Signal,
        /// The number of the first tile whose buffer it has not finished.
        initialized: Signal,
    }
}

bundle! {
    struct Cursor {
        address: Signal,
    }
}

impl Initializer {
    /// The cycles from a buffer's being freed to its first word: those of the limit, and one for the loop.
    pub const START_CYCLES: u32 = HANDOVER_LATENCY + 1;

    /// `limit` is the number of the first tile whose buffer is not free.
    pub fn new(name: &str, words: u64, limit: Signal) -> Self {
        module(name, "Visits every word of each free buffer, so that an output starts at its initial value.", || {
            let begun = Signal::state("begun", SEQUENCE_BITS, 0);
            let buffers = Stream::new("buffer", !begun.equals(limit), ());
            begun.when(buffers.is_taken(), begun + 1);
            let last = Signal::narrowest(words - 1);
            let first = Cursor { address: Signal::zero(last.width()) };
            let words = buffers.repeat("word", last, first, |(), at| Cursor { address: at.address + 1 }).into_flow();
            let ends_tile = (words.valid & words.data.is_last).named("ends_tile");
            let initialized = Signal::counter("initialized", SEQUENCE_BITS, ends_tile);
            let initializer = Self { writes: words.valid, address: words.data.cursor.address, ends_tile, initialized };
            initializer.as_ports("write");
            initializer
        })
    }
}
