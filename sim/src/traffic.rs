//! The addresses that the engine touches, for a job that no driver has planned and the checker cannot bound.

use std::ops::Range;

use tilewright_model::Direction;

use crate::Simulator;

/// One burst on the memory's port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Burst {
    /// A read is an input's, and a write an output's.
    pub direction: Direction,
    /// The whole words of a read, or the bytes of a write that have a strobe.
    pub addresses: Range<u64>,
}

impl Simulator {
    /// Runs `work`, and returns the bursts that the engine has made meanwhile.
    pub fn bursts_during(&self, work: impl FnOnce()) -> Vec<Burst> {
        self.bench().checker.bursts = Some(Vec::new());
        work();
        self.bench().checker.bursts.take().unwrap_or_default()
    }
}
