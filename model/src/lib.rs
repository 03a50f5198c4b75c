//! What the hardware, the driver and the tools agree on: the geometry of the Khronos Tensor Tiling
//! Library (TTL), the rules of a job, and the register map.
//!
//! Axes are listed contiguous one first, as TTL lists them: `(x, y, z)`.
//!
//! ```
//! use tilewright_model::{Halo, Order, Shape, Tiler};
//!
//! let (image, tile) = (Shape::new([100, 60]), Shape::new([32, 32]));
//! let tiler = Tiler::for_stencil(image, tile, Halo::uniform(2, 1))?;
//! assert_eq!(tiler.count(), 8);
//! let last = tiler.tile(7, Order::ROW_MAJOR).unwrap();
//! assert_eq!((last.offset[0], last.shape[0]), (95, 6));
//! # Ok::<(), tilewright_model::TilerError>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod blocks;
mod card;
mod description;
pub mod descriptor;
mod element;
mod geometry;
mod job;
pub mod map;
mod operand;
pub mod registers;
mod routes;
mod sampling;
mod scheme;
mod tensor;
mod tiler;

pub use blocks::Blocks;
pub use card::{Axis, BufferLayout, Card, KernelKind, Param, PositionPort};
pub use description::CardError;
pub use element::{Element, Number};
pub use geometry::{Halo, MAX_RANK, Offset, Order, Overlap, PerAxis, Shape, Tile};
pub use job::{Binding, BlockPlan, Coverage, Job, JobError, Placement, Plan};
pub use operand::{Direction, Fill, Format, Operand, OperandAxis, Padding};
pub use routes::Route;
pub use sampling::Sampling;
pub use scheme::{Action, Rotation, Scheme};
pub use tensor::{Layout, SubTensor, Tensor};
pub use tiler::{Tiler, TilerError};

/// The most inputs that a design may have.
pub const MAX_INPUTS: usize = 8;
/// The most outputs that a design may have.
pub const MAX_OUTPUTS: usize = 4;
/// The most axes that one operand may use.
pub const MAX_OPERAND_RANK: usize = 5;
/// The most parameters that a design may have.
pub const MAX_PARAMS: usize = 32;
/// The widest halo on one side of one axis, in elements.
pub const MAX_HALO: u32 = 1024;
/// The largest tile buffer.
pub const MAX_BUFFER_BYTES: u32 = 1 << 24;

/// The rows that each operand's buffer holds, where the kernel sweeps strips.
pub const STRIP_ROWS: usize = 4;

/// The number of bits that hold every value from 0 to `largest`.
pub const fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}
