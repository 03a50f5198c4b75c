//! What the models of the importer, the kernel and the exporter share.

use tilewright_design::Design;
use tilewright_hdl::costs::Costs;
use tilewright_model::{Card, Direction, MAX_RANK, Plan, Route};

use super::history::History;
use super::memory::Memory;

/// The cycle in which each walker offers its first step. Events before the first count as in cycle 0, and this is late
/// enough for those to hold nothing back.
pub(super) const FIRST_STEP: u64 = 4;

/// What does not change during a job.
pub(super) struct Setup<'a> {
    pub design: &'a Design,
    pub card: &'a Card,
    pub plan: &'a Plan,
    pub memory: Memory,
    pub routes: Vec<Route>,
    pub costs: &'a Costs,
    /// For each axis of a strip, the slices that yield nothing: as many as the widest halo has.
    pub warm_up: [u32; MAX_RANK],
}

/// When the latest tiles of an operand changed hands.
#[derive(Clone, Default)]
pub(super) struct Handovers {
    /// The producer filled them.
    pub produced: History,
    /// The consumer was done with them.
    pub consumed: History,
}

impl Handovers {
    /// When the first tile that the consumer is not done with was filled.
    pub fn next_produced(&self) -> u64 {
        self.produced.at(self.consumed.len())
    }
}

impl<'a> Setup<'a> {
    pub fn new(design: &'a Design, costs: &'a Costs, memory: Memory, plan: &'a Plan) -> Self {
        let card = &design.card;
        Self {
            design,
            card,
            plan,
            memory,
            routes: card.routes(),
            costs,
            warm_up: std::array::from_fn(|axis| card.widest_halo(axis)),
        }
    }

    /// The tiles that a block has along `axis`.
    pub fn block_tiles(&self, axis: usize) -> u32 {
        let is_along = self.card.blocks.is_some_and(|blocks| blocks.axis == axis);
        self.plan.blocks.as_ref().filter(|_| is_along).map_or(1, |blocks| blocks.tiles)
    }

    /// Whether it is known when the next tile of `operand` has a buffer.
    pub fn has_buffer(&self, operand: usize, tiles: &[Handovers]) -> bool {
        self.freeing_tile(operand, tiles).is_none_or(|tile| tile < tiles[self.routes[operand].freed_by].consumed.len())
    }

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

    /// When the kernel has all its tables.
    pub fn tables_loaded(&self, tiles: &[Handovers]) -> u64 {
        self.costs.kernel.tables.iter().map(|&(table, cycles)| tiles[table].produced.last() + cycles).max().unwrap_or(0)
    }

    /// The cycles that a mover's walker spends on `operand`. It offers one operand a cycle, and then takes its step.
    pub fn walk_cycles(&self, operand: usize) -> u64 {
        let is_last = self.going(self.card.operands[operand].direction).last() == Some(operand);
        if is_last { self.costs.step_cycles.into() } else { 1 }
    }
}
