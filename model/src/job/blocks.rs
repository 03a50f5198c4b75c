//! How a job uses the block buffers: as many tiles a block as fit, and as many rows a burst.

use alloc::vec::Vec;

use super::placement::Placement;
use crate::{Blocks, Card, Direction, Operand, Padding, Shape};

/// The most rows that join into one run of bursts.
pub(crate) const MAX_JOINED_ROWS: u64 = 256;
/// Where reads and writes overlap, a block buffer also holds the words that are on their way from a distant memory.
const WORDS_IN_FLIGHT: u64 = 256;

/// How a job uses the block buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockPlan {
    /// The tiles in a block. The last block of a band may have fewer.
    pub tiles: u32,
    /// For each operand, the most rows that are joined where one follows another in memory.
    pub joined_rows: Vec<u32>,
}

/// One operand's share of a block.
struct Share<'a> {
    card: &'a Card,
    tile: Shape,
    operand: &'a Operand,
    placement: &'a Placement,
}

impl BlockPlan {
    /// `band` is the number of tiles that follow one another along the axis of blocks. There is no plan if some padding
    /// repeats elements that a block buffer would not have at the time.
    pub(super) fn new(
        card: &Card,
        placements: &[Placement],
        tile: Shape,
        band: u32,
        takes_turns: bool,
    ) -> Option<Self> {
        let blocks = card.blocks.as_ref()?;
        let shares = card.operands.iter().zip(placements);
        let shares = Vec::from_iter(shares.map(|(operand, placement)| Share { card, tile, operand, placement }));
        let band = if card.operands.iter().any(|operand| card.moves_in_blocks(operand)) { band } else { 1 };

        let most = band.min(blocks.size / tile[blocks.axis]).max(1);
        let tiles = (0..=most.ilog2()).rev().fold(0, |found, bit| {
            let more = found | 1 << bit;
            if more <= most && fits(blocks, &shares, more, takes_turns) { more } else { found }
        });
        // Blocks of equal size take as many bursts, and leave more room.
        let tiles = band.div_ceil(band.div_ceil(tiles.max(1)));
        let joined_rows = shares.iter().map(|share| share.joined_rows(blocks, tiles) as u32).collect();
        shares.iter().all(|share| share.holds_what_it_repeats(blocks, tiles)).then_some(Self { tiles, joined_rows })
    }
}

/// A block of one tile needs no room, since its rows pass through one by one.
fn fits(blocks: &Blocks, shares: &[Share], tiles: u32, takes_turns: bool) -> bool {
    [Direction::Input, Direction::Output].into_iter().all(|direction| {
        let shares = shares.iter().filter(|share| share.operand.direction == direction);
        if !shares.clone().any(|share| share.card.moves_in_blocks(share.operand)) {
            return true;
        }
        let sum = |of: &dyn Fn(&Share) -> u64| shares.clone().map(of).fold(0, u64::saturating_add);
        let room = u64::from(blocks.words(direction));

        // With less room the engine would hang: the worst alignment, and what the block before has not yet freed.
        let needed = sum(&|share| {
            let (row, rows) = (share.row_words(tiles) + 1, share.block_rows(tiles));
            row.saturating_mul(if share.card.moves_in_blocks(share.operand) { rows + 1 } else { 2 * rows })
        });
        // With less it would only wait: the bus works on one block, and the kernel on the other.
        let in_flight = if takes_turns { 0 } else { WORDS_IN_FLIGHT.min(room / 8) };
        let wanted = sum(&|share| share.row_words(tiles).saturating_mul(2 * share.block_rows(tiles)));
        let queued = sum(&|share| share.tile_rows().saturating_mul(share.tiles(tiles) + 1));
        needed <= room
            && wanted <= room - in_flight
            && (direction == Direction::Output || queued <= blocks.queued_rows.into())
    })
}

impl Share<'_> {
    fn element_bytes(&self) -> u64 {
        self.placement.touched.layout.element_bytes()
    }

    /// Its own tiles in a block of `steps`.
    fn tiles(&self, steps: u32) -> u64 {
        let moves = self.card.blocks.is_some_and(|blocks| self.operand.own_axis(blocks.axis).is_some());
        if moves { steps.into() } else { 1 }
    }

    /// The elements from one row of a block to its neighbour.
    fn stride(&self, tiles: u32) -> u64 {
        let tiles = if self.card.moves_in_blocks(self.operand) { tiles } else { 1 };
        u64::from(self.operand.scaled_size(0, &self.tile)) * u64::from(tiles)
    }

    fn row_words(&self, tiles: u32) -> u64 {
        let Placement { halo, reach, .. } = self.placement;
        let elements = (self.stride(tiles) + u64::from(halo.total(0))).min(reach.inside.shape[0].into());
        (elements * self.element_bytes()).div_ceil(self.card.word_bytes.into())
    }

    fn tile_rows(&self) -> u64 {
        let Placement { halo, reach, .. } = self.placement;
        let tile = halo.around(self.operand.scaled(self.tile));
        let size = |own: usize| u64::from(tile[own].min(reach.whole.shape[own]));
        (1..self.operand.axes.len()).map(size).fold(1, u64::saturating_mul)
    }

    fn block_rows(&self, tiles: u32) -> u64 {
        self.tile_rows() * if self.card.moves_in_blocks(self.operand) { 1 } else { self.tiles(tiles) }
    }

    /// The elements at the ends of a row that are copied from within it, each as a transfer of its own.
    fn patches(&self) -> [u64; 2] {
        let Placement { reach, mirrored_after, .. } = self.placement;
        if self.card.has_patches(self.operand) { [reach.lead[0], mirrored_after[0]].map(u64::from) } else { [0; 2] }
    }

    /// Joined rows are held back until the last has been walked, so they must not fill the buffer or the queue.
    fn joined_rows(&self, blocks: &Blocks, tiles: u32) -> u64 {
        let Placement { reach, touched, .. } = self.placement;
        let direction = self.operand.direction;
        let spans_rows = self.stride(tiles) + u64::from(self.placement.halo.total(0)) >= reach.whole.shape[0].into();
        // The rows of strips come from each operand in turn.
        let is_interleaved = self.card.sweeps_strips && self.card.tiled_operands(direction).count() > 1;
        // A run would wait for a next row that lies past the tensor.
        let has_spare_rows = direction == Direction::Output && reach.inside.shape[1..] != reach.whole.shape[1..];
        let is_interleaved = is_interleaved || (self.card.sweeps_strips && has_spare_rows);
        if !spans_rows || is_interleaved || touched.layout.pitch_bytes[1] != reach.inside.row_bytes() {
            return 1;
        }
        let in_buffer = u64::from(blocks.words(direction)) / 2 / (self.row_words(tiles) + 1);
        let in_queue = u64::from(blocks.queued_rows) / 2 / (1 + self.patches().iter().sum::<u64>());
        in_buffer.min(in_queue).clamp(1, MAX_JOINED_ROWS)
    }

    /// Whether each patch finds its element in the row of its block, and that row stays in the buffer meanwhile.
    fn holds_what_it_repeats(&self, blocks: &Blocks, tiles: u32) -> bool {
        let Placement { reach, halo, .. } = self.placement;
        let ([before, after], inside, stride) = (self.patches(), u64::from(reach.inside.shape[0]), self.stride(tiles));
        let steps = u64::from(reach.whole.shape[0] - halo.total(0));
        let first_block_end = (stride + u64::from(halo.total(0))).saturating_sub(before).min(inside);
        let last_block_start = (steps.saturating_sub(1) / stride.max(1) * stride).saturating_sub(before);
        let reflection_is_near = (before == 0 || before < first_block_end)
            && (after == 0 || last_block_start == 0 || last_block_start + after < inside)
            && (after < inside || self.placement.touched.shape[0] == reach.inside.shape[0]);
        // The row before is kept too, and the burst that brings a word can reach a quarter of the buffer further.
        let row_fits = 2 * (self.row_words(tiles) + 1) <= 3 * u64::from(blocks.read_words) / 4;
        !self.card.has_patches(self.operand)
            || row_fits && (self.operand.padding != Padding::Reflect || reflection_is_near)
    }
}
