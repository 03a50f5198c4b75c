//! The driver: tensors in DMA memory, jobs over them, and events to wait on.
//!
//! It reaches a card only through a [`Transport`], and learns the design from the card itself.
//!
//! ```no_run
//! # use std::time::Duration;
//! # fn blur(image: ndarray::Array2<u8>) -> Result<(), tilewright_host::Error> {
//! let device = tilewright_host::Device::open("vfio:0000:03:00.0")?;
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
//!
//! Without the feature `std`, what is left is the register protocol: an [`Engine`] over an [`Mmio`] pointer.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod engine;
mod error;
mod mmio;

pub use engine::{Ended, Engine, Finished, Registers};
pub use error::{Error, Stage, TransportError};
pub use mmio::Mmio;
pub use tilewright_model::{Card, Element, Halo, Number, Offset, Order, Shape, Tile};

#[cfg(feature = "std")]
mod allocation;
#[cfg(feature = "std")]
mod binding;
#[cfg(feature = "std")]
mod copy;
#[cfg(feature = "std")]
mod counters;
#[cfg(feature = "std")]
mod device;
#[cfg(feature = "std")]
mod event;
#[cfg(feature = "std")]
mod job;
#[cfg(feature = "std")]
mod mapped;
#[cfg(feature = "std")]
mod pipeline;
#[cfg(feature = "std")]
mod queue;
#[cfg(feature = "std")]
mod sync;
#[cfg(feature = "std")]
mod tensor;
#[cfg(feature = "std")]
pub mod transport;
#[cfg(feature = "std")]
mod waiting;

#[cfg(feature = "std")]
pub use {
    binding::Form,
    counters::{Activity, Counters},
    device::Device,
    event::Event,
    half,
    job::{JobBuilder, Prepared},
    mapped::Mapped,
    ndarray,
    pipeline::{Pipeline, Step},
    tensor::{ReadGuard, Scalar, Tensor, WriteGuard},
    transport::{DmaMemory, Transport, Wake},
};
