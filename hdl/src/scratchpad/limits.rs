//! How far the importer and the exporter may go.

use crate::rtl::{Signal, select};
use crate::walk::Tag;

/// One for each input, or for each output. Limits only ever move forward, so an old one is safe.
pub(crate) struct Limits(pub(super) Vec<Limit>);

#[derive(Clone, Copy)]
pub(super) struct Limit {
    /// The first tile whose buffer is not ready.
    pub turn: Signal,
    /// In simplex, the words of that buffer that the exporter has already passed.
    pub free_words: Signal,
}

impl Limits {
    pub fn allows(&self, tag: &Tag) -> Signal {
        self.allows_word(tag, Signal::zero(0), Signal::high())
    }

    /// A tile's last word waits for the whole buffer, since it hands the buffer's read port to the kernel.
    pub fn allows_word(&self, tag: &Tag, word: Signal, ends_tile: Signal) -> Signal {
        let allows = |limit: &Limit| !tag.turn.equals(limit.turn) | (word.below(limit.free_words) & !ends_tile);
        select(tag.operand, &self.0.iter().map(allows).collect::<Vec<_>>())
    }
}
