//! The two data movers. Each walks its operands' tiles, and sends every row two ways: as bursts to the bus, and as a
//! transfer to the realigner, which meets the row's words later.
//!
//! ```text
//!                ┌─ splitter ─▶ AR         R ─ FIFO ─┐
//! tiles ─ rows ─┤                                    ▼
//!                └─ FIFO ─ sequencer ─ decoder ─ realigner ─▶ scratchpad
//!
//!                ┌─ splitter ─▶ AW     scratchpad ───┐
//! tiles ─ rows ─┤                                    ▼
//!                └─ FIFO ─ sequencer ─ decoder ─ realigner ─ FIFO ─▶ W
//! ```
//!
//! A [block buffer](crate::blocks), where the engine has those, stands in for the splitter and the FIFO of words.

mod edges;
mod export;
mod halo;
mod import;
mod requests;

pub(crate) use export::export;
pub(crate) use import::import;
