//! Text past these limits is refused, before it can take much time or any stack.

pub(crate) const TEXT_BYTES: usize = 1 << 16;
/// Operators and brackets on the way from a statement to its innermost term.
pub(crate) const NESTING: usize = 500;
pub(crate) const LIST_ITEMS: usize = 4096;
pub(crate) const LIST_DEPTH: usize = 8;
/// Terms that are evaluated, with every loop unrolled.
pub(crate) const STEPS: usize = 200_000;
/// The width of any value.
pub(crate) const BITS: u32 = 96;
pub(crate) const STAGES: usize = 256;
pub(crate) const CHANNELS: usize = 64;
/// How far a read may lie from the element that is being defined.
pub(crate) const OFFSET: i128 = 64;
/// The elements of the finest tensor for one of the coarsest: on one axis, and on all together.
pub(crate) const PHASES: u32 = 64;
pub(crate) const ALL_PHASES: u32 = 4096;
/// The elements after which the pattern of an index such as `x // 2 * 2` must repeat.
pub(crate) const INDEX_PERIOD: i128 = 4096;
