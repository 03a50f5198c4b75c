//! A builder for rust-hdl circuits whose widths are run-time values.
//!
//! Hardware is written as plain functions over [`Signal`]s, inside [`elaborate`]. [`module`] draws a box around
//! some of it, and a signal that crosses a box's edge becomes a port. What no output depends on is left out.
//! A mistake in a description, such as unequal widths, panics at the caller's line.

mod block;
mod bundle;
mod hierarchy;
mod instance;
mod lower;
mod netlist;
mod ops;
mod ram;
mod signal;

pub(crate) use bundle::{Bundle, bundle};
pub(crate) use instance::{Instance, Pins, TopPins};
pub use netlist::Circuit;
pub(crate) use netlist::{clock, elaborate, module, rams, with_reset};
pub(crate) use ops::{all, any, concat, one_hot, select};
pub use ram::RamShape;
pub(crate) use ram::{Ram, RamPort, RamStyle, dual_port_ram};
pub(crate) use signal::Signal;
