//! Finds, runs and caches the outside tools. It knows nothing of tiling.

#![deny(unsafe_code)]

mod area;
mod cache;
mod error;
mod lint;
mod litedram;
mod model;
mod ports;
mod process;
mod route;
mod rust_hdl;
mod sources;
mod synth;
mod system;
mod tool;

pub use area::Area;
pub use cache::{home, memoized};
pub use error::EdaError;
pub use lint::Warning;
pub use litedram::litedram;
pub use model::{Instance, Library, Model, Module, Noise, Pin, Recording, Start, Stop, Variable, VariableKind};
pub use ports::{Port, stub};
pub use route::Timing;
pub use rust_hdl::verilog_of_crate;
pub use sources::{DataFiles, SourceFiles, Sources, string_literal};
pub use synth::{Part, Synthesis};
pub use system::{Routed, Shares, Soc};
pub use tool::Tool;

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
