//! From a checked design to Verilog, its companion files, and what each block costs in cycles.
//!
//! The folders are the block diagram, and each imports only from those that are listed before it:
//!
//! | Folder | Its job |
//! |---|---|
//! | `bus` | The AXI ports: registers, bursts, and the read and write channels. |
//! | `control` | The descriptor, the life of a job, and all that the host reads. |
//! | `walk` | From a descriptor to steps, tiles and rows. |
//! | `realign` | Moves rows between words of memory and words of a buffer. |
//! | `scratchpad` | The buffers, and whose turn it is with each. |
//! | `mover` | The importer and the exporter, which join all of the above. |
//! | `socket` | The contract with a kernel, and an adapter for each interface. |
//! | `kernels` | The built-in kernels, and the instance of a user's. |
//!
//! `engine` is the top module. All of it is written with `tilewright_rtl`.

#![forbid(unsafe_code)]

mod blocks;
mod bus;
mod circuit;
mod control;
pub mod costs;
mod engine;
pub mod files;
mod generate;
mod harness;
mod kernels;
mod mover;
mod msi;
mod pipeline;
mod probe;
mod realign;
mod scratchpad;
mod socket;
mod unknowns;
mod walk;

pub use circuit::{Circuit, HdlError};
pub use engine::Instruments;
pub use generate::{core_models, costs, generate, generate_for_measurement, generate_with};
pub use harness::timing_harness;
pub use msi::msi_adapter;
pub use probe::{PROBE, Probe};
pub use unknowns::Unknown;
