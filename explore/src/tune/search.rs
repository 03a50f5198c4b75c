//! The candidates that one tile and scheme give, in other orders and with other blocks.

use tilewright_design::{Block, Design, DesignError, Tiling};
use tilewright_hdl::costs::Logic;
use tilewright_model::{Blocks, Job, Order, Shape};
use tilewright_sim::SimError;

use super::blocks::{block_sizes, blocks_of_strip, smaller_designs};
use super::candidate::Candidate;
use crate::predict::{Predictor, block_rams};

pub(super) struct Search<'a> {
    pub predictor: &'a Predictor<'a>,
    pub job: &'a Job,
    pub budget: u64,
    pub most_logic: Logic,
    pub varies_block: bool,
}

impl Search<'_> {
    /// The grid of tiles, unless `tiling` is illegal.
    fn grid(&self, tiling: Tiling) -> Option<Shape> {
        let design = self.predictor.design().with_tiling(Tiling { block: Block::Off, ..tiling }).ok()?;
        Some(self.job.plan(&design.card).ok()?.tiler.grid())
    }

    pub fn in_each_order(&self, tiling: Tiling) -> Vec<Tiling> {
        let orders = self.grid(tiling).into_iter().flat_map(|grid| orders(tiling.order, grid));
        orders.map(|order| Tiling { order, ..tiling }).collect()
    }

    /// With no block, and with the chosen one or else the largest that is within the budget.
    pub fn with_usual_blocks(&self, tiling: Tiling) -> Result<Vec<Candidate>, SimError> {
        let card = &self.predictor.design().card;
        if !self.varies_block {
            return self.with_blocks(tiling, [tiling.block]);
        }
        if card.sweeps_strips {
            return self.with_blocks(tiling, blocks_of_strip(card, tiling));
        }
        // Block buffers only add to the RAM.
        let Some(plain) = self.with_blocks(tiling, [Block::Off])?.pop() else { return Ok(Vec::new()) };
        let Ok(chosen) = self.design(Tiling { block: Block::Chosen, ..tiling }) else { return Ok(vec![plain]) };
        let mut blocked = self.candidate(&chosen)?;
        let mut smaller = if blocked.is_none() { smaller_designs(&chosen) } else { Vec::new() };
        smaller.retain(|design| design.card.blocks.is_some());
        // Where not even the smallest fits, that saves describing the others.
        if smaller.last().map(block_rams).transpose()?.is_some_and(|least| least <= self.budget) {
            blocked = smaller.iter().find_map(|design| self.candidate(design).transpose()).transpose()?;
        }
        Ok([plain].into_iter().chain(blocked).collect())
    }

    /// With the design's own block, and with ever larger ones while they are within the budget.
    pub fn with_sizes_of_block(&self, tiling: Tiling) -> Result<Vec<Candidate>, SimError> {
        let blocks = self.design(Tiling { block: Block::Chosen, ..tiling }).ok().and_then(|design| design.card.blocks);
        let Some((Blocks { axis, .. }, grid)) = blocks.zip(self.grid(tiling)) else { return Ok(Vec::new()) };
        let own = self.predictor.design().tiling().block;
        let own = matches!(own, Block::Elements(size) if size >= tiling.tile[axis]).then_some(own);
        let mut candidates = self.with_blocks(tiling, own)?;
        for block in block_sizes(tiling.tile[axis], grid[axis]) {
            let Some(candidate) = self.with_blocks(tiling, [block])?.pop() else { break };
            candidates.push(candidate);
        }
        Ok(candidates)
    }

    fn with_blocks(&self, tiling: Tiling, blocks: impl IntoIterator<Item = Block>) -> Result<Vec<Candidate>, SimError> {
        let designs = blocks.into_iter().filter_map(|block| self.design(Tiling { block, ..tiling }).ok());
        designs.filter_map(|design| self.candidate(&design).transpose()).collect()
    }

    /// A design without block buffers does not remember whether its memory wants turns.
    fn design(&self, tiling: Tiling) -> Result<Design, DesignError> {
        Ok(self.predictor.memory.profile().suit(self.predictor.design().with_tiling(tiling)?))
    }

    /// There is none if the job is illegal, or the design takes too much RAM or logic.
    fn candidate(&self, design: &Design) -> Result<Option<Candidate>, SimError> {
        let Ok(plan) = self.job.plan(&design.card) else { return Ok(None) };
        let predictor = Predictor::new(design, self.predictor.kernel, self.predictor.memory)?;
        let (tiling, block_rams, logic) = (design.tiling(), predictor.block_rams(), predictor.logic());
        let fits = block_rams <= self.budget
            && logic.luts <= self.most_logic.luts
            && logic.multipliers <= self.most_logic.multipliers;
        Ok(fits.then(|| Candidate { tiling, block_rams, logic, prediction: predictor.predict(&plan) }))
    }
}

/// `usual`, and each order that moves one of its axes innermost. Axes that one tile spans make no difference.
fn orders(usual: Order, grid: Shape) -> impl Iterator<Item = Order> {
    let moved = usual.axes().filter(move |&axis| grid[axis] > 1).skip(1).filter_map(move |inner| {
        Order::new(&Vec::from_iter([inner].into_iter().chain(usual.axes().filter(|&axis| axis != inner))))
    });
    [usual].into_iter().chain(moved)
}
