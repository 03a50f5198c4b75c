//! A tensor that a kernel reads or writes, and how its axes follow the job's.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{Element, Halo, Sampling, Shape};

/// Which way an operand's tiles travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    /// From memory to the kernel.
    Input,
    /// From the kernel to memory.
    Output,
}

impl Direction {
    /// Its name in a design file.
    pub const fn name(self) -> &'static str {
        <Self as strum::VariantNames>::VARIANTS[self as usize]
    }
}

/// A tensor that the kernel reads or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its name.
    pub name: String,
    /// Input or output.
    pub direction: Direction,
    /// What its buffers hold.
    pub format: Format,
    /// Its own axes, the contiguous one first. A scalar has none.
    pub axes: Vec<OperandAxis>,
    /// Its halo, on its own axes. A job may give a raw input another.
    pub halo: Halo,
    /// What an input holds outside its tensor.
    pub padding: Padding,
    /// An input's padding value, if the design states one. What an output's tiles start as, if anything.
    pub fill: Option<Fill>,
    /// With formulas, how its size follows from the job's extent on each of its axes. Otherwise this is empty.
    pub samplings: Vec<Sampling>,
    /// Those of its axes that its array lacks, as an input of formulas may. The engine repeats the array along them. On the
    /// first axis, that makes each row one element: a halo of 1, with a scale of 0.
    pub broadcast_axes: Vec<usize>,
    /// The numpy shape of a table. The engine moves one as a scalar, whose channels are its entries.
    pub table: Option<Vec<u32>>,
}

/// One axis of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandAxis {
    /// The job's axis that it follows.
    pub axis: usize,
    /// Its elements for each of the job's.
    pub scale: u32,
}

/// What an operand's buffers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// One type of element, in a layout fixed by the design's tile.
    Typed {
        /// The type of a channel.
        element: Element,
        /// Interleaved channels an element.
        channels: u32,
    },
    /// Any element, tile and halo that fit.
    Raw {
        /// The size of each buffer.
        buffer_bytes: u32,
    },
}

/// What lies outside an input, as in `numpy.pad`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Padding {
    /// The operand's fill, or zero.
    #[default]
    Constant,
    /// The nearest element.
    Edge,
    /// The tensor's mirror image, in which the border element is not repeated.
    Reflect,
    /// Nothing: the job shrinks until every halo lies inside the tensor.
    None,
}

/// A value for every channel of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fill {
    /// These bits.
    Bits(u64),
    /// Those of the parameter with this index.
    Param(usize),
}

impl Format {
    /// The size of an element with all its channels, where the design fixes it.
    pub fn element_bytes(self) -> Option<u64> {
        match self {
            Self::Typed { element, channels } => Some(u64::from(element.bytes()) * u64::from(channels)),
            Self::Raw { .. } => None,
        }
    }

    /// The type of a channel. A raw operand is filled byte by byte.
    pub fn scalar(self) -> Element {
        match self {
            Self::Typed { element, .. } => element,
            Self::Raw { .. } => Element::U8,
        }
    }
}

impl Padding {
    /// Whether it repeats elements of the tensor.
    pub fn mirrors(self) -> bool {
        matches!(self, Self::Edge | Self::Reflect)
    }
}

impl Operand {
    /// One with no halo, that is padded with zeros.
    pub fn new(name: impl Into<String>, direction: Direction, format: Format, axes: Vec<OperandAxis>) -> Self {
        let (halo, padding) = Default::default();
        Self {
            name: name.into(),
            direction,
            format,
            axes,
            halo,
            padding,
            fill: None,
            samplings: Vec::new(),
            broadcast_axes: Vec::new(),
            table: None,
        }
    }

    /// Whether it is a table, which a job reads once and the kernel keeps.
    pub fn is_table(&self) -> bool {
        self.table.is_some()
    }

    /// Whether it is repeated along its axis `own`.
    pub fn is_broadcast(&self, own: usize) -> bool {
        self.broadcast_axes.contains(&own)
    }

    /// Its other axes, each with its number among all.
    pub fn array_axes(&self) -> impl DoubleEndedIterator<Item = (usize, &OperandAxis)> {
        self.axes.iter().enumerate().filter(|(own, _)| !self.is_broadcast(*own))
    }

    /// With formulas, the job's extent from one of its elements to the next on the axis `own`. Otherwise 1.
    pub fn period(&self, own: usize) -> u32 {
        self.samplings.get(own).map_or(1, Sampling::period)
    }

    /// The axes of its buffers. A scalar is a row of one element.
    pub fn buffer_rank(&self) -> usize {
        self.axes.len().max(1)
    }

    /// Whether its padding on the axis `own` can be longer than a mirror image of the tensor. A halo is always shorter,
    /// but a scale adds the rest of the last step to it.
    pub fn may_reflect_repeatedly(&self, own: usize) -> bool {
        self.padding == Padding::Reflect && self.axes.get(own).is_some_and(|own| own.scale > 1)
    }

    /// Which of its own axes follows the job's `axis`.
    pub fn own_axis(&self, axis: usize) -> Option<usize> {
        self.axes.iter().position(|own| own.axis == axis)
    }

    /// A box of the job in this operand's axes and elements, without halo.
    pub fn scaled(&self, shape: Shape) -> Shape {
        Shape::from_fn(|own| self.scaled_size(own, &shape))
    }

    pub(crate) fn scaled_size(&self, own: usize, shape: &Shape) -> u32 {
        self.axes.get(own).map_or(1, |own| shape[own.axis].saturating_mul(own.scale))
    }

    /// Its tile for the job's `tile`, with the design's halo.
    pub fn tile(&self, tile: Shape) -> Shape {
        self.halo.around(self.scaled(tile))
    }

    /// The job's extent that a tensor of `size` on the axis `own` implies, or the largest of several.
    pub fn implied_extent(&self, own: usize, size: u32, halo: &Halo) -> u32 {
        if self.samplings.is_empty() { self.steps(own, size, halo) } else { size.saturating_mul(self.period(own)) }
    }

    /// The steps of the job that such a tensor reaches into.
    pub(crate) fn steps(&self, own: usize, size: u32, halo: &Halo) -> u32 {
        let size = if self.padding == Padding::None { size.saturating_sub(halo.total(own)) } else { size };
        size.div_ceil(self.axes[own].scale)
    }

    /// Its tensor in a job of `extent`: the one that formulas give it, or else the smallest of whole steps.
    pub fn tensor_shape(&self, extent: Shape) -> Shape {
        let whole_steps = if self.padding == Padding::None { self.tile(extent) } else { self.scaled(extent) };
        Shape::from_fn(|own| match self.samplings.get(own) {
            _ if self.is_broadcast(own) => 1,
            Some(sampling) => sampling.size(extent[own].into()).try_into().unwrap_or(u32::MAX),
            None => whole_steps[own],
        })
    }
}
