//! What a search finds, and how that is ranked.

use itertools::Itertools;
use tilewright_design::Tiling;
use tilewright_hdl::costs::Logic;

use crate::predict::Prediction;

/// One way to tile a job, with what it will cost.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// What the design file would say.
    pub tiling: Tiling,
    /// As [`block_rams`](crate::predict::block_rams()) counts them.
    pub block_rams: u64,
    /// What its formulas take.
    pub logic: Logic,
    /// What the job will take.
    pub prediction: Prediction,
}

/// The fastest first, each once.
pub(super) fn ranked(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let best = candidates.iter().map(|candidate| candidate.prediction.cycles).min().unwrap_or(0);
    candidates.sort_by_key(|candidate| {
        let cycles = candidate.prediction.cycles;
        (cycles.max(best.saturating_add(best / 1000)), candidate.tiling.lanes, candidate.block_rams, cycles)
    });
    candidates.into_iter().unique_by(|candidate| candidate.tiling).collect()
}

/// Those of `candidates`, which are the fastest first, that no other beats in time with no more RAM and no more lanes.
pub fn frontier(candidates: &[Candidate]) -> Vec<Candidate> {
    let mut frontier = Vec::<Candidate>::new();
    for candidate in candidates {
        if frontier
            .iter()
            .all(|faster| candidate.block_rams < faster.block_rams || candidate.tiling.lanes < faster.tiling.lanes)
        {
            frontier.push(*candidate);
        }
    }
    frontier
}
