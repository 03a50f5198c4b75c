//! Describes synchronous hardware whose widths are run-time values, and prints it as Verilog. It knows nothing of
//! tiling.
//!
//! A hardware block is a plain function over [`Signal`]s, called inside [`elaborate`]:
//!
//! ```
//! use tilewright_rtl::{Signal, elaborate, module, reset_input, with_reset};
//!
//! fn accumulate(enable: Signal, value: Signal) -> Signal {
//!     module("accumulator", "Adds up the values that are enabled.", || {
//!         let sum = Signal::state("sum", value.width() + 8, 0);
//!         sum.when(enable, sum.plus(value))
//!     })
//! }
//!
//! let (netlist, ()) = elaborate("top", "An example.", || {
//!     let reset = !reset_input("aresetn");
//!     with_reset(reset, || accumulate(Signal::input("enable", 1), Signal::input("value", 8))).output("sum");
//! });
//! assert!(netlist.verilog()?.contains("else if (enable) sum <= sum + {8'd0, value};"));
//! # Ok::<(), tilewright_rtl::NameClash>(())
//! ```
//!
//! | To describe | Use |
//! |---|---|
//! | Logic, arithmetic and registers | [`Signal`], and [`Signed`] for two's complement |
//! | Signals that travel together | [`bundle!`] |
//! | A pipeline with a valid/ready handshake | [`Stream`] |
//! | A pipeline that never stalls | [`Flow`] |
//! | Memories | [`Ram`] and [`dual_port_ram`] |
//! | Hierarchy | [`module`] and [`Interface`]; [`Instance`] for a module that is defined elsewhere |
//!
//! There is one clock, `aclk`. A signal that crosses the edge of a module becomes a port by itself, and what no output
//! depends on is left out. A mistake in a description, such as unequal widths, a wire that nothing drives or a
//! combinational loop, panics with the line that made it.

#![forbid(unsafe_code)]

mod bundle;
mod flow;
mod graph;
mod hierarchy;
mod instance;
mod interface;
mod netlist;
mod ops;
mod ram;
mod register;
mod signal;
mod signed;
mod simplify;
mod stream;
mod verilog;

pub use bundle::{Bundle, WithSideband, field_name};
pub use flow::Flow;
pub use graph::{Port, RamShape, RamStyle, Signal};
pub use hierarchy::{Module, module};
pub use instance::{Instance, Pins, TopPins};
pub use interface::{Direction, Flipped, Interface};
pub use netlist::{NameClash, Netlist, elaborate};
pub use ops::{all, any, concat, one_hot, select};
pub use ram::{Ram, RamPort, dual_port_ram};
pub use register::{clock, reset_input, with_reset};
pub use signal::Value;
pub use signed::Signed;
pub use stream::{Depth, Iteration, Ring, Stream};
pub use verilog::is_keyword;
