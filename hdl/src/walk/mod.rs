//! Address generation: from a descriptor to steps, from steps to tiles, and from tiles to rows. It only ever adds,
//! since the driver has worked out every product.

mod blocks;
mod mirror;
mod region;
mod rows;
mod steps;
mod strips;
mod tiles;

pub(crate) use region::{Reuse, SEQUENCE_BITS, Tag, sequence_bits};
pub(crate) use rows::{Row, rows};
pub(crate) use steps::{Lifetime, STEP_CYCLES, Steps, TileAxis};
pub(crate) use strips::row_counter;
