//! Finds, runs and caches the outside tools. It knows nothing of tiling.

#![forbid(unsafe_code)]

mod area;
mod cache;
mod error;
mod ports;
mod route;
mod rust_hdl;
mod sources;
mod synth;
mod system;
mod tool;
mod verilator;

pub use area::Area;
pub use cache::home;
pub use error::EdaError;
pub use ports::{Port, read_ports};
pub use route::Timing;
pub use rust_hdl::verilog_of_crate;
pub use sources::{SourceFiles, Sources, string_literal};
pub use synth::{Part, Synthesis};
pub use system::{Routed, Shares, Soc};
pub use tool::Tool;
pub use verilator::{Model, Recording};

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
