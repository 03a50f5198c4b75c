//! From a descriptor to steps, from steps to tiles, and from tiles to rows, with adders only.

mod rows;
mod steps;
mod tiles;

pub(crate) use rows::rows;
pub(crate) use steps::{Steps, TURN_BITS};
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
