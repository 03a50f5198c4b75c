//! Finds, runs and caches the outside tools. It knows nothing of tiling.

#![forbid(unsafe_code)]

mod cache;
mod error;
mod ports;
mod rust_hdl;
mod sources;
mod synth;
mod tool;
mod verilator;

pub use cache::home;
pub use error::EdaError;
pub use ports::{Port, read_ports};
pub use rust_hdl::verilog_of_crate;
pub use sources::{SourceFiles, Sources, string_literal};
pub use synth::{Area, Part, Synthesis, Timing};
pub use tool::Tool;
pub use verilator::Model;

/// A module in Verilog.
#[derive(Clone, Copy, Debug)]
pub struct Rtl<'a> {
    /// Its name.
    pub top: &'a str,
    /// Generated text that defines it.
    pub verilog: &'a str,
    /// The modules that the text leaves undefined.
    pub sources: &'a Sources,
}
