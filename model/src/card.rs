//! What an engine says about itself, so that a driver needs no design file.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{Element, Halo, MAX_BUFFER_BYTES, MAX_INPUTS, MAX_OUTPUTS, MAX_RANK, Order, PerAxis, Scheme, Shape};

/// An engine's self-description. Its [postcard] encoding is part of the register map, so fields keep their order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    /// The design's name.
    pub name: String,
    /// The width of the bus and of the buffers.
    pub word_bytes: u32,
    /// The width of a bus address.
    pub address_bits: u32,
    /// A tensor has at most 2^`size_bits` bytes a row, and as many rows or planes.
    pub size_bits: u32,
    /// The width of the performance counters.
    pub counter_bits: u32,
    /// The buffering scheme.
    pub scheme: Scheme,
    /// What the driver may assume about the kernel.
    pub kernel: KernelKind,
    /// How many elements of a row the kernel writes at once. Output buffers hold whole groups.
    pub lanes: u32,
    /// The axes, the contiguous one first.
    pub axes: Vec<Axis>,
    /// The loop order of a job that names none.
    pub order: Order,
    /// The inputs, then the outputs.
    pub operands: Vec<Operand>,
}

/// What sits in the socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum KernelKind {
    /// Any kernel in hardware.
    Hardware,
    /// The built-in `copy`.
    Copy,
    /// The CPU, through the register window.
    Host,
}

/// One axis of a design.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axis {
    /// Its name.
    pub name: String,
    /// The tile of a job that names none. Typed operands hold no larger one.
    pub tile: u32,
}

/// Which way an operand's tiles travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// From memory to the kernel.
    Input,
    /// From the kernel to memory.
    Output,
}

impl Direction {
    /// Its name in a design file.
    pub const fn name(self) -> &'static str {
        ["input", "output"][self as usize]
    }
}

/// A tensor that the kernel reads or writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    /// Its name.
    pub name: String,
    /// Input or output.
    pub direction: Direction,
    /// What its buffers hold.
    pub format: Format,
    /// Its halo. A job may give a raw input another.
    pub halo: Halo,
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

impl Format {
    /// The size of an element with all its channels, where the design fixes it.
    pub fn element_bytes(self) -> Option<u64> {
        match self {
            Self::Typed { element, channels } => Some(u64::from(element.bytes()) * u64::from(channels)),
            Self::Raw { .. } => None,
        }
    }
}

/// Where a tile's rows lie in a buffer. Each starts on a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferLayout {
    /// The words from row to row, plane to plane and so on, at the index of their axis. The first is 1.
    pub pitch_words: PerAxis<u64, 0>,
    /// The words that the whole tile takes.
    pub words: u64,
}

/// Why a self-description cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the card's description of itself is damaged")]
pub struct CardError;

impl Card {
    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    /// The design's tile.
    pub fn tile(&self) -> Shape {
        Shape::from_fn(|axis| self.axes.get(axis).map_or(1, |axis| axis.tile))
    }

    /// The index of the axis called `name`.
    pub fn axis(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.name == name)
    }

    /// The index of the operand called `name`.
    pub fn operand(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|operand| operand.name == name)
    }

    /// The inputs or the outputs, each with its index among all operands.
    pub fn operands_going(&self, direction: Direction) -> impl Iterator<Item = (usize, &Operand)> {
        self.operands.iter().enumerate().filter(move |(_, operand)| operand.direction == direction)
    }

    /// The layout of a tile of `shape`, halo included.
    pub fn buffer_layout(&self, shape: Shape, element_bytes: u64) -> BufferLayout {
        let row_words = element_bytes.saturating_mul(shape[0].into()).div_ceil(self.word_bytes.into());
        let words =
            |rank: usize| shape[1..rank].iter().fold(row_words, |words, &size| words.saturating_mul(size.into()));
        BufferLayout {
            pitch_words: PerAxis::from_fn(|axis| if axis == 0 { 1 } else { words(axis) }),
            words: words(MAX_RANK),
        }
    }

    /// The layout that all tiles of a typed operand share: that of the largest.
    pub fn fixed_layout(&self, operand: &Operand) -> Option<BufferLayout> {
        let mut shape = operand.halo.around(self.tile());
        if operand.direction == Direction::Output {
            shape[0] = shape[0].checked_next_multiple_of(self.lanes).unwrap_or(u32::MAX);
        }
        Some(self.buffer_layout(shape, operand.format.element_bytes()?))
    }

    /// The size of each of an operand's buffers.
    pub fn buffer_words(&self, operand: &Operand) -> u64 {
        match operand.format {
            Format::Raw { buffer_bytes } => (buffer_bytes / self.word_bytes).into(),
            Format::Typed { .. } => self.fixed_layout(operand).map_or(0, |layout| layout.words),
        }
    }

    /// The bytes that the description registers hold.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a vector has room for any card")
    }

    /// Reads what [`Card::encode`] wrote, and refuses what no design could have produced.
    pub fn decode(bytes: &[u8]) -> Result<Self, CardError> {
        postcard::from_bytes(bytes).ok().filter(Self::is_plausible).ok_or(CardError)
    }

    fn is_plausible(&self) -> bool {
        let fits = |operand| (1..=u64::from(MAX_BUFFER_BYTES / self.word_bytes)).contains(&self.buffer_words(operand));
        self.word_bytes.is_power_of_two()
            && (32..=64).contains(&self.address_bits)
            && (1..=32).contains(&self.size_bits)
            && (1..=64).contains(&self.counter_bits)
            && (1..=MAX_RANK).contains(&self.rank())
            && Order::new(&self.order.axes().take(self.rank()).collect::<Vec<_>>()) == Some(self.order)
            && (1..=MAX_INPUTS + MAX_OUTPUTS).contains(&self.operands.len())
            && self.operands.iter().all(fits)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use alloc::vec;

    use super::*;

    /// A design with u8 tiles of 16 x 8, and a halo of 1 on its input.
    pub(crate) fn stencil_card() -> Card {
        let format = Format::Typed { element: Element::U8, channels: 1 };
        Card {
            name: "blur".into(),
            word_bytes: 8,
            address_bits: 32,
            size_bits: 16,
            counter_bits: 48,
            scheme: Scheme::Double,
            kernel: KernelKind::Hardware,
            lanes: 1,
            axes: vec![Axis { name: "x".into(), tile: 16 }, Axis { name: "y".into(), tile: 8 }],
            order: Order::ROW_MAJOR,
            operands: vec![
                Operand { name: "src".into(), direction: Direction::Input, format, halo: Halo::uniform(2, 1) },
                Operand { name: "dst".into(), direction: Direction::Output, format, halo: Halo::default() },
            ],
        }
    }

    /// Loaded bitstreams hold these bytes: they change only with `registers::VERSION`.
    #[test]
    fn the_encoding_is_stable() {
        let stored = b"\x04blur\x08\x20\x10\x30\x02\x00\x01\x02\x01x\x10\x01y\x08\x00\x01\x02\x03\x04\x02\
            \x03src\x00\x00\x00\x01\x01\x01\x00\x00\x00\x01\x01\x00\x00\x00\
            \x03dst\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00";
        assert_eq!(stencil_card().encode(), stored);
        assert_eq!(Card::decode(stored), Ok(stencil_card()));
    }

    #[test]
    fn a_damaged_description_is_refused() {
        assert_eq!(Card::decode(&stencil_card().encode()[..20]), Err(CardError));
        assert_eq!(Card::decode(&Card { word_bytes: 0, ..stencil_card() }.encode()), Err(CardError));
        assert_eq!(Card::decode(&Card { lanes: 0, ..stencil_card() }.encode()), Err(CardError));
    }

    #[test]
    fn rows_start_on_a_word() {
        let card = stencil_card();
        let layout = card.fixed_layout(&card.operands[0]).unwrap();
        assert_eq!((layout.pitch_words[1], layout.words), (3, 30));
    }
}
