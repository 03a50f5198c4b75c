//! The rules of a job: from what a program asks for to a plan that the engine can follow.

mod binding;
mod blocks;
mod error;
mod placement;
mod rules;
#[cfg(test)]
mod tests;

use alloc::vec::Vec;

pub use binding::Binding;
pub use blocks::BlockPlan;
pub(crate) use blocks::MAX_JOINED_ROWS;
pub use error::JobError;
pub use placement::Placement;

use crate::registers::Command;
use crate::{Card, Layout, MAX_RANK, Number, Offset, Order, PerAxis, Shape, Tensor, Tile, Tiler};

/// What a program asks for. Whatever is `None` comes from the design.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// One for each of the card's operands, in the card's order.
    pub bindings: Vec<Binding>,
    /// The values of the card's parameters, in the card's order.
    pub params: Vec<Option<Number>>,
    /// The part of the tensors to work on.
    pub coverage: Coverage,
    /// The output tile.
    pub tile: Option<Shape>,
    /// The loop order.
    pub order: Option<Order>,
    /// Whether reads and writes take turns, as suits a memory with one data bus. It needs block buffers.
    pub takes_turns: Option<bool>,
}

/// The part of its tensors that a job works on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// All of them. They agree on the extent of every axis.
    #[default]
    Whole,
    /// A box inside them, whose halo comes from the elements around it.
    Region(Tile),
    /// One tile anywhere. What lies outside a tensor is imported as padding and not exported.
    OneTile(Tile),
}

/// A job that obeys every rule, with nothing left to the design.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The box that the tiles cover.
    pub region: Tile,
    /// With formulas, the extent of the picture that the tensors cover. Otherwise zeros.
    pub extent: PerAxis<u64, 0>,
    /// The output tile.
    pub tile: Shape,
    /// The size that the kernel gets for the last tile of each axis.
    pub last_tile: Shape,
    /// The loop order.
    pub order: Order,
    /// The output tiles, counted from the region's offset.
    pub tiler: Tiler,
    /// One for each operand.
    pub placements: Vec<Placement>,
    /// The bits of each parameter.
    pub params: Vec<u64>,
    /// How it uses the block buffers. Without this, the bus moves tile by tile.
    pub blocks: Option<BlockPlan>,
    /// Reads and writes take turns.
    pub takes_turns: bool,
}

impl Job {
    /// A job on dense tensors of these shapes and element sizes, each starting on a page, as the driver's do.
    pub fn of_dense(tensors: impl IntoIterator<Item = (Shape, u32)>) -> Self {
        let mut address = 0;
        let bindings = tensors.into_iter().map(|(shape, element_bytes)| {
            let tensor = Tensor { address, shape, layout: Layout::dense(element_bytes, shape) };
            address = tensor.bounds().end.saturating_add(4095) & !4095;
            Binding::from(tensor)
        });
        Self { bindings: bindings.collect(), ..Self::default() }
    }

    /// Checks the job against `card`.
    pub fn plan(&self, card: &Card) -> Result<Plan, JobError> {
        if let Some(operand) = card.operands.get(self.bindings.len()) {
            return Err(JobError::Unbound { operand: operand.name.clone() });
        }
        let operands = || card.operands.iter().zip(&self.bindings);
        operands().try_for_each(|(operand, binding)| rules::check_binding(card, operand, binding))?;
        let extent = if card.has_formulas() { rules::shared_extent(card, &self.bindings)? } else { PerAxis::default() };
        let (region, tile) = match self.coverage {
            Coverage::Whole => {
                (Tile { offset: Offset::default(), shape: rules::extent(card, &self.bindings)? }, self.tile)
            }
            Coverage::Region(region) => {
                operands().try_for_each(|(operand, binding)| rules::check_region(card, operand, binding, region))?;
                (region, self.tile)
            }
            Coverage::OneTile(_) if self.tile.is_some() => return Err(JobError::TwoTiles),
            Coverage::OneTile(tile) => {
                operands().try_for_each(|(operand, binding)| rules::check_strip(card, operand, binding, tile))?;
                (tile, Some(rules::smallest_tile_holding(card, tile.shape)))
            }
        };
        let (tile, order) = (tile.unwrap_or(card.tile()), self.order.unwrap_or(card.order));
        let rank = card.rank();
        let is_flat = |axis: usize| (tile[axis], region.shape[axis], region.offset[axis]) == (1, 1, 0);
        if !(rank..MAX_RANK).all(is_flat) || order.axes().take(rank).any(|axis| axis >= rank) {
            return Err(JobError::TooManyAxes { rank });
        }
        rules::check_tile(card, region, tile)?;
        rules::check_positions(card, region, tile)?;

        let placements = operands().map(|(operand, &binding)| {
            Placement::new(card, operand, &rules::broadcast(card, operand, binding, &extent), region, tile)
        });
        let placements: Vec<_> = placements.collect::<Result<_, _>>()?;
        rules::check_accumulation(card, &placements, region, tile, order)?;
        rules::check_aliasing(card, &placements)?;
        rules::check_kernel(card, &placements)?;

        let tiler = Tiler::new(region.shape, tile)?;
        let is_sized = |axis: usize| card.axes.get(axis).is_none_or(|axis| axis.is_sized);
        let last_tile = Shape::from_fn(|axis| if is_sized(axis) { tiler.last_shape()[axis] } else { tile[axis] });
        let params = rules::param_bits(card, &self.params)?;
        let takes_turns = card.blocks.is_some_and(|blocks| self.takes_turns.unwrap_or(blocks.takes_turns));
        let mut plan =
            Plan { region, extent, tile, last_tile, order, tiler, placements, params, blocks: None, takes_turns };
        if let Some(blocks) = card.blocks.filter(|_| tiler.count() > 0) {
            let band = if plan.innermost_axis() == Some(blocks.axis) { tiler.grid()[blocks.axis] } else { 1 };
            plan.blocks = BlockPlan::new(card, &plan.placements, tile, band, takes_turns);
        }
        Ok(plan)
    }
}

impl Plan {
    /// The value for the command register that starts it.
    pub fn start_command(&self) -> u32 {
        let bit = |command: Command, is_given: bool| if is_given { command.mask() } else { 0 };
        Command::Start.mask() | bit(Command::Blocks, self.blocks.is_some()) | bit(Command::Turns, self.takes_turns)
    }

    /// The axis along which one step follows another, if there is more than one step.
    pub fn innermost_axis(&self) -> Option<usize> {
        self.order.axes().find(|&axis| self.tiler.grid()[axis] > 1)
    }

    /// The tile of step `step`, in the coordinates of the job's region or tensors.
    pub fn tile_at(&self, step: u64) -> Option<Tile> {
        let tile = self.tiler.tile(step, self.order)?;
        Some(Tile { offset: Offset::from_fn(|axis| tile.offset[axis].wrapping_add(self.region.offset[axis])), ..tile })
    }

    /// The first step whose tile of operand number `operand` holds one of the `bytes` bytes from `address` on.
    pub fn step_touching(&self, card: &Card, operand: usize, address: u64, bytes: u64) -> Option<u64> {
        let Placement { reach, halo, .. } = self.placements.get(operand)?;
        let first_step = |byte: u64| {
            let (inside, _) = reach.inside.find(&(byte..byte.saturating_add(1)))?;
            let mut position = [0; MAX_RANK];
            for (own, followed) in card.operands[operand].axes.iter().enumerate() {
                let past_halo = inside[own] + i64::from(reach.lead[own]) - i64::from(halo.total(own));
                position[followed.axis] = past_halo.max(0) / i64::from(followed.scale.max(1));
            }
            Some(self.tiler.first_visit(position, self.order))
        };
        // A word may hold the end of one row and the start of the next, which an earlier tile has.
        (address..address.saturating_add(bytes)).filter_map(first_step).min()
    }
}
