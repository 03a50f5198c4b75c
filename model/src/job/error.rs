//! Why a job is refused.

use alloc::string::String;
use core::ops::Range;

use crate::{MAX_HALO, TilerError};

/// A rule that a job breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum JobError {
    #[error("no tensor is given for `{operand}`")]
    Unbound { operand: String },
    #[error("`{operand}` does not take elements of {found} bytes")]
    WrongElementSize { operand: String, found: u64 },
    #[error("`{first}` and `{operand}` disagree on {axis}: {first_size} and {size} elements")]
    ShapesDisagree { axis: String, first: String, first_size: u32, operand: String, size: u32 },
    #[error("the region spans {range:?} on {axis}, but `{operand}` has {size} elements there")]
    RegionOutside { operand: String, axis: String, range: Range<i64>, size: u32 },
    #[error("`{operand}` has an offset, which needs a job over a region or one tile")]
    OffsetWithoutRegion { operand: String },
    #[error("a job of one tile takes no second tile size")]
    TwoTiles,
    #[error("the job names more axes than the design's {rank}")]
    TooManyAxes { rank: usize },
    #[error("the tile is 0 on {axis}; it must be at least 1")]
    EmptyTile { axis: String },
    #[error("the tile is {size} on {axis}, too large for the design's buffers, which hold {limit}")]
    TileTooLarge { axis: String, size: u32, limit: u32 },
    #[error(
        "a tile of `{operand}` takes {needed} bytes with its halo and whole words a row, too large for its buffer of {limit}"
    )]
    BufferTooSmall { operand: String, needed: u64, limit: u64 },
    #[error("the design fixes the halo of `{operand}`; only a raw input takes one from a job")]
    HaloIsFixed { operand: String },
    #[error("`{operand}` has a halo of {width}; the limit is {MAX_HALO}")]
    HaloTooWide { operand: String, width: u32 },
    #[error("`{operand}` has {size} {unit} on {axis}; the design's limit (limits.size_bits) is {limit}")]
    TensorTooLarge { operand: String, axis: String, size: u64, unit: &'static str, limit: u64 },
    #[error("`{operand}` ends at address {end:#x}, past the design's {address_bits}-bit addresses (bus.address_width)")]
    AddressTooWide { operand: String, end: u64, address_bits: u32 },
    #[error("the rows or planes of output `{output}` overlap or interleave")]
    OutputOverlapsItself { output: String },
    #[error("output `{output}` overlaps `{other}`; an output may only be exactly an input that has no halo")]
    Aliased { output: String, other: String },
    #[error("the copy kernel takes elements of one size, and no halo")]
    NotACopy,
    #[error(transparent)]
    Tiler(#[from] TilerError),
}
