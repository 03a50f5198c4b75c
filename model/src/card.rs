//! What an engine says about itself, so that a driver needs no design file.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{
    Blocks, Direction, Element, Fill, Format, MAX_BUFFER_BYTES, MAX_INPUTS, MAX_OPERAND_RANK, MAX_OUTPUTS, MAX_PARAMS,
    MAX_RANK, Operand, Order, Padding, PerAxis, Sampling, Scheme, Shape,
};

/// An engine's self-description.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// Whether the importer may keep the end of each row for the next tile.
    pub reuses_halos: bool,
    /// The job's axes.
    pub axes: Vec<Axis>,
    /// The loop order of a job that names none.
    pub order: Order,
    /// The inputs, then the outputs.
    pub operands: Vec<Operand>,
    /// The values that each job sets.
    pub params: Vec<Param>,
    /// Tells this kernel from any other: a hash of its sources, its memory files and how it is connected.
    pub kernel_hash: Option<[u8; 16]>,
    /// The clock rate that the engine was generated for: its board's, or else its design file's.
    pub clock_khz: Option<u32>,
    /// Whether `reflect` can pad an axis that has a scale with more elements than the tensor has on it.
    pub reflects_repeatedly: bool,
    /// Its block buffers. Without them, the bus moves tile by tile.
    pub blocks: Option<Blocks>,
    /// Its tiles are strips, which are too tall to hold: they pass through the scratchpad row by row.
    pub sweeps_strips: bool,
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

/// One axis of a design, and the tiles that the kernel accepts on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    /// Its name.
    pub name: String,
    /// The tile of a job that names none. Typed operands hold no larger one.
    pub tile: u32,
    /// A tile's size and origin are multiples of this.
    pub multiple: u32,
    /// No other tile will do.
    pub is_fixed: bool,
    /// One tile must span the job.
    pub is_whole: bool,
    /// The kernel is told the true size of a ragged tile. Otherwise it gets a whole one.
    pub is_sized: bool,
    /// The narrowest port on which the kernel is told where it is on this axis.
    pub position_port: Option<PositionPort>,
}

/// A `position_` or `origin_` port, which can count only so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PositionPort {
    /// Its width.
    pub bits: u32,
    /// The elements from one position to the next within a tile. An `origin_` port has only the tile's first.
    pub lanes: Option<u32>,
    /// Its top bit is a sign.
    pub is_signed: bool,
}

/// A value that each job sets, and that holds still while it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Its type.
    pub element: Element,
    /// The bits of its value in a job that gives none.
    pub default: Option<u64>,
}

/// Where a tile's rows lie in a buffer. Each starts on a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferLayout {
    /// The words from row to row, plane to plane and so on, at the index of their axis. The first is 1.
    pub pitch_words: PerAxis<u64, 0>,
    /// The words that the whole tile takes.
    pub words: u64,
}

impl Axis {
    /// An axis on which any tile up to `tile` will do.
    pub fn new(name: impl Into<String>, tile: u32) -> Self {
        Self {
            name: name.into(),
            tile,
            multiple: 1,
            is_fixed: false,
            is_whole: false,
            is_sized: true,
            position_port: None,
        }
    }
}

impl Card {
    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    /// The design's tile.
    pub fn tile(&self) -> Shape {
        Shape::from_fn(|axis| self.axes.get(axis).map_or(1, |axis| axis.tile))
    }

    /// Whether its kernel is formulas. They pad at the borders of the tensors by themselves, so a job tells them where
    /// those are.
    pub fn has_formulas(&self) -> bool {
        self.operands.iter().any(|operand| !operand.samplings.is_empty())
    }

    /// The extent of one step on `axis`, which is more than 1 only where the tensors of formulas differ in size.
    pub fn phases(&self, axis: usize) -> u32 {
        self.operands.iter().find_map(|operand| operand.samplings.get(axis)).map_or(1, Sampling::phases)
    }

    /// The widest halo on `axis` of operands that have every axis, in units of the job's extent.
    pub fn widest_halo(&self, axis: usize) -> u32 {
        let halos = self.operands.iter().map(|operand| operand.halo.total(axis).saturating_mul(operand.period(axis)));
        halos.max().unwrap_or(0)
    }

    /// The name of the axis that an operand's axis `own` follows. A scalar's one axis has none.
    pub fn axis_name(&self, operand: &Operand, own: usize) -> &str {
        operand.axes.get(own).map_or("scalar", |own| &self.axes[own.axis].name)
    }

    /// The inputs or the outputs, each with its index among all operands.
    pub fn operands_going(&self, direction: Direction) -> impl Iterator<Item = (usize, &Operand)> + Clone {
        self.operands.iter().enumerate().filter(move |(_, operand)| operand.direction == direction)
    }

    /// Those of them that are not tables.
    pub fn tiled_operands(&self, direction: Direction) -> impl Iterator<Item = (usize, &Operand)> + Clone {
        self.operands_going(direction).filter(|(_, operand)| !operand.is_table())
    }

    /// Whether the rows of this operand change hands one by one, and not tile by tile.
    pub fn moves_in_strips(&self, operand: &Operand) -> bool {
        self.sweeps_strips && !operand.is_table()
    }

    /// Whether the kernel can make rows of this output, on its axis `own`, that lie past the tensor in the last step.
    /// The exporter must then walk those too, since it frees their slots.
    pub fn has_spare_rows(&self, operand: &Operand, own: usize) -> bool {
        let is_scaled = own > 0 && operand.samplings.get(own).is_some_and(|sampling| sampling.0[0] < sampling.scale());
        self.sweeps_strips && operand.direction == Direction::Output && is_scaled
    }

    /// The axes along which an output accumulates: those that it lacks, and that may have more than one tile.
    pub fn accumulated_axes(&self, output: &Operand) -> impl Iterator<Item = usize> {
        (0..self.rank()).filter(|&axis| output.own_axis(axis).is_none() && !self.axes[axis].is_whole)
    }

    /// An output that `order` would leave before it is complete, and an axis that has to move inwards for it.
    pub fn interrupted_output(&self, order: Order) -> Option<(&Operand, usize)> {
        self.operands_going(Direction::Output).find_map(|(_, output)| {
            let moves_tile = |axis: usize| output.own_axis(axis).is_some() && !self.axes[axis].is_whole;
            Some((output, self.accumulated_axes(output).find(|&axis| order.inside(axis).any(moves_tile))?))
        })
    }

    /// The input and the output whose buffers rotate in simplex: the first of each that use every axis.
    pub fn simplex_pair(&self) -> Option<(usize, usize)> {
        let first = |direction| self.operands_going(direction).find(|(_, operand)| operand.axes.len() == self.rank());
        Some((first(Direction::Input)?.0, first(Direction::Output)?.0))
    }

    /// Whether the importer can keep the ends of this operand's rows.
    pub fn reuses_halo_of(&self, operand: &Operand) -> bool {
        let has_halo = operand.halo.total(0) > 0 || operand.format.element_bytes().is_none();
        self.reuses_halos
            && operand.direction == Direction::Input
            && has_halo
            && operand.axes.first().is_some_and(|own| own.scale > 0)
    }

    /// Whether the rows of this operand's tiles lie end to end in a block. Any other operand moves tile by tile.
    pub fn moves_in_blocks(&self, operand: &Operand) -> bool {
        let Some(Blocks { axis, .. }) = self.blocks.filter(|_| !self.sweeps_strips) else { return false };
        let runs_along = |operand: &Operand| {
            operand.own_axis(axis) == Some(0) && !operand.is_broadcast(0) && !self.axes[axis].is_whole
        };
        match operand.direction {
            Direction::Input => runs_along(operand),
            // Their block buffer is emptied in the order in which it was filled, so none may overtake another.
            Direction::Output => self.operands_going(Direction::Output).all(|(_, output)| runs_along(output)),
        }
    }

    /// Whether the importer repeats the ends of this operand's rows as they pass, at no cycle. It can do so for an edge
    /// that lies in the row's first word, as that of a strip does, and for elements that do not straddle words.
    pub fn fills_edges(&self, operand: &Operand) -> bool {
        let word_bytes = u64::from(self.word_bytes);
        let is_simple = |bytes: u64| word_bytes % bytes == 0 && u64::from(operand.halo.before[0]) * bytes < word_bytes;
        self.sweeps_strips && operand.padding == Padding::Edge && operand.format.element_bytes().is_some_and(is_simple)
    }

    /// Whether each element that is repeated at the ends of its rows is read again, as a *patch*.
    pub fn has_patches(&self, operand: &Operand) -> bool {
        operand.padding.mirrors() && !self.fills_edges(operand)
    }

    /// The layout of a tile of `shape`, halo included. Each row of a strip lies at the start of a slot of its own.
    pub fn buffer_layout(&self, shape: Shape, element_bytes: u64) -> BufferLayout {
        let row_words = element_bytes.saturating_mul(shape[0].into()).div_ceil(self.word_bytes.into());
        if self.sweeps_strips {
            return BufferLayout { pitch_words: PerAxis::new([1]), words: row_words };
        }
        let words =
            |rank: usize| shape[1..rank].iter().fold(row_words, |words, &size| words.saturating_mul(size.into()));
        BufferLayout {
            pitch_words: PerAxis::from_fn(|axis| if axis == 0 { 1 } else { words(axis) }),
            words: words(MAX_RANK),
        }
    }

    /// The layout that all tiles of a typed operand share: that of the largest.
    pub fn fixed_layout(&self, operand: &Operand) -> Option<BufferLayout> {
        Some(self.buffer_layout(operand.tile(self.tile()), operand.format.element_bytes()?))
    }

    /// The size of each of an operand's buffers.
    pub fn buffer_words(&self, operand: &Operand) -> u64 {
        match operand.format {
            Format::Raw { buffer_bytes } => (buffer_bytes / self.word_bytes).into(),
            Format::Typed { .. } => self.fixed_layout(operand).map_or(0, |layout| layout.words),
        }
    }

    /// The width of an address in an operand's buffers.
    pub fn buffer_address_bits(&self, operand: &Operand) -> u32 {
        crate::bits_for(self.buffer_words(operand) - 1).max(1)
    }

    pub(crate) fn is_plausible(&self) -> bool {
        let is_sound = |operand: &Operand| {
            operand.axes.len() <= MAX_OPERAND_RANK
                && operand.array_axes().all(|(_, own)| own.axis < self.rank() && own.scale > 0)
                && ((operand.samplings.is_empty() && operand.broadcast_axes.is_empty())
                    || self.has_sound_samplings(operand))
                && operand.table.as_ref().is_none_or(|shape| is_sound_table(operand, shape))
                && !matches!(operand.fill, Some(Fill::Param(param)) if param >= self.params.len())
                && (1..=u64::from(MAX_BUFFER_BYTES / self.word_bytes)).contains(&self.buffer_words(operand))
        };
        self.word_bytes.is_power_of_two()
            && (32..=64).contains(&self.address_bits)
            && (1..=32).contains(&self.size_bits)
            && (1..=64).contains(&self.counter_bits)
            && (1..=MAX_RANK).contains(&self.rank())
            && self.axes.iter().all(|axis| axis.multiple > 0)
            && self.axes.iter().flat_map(|axis| axis.position_port).all(|port| port.bits > 0 && port.lanes != Some(0))
            && self.clock_khz != Some(0)
            && self.blocks.is_none_or(|blocks| blocks.is_plausible(self.rank()))
            && Order::new(&self.order.axes().take(self.rank()).collect::<Vec<_>>()) == Some(self.order)
            && (1..=MAX_INPUTS + MAX_OUTPUTS).contains(&self.operands.len())
            && self.params.len() <= MAX_PARAMS
            && self.operands.iter().all(is_sound)
    }

    fn has_sound_samplings(&self, operand: &Operand) -> bool {
        let mut axes = operand.axes.iter().zip(&operand.samplings).enumerate();
        [operand.axes.len(), operand.samplings.len()] == [self.rank(); 2]
            && axes.all(|(axis, (own, sampling))| {
                let scale = if operand.is_broadcast(axis) { self.phases(axis).max(1) } else { own.scale };
                own.axis == axis && sampling.is_plausible(scale) && sampling.phases() == self.phases(axis)
            })
    }
}

fn is_sound_table(operand: &Operand, shape: &[u32]) -> bool {
    let entries = shape.iter().try_fold(1u32, |entries, &size| entries.checked_mul(size));
    operand.axes.is_empty()
        && shape.len() <= MAX_RANK
        && matches!(operand.format, Format::Typed { channels, .. } if Some(channels) == entries)
}

#[cfg(test)]
pub(crate) mod tests {
    use alloc::vec;

    use super::*;
    use crate::{CardError, Halo, OperandAxis};

    pub(crate) fn operand(name: &str, direction: Direction, axes: &[usize]) -> Operand {
        let axes = axes.iter().map(|&axis| OperandAxis { axis, scale: 1 }).collect();
        Operand::new(name, direction, Format::Typed { element: Element::U8, channels: 1 }, axes)
    }

    /// A design with u8 tiles of 16 x 8, and a halo of 1 on its input.
    pub(crate) fn stencil_card() -> Card {
        Card {
            name: "blur".into(),
            word_bytes: 8,
            address_bits: 32,
            size_bits: 16,
            counter_bits: 48,
            scheme: Scheme::Double,
            kernel: KernelKind::Hardware,
            reuses_halos: true,
            axes: vec![Axis::new("x", 16), Axis::new("y", 8)],
            order: Order::ROW_MAJOR,
            operands: vec![
                Operand { halo: Halo::uniform(2, 1), ..operand("src", Direction::Input, &[0, 1]) },
                operand("dst", Direction::Output, &[0, 1]),
            ],
            params: vec![Param { name: "gain".into(), element: Element::I8, default: Some(3) }],
            kernel_hash: None,
            clock_khz: None,
            reflects_repeatedly: false,
            blocks: None,
            sweeps_strips: false,
        }
    }

    #[test]
    fn a_damaged_description_is_refused() {
        assert_eq!(Card::decode(&Card { word_bytes: 0, ..stencil_card() }.encode()), Err(CardError::Damaged));
        assert_eq!(
            Card::decode(&Card { operands: vec![operand("a", Direction::Input, &[9])], ..stencil_card() }.encode()),
            Err(CardError::Damaged)
        );
    }

    #[test]
    fn rows_start_on_a_word() {
        let card = stencil_card();
        let layout = card.fixed_layout(&card.operands[0]).unwrap();
        assert_eq!((layout.pitch_words[1], layout.words), (3, 30));
    }

    #[test]
    fn each_limit_of_a_description_is_held() {
        let is_plausible = |change: fn(&mut Card)| {
            let mut card = stencil_card();
            change(&mut card);
            Card::decode(&card.encode()).is_ok()
        };
        assert!(is_plausible(|card| card.operands = vec![card.operands[0].clone(); 12]));
        assert!(!is_plausible(|card| card.operands = vec![card.operands[0].clone(); 13]));
        assert!(!is_plausible(|card| card.operands[0].axes[0].axis = 2));
        assert!(!is_plausible(|card| card.operands[0].axes[0].scale = 0));
        assert!(!is_plausible(|card| card.operands[0].format = Format::Raw { buffer_bytes: MAX_BUFFER_BYTES + 8 }));
        assert!(!is_plausible(|card| card.axes[0].multiple = 0));
    }

    #[test]
    fn an_axis_that_one_tile_spans_interrupts_nothing() {
        let mut card = Card { operands: vec![operand("sums", Direction::Output, &[0])], ..stencil_card() };
        assert!(card.interrupted_output(Order::ROW_MAJOR).is_some());
        card.axes[0].is_whole = true;
        assert!(card.interrupted_output(Order::ROW_MAJOR).is_none());
    }
}
