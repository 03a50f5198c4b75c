//! The search for the tile, scheme and loop order that do a job soonest.

mod trial;

use itertools::Itertools;
use rayon::prelude::*;
use tilewright_design::{Design, Tiling};
use tilewright_model::{Axis, Job, Order, Scheme, Shape};
use tilewright_sim::SimError;
pub use trial::Trial;

use crate::predict::{Prediction, Predictor};

/// More tiles than this are thinned out, so that a search takes seconds.
const MOST_TILES: usize = 400;

/// One way to tile a job, with what it will cost.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// What the design file would say.
    pub tiling: Tiling,
    /// As [`Predictor::block_rams`] counts them.
    pub block_rams: u64,
    /// What the job will take.
    pub prediction: Prediction,
}

/// The tilings to choose among.
#[derive(Clone, Debug)]
pub struct Space {
    /// For each axis, the sizes of tile.
    pub sizes: Vec<Vec<u32>>,
    /// The schemes.
    pub schemes: Vec<Scheme>,
}

impl Space {
    /// All schemes, and a ladder of sizes up to `extent` on each axis where the kernel takes any.
    pub fn of(design: &Design, extent: Shape) -> Self {
        let sizes = |rungs: usize| {
            let axes = design.card.axes.iter().enumerate();
            Vec::from_iter(axes.map(|(axis, named)| {
                if design.keeps_tile_on(axis) { vec![named.tile] } else { ladder(named, extent[axis], rungs) }
            }))
        };
        let ladders = [4, 2, 1, 0].map(sizes);
        let is_small = |sizes: &&Vec<Vec<u32>>| sizes.iter().map(Vec::len).fold(1, usize::saturating_mul) <= MOST_TILES;
        Self { sizes: ladders.iter().find(is_small).unwrap_or(&ladders[3]).clone(), schemes: Scheme::ALL.into() }
    }

    /// Each tiling that the design and `job` allow within `budget` block RAMs, the fastest first.
    /// Of two that are within a thousandth of each other, the one with less RAM counts as faster.
    pub fn search(&self, predictor: &Predictor, job: &Job, budget: u64) -> Result<Vec<Candidate>, SimError> {
        let tiles = self.sizes.iter().multi_cartesian_product();
        let tiles = tiles.map(|sizes| Shape::from_fn(|axis| sizes.get(axis).map_or(1, |size| **size)));
        let order = predictor.design().card.order;
        let tilings = Vec::from_iter(tiles.cartesian_product(&self.schemes).map(|(tile, &scheme)| Tiling {
            tile,
            scheme,
            order,
            block: predictor.design().tiling().block,
        }));
        let found = tilings.into_par_iter().map(|tiling| in_each_order(predictor, job, tiling, budget));
        let mut candidates = found.collect::<Result<Vec<_>, _>>()?.concat();
        let best = candidates.iter().map(|candidate| candidate.prediction.cycles).min().unwrap_or(0);
        candidates.sort_by_key(|candidate| {
            let cycles = candidate.prediction.cycles;
            (cycles.max(best.saturating_add(best / 1000)), candidate.block_rams, cycles)
        });
        Ok(candidates)
    }
}

/// None if `tiling` is illegal or takes too much RAM.
fn in_each_order(predictor: &Predictor, job: &Job, tiling: Tiling, budget: u64) -> Result<Vec<Candidate>, SimError> {
    let Ok(design) = predictor.design().with_tiling(tiling) else { return Ok(Vec::new()) };
    let Ok(plan) = job.plan(&design.card) else { return Ok(Vec::new()) };
    let predictor = Predictor::new(&design, predictor.kernel, predictor.memory)?;
    let block_rams = predictor.block_rams();
    let candidates = orders(tiling.order, plan.tiler.grid()).filter(|_| block_rams <= budget).filter_map(|order| {
        let plan = Job { order: Some(order), ..job.clone() }.plan(&design.card).ok()?;
        let prediction = predictor.predict(&plan);
        Some(Candidate { tiling: Tiling { order, ..tiling }, block_rams, prediction })
    });
    Ok(candidates.collect())
}

/// Those of `candidates`, which are the fastest first, that no other beats in both RAM and time.
pub fn frontier(candidates: &[Candidate]) -> Vec<Candidate> {
    let mut frontier = Vec::<Candidate>::new();
    for candidate in candidates {
        if frontier.last().is_none_or(|faster| candidate.block_rams < faster.block_rams) {
            frontier.push(*candidate);
        }
    }
    frontier
}

/// The design's own size, and `rungs` sizes in each doubling, or with none the powers of four.
/// Some of them cut `extent` evenly, which leaves no thin tile at its end.
fn ladder(axis: &Axis, extent: u32, rungs: usize) -> Vec<u32> {
    let doublings = (0..=extent.max(1).ilog2()).step_by(if rungs == 0 { 2 } else { 1 });
    let sizes = doublings.flat_map(|bits| {
        let between = [extent.div_ceil(1 << bits), (3u32 << bits) / 2, extent.div_ceil(3 << bits)];
        [1 << bits].into_iter().chain(between.into_iter().take(rungs.saturating_sub(1)))
    });
    let legal = sizes.map(|size| size.clamp(1, extent.max(1)).next_multiple_of(axis.multiple));
    legal.chain([axis.tile]).sorted().dedup().collect()
}

/// `usual`, and each order that moves one of its axes innermost. Axes that one tile spans make no difference.
fn orders(usual: Order, grid: Shape) -> impl Iterator<Item = Order> {
    let moved = usual.axes().filter(move |&axis| grid[axis] > 1).skip(1).filter_map(move |inner| {
        Order::new(&Vec::from_iter([inner].into_iter().chain(usual.axes().filter(|&axis| axis != inner))))
    });
    [usual].into_iter().chain(moved)
}
