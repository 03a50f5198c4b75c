//! The search for the tile, scheme, loop order, block and lanes that do a job soonest.

mod blocks;
mod candidate;
mod search;
mod trial;

use std::iter::successors;

pub use blocks::{BlockSize, first_within, smaller_designs};
pub use candidate::{Candidate, frontier};
use itertools::Itertools;
use rayon::prelude::*;
use tilewright_design::{Block, Design, Tiling, chosen_strip};
use tilewright_hdl::costs::Logic;
use tilewright_model::{Axis, Card, Job, Scheme, Shape};
use tilewright_sim::SimError;
pub use trial::Trial;

use self::candidate::ranked;
use self::search::Search;
use crate::predict::Predictor;

/// More tiles than this are thinned out, so that a search takes seconds.
const MOST_TILES: usize = 400;
/// More tiles than this are first tried with one scheme and order.
const MOST_UNSCREENED_TILES: usize = 32;
/// A tile of fewer words saves no block RAM, and is slow. It does not pass the screening.
const LEAST_SCREENED_WORDS: u64 = 64;
/// So many of the fastest candidates go on to the next round, and so do those on the frontier.
const FASTEST_KEPT: usize = 12;

/// The tilings to choose among.
#[derive(Clone, Debug)]
pub struct Space {
    /// For each axis, the sizes of tile.
    pub sizes: Vec<Vec<u32>>,
    /// The schemes.
    pub schemes: Vec<Scheme>,
    /// Whether to try other blocks than the design's.
    pub varies_block: bool,
    /// The lanes of formulas. With none, the kernel stays as it is.
    pub lanes: Vec<u32>,
    /// The most that formulas may take.
    pub most_logic: Logic,
}

impl Space {
    /// All schemes, and a ladder of sizes up to `extent` on each axis where the kernel takes any. Of strips, only the
    /// width is open. Lanes double until they keep up with the bus.
    pub fn of(design: &Design, extent: Shape) -> Self {
        let sizes = |rungs: usize| {
            let axes = design.card.axes.iter().enumerate();
            Vec::from_iter(axes.map(|(axis, named)| {
                match design.card.sweeps_strips {
                    is_strip if design.keeps_tile_on(axis) || (is_strip && axis > 0) => vec![named.tile],
                    true => ladder(named, extent[0], rungs)
                        .into_iter()
                        .chain([chosen_strip(&design.card)[0]])
                        .unique()
                        .collect(),
                    false => ladder(named, extent[axis], rungs),
                }
            }))
        };
        let ladders = [4, 2, 1, 0].map(sizes);
        let is_small = |sizes: &&Vec<Vec<u32>>| sizes.iter().map(Vec::len).fold(1, usize::saturating_mul) <= MOST_TILES;
        let schemes = if design.card.sweeps_strips { vec![design.card.scheme] } else { Scheme::ALL.into() };
        let lanes = design.kernel.formulas().map_or(Vec::new(), |kernel| {
            let least = kernel.program.least_lanes();
            let doublings = successors(Some(least), |&lanes| (!fills_words(&design.card, lanes)).then_some(2 * lanes));
            doublings.chain([kernel.lanes]).unique().collect()
        });
        let (sizes, most_logic) = (
            ladders.iter().find(is_small).unwrap_or(&ladders[3]).clone(),
            Logic { luts: u64::MAX, multipliers: u64::MAX },
        );
        Self { sizes, schemes, varies_block: true, lanes, most_logic }
    }

    /// Tilings that the design and `job` allow within `budget` block RAMs, the fastest first.
    /// Of two that are within a thousandth of each other, the one with fewer lanes, or else less RAM, counts as faster.
    pub fn search(&self, predictor: &Predictor, job: &Job, budget: u64) -> Result<Vec<Candidate>, SimError> {
        let search = Search { predictor, job, budget, most_logic: self.most_logic, varies_block: self.varies_block };
        let own = predictor.design().tiling();
        let lanes = self.lanes.iter().copied().map(Some).chain(self.lanes.is_empty().then_some(own.lanes));
        let found = lanes.map(|lanes| self.search_from(&search, Tiling { lanes, ..own }));
        Ok(ranked(found.collect::<Result<Vec<_>, _>>()?.concat()))
    }

    fn search_from(&self, search: &Search, own: Tiling) -> Result<Vec<Candidate>, SimError> {
        let (design, tiles) = (search.predictor.design(), self.sizes.iter().multi_cartesian_product());
        let all = Vec::from_iter(tiles.map(|sizes| Shape::from_fn(|axis| sizes.get(axis).map_or(1, |size| **size))));
        let is_large = all.len() > MOST_UNSCREENED_TILES && !design.card.sweeps_strips;
        let screen = |like: Tiling| {
            let tilings = all.iter().map(|&tile| Tiling { tile, ..like });
            of_each(tilings.filter(|&tiling| is_large && is_sizable(design, tiling)), |tiling| {
                search.with_usual_blocks(tiling)
            })
        };

        // The scheme with the fewest buffers leaves out no tile that another could afford.
        let scheme = Scheme::ALL.into_iter().find(|scheme| self.schemes.contains(scheme)).unwrap_or(own.scheme);
        let screened = screen(Tiling { scheme, ..own })?;
        let kept = Vec::from_iter(promising(&screened).map(|tiling| tiling.tile).chain([own.tile]));
        let tiles = all.iter().filter(|tile| screened.is_empty() || kept.contains(tile));
        let tilings = tiles.cartesian_product(&self.schemes).map(|(&tile, &scheme)| Tiling { tile, scheme, ..own });
        let mut found = of_each(tilings.flat_map(|tiling| search.in_each_order(tiling)), |tiling| {
            search.with_usual_blocks(tiling)
        })?;

        // Another scheme or order has another best tile.
        if let Some(best) =
            found.first().map(|best| best.tiling).filter(|best| (best.scheme, best.order) != (scheme, own.order))
        {
            found.extend(screen(Tiling { block: own.block, ..best })?);
        }
        found = ranked([found, screened].concat());
        if self.varies_block && !design.card.sweeps_strips {
            let without_block = |tiling| Tiling { block: Block::Off, ..tiling };
            let now = found.iter().map(|candidate| candidate.tiling).filter(|&tiling| tiling == without_block(own));
            let tilings = promising(&found).chain(now).map(without_block).unique();
            found.extend(of_each(tilings, |tiling| search.with_sizes_of_block(tiling))?);
        }
        Ok(found)
    }
}

/// Whether the operand that takes the most of the bus has whole words in so many `lanes`. More would gain nothing.
fn fills_words(card: &Card, lanes: u32) -> bool {
    let tiled = card.operands.iter().filter(|operand| !operand.is_table());
    let bytes =
        tiled.filter_map(|operand| Some(operand.format.element_bytes()? * u64::from(lanes / operand.period(0))));
    bytes.max().is_none_or(|bytes| bytes.is_multiple_of(card.word_bytes.into()))
}

/// What `find` gives for all of `tilings`, the fastest first.
fn of_each(
    tilings: impl Iterator<Item = Tiling>,
    find: impl Fn(Tiling) -> Result<Vec<Candidate>, SimError> + Send + Sync,
) -> Result<Vec<Candidate>, SimError> {
    Ok(ranked(Vec::from_iter(tilings).into_par_iter().map(find).collect::<Result<Vec<_>, _>>()?.concat()))
}

fn is_sizable(design: &Design, tiling: Tiling) -> bool {
    design.with_tiling(Tiling { block: Block::Off, ..tiling }).is_ok_and(|Design { card, .. }| {
        card.operands.iter().any(|operand| card.buffer_words(operand) >= LEAST_SCREENED_WORDS)
    })
}

/// What goes on to the next round, of `candidates` that are the fastest first. A scheme with more buffers may afford
/// only a tile without blocks, so those have a frontier of their own.
fn promising(candidates: &[Candidate]) -> impl Iterator<Item = Tiling> {
    let plain = Vec::from_iter(candidates.iter().copied().filter(|candidate| candidate.tiling.block == Block::Off));
    let fastest = candidates.iter().copied().take(FASTEST_KEPT);
    fastest.chain(frontier(candidates)).chain(frontier(&plain)).map(|candidate| candidate.tiling)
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
