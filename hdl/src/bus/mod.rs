//! The two AXI ports.

mod bursts;
pub(crate) mod lite;
mod port;
mod read;
mod requests;
mod write;

pub(crate) use bursts::{Run, split_into_bursts};
pub(crate) use port::{unused_read_channels, unused_write_channels};
pub(crate) use read::read_channels;
pub(crate) use requests::{Stop, Traffic};
pub(crate) use write::{WriteBeat, write_channels};

/// The depth at which a FIFO is one rank of LUT RAM.
pub(crate) const SHALLOW: u32 = 16;

/// The exporter's FIFOs need hold no more than the beats that can be open.
pub(crate) fn write_depth(design: &tilewright_design::Design) -> u32 {
    (design.bus.outstanding * design.bus.max_burst).min(SHALLOW)
}
