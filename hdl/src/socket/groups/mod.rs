//! A tile as groups of elements, a row after a row: what the `window`, `stream` and `hls` interfaces have in common.
//!
//! A *group* is the `lanes` neighbouring elements that a kernel takes or gives at once. A *sweep* counts through the
//! groups of a tile, and spends a cycle, or *beat*, on each word of a buffer that a group needs. A *gearbox* turns
//! those words into groups, or groups into words.

pub(super) mod gearbox;
mod geometry;
mod sweep;

pub(crate) use geometry::{Cadence, Geometry, REQUEST_LATENCY};
pub(crate) use sweep::{Beat, Swept, sweep, sweep_operand};
