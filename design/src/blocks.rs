//! The block buffers that a tiling needs, and the block of a design that states none.

use tilewright_model::{Blocks, Card, Direction, MAX_BUFFER_BYTES, Operand};

use crate::bus::Bus;
use crate::error::Invalid;

/// A burst on DRAM costs about a dozen cycles beyond its beats, so rows longer than this gain little.
const LONG_ROW_BYTES: u64 = 1024;
/// The most that a chosen block holds of the inputs, and of the outputs.
const CHOSEN_BLOCK_BYTES: u64 = 16 << 10;
/// Turning a DRAM's data bus round costs about thirty cycles, so a turn should move this much.
const TURN_BYTES: u64 = 8 << 10;
/// A raw design cannot tell how small a job's tiles are. Its queue has room for a block of rows this short.
const RAW_ROW_BYTES: u64 = 16;
const MOST_QUEUED_ROWS: u64 = 1 << 14;

/// What the bus moves at a time: `tiling.block`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Block {
    /// What Tilewright chooses.
    #[default]
    Chosen,
    /// As many tiles as have this many elements along the innermost loop.
    Elements(u32),
    /// One tile, with no block buffers.
    Off,
}

/// The innermost loop that can have more than one tile.
pub(crate) fn block_axis(card: &Card) -> usize {
    card.order.axes().take(card.rank()).find(|&axis| !card.axes[axis].is_whole).unwrap_or(0)
}

/// The block buffers for `block`.
pub(crate) fn block_buffers(card: &Card, bus: &Bus, block: Block) -> Result<Option<Blocks>, Invalid> {
    let (axis, word_bytes) = (block_axis(card), u64::from(card.word_bytes));
    let takes_turns = card.blocks.is_some_and(|blocks| blocks.takes_turns);
    let mut blocks = Blocks { axis, size: 0, read_words: 0, write_words: 0, queued_rows: 0, takes_turns };
    let card = &Card { blocks: Some(blocks), ..card.clone() };
    let (tile, sizing) = (u64::from(card.axes[axis].tile), Sizing { card, axis });
    let tiles = match block {
        Block::Off => return Ok(None),
        Block::Chosen => sizing.chosen_tiles(),
        Block::Elements(size) => (u64::from(size) / tile).max(1),
    };

    let words = |direction| {
        let least = if direction == Direction::Input { bus.read_ahead } else { 0 }.max(4 * bus.max_burst);
        let bytes = match block {
            _ if card.sweeps_strips => TURN_BYTES.max(3 * sizing.longest_row(direction)),
            Block::Chosen => (2 * sizing.bytes(direction, tiles)).clamp(TURN_BYTES, 2 * CHOSEN_BLOCK_BYTES),
            // A job also wants room for the words that are on their way.
            _ => sizing.bytes(direction, tiles).saturating_mul(16) / 7,
        };
        if bytes > u64::from(MAX_BUFFER_BYTES) {
            let problem = format!("its buffer would take {bytes} bytes, and the limit is {MAX_BUFFER_BYTES}");
            return Err(Invalid::new("tiling.block", problem));
        }
        Ok((bytes.div_ceil(word_bytes) as u32).next_power_of_two().max(least))
    };
    (blocks.read_words, blocks.write_words) = (words(Direction::Input)?, words(Direction::Output)?);
    let queued_rows = sizing.queued_rows(tiles, blocks.read_words).min(MOST_QUEUED_ROWS) as u32;
    blocks.queued_rows = queued_rows.next_power_of_two().max(bus.read_ahead);
    // A job on raw operands may have smaller tiles and elements, and then gets as many as fit.
    let is_raw = card.operands.iter().any(|operand| operand.format.element_bytes().is_none());
    blocks.size = match block {
        Block::Elements(size) => size,
        _ if is_raw => CHOSEN_BLOCK_BYTES.max(tile) as u32,
        _ => (tiles * tile) as u32,
    };
    Ok(Some(blocks))
}

struct Sizing<'a> {
    card: &'a Card,
    axis: usize,
}

impl Sizing<'_> {
    /// The bytes in a row of `tiles` side by side, in whole words, and the rows of a tile.
    fn rows(&self, operand: &Operand, tiles: u64) -> (u64, u64) {
        let word_bytes = u64::from(self.card.word_bytes);
        let Some(element_bytes) = operand.format.element_bytes() else {
            return (tiles * self.card.buffer_words(operand) * word_bytes, 1);
        };
        let (tile, halo) = (operand.tile(self.card.tile()), u64::from(operand.halo.total(0)));
        let elements = tiles * (u64::from(tile[0]) - halo) + halo;
        (
            (elements * element_bytes).next_multiple_of(word_bytes),
            tile[1..].iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul),
        )
    }

    fn going(&self, direction: Direction) -> impl Iterator<Item = &Operand> + Clone {
        self.card.operands_going(direction).map(|(_, operand)| operand)
    }

    fn has_blocks(&self, direction: Direction) -> bool {
        self.going(direction).any(|operand| self.card.moves_in_blocks(operand))
    }

    fn longest_row(&self, direction: Direction) -> u64 {
        self.card.tiled_operands(direction).map(|(_, operand)| self.rows(operand, 1).0).max().unwrap_or(0)
    }

    /// The operand's own tiles in a block of `steps`.
    fn own_tiles(&self, operand: &Operand, steps: u64) -> u64 {
        if operand.own_axis(self.axis).is_some() { steps } else { 1 }
    }

    /// What a block of `tiles` puts in the buffer of `direction`. With no block, rows pass through one by one.
    fn bytes(&self, direction: Direction, tiles: u64) -> u64 {
        let bytes = |operand: &Operand| {
            let side_by_side = if self.card.moves_in_blocks(operand) { tiles } else { 1 };
            let (row_bytes, rows) = self.rows(operand, side_by_side);
            row_bytes.saturating_mul(rows).saturating_mul(self.own_tiles(operand, tiles) / side_by_side)
        };
        if tiles > 1 && self.has_blocks(direction) {
            self.going(direction).map(bytes).fold(0, u64::saturating_add)
        } else {
            0
        }
    }

    fn chosen_tiles(&self) -> u64 {
        let is_too_short = |operand: &Operand, tiles| {
            self.card.moves_in_blocks(operand)
                && (operand.format.element_bytes().is_none() || self.rows(operand, tiles).0 < LONG_ROW_BYTES)
        };
        let fits = |tiles| {
            [Direction::Input, Direction::Output].iter().all(|&way| self.bytes(way, tiles) <= CHOSEN_BLOCK_BYTES)
        };
        let is_enough =
            |&tiles: &u64| !fits(tiles + 1) || !self.card.operands.iter().any(|operand| is_too_short(operand, tiles));
        (1..).find(is_enough).expect("a block outgrows its buffer")
    }

    /// The importer walks a whole block and a tile before it requests the next block.
    fn queued_rows(&self, tiles: u64, read_words: u32) -> u64 {
        let rows = |input: &Operand| match input.format.element_bytes() {
            Some(_) => self.rows(input, 1).1.saturating_mul(self.own_tiles(input, tiles) + 1),
            None => u64::from(read_words) * u64::from(self.card.word_bytes) / 2 / RAW_ROW_BYTES,
        };
        let has_blocks = tiles > 1 && self.has_blocks(Direction::Input);
        if has_blocks { self.going(Direction::Input).map(rows).fold(0, u64::saturating_add) } else { 0 }
    }
}
