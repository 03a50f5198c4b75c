//! Why the driver refused or a job failed.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use tilewright_model::{CardError, Element, JobError};

/// Why a transport failed.
pub type TransportError = Box<dyn core::error::Error + Send + Sync>;

/// Why the driver refused or a job failed.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum Error {
    #[error("{0}")]
    Transport(Arc<TransportError>),
    #[error("this is not a Tilewright engine: its first register reads {magic:#010x}")]
    NotAnEngine { magic: u32 },
    #[error("the engine has register map {found}, and this driver knows {known}; use a newer driver")]
    UnknownVersion { found: u32, known: u32 },
    #[error(transparent)]
    Card(#[from] CardError),
    #[error("device lost: its registers read as all ones")]
    DeviceLost,
    #[error("the engine was reset while it was open; open it again")]
    DeviceReset,
    #[error("the engine has been opened again since; use the newer device")]
    TakenOver,
    #[error(
        "the transport is faulty: asked for {wanted} bytes aligned to {alignment}, it gave {found} at {address:#x}"
    )]
    UnfitMemory { wanted: usize, alignment: usize, found: usize, address: usize },
    #[error("{device} is busy: another process has it open, or this one still holds it or a tensor of it")]
    Busy { device: String },
    #[error("{device}: {problem}")]
    CannotOpen { device: String, problem: String },

    #[error(transparent)]
    Job(#[from] JobError),
    #[error("the design has no {kind} `{name}`; it has {known}")]
    UnknownName { kind: &'static str, name: String, known: String },
    #[error("`{operand}` is given twice")]
    BoundTwice { operand: String },
    #[error("`{operand}` takes {expected} elements, but the tensor holds {found}")]
    WrongElement { operand: String, expected: Element, found: Element },
    #[error("`{operand}` takes a tensor of shape {expected}, but this one has shape {found:?}{hint}")]
    WrongShape { operand: String, expected: String, found: Vec<usize>, hint: String },
    #[error("the elements along a row of `{operand}` must be next to each other, but its strides are {strides:?}")]
    NotContiguous { operand: String, strides: Vec<usize> },
    #[error("the tensor for `{operand}` belongs to another device")]
    ForeignTensor { operand: String },
    #[error("{0}")]
    WrongKernel(&'static str),
    #[error(
        "a tensor of shape {shape:?} is too large: the limit is {} elements an axis, in what memory can hold",
        u32::MAX
    )]
    TensorTooLarge { shape: Vec<usize> },
    #[error("a buffer of {found} elements does not have the shape {shape:?}")]
    BufferLength { found: usize, shape: Vec<usize> },
    #[error("a view of {view} does not fit a tensor of shape {shape:?}")]
    ViewOutside { view: String, shape: Vec<usize> },
    #[error("a view whose elements overlap cannot be written")]
    ViewOverlaps,
    #[error("the tensor is in use: {0}")]
    InUse(&'static str),
    #[error("the step ended before its tile of `{operand}` was written")]
    OutputUnwritten { operand: String },
    #[error("the pipeline was finished after {done} of its {tiles} steps")]
    StepsLeft { done: u64, tiles: u64 },

    #[error("the job timed out at tile {tile} of {tiles}, waiting for {stage}")]
    Timeout { stage: Stage, tile: u64, tiles: u64 },
    #[error("the job hangs at tile {tile} of {tiles}, waiting for {stage}")]
    Hang { stage: Stage, tile: u64, tiles: u64 },
    #[error("the bus answered with an error for `{operand}` at address {address:#x}{}", tile.map(|tile| format!(", in tile {tile}")).unwrap_or_default())]
    Bus { operand: String, address: u64, tile: Option<u64> },
    #[error("the kernel read or wrote outside its tile of `{operand}`, in tile {tile}")]
    StrayAccess { operand: String, tile: u64 },
    #[error("the kernel's packet for `{operand}` does not end with its tile (TLAST), in tile {tile}")]
    PacketLength { operand: String, tile: u64 },
    #[error("the job was aborted")]
    Aborted,
    #[error("the job was cancelled, since one before it failed")]
    Cancelled,
    #[error(
        "the engine cannot stop, since memory does not answer its open bursts; the tensors of its jobs stay reserved"
    )]
    CannotStop,
}

impl From<TransportError> for Error {
    fn from(error: TransportError) -> Self {
        error.downcast().map_or_else(|error| Self::Transport(Arc::new(error)), |error| *error)
    }
}

/// What a job is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Stage {
    /// Memory owes the engine data.
    #[strum(to_string = "import: memory has not answered a read")]
    Import,
    /// The bus is idle.
    #[strum(to_string = "the kernel to release it")]
    Kernel,
    /// Memory owes the engine a response to a write.
    #[strum(to_string = "export: memory has not answered a write")]
    Export,
}
