//! Verilog as a model that runs in this process.
//!
//! Verilator turns the Verilog into C++, `instrument` edits that so that it calls `hooks.h` for noise, files, loops and
//! assertions, and the compiler makes one shared library of it and `shim.cpp`.

mod alone;
mod build;
mod compiler;
mod elaborate;
mod instance;
mod instrument;
mod names;
mod recording;
mod stop;

pub use alone::Module;
pub use build::Model;
pub use instance::{Instance, Library, Noise, Pin, Start};
pub use instrument::{Variable, VariableKind};
pub use recording::Recording;
pub use stop::Stop;
