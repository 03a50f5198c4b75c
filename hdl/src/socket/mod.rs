//! The one contract between engine and kernel: for each operand, a tile handshake and a RAM port.
//! Every interface is an adapter on it.

mod attached;
mod groups;
pub(crate) mod hls;
pub(crate) mod host;
pub(crate) mod memory;
mod offer;
mod pins;
pub(crate) mod stream;
pub(crate) mod window;

pub(crate) use attached::AttachedKernel;
pub(crate) use offer::{Access, Offer, Socket};
pub(crate) use pins::KernelPins;
