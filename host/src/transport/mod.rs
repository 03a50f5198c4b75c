//! The ways to an engine: all that the driver needs from a simulator, a PCIe card or a SoC.

mod error;
#[cfg(target_os = "linux")]
pub mod linux;
mod open;
mod serial;
mod space;
mod staged;

use std::ops::Range;
use std::ptr::NonNull;
use std::time::Duration;

pub use open::{is_card_name, open};
pub use staged::{Remote, Staged};
use tilewright_model::Plan;

use crate::{Registers, TransportError};

/// The vendor in our PCIe projects and in `tilewright serve`: AMD's, whose bridge it is.
pub const PCI_VENDOR: u16 = 0x10ee;
/// The device in the same. A card with other identifiers opens too, and is only not listed.
pub const PCI_DEVICE: u16 = 0x711e;

/// A way to one engine. One thread at a time waits, while others may call the rest.
///
/// # Safety
///
/// The driver hands out references to DMA memory on the engine's word that a job has ended, so:
///
/// - Reads and writes reach the registers of one engine, in order and unchanged, or they fail.
/// - That engine is the one that reaches the memory from `allocate` and `map`, and no two live blocks overlap.
/// - After [`Registers::take_over`], safe code cannot write those registers through any other value without this one
///   failing every access from then on. A transport that wraps another passes that call on.
///
/// The driver checks the length and the alignment of each block itself.
///
/// ```compile_fail,E0200
/// # use tilewright_host::{DmaMemory, Registers, Transport, TransportError, Wake};
/// struct Unchecked;
/// # impl Registers for Unchecked {
/// #     fn read(&self, _: u32) -> Result<u32, TransportError> { unreachable!() }
/// #     unsafe fn write(&self, _: u32, _: u32) -> Result<(), TransportError> { unreachable!() }
/// # }
/// impl Transport for Unchecked {
///     fn allocate(&self, _: usize, _: u32) -> Result<Box<dyn DmaMemory>, TransportError> { unreachable!() }
///     fn wait(&self, _: std::time::Duration) -> Result<Wake, TransportError> { unreachable!() }
/// }
/// ```
pub unsafe trait Transport: Registers + Send + Sync {
    /// Allocates at least `bytes` of zeroed memory, aligned to 8, that an engine with `address_bits` can reach.
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError>;

    /// Lets the engine reach `memory` where it is, if this transport can do that.
    ///
    /// # Safety
    ///
    /// The memory is the result's alone, until that is dropped.
    unsafe fn map(
        &self,
        _memory: NonNull<[u8]>,
        _address_bits: u32,
    ) -> Result<Option<Box<dyn DmaMemory>>, TransportError> {
        Ok(None)
    }

    /// Returns once the interrupt has been raised since its last acknowledgement, or after about `timeout`.
    /// It may return early.
    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError>;

    /// Whether the engine goes on while nobody waits for it, as hardware does.
    fn runs_unattended(&self) -> bool {
        true
    }

    /// A job is about to start. This and [`Transport::end_job`] are for transports that check the engine.
    fn begin_job(&self, _plan: &Plan) {}

    /// The oldest job that began has ended.
    fn end_job(&self) -> Result<(), TransportError> {
        Ok(())
    }
}

/// Why [`Transport::wait`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// The engine has something to report.
    Interrupt,
    /// The time ran out.
    Timeout,
    /// The transport can see that the engine has stopped moving, so there is no use in waiting longer.
    Hang,
}

/// Memory that both the CPU and the engine can reach.
///
/// # Safety
///
/// Until the value is dropped, `bytes` must return the same initialized bytes, which the engine finds from
/// `bus_address` on. Apart from the driver and `to_cpu`, only the engine may touch them, and only as the jobs that it
/// is given say.
pub unsafe trait DmaMemory: Send + Sync {
    /// Where the CPU finds it.
    fn bytes(&self) -> NonNull<[u8]>;

    /// Where the engine finds it.
    fn bus_address(&self) -> u64;

    /// Shows the engine what the CPU has written in `bytes`. Coherent memory has nothing to do.
    ///
    /// # Safety
    ///
    /// The bytes lie in the memory, and nobody writes them during the call.
    unsafe fn to_engine(&self, _bytes: Range<usize>) -> Result<(), TransportError> {
        Ok(())
    }

    /// Shows the CPU what the engine has written in `bytes`.
    ///
    /// # Safety
    ///
    /// The bytes lie in the memory, the CPU has written nothing since `to_engine`, and it does not touch the memory
    /// during the call.
    unsafe fn to_cpu(&self, _bytes: Range<usize>) -> Result<(), TransportError> {
        Ok(())
    }
}
