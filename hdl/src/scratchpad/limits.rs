//! How far the importer and the exporter may go.

use tilewright_rtl::{Signal, bundle, select};

use crate::walk::Tag;

/// The cycles from a buffer's changing hands until the limit shows it.
pub(crate) const HANDOVER_LATENCY: u32 = 1;

/// One for each input, or for each output. Limits only ever move forward, so an old one is safe.
pub(crate) struct Limits(pub(super) Vec<Limit>);

bundle! {
    #[derive(Copy)]
    pub(super) struct Limit {
        /// The number of the first tile whose buffer is not ready.
        sequence: Signal,
        /// In simplex, the words of that buffer that the exporter has already passed.
        free_words: Signal,
    }
}

impl Limits {
    /// The cycles from a buffer's changing hands until a stage that waits for it, and whose `valid` is a register, goes
    /// on.
    pub const WAIT_CYCLES: u32 = HANDOVER_LATENCY + 1;

    /// Whether a tile has its whole buffer.
    pub fn allows(&self, tag: &Tag) -> Signal {
        self.allows_word(tag, Signal::empty(), Signal::high())
    }

    /// A tile's last word waits for the whole buffer, since it hands the buffer's read port to the kernel.
    pub fn allows_word(&self, tag: &Tag, word: Signal, ends_tile: Signal) -> Signal {
        let allows = |limit: &Limit| !tag.sequence.equals(limit.sequence) | (word.below(limit.free_words) & !ends_tile);
        select(tag.operand, self.0.iter().map(allows))
    }
}
