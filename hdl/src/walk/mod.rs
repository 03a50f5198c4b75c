//! From a descriptor to steps, from steps to tiles, and from tiles to rows, with adders only.

mod mirror;
mod rows;
mod steps;
mod tiles;

pub(crate) use rows::rows;
pub(crate) use steps::{Stay, Steps, TURN_BITS, TileAxis};
pub(crate) use tiles::tiles;

use crate::rtl::{Signal, bundle};

bundle! {
    /// The tile that something belongs to.
    pub(crate) struct Tag {
        /// Which of the inputs, or which of the outputs.
        operand: Signal,
        /// The low bits of the number of that operand's tiles before this one.
        turn: Signal,
    }
}

bundle! {
    /// A tile, or one of its planes or rows.
    pub(crate) struct Block {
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
        known_bytes: Signal,
        /// From that byte to the last, with a sign.
        span: Signal,
        /// None of it lies in the tensor.
        is_outside: Signal,
        ends_tile: Signal,
        reuse: Reuse,
        mirror: mirror::Mirror,
        /// The axes past the first that it spans.
        outer: Vec<OuterAxis>,
    }
}

bundle! {
    /// Halo reuse: whether a row starts with what the tile before kept, and whether it keeps its end for the next.
    pub(crate) struct Reuse {
        takes: Signal,
        keeps: Signal,
    }
}

bundle! {
    pub(crate) struct OuterAxis {
        span: Signal,
        pitch: Signal,
        buffer_pitch: Signal,
        /// Read without sign, a position before the tensor is past the limit too.
        position: Signal,
        limit: Signal,
        mirror: mirror::OuterMirror,
    }
}
