//! Which words the bus moves for each row, and where they wait between the bus and the realigner.
//!
//! A position counts the bus's words from the start of the job, as in `hdl/src/blocks`. An engine without block buffers
//! lays its words out as one does in which each row is a block.

use std::ops::Range;

use tilewright_model::Direction;

use super::rows::Row;
use super::setup::Setup;

/// A row's place among the words of its direction.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The positions of its words.
    pub words: Range<u64>,
    /// The position of the block's row that it lies in.
    pub block_row: u64,
    /// No later row has a word before this one's.
    pub ends_block: bool,
    /// No row shares the last word of its block's row.
    pub ends_run: bool,
    /// The words that the bus moves along with it.
    pub beats: u64,
    /// The addresses, in words, of the runs that the bus can move once this row has been walked: the one that it does
    /// not join, and its own. Either may be empty.
    pub runs: [Range<u64>; 2],
}

pub(super) struct Layout<'a> {
    setup: &'a Setup<'a>,
    direction: Direction,
    /// The position after the last block that has a place, and that of each operand's current block.
    allocated: u64,
    block_starts: Vec<u64>,
    /// The words in the block's rows that the current tile has been through.
    packed: u64,
    /// The latest row of a block: its position, the address of its first word, and that of the byte after it.
    row_position: u64,
    row_word: u64,
    after_row: u64,
    /// How many more rows may join the latest, and the run that waits for them.
    rows_left: u32,
    run: Range<u64>,
}

impl<'a> Layout<'a> {
    pub fn new(setup: &'a Setup, direction: Direction) -> Self {
        Self {
            setup,
            direction,
            allocated: 0,
            block_starts: vec![0; setup.card.operands.len()],
            packed: 0,
            row_position: 0,
            row_word: 0,
            after_row: 0,
            rows_left: 0,
            run: 0..0,
        }
    }

    pub fn place(&mut self, row: &Row, operand: usize) -> Place {
        let (word_bytes, mut place) = (u64::from(self.setup.card.word_bytes), Place::default());
        if row.block.begins {
            self.block_starts[operand] = self.allocated;
        }
        // A patch takes its element from the block's row before it.
        if !(row.is_patch && self.setup.plan.blocks.is_some()) {
            self.join(row, operand, &mut place);
        }
        let words = row.words(word_bytes);
        let offset = if words.is_empty() { 0 } else { words.start.wrapping_sub(self.row_word) };
        let first = self.row_position.wrapping_add(offset);
        let words = first..first + (words.end - words.start);
        Place { words, block_row: self.row_position, ends_block: row.block.ends, ..place }
    }

    /// Lets the run that is open go on so many bytes further, where the rows between are left out of a sample.
    pub fn skip(&mut self, bytes: u64) {
        let word_bytes = u64::from(self.setup.card.word_bytes);
        if self.rows_left > 0 && bytes.is_multiple_of(word_bytes) {
            self.after_row += bytes;
            self.run = self.run.start + bytes / word_bytes..self.run.end + bytes / word_bytes;
        }
    }

    /// In a strip, each row counts as a tile.
    pub fn end_tile(&mut self, last_row: &Row) {
        self.allocated += if last_row.block.begins { self.packed } else { 0 };
        self.packed = 0;
    }

    /// Gives the block's row its place, and joins it to the row before if it follows that in memory.
    fn join(&mut self, row: &Row, operand: usize, place: &mut Place) {
        let (word_bytes, blocks) = (u64::from(self.setup.card.word_bytes), self.setup.plan.blocks.as_ref());
        let (bytes, words) = row.of_block(word_bytes);
        let follows = self.rows_left > 0 && bytes.start == self.after_row && !words.is_empty();
        let most = blocks.map_or(1, |blocks| blocks.joined_rows[operand]);
        self.rows_left = if follows { self.rows_left } else { most } - 1;
        if row.is_last || words.is_empty() {
            self.rows_left = 0;
        }
        place.ends_run = self.rows_left == 0;

        let shared = u64::from(follows && bytes.start & (word_bytes - 1) != 0);
        self.row_position = self.block_starts[operand] + self.packed - shared;
        (self.row_word, self.after_row) = (words.start, bytes.end);
        self.packed += words.end - words.start - shared;

        let moves = if self.direction == Direction::Input { row.block.begins } else { row.block.ends };
        place.beats = if moves { words.end - words.start - shared } else { 0 };
        match (moves, follows) {
            (true, true) => self.run.end = words.end,
            _ => place.runs[0] = std::mem::replace(&mut self.run, if moves { words } else { 0..0 }),
        }
        if place.ends_run {
            place.runs[1] = std::mem::take(&mut self.run);
        }
    }
}
