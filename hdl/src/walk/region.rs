//! What passes from each stage of address generation to the next.
//!
//! One row of an input's tile, with a byte of padding at its start and two at its end, in words of four bytes:
//!
//! ```text
//! buffer   |. a b c|d e f g|h i . .|     first_byte = 1, last_byte = 9, last_word = 2
//!           ^ buffer_word
//! memory   |- - - a|b c d e|f g h i|     address is that of `a`, and bus_span = 8
//! ```

use tilewright_model::{Card, STRIP_ROWS, bits_for};
use tilewright_rtl::{Signal, Signed, bundle};

/// An operand's tiles are numbered modulo 4, since no two stages are ever more than three of them apart.
pub(crate) const SEQUENCE_BITS: u32 = 2;

/// The same for whatever changes hands in the scratchpad: tiles, or the rows of strips.
pub(crate) fn sequence_bits(card: &Card) -> u32 {
    if card.sweeps_strips { bits_for(STRIP_ROWS as u64) } else { SEQUENCE_BITS }
}

bundle! {
    /// The tile that something belongs to.
    pub(crate) struct Tag {
        /// Which of the inputs, or which of the outputs.
        operand: Signal,
        /// The tile's sequence number among that operand's.
        sequence: Signal,
    }
}

bundle! {
    /// A tile, or one of its planes or rows.
    pub(crate) struct Region {
        tag: Tag,
        /// The address of the first byte that comes from the tensor, or goes to it.
        address: Signal,
        buffer_word: Signal,
        /// The first and the last such byte of each row, counted from `buffer_word`.
        first_byte: Signal,
        last_byte: Signal,
        /// The last word of each row, padding included.
        last_word: Signal,
        /// The bus starts with the word that holds the byte this far past `address`. The tile before has read the rest.
        reused_bytes: Signal,
        /// From that byte to the last. It is negative if the tile before has read them all.
        bus_span: Signed,
        /// None of it lies in the tensor.
        is_outside: Signal,
        ends_tile: Signal,
        /// It only keeps its operand in step with the others of a strip, and is dropped.
        passes_turn: Signal,
        reuse: Reuse as "",
        mirror: Mirror,
        block: BlockRow,
        /// The axes past the first that it spans.
        outer: Vec<OuterAxis>,
    }
}

bundle! {
    /// Halo reuse: whether a row starts with what the tile before kept, and whether it keeps its end for the next.
    pub(crate) struct Reuse {
        takes: Signal as "reuse_takes",
        keeps: Signal as "reuse_keeps",
    }
}

bundle! {
    /// The row of a block that a tile's row lies in. It has no bits in an engine without block buffers.
    pub(crate) struct BlockRow {
        /// From the tile's `address` to the first byte that the bus moves of it.
        offset: Signed,
        /// From that byte to the last. It is negative if the block before has read them all.
        span: Signed,
        /// The tile is the first of its block.
        begins: Signal,
        /// No later tile has words in the block buffer before this one's.
        ends: Signal,
        /// It is in the last row of its tile or strip.
        is_last_row: Signal,
    }
}

impl BlockRow {
    pub(super) fn none() -> Self {
        let none = Signal::empty();
        Self { offset: none.as_signed(), span: none.as_signed(), begins: none, ends: none, is_last_row: none }
    }
}

bundle! {
    pub(crate) struct OuterAxis {
        /// The slices after the first.
        span: Signal,
        /// From one slice to the next: bytes in memory, and words in the buffer.
        pitch: Signal,
        buffer_pitch: Signal,
        /// Where the slice lies in the tensor, whose last slice is at `limit`.
        position: Signed,
        limit: Signal,
        mirror: OuterMirror,
    }
}

bundle! {
    /// Edge and reflect padding along a row.
    pub(crate) struct Mirror {
        /// It is on for the outer axes, and along rows.
        is_on: Signal,
        has_patches: Signal,
        /// Else every repeated element is the one at the edge.
        reflects: Signal,
        element_bytes: Signal,
        /// The bytes after a row's last in the tensor that are repeated.
        bytes_after: Signal,
        /// The bytes in a row of the tensor, if those are more. Otherwise 0.
        size: Signal,
        /// This is one repeated element, to be written over the padding of its row.
        is_patch: Signal,
    }
}

bundle! {
    /// Edge and reflect padding on an outer axis.
    pub(crate) struct OuterMirror {
        /// The axis's position and limit, times its pitch.
        position_bytes: Signal,
        limit_bytes: Signal,
        /// How far past the limit the tensor is repeated.
        span: Signal,
        /// The tensor's size, if that is further. Otherwise 0.
        size: Signal,
    }
}

bundle! {
    /// A plane or a row, with its place on the axis along which it was cut.
    pub(super) struct Slice {
        region: Region as "",
        axis: OuterAxis,
    }
}
