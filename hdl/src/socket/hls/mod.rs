//! The `hls` interface: one call of a Vitis HLS function for each step.
//!
//! The function's arrays are dense, an item wide and perhaps banked, which the scratchpad's buffers are not. So each
//! array has two slots of its own, and a tile is copied into or out of one while the function works on the other.
//!
//! ```text
//! input's buffer ─ loader ─▶ ┌ bank 0: slot 0, slot 1 ┐ ─ unloader ─▶ output's buffer
//!                            └ bank 1: …       ▲      ┘
//!                                          function
//! ```

mod array;
mod bank;
mod calls;
mod column;
mod copy;
mod layout;
mod load;
mod place;
mod stalls;
mod unload;

pub(crate) use bank::STRAY_READ;
pub(crate) use calls::{array_name, attach};
