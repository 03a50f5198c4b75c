//! Verilog as a model that runs in this process.
//!
//! Verilator turns the Verilog into C++, `instrument` edits that so that it calls `hooks.h` for noise, files, loops and
//! assertions, and the compiler makes one shared library of it and `shim.cpp`.

mod alone;
mod build;
mod instance;
mod instrument;

pub use alone::Module;
pub(crate) use build::LENIENCE;
pub use build::{Model, Recording};
pub use instance::{Instance, Library, Noise, Pin, Start, Stop};
pub use instrument::{Variable, VariableKind};

/// A loop that takes longer within one clock cycle is taken to be endless.
const LOOP_SECONDS: u32 = 3;
