//! The driver: tensors in DMA memory, jobs over them, and events to wait on.
//!
//! It reaches a card only through a [`Transport`], and learns the design from the card itself.
//!
//! ```no_run
//! # use std::time::Duration;
//! # fn blur(device: tilewright_host::Device, image: ndarray::Array2<u8>) -> Result<(), tilewright_host::Error> {
//! let src = device.tensor_from(&image)?;
//! let dst = device.tensor::<u8>(src.shape())?;
//! let event = device.job().input("src", &src).output("dst", &dst).submit()?;
//! let counters = event.wait(Duration::from_secs(1))?;
//! println!("{} in {} cycles", dst.read()?[[0, 0]], counters.cycles);
//! # Ok(())
//! # }
//! ```
//!
//! A tensor's shape is in numpy's order, the contiguous axis last. Tiles, offsets, halos and loop orders are in the
//! design's order, the contiguous axis first.

mod allocation;
mod binding;
mod copy;
mod device;
mod error;
mod event;
mod job;
mod pipeline;
mod queue;
mod tensor;
mod transport;

pub use binding::Form;
pub use device::Device;
pub use error::{Error, Stage};
pub use event::{Counters, Event};
pub use job::JobBuilder;
pub use pipeline::{Pipeline, Step};
pub use tensor::{ReadGuard, Scalar, Tensor, WriteGuard};
pub use tilewright_model::{Card, Element, Halo, Number, Offset, Order, Shape, Tile};
pub use transport::{DmaMemory, Footprint, Transport, TransportError, Wake};
pub use {half, ndarray};
