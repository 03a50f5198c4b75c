//! A kernel from formulas: a pipeline for each stage, joined by line buffers.
//!
//! ```text
//! input ─ line buffers ─▶ borders ─ stage ─ line buffers ─▶ borders ─ stage ─▶ output
//!              └──────────────────────────────────────────▶ borders ──┘
//! ```
//!
//! All stages move in step with one sweep, which covers a tile and the halo of the whole program. A stage *lags* behind
//! the inputs by as many elements and rows as it reads ahead, so all that it reads is a fixed distance back in the
//! *history* of some earlier tensor. The depth of each line buffer follows, and nothing can stall or deadlock.
//!
//! Outside the tensor a stage computes nonsense. A stage that reads there takes another element of the history instead,
//! or a constant, as the position decides.

mod borders;
mod cell;
mod cells;
mod division;
mod ecp5;
mod history;
mod instances;
mod lags;
mod operations;
mod places;
mod stages;
mod sums;
mod tables;
mod tensors;

pub(crate) use instances::STAGE_INSTANCE;
pub(crate) use stages::pipeline;
