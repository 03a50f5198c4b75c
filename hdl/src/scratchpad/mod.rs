//! The three-port scratchpad, and the order in which its buffers change hands.
//!
//! Each buffer is a RAM with one write port and one read port. An operand has a producer (the importer or the kernel)
//! and a consumer (the kernel or the exporter), and each of those is steered from buffer to buffer as it ends a tile.
//!
//! Nothing is locked. Each user numbers its tiles, and is told the number of the first whose buffer is not ready for
//! it: a producer's limit grows as buffers are freed, and a consumer's as they are filled.

mod buffers;
mod handover;
mod initializer;
mod limits;
mod ports;

pub(crate) use buffers::name as buffer_name;
pub(crate) use handover::Scratchpad;
pub(crate) use initializer::Initializer;
pub(crate) use limits::{HANDOVER_LATENCY, Limits};
pub(crate) use ports::{ExportPort, ImportPort, KernelNeeds, KernelPort, READ_LATENCY};
