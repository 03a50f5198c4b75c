//! All that the driver needs from a simulator, a PCIe card or a SoC.

use std::ptr::NonNull;
use std::time::Duration;

use tilewright_model::{Direction, Tensor};

/// Why a transport failed.
pub type TransportError = Box<dyn std::error::Error + Send + Sync>;

/// A way to one engine.
pub trait Transport: Send {
    /// Reads the register at `offset`.
    fn read(&mut self, offset: u32) -> Result<u32, TransportError>;

    /// Writes the register at `offset`.
    fn write(&mut self, offset: u32, value: u32) -> Result<(), TransportError>;

    /// Allocates at least `bytes` of zeroed memory that an engine with `address_bits` can reach.
    fn allocate(&mut self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError>;

    /// Returns as soon as the interrupt line is high, or after about `timeout`. It may return early.
    fn wait(&mut self, timeout: Duration) -> Result<Wake, TransportError>;

    /// A job that touches `footprints` is about to start.
    fn begin_job(&mut self, footprints: &[Footprint]) -> Result<(), TransportError>;

    /// The oldest job that began has ended, and the CPU may look at `footprints` again.
    fn end_job(&mut self, footprints: &[Footprint]) -> Result<(), TransportError>;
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

/// The rows that a job reads or writes of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// The rows, at their bus addresses.
    pub tensor: Tensor,
    /// Whether the engine reads (`Input`) or writes (`Output`) them.
    pub direction: Direction,
}

/// Memory that both the CPU and the engine can reach.
///
/// # Safety
///
/// Until the value is dropped, `pointer` must return the same initialized bytes, as many as were asked for and aligned
/// to 8 at least. Apart from the driver, only the engine may touch them, and only as the jobs that it is given say.
pub unsafe trait DmaMemory: Send + Sync {
    /// Where the CPU finds it.
    fn pointer(&self) -> NonNull<u8>;

    /// Where the engine finds it.
    fn bus_address(&self) -> u64;
}
