//! Blocks: several neighbouring tiles that the bus moves at a time, so that its bursts are long.

use serde::{Deserialize, Serialize};

use crate::Direction;

/// The block buffers of an engine. One lies between the bus and the importer, and one between the exporter and the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocks {
    /// The job's axis along which the tiles of a block lie.
    pub axis: usize,
    /// The most elements that a block has on it. A job whose block would overfill a buffer gets a smaller one.
    pub size: u32,
    /// The words in the importer's block buffer: a power of two.
    pub read_words: u32,
    /// The same for the exporter's.
    pub write_words: u32,
    /// The rows of tiles that can wait in the importer for their words: a power of two.
    pub queued_rows: u32,
    /// Whether reads and writes take turns, in a job that does not say.
    pub takes_turns: bool,
}

impl Blocks {
    /// The size of the block buffer for that direction.
    pub fn words(&self, direction: Direction) -> u32 {
        if direction == Direction::Input { self.read_words } else { self.write_words }
    }

    pub(crate) fn is_plausible(&self, rank: usize) -> bool {
        let is_depth = |depth: &u32| depth.is_power_of_two() && (2..=1 << 24).contains(depth);
        self.axis < rank && [self.read_words, self.write_words, self.queued_rows].iter().all(is_depth)
    }
}
