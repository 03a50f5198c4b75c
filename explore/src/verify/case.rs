//! What sets one job of a verification apart from the others.

use tilewright_model::{MAX_RANK, Shape};
use tilewright_sim::Profile;

/// One job, in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// Decides its data, its alignment, and the simulator's noise and stalls.
    pub seed: u64,
    /// Its size on each axis.
    pub extent: Shape,
    /// Its tile.
    pub tile: Shape,
    /// Its memory.
    pub memory: Profile,
    /// Whether its tensors are dense and start on a page.
    pub is_aligned: bool,
    /// Whether it is the first job after a reset. Otherwise it follows another, back to back.
    pub is_first: bool,
}

/// The parts of a [`Case`] that are not left to chance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pins {
    /// The job's size, for each axis. Those of a given array's axes must be here.
    pub extent: [Option<u32>; MAX_RANK],
    /// The tile, for each axis.
    pub tile: [Option<u32>; MAX_RANK],
    /// In place of the hostile one.
    pub memory: Option<Profile>,
    /// Keeps tensors dense and on page boundaries.
    pub is_aligned: bool,
    /// Runs no job before it, for a kernel that is meant to remember the jobs before.
    pub is_first: bool,
}
