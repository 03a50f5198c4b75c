//! What a design file says around its formulas.

use indexmap::IndexMap;
use tilewright_model::{Element, Halo};

/// The names that formulas can use without defining them, and those that they must define.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// The job's axes, the contiguous one first.
    pub axes: Vec<String>,
    /// The inputs that are not tables. The first one's border is that of every stage that has none of its own.
    pub inputs: Vec<(Declared, Border)>,
    /// The inputs that are.
    pub tables: Vec<Table>,
    /// The stages that the text reads and does not define.
    pub externals: Vec<External>,
    /// The outputs.
    pub outputs: Vec<Declared>,
    /// The parameters.
    pub params: Vec<(String, Element)>,
    /// The borders of stages and outputs.
    pub borders: IndexMap<String, Border>,
    /// An extent has at most this many bits, if it is not a power of two.
    pub size_bits: u32,
}

/// A tensor whose type is stated.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its name.
    pub name: String,
    /// The type of a channel: an integer.
    pub element: Element,
    /// Its interleaved channels.
    pub channels: usize,
}

/// An input that is read at any index, and not near the element that is being defined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// The type of an entry: an integer.
    pub element: Element,
    /// In numpy's order.
    pub shape: Vec<u32>,
}

/// A stage that something else computes, from a window on each of some tensors.
#[derive(Clone, Debug)]
pub struct External {
    /// Its result.
    pub result: Declared,
    /// The name of each of those tensors, and how far the window reaches.
    pub windows: Vec<(String, Halo)>,
}

/// What is read outside a tensor, as in `numpy.pad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Border {
    /// This number.
    Constant(i128),
    /// The parameter with this index.
    Param(usize),
    /// The nearest element.
    Edge,
    /// The mirror image, in which the last element is not repeated.
    Reflect,
}

impl Border {
    /// The place in a tensor of `size` whose element stands at `position`, unless a number does.
    pub fn source(self, position: i64, size: i64) -> Option<i64> {
        let period = (2 * (size - 1)).max(1);
        match self {
            Self::Edge => Some(position.clamp(0, size - 1)),
            Self::Reflect => Some(position.rem_euclid(period).min((-position).rem_euclid(period))),
            Self::Constant(_) | Self::Param(_) => (0..size).contains(&position).then_some(position),
        }
    }
}
