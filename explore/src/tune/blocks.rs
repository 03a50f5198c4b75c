//! The blocks that a design could have in place of its own: smaller ones to fit a part, and any to be faster.

use std::iter::successors;

use tilewright_design::{Block, Design, Tiling, chosen_strip};
use tilewright_hdl::HdlError;
use tilewright_model::Card;

use crate::predict::block_rams;

/// A strip this narrow saves no more block RAM, on any bus.
const NARROWEST_STRIP: u32 = 16;
/// Strips that start on a multiple of this share no word of a bus.
const STRIP_ALIGNMENT: u32 = 64;
/// A strip is halved this often before it does without block buffers, which on a DRAM costs more.
const HALVINGS_WITH_BUFFERS: usize = 3;

/// What the bus moves at a time, at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSize {
    /// The job's axis along which it lies.
    pub axis: usize,
    /// Its elements on that axis. For strips, that is their width.
    pub elements: u32,
}

impl BlockSize {
    /// An engine without block buffers has none.
    pub fn of(card: &Card) -> Option<Self> {
        let blocks = card.blocks?;
        Some(match card.sweeps_strips {
            true => Self { axis: 0, elements: card.axes[0].tile },
            false => Self { axis: blocks.axis, elements: blocks.size },
        })
    }
}

/// `design` with ever smaller blocks, and then with none. A block that its file states is never changed.
pub fn smaller_designs(design: &Design) -> Vec<Design> {
    let (own, card) = (design.tiling(), &design.card);
    let tilings = match (own.block, card.blocks) {
        (Block::Elements(_), _) => Vec::new(),
        _ if card.sweeps_strips => narrower_strips(design),
        (_, None) => Vec::new(),
        (_, Some(blocks)) => {
            let tile = own.tile[blocks.axis];
            let tiles = successors(Some(blocks.size / tile), |&tiles| (tiles > 1).then_some(tiles / 2)).skip(1);
            let blocks = tiles.map(|tiles| Block::Elements(tiles * tile)).chain([Block::Off]);
            blocks.map(|block| Tiling { block, ..own }).collect()
        }
    };
    tilings.into_iter().filter_map(|tiling| design.with_tiling(tiling).ok()).collect()
}

fn narrower_strips(design: &Design) -> Vec<Tiling> {
    let (own, multiple) = (design.tiling(), design.card.axes[0].multiple);
    let halve = |&width: &u32| {
        let half = if width / 2 < STRIP_ALIGNMENT { width / 2 } else { width / 2 / STRIP_ALIGNMENT * STRIP_ALIGNMENT };
        Some(half - half % multiple).filter(|&half| half >= NARROWEST_STRIP)
    };
    let strips = |block| {
        successors(Some(own.tile[0]), halve).map(move |width| {
            let mut tile = own.tile;
            tile[0] = width;
            Tiling { tile, block, ..own }
        })
    };
    let with_buffers = strips(Block::Chosen).take(if own.block == Block::Off { 0 } else { 1 + HALVINGS_WITH_BUFFERS });
    with_buffers.chain(strips(Block::Off)).skip(1).collect()
}

/// The place of the first of `designs` whose engine takes at most `budget` block RAMs.
pub fn first_within(designs: &[Design], budget: u64) -> Result<Option<usize>, HdlError> {
    for (index, design) in designs.iter().enumerate() {
        if block_rams(design)? <= budget {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

/// The blocks that a design file can give a strip of this size. `block = false` leaves it no key to state one.
pub(super) fn blocks_of_strip(card: &Card, tiling: Tiling) -> Vec<Block> {
    match tiling.tile == chosen_strip(card) {
        true => vec![Block::Off, Block::Chosen],
        false => vec![Block::Elements(tiling.tile[0])],
    }
}

/// Blocks of one tile, and those that cut a band of so many `tiles` into one, two, three, four, six, eight and so on.
pub(super) fn block_sizes(tile: u32, tiles: u32) -> Vec<Block> {
    let parts = (0..=tiles.max(1).ilog2()).flat_map(|bits| [1u64 << bits, (3 << bits) / 2]);
    let mut counts = Vec::from_iter(parts.map(|parts| u64::from(tiles).div_ceil(parts) as u32).chain([1]));
    counts.dedup();
    counts.into_iter().rev().map(|tiles| Block::Elements(tiles.saturating_mul(tile))).collect()
}
