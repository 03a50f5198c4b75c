//! How an array's items lie in the RAMs of a bank, so that a copy moves a bus word a cycle.
//!
//! The function's address must reach the RAM with no arithmetic, so a bank is dense, and its *word* holds a power of two
//! of items. A row can then start anywhere in a word, and a group of the copy can reach into the next one. So the word
//! is cut into *columns*, each a RAM with its own address, and no group needs two words of one column.
//!
//! ```text
//! rows of 6 items, groups of 4       column 0   column 1
//!                            word 0   a0 a1      a2 a3
//!                            word 1   a4 a5     [b0 b1]     The first group of row b is word 1 of column 1,
//!                            word 2  [b2 b3]     b4 b5      and word 2 of column 0.
//! ```

use tilewright_design::HlsArray;
use tilewright_model::Card;

use crate::socket::groups::Geometry;

/// A slot takes longer than this to change hands, so a faster copy of a tile would only cost RAM.
const ENOUGH_CYCLES: u64 = 4;
/// A group of items of an odd size fills whole bus words only if it has that odd number of them. Slots grow as wide.
const MOST_BUS_WORDS_A_GROUP: u32 = 3;
/// The widest port of a block RAM.
const BLOCK_BYTES: u32 = 4;
/// A column that is no deeper than this is made of LUTs, and costs only its own width.
const LUT_RAM_WORDS: u64 = 16;
/// A dual-port column takes a block RAM however little it holds. A bank has more than so many only if they are so deep.
const FEW_DUAL_PORT_COLUMNS: u32 = 8;
const DEEP_COLUMN_WORDS: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub card: &'a Card,
    pub array: &'a HlsArray,
    /// The items that one bank has of a group. This and the next two are powers of two.
    pub group_items: u32,
    pub columns: u32,
    pub column_items: u32,
}

impl<'a> Layout<'a> {
    /// The cheapest of those whose copies are fastest. It `is_dual_port` if both of the function's ports write.
    pub fn new(card: &'a Card, array: &'a HlsArray, is_dual_port: bool) -> Self {
        let narrowest = Self { card, array, group_items: 1, columns: 1, column_items: 1 };
        let wider = (1..=array.bank_shape()[0].next_power_of_two().ilog2())
            .map(|bits| Self { group_items: 1 << bits, ..narrowest })
            .take_while(|layout| layout.lanes() * array.item_bytes <= MOST_BUS_WORDS_A_GROUP * card.word_bytes)
            .filter_map(|layout| layout.with_columns(is_dual_port));
        wider.fold(narrowest, |best, next| {
            std::cmp::min_by_key(best, next, |layout| layout.copy_cycles().max(ENOUGH_CYCLES))
        })
    }

    fn with_columns(self, is_dual_port: bool) -> Option<Self> {
        let cut = |column_items| Self { columns: self.group_items / column_items, column_items, ..self };
        if is_dual_port {
            // Two ports of a block RAM must not meet in a word while one writes, even in different items.
            return Some(cut(1))
                .filter(|cut| cut.columns <= FEW_DUAL_PORT_COLUMNS || cut.bank_words() >= DEEP_COLUMN_WORDS);
        }
        // Wherever a group starts, it also fits in two columns of its own size, which can be fewer block RAMs.
        let (narrow, wide) = (cut(self.alignment()), Self { columns: 2, ..cut(self.group_items) });
        let blocks =
            |layout: Self| layout.columns * (layout.column_items * self.array.item_bytes).div_ceil(BLOCK_BYTES);
        Some(if narrow.bank_words() > LUT_RAM_WORDS && blocks(wide) < blocks(narrow) { wide } else { narrow })
    }

    /// Those of the largest tile, in the slower direction.
    fn copy_cycles(&self) -> u64 {
        let cycles = |operand| {
            let geometry = self.geometry(operand);
            let groups: u64 = (0..geometry.largest.len()).map(|axis| u64::from(geometry.iterations(axis))).product();
            groups * u64::from(geometry.beats())
        };
        self.array.input.into_iter().chain(self.array.output).map(cycles).max().unwrap_or(0)
    }

    /// The banks that one group is dealt out to.
    pub fn lane_banks(&self) -> u32 {
        self.array.partition.filter(|partition| partition.own == 0).map_or(1, |partition| partition.banks)
    }

    /// The items of a group, in all of those.
    fn lanes(&self) -> u32 {
        self.lane_banks() * self.group_items
    }

    /// Every group starts at a multiple of this many items of its bank.
    pub fn alignment(&self) -> u32 {
        let row = self.array.bank_shape()[0];
        if row == self.array.bank_items() { self.group_items } else { self.group_items.min(1 << row.trailing_zeros()) }
    }

    pub fn word_items(&self) -> u32 {
        self.columns * self.column_items
    }

    pub fn bank_words(&self) -> u64 {
        self.array.bank_items().div_ceil(self.word_items()).into()
    }

    pub fn item_bits(&self) -> u32 {
        8 * self.array.item_bytes
    }

    /// That of the copy between the array and the buffer of `operand`.
    pub fn geometry(&self, operand: usize) -> Geometry {
        Geometry::of_operand(self.card, &self.card.operands[operand], self.array.item_bytes, self.lanes())
    }
}
