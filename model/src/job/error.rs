//! Why a job is refused.

use alloc::string::String;
use core::ops::Range;

use crate::{Element, MAX_HALO, TilerError};

/// A rule that a job breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum JobError {
    #[error("no tensor is given for `{operand}`")]
    Unbound { operand: String },
    #[error("`{operand}` does not take elements of {found} bytes")]
    WrongElementSize { operand: String, found: u64 },
    #[error("the parameter `{param}` has no default, so the job must set it")]
    MissingParam { param: String },
    #[error("the parameter `{param}` is of type {element}, which cannot hold {value}")]
    WrongParam { param: String, element: Element, value: String },

    #[error(
        "`{first}` and `{operand}` disagree on {axis}: {first_extent} and {extent} elements, once scale and padding are counted"
    )]
    ShapesDisagree { axis: String, first: String, first_extent: u32, operand: String, extent: u32 },
    #[error("`{operand}` has {size} elements on {axis}, which is no multiple of its scale of {scale}")]
    PartOfAStep { operand: String, axis: String, size: u32, scale: u32 },
    #[error(
        "`{operand}` has {size} elements on {axis}, and the formulas and the tensors before it make that {expected}"
    )]
    WrongSize { operand: String, axis: String, size: u32, expected: u64 },
    #[error("the region spans {range:?} on {axis}, but `{operand}` allows 0..{extent}")]
    RegionOutside { operand: String, axis: String, range: Range<i64>, extent: u32 },
    #[error("`{operand}` has an offset, which needs a job over a region or one tile")]
    OffsetWithoutRegion { operand: String },
    #[error(
        "`{operand}` has an offset of its own, but formulas work on the same place in every tensor; give it a view"
    )]
    OffsetWithFormulas { operand: String },
    #[error("the job names more axes than the {rank} that there are")]
    TooManyAxes { rank: usize },

    #[error("a job of one tile takes no second tile size")]
    TwoTiles,
    #[error("the tile is 0 on {axis}; it must be at least 1")]
    EmptyTile { axis: String },
    #[error("the tile is {size} on {axis}, too large for the design's buffers, which hold {limit}")]
    TileTooLarge { axis: String, size: u32, limit: u32 },
    #[error(
        "a tile of `{operand}` takes {needed} bytes with its halo and whole words a row, too large for its buffer of {limit}"
    )]
    BufferTooSmall { operand: String, needed: u64, limit: u64 },
    #[error("the tile is {size} on {axis}, but the kernel's is fixed at {fixed}")]
    TileIsFixed { axis: String, size: u32, fixed: u32 },
    #[error("the {what} is {value} on {axis}, but the kernel needs a multiple of {multiple} (tiling.multiple)")]
    NotAMultiple { what: &'static str, axis: String, value: i64, multiple: u32 },
    #[error(
        "the job has {extent} elements on {axis}, but the kernel needs them all in one tile (tiling.whole), which holds {size}"
    )]
    NotWhole { axis: String, size: u32, extent: u32 },

    #[error("the tile reaches outside `{operand}`, which needs a design with tiling.tile; this one has tiling.axes")]
    StripOverhangs { operand: String },

    #[error("the design fixes the halo of `{operand}`; only a raw input takes one from a job")]
    HaloIsFixed { operand: String },
    #[error("`{operand}` has a halo of {width}; the limit is {MAX_HALO}")]
    HaloTooWide { operand: String, width: u32 },
    #[error(
        "`{operand}` has {size} elements on {axis}, too few to pad from: reflect needs a halo smaller than the tensor, and a tile that meets it"
    )]
    NothingToMirror { operand: String, axis: String, size: u32 },
    #[error(
        "`{operand}` has {size} elements on {axis} and needs {after} of padding after them, which this engine is too old to reflect; generate it again"
    )]
    CannotReflectRepeatedly { operand: String, axis: String, size: u32, after: u32 },
    #[error(
        "the job reaches position {position} on {axis}, which the kernel's port `{port}_{axis}` cannot count with {bits} bits{limit}; make it wider"
    )]
    PositionTooLarge { port: &'static str, axis: String, position: i64, bits: u32, limit: &'static str },
    #[error(
        "the job starts at {position} on {axis}, and the kernel's port `{port}_{axis}` is wider than limits.size_bits, so it would see no sign"
    )]
    PositionLosesSign { port: &'static str, axis: String, position: i64 },

    #[error("`{output}` accumulates along {axis}, so that axis must be inside those of `{output}` in the loop order")]
    Interrupted { output: String, axis: String },
    #[error("`{output}` accumulates along {axis}, on which the job is empty, so nothing would write it")]
    NothingToAccumulate { output: String, axis: String },
    #[error(
        "the last tile on {axis} is padded and `{output}` accumulates along it, so the design must state a neutral input.{input}.value"
    )]
    NoNeutralValue { output: String, axis: String, input: String },
    #[error(
        "the last tile on {axis} is padded and `{output}` accumulates along it, but the halo of `{input}` shows real elements to the padded places; \
        give the kernel a port `size_{axis}`, or the job a multiple of {tile} on {axis}"
    )]
    HaloSpoilsSum { output: String, axis: String, input: String, tile: u32 },

    #[error("`{operand}` has {size} {unit} on {axis}; the design's limit (limits.size_bits) is {limit}")]
    TensorTooLarge { operand: String, axis: String, size: u64, unit: &'static str, limit: u64 },
    #[error("`{operand}` ends at address {end:#x}, past the design's {address_bits}-bit addresses (bus.address_width)")]
    AddressTooWide { operand: String, end: u64, address_bits: u32 },
    #[error("the rows or planes of output `{output}` overlap or interleave")]
    OutputOverlapsItself { output: String },
    #[error("output `{output}` overlaps `{other}`; an output may only be exactly an input that has no halo or scale")]
    Aliased { output: String, other: String },
    #[error("the copy kernel takes elements of one size, and no halo")]
    NotACopy,
    #[error(transparent)]
    Tiler(#[from] TilerError),
}
