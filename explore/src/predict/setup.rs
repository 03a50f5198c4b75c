//! What the models of the importer, the kernel and the exporter share.

use tilewright_design::{Design, Timing};
use tilewright_hdl::costs::Costs;
use tilewright_model::{Card, Direction, Plan, Route};

use super::history::History;

/// The cycle in which each walker offers its first step. Events before the first count as in cycle 0, and this is late
/// enough for those to hold nothing back.
pub(super) const FIRST_STEP: u64 = 4;

/// What does not change during a job.
pub(super) struct Setup<'a> {
    pub design: &'a Design,
    pub card: &'a Card,
    pub plan: &'a Plan,
    pub memory: Timing,
    pub routes: Vec<Route>,
    pub costs: &'a Costs,
}

/// When the latest tiles of an operand changed hands.
#[derive(Clone, Default)]
pub(super) struct Handovers {
    /// The producer filled them.
    pub produced: History,
    /// The consumer was done with them.
    pub consumed: History,
}

impl Setup<'_> {
    /// The tile whose consumer frees the buffer of the next tile of `operand`, counted among that consumer's.
    pub fn freeing_tile(&self, operand: usize, tiles: &[Handovers]) -> Option<u64> {
        tiles[operand].produced.len().checked_sub(self.routes[operand].rotation.free_at_start as u64)
    }

    /// When the next tile of `operand` has a buffer.
    pub fn freed(&self, operand: usize, tiles: &[Handovers]) -> u64 {
        self.freeing_tile(operand, tiles).map_or(0, |tile| tiles[self.routes[operand].freed_by].consumed.at(tile))
    }

    pub fn going(&self, direction: Direction) -> impl Iterator<Item = usize> {
        self.card.operands_going(direction).map(|(operand, _)| operand)
    }

    /// The cycles that a mover's walker spends on `operand`. It offers one operand a cycle, and then takes its step.
    pub fn walk_cycles(&self, operand: usize) -> u64 {
        let is_last = self.going(self.card.operands[operand].direction).last() == Some(operand);
        if is_last { self.costs.step_cycles.into() } else { 1 }
    }
}
