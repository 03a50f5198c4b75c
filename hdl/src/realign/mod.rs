//! The one realigner. It moves rows between two streams of words at any byte offset, a word a cycle. The importer's
//! source is the bus and its destination a buffer; the exporter's are the other way round.
//!
//! A window holds the last two source words, and each destination word is cut from it. Here a row of nine bytes starts
//! in lane 3 of its source and in lane 1 of its destination, so each source word starts in destination lane 2, which is
//! the row's *rotation*:
//!
//! ```text
//! source        |- - - a|b c d e|f g h i|
//! destination       |. a b c|d e f g|h i . .|
//!
//! cycle   takes      window               emits
//!   0     - - - a             |- - - a|               priming: word 0 needs two source words
//!   1     b c d e     |- - - a|b c d e|    . a b c
//!   2     f g h i     |b c d e|f g h i|    d e f g
//!   3                 |f g h i|? ? ? ?|    h i . .    takes nothing, so it may prefetch the next row's first word
//! ```
//!
//! Three blocks do that. The first two can stall, and are narrow. The last is wide, and cannot.
//!
//! | Block | From | To |
//! |---|---|---|
//! | [`sequence`] | A [`Transfer`] for each row | A [`RowCycle`] for each line of the table above |
//! | [`decode`] | Those | A [`MicroOp`] each: what to take, and which lanes to emit |
//! | [`realign`] | Those, with their words | The destination's words |
//!
//! Each carries a sideband of the caller's along, and does not look into it.

mod datapath;
mod decoder;
mod funnel;
mod sequencer;
#[cfg(test)]
mod tests;

pub(crate) use datapath::{Move, Realigned, realign};
pub(crate) use decoder::{MicroOp, decode, lanes_between};
pub(crate) use funnel::{Shift, funnel};
pub(crate) use sequencer::{RowCycle, Source, Transfer, sequence};
