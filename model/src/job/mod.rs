//! The rules of a job: from what a program asks for to a plan that the engine can follow.

mod error;
#[cfg(test)]
mod tests;

use alloc::string::String;
use alloc::vec::Vec;
use core::array;

pub use error::JobError;

use crate::{
    BufferLayout, Card, Direction, Halo, KernelKind, MAX_HALO, MAX_RANK, Offset, Operand, Order, Shape, SubTensor,
    Tensor, Tile, Tiler,
};

/// What a program asks for. Whatever is `None` comes from the design.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// One for each of the card's operands, in the card's order.
    pub bindings: Vec<Binding>,
    /// The part of the tensors to work on.
    pub coverage: Coverage,
    /// The output tile.
    pub tile: Option<Shape>,
    /// The loop order.
    pub order: Option<Order>,
}

/// The tensor that stands for an operand.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The tensor, at its bus address.
    pub tensor: Tensor,
    /// Where the region or tile lies in this tensor, if not where it lies in the others.
    pub offset: Option<Offset>,
    /// The halo of a raw input.
    pub halo: Option<Halo>,
}

impl From<Tensor> for Binding {
    fn from(tensor: Tensor) -> Self {
        Self { tensor, offset: None, halo: None }
    }
}

/// The part of its tensors that a job works on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// All of them. They have one shape.
    #[default]
    Whole,
    /// A box inside them, whose halo comes from the elements around it.
    Region(Tile),
    /// One tile anywhere. What lies outside a tensor is imported as zeros and not exported.
    OneTile(Tile),
}

/// A job that obeys every rule, with nothing left to the design.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The box that the tiles cover.
    pub region: Tile,
    /// The output tile, no larger than the region.
    pub tile: Shape,
    /// The loop order.
    pub order: Order,
    /// The output tiles, counted from the region's offset.
    pub tiler: Tiler,
    /// One for each operand.
    pub placements: Vec<Placement>,
}

/// What a job touches of one operand.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The region with its halo, in the operand's tensor.
    pub reach: SubTensor,
    /// The halo.
    pub halo: Halo,
    /// The layout of a tile in the operand's buffers.
    pub buffer: BufferLayout,
}

impl Job {
    /// Checks the job against `card`.
    pub fn plan(&self, card: &Card) -> Result<Plan, JobError> {
        if let Some(operand) = card.operands.get(self.bindings.len()) {
            return Err(JobError::Unbound { operand: operand.name.clone() });
        }
        let (region, tile) = match self.coverage {
            Coverage::Whole => (Tile { offset: Offset::default(), shape: self.bindings[0].tensor.shape }, self.tile),
            Coverage::Region(region) => (region, self.tile),
            Coverage::OneTile(_) if self.tile.is_some() => return Err(JobError::TwoTiles),
            Coverage::OneTile(tile) => (tile, Some(at_least_one(tile.shape))),
        };
        let (tile, order) = (tile.unwrap_or(card.tile()), self.order.unwrap_or(card.order));
        let rank = card.rank();
        let is_flat = |axis: usize| (tile[axis], region.shape[axis], region.offset[axis]) == (1, 1, 0);
        if !(rank..MAX_RANK).all(is_flat) || order.axes().take(rank).any(|axis| axis >= rank) {
            return Err(JobError::TooManyAxes { rank });
        }
        if let Some(axis) = tile.iter().position(|&size| size == 0) {
            return Err(JobError::EmptyTile { axis: axis_name(card, axis) });
        }

        let operands = card.operands.iter().zip(&self.bindings);
        let placements = operands.map(|(operand, binding)| {
            check_limits(card, operand, &binding.tensor)?;
            self.check_coverage(card, operand, binding, region)?;
            place(card, operand, binding, region, tile)
        });
        let placements: Vec<_> = placements.collect::<Result<_, _>>()?;
        check_aliasing(card, &placements)?;
        check_kernel(card, &placements)?;

        let tile = at_least_one(Shape::from_fn(|axis| tile[axis].min(region.shape[axis])));
        Ok(Plan { region, tile, order, tiler: Tiler::new(region.shape, tile)?, placements })
    }

    fn check_coverage(&self, card: &Card, operand: &Operand, binding: &Binding, region: Tile) -> Result<(), JobError> {
        let (shape, offset) = (binding.tensor.shape, binding.offset.unwrap_or(region.offset));
        let operand = operand.name.clone();
        match self.coverage {
            Coverage::Whole if binding.offset.is_some() => Err(JobError::OffsetWithoutRegion { operand }),
            Coverage::Whole => match (0..MAX_RANK).find(|&axis| shape[axis] != region.shape[axis]) {
                Some(axis) => Err(JobError::ShapesDisagree {
                    axis: axis_name(card, axis),
                    first: card.operands[0].name.clone(),
                    first_size: region.shape[axis],
                    operand,
                    size: shape[axis],
                }),
                None => Ok(()),
            },
            Coverage::Region(_) => {
                let end = |axis: usize| i64::from(offset[axis]) + i64::from(region.shape[axis]);
                match (0..MAX_RANK).find(|&axis| offset[axis] < 0 || end(axis) > shape[axis].into()) {
                    Some(axis) => Err(JobError::RegionOutside {
                        operand,
                        axis: axis_name(card, axis),
                        range: offset[axis].into()..end(axis),
                        size: shape[axis],
                    }),
                    None => Ok(()),
                }
            }
            Coverage::OneTile(_) => Ok(()),
        }
    }
}

impl Plan {
    /// The tile of step `step`, in the coordinates of the job's region or tensors.
    pub fn tile_at(&self, step: u64) -> Option<Tile> {
        let tile = self.tiler.tile(step, self.order)?;
        Some(Tile { offset: Offset::from_fn(|axis| tile.offset[axis].wrapping_add(self.region.offset[axis])), ..tile })
    }

    /// The first step at which operand number `operand` touches the `bytes` bytes from `address` on.
    pub fn step_touching(&self, operand: usize, address: u64, bytes: u64) -> Option<u64> {
        let Placement { reach, halo, .. } = self.placements.get(operand)?;
        let (inside, _) = reach.inside.find(&(address..address.saturating_add(bytes)))?;
        let position = array::from_fn(|axis| inside[axis] + i64::from(reach.lead[axis]) - i64::from(halo.before[axis]));
        Some(Tiler::for_stencil(self.region.shape, self.tile, *halo).ok()?.first_visit(position, self.order))
    }
}

fn at_least_one(shape: Shape) -> Shape {
    Shape::from_fn(|axis| shape[axis].max(1))
}

fn axis_name(card: &Card, axis: usize) -> String {
    card.axes.get(axis).map_or_else(|| alloc::format!("axis {axis}"), |axis| axis.name.clone())
}

fn check_limits(card: &Card, operand: &Operand, tensor: &Tensor) -> Result<(), JobError> {
    let name = || operand.name.clone();
    let found = tensor.layout.element_bytes();
    if found == 0 || operand.format.element_bytes().is_some_and(|expected| expected != found) {
        return Err(JobError::WrongElementSize { operand: name(), found });
    }
    let limit = 1u64 << card.size_bits;
    for axis in 0..card.rank() {
        let (size, unit) =
            if axis == 0 { (tensor.row_bytes(), "bytes") } else { (tensor.shape[axis].into(), "elements") };
        if size > limit {
            return Err(JobError::TensorTooLarge { operand: name(), axis: axis_name(card, axis), size, unit, limit });
        }
    }
    let end = tensor.bounds().end;
    if end == u64::MAX || u128::from(end) > 1 << card.address_bits {
        return Err(JobError::AddressTooWide { operand: name(), end, address_bits: card.address_bits });
    }
    Ok(())
}

fn place(card: &Card, operand: &Operand, binding: &Binding, region: Tile, tile: Shape) -> Result<Placement, JobError> {
    let name = || operand.name.clone();
    let fixed_layout = card.fixed_layout(operand);
    let halo = binding.halo.unwrap_or(operand.halo);
    if halo != operand.halo && (fixed_layout.is_some() || operand.direction == Direction::Output) {
        return Err(JobError::HaloIsFixed { operand: name() });
    }
    if halo.widest() > MAX_HALO {
        return Err(JobError::HaloTooWide { operand: name(), width: halo.widest() });
    }
    let offset = binding.offset.unwrap_or(region.offset);
    if (card.rank()..MAX_RANK).any(|axis| halo.total(axis) != 0 || offset[axis] != 0 || binding.tensor.shape[axis] != 1)
    {
        return Err(JobError::TooManyAxes { rank: card.rank() });
    }

    let too_large = (0..card.rank()).find(|&axis| tile[axis] > card.axes[axis].tile);
    if let (Some(_), Some(axis)) = (fixed_layout, too_large) {
        return Err(JobError::TileTooLarge {
            axis: axis_name(card, axis),
            size: tile[axis],
            limit: card.axes[axis].tile,
        });
    }
    let buffer =
        fixed_layout.unwrap_or_else(|| card.buffer_layout(halo.around(tile), binding.tensor.layout.element_bytes()));
    if buffer.words > card.buffer_words(operand) {
        let [needed, limit] =
            [buffer.words, card.buffer_words(operand)].map(|words| words.saturating_mul(card.word_bytes.into()));
        return Err(JobError::BufferTooSmall { operand: name(), needed, limit });
    }

    let start = array::from_fn(|axis| i64::from(offset[axis]) - i64::from(halo.before[axis]));
    Ok(Placement { reach: binding.tensor.sub_tensor_at(start, halo.around(region.shape)), halo, buffer })
}

/// Tiles are read ahead and written behind, so a byte that is written may be read by its own tile only.
fn check_aliasing(card: &Card, placements: &[Placement]) -> Result<(), JobError> {
    for (index, output) in card.operands_going(Direction::Output) {
        let written = &placements[index].reach;
        if !written.inside.is_nested() {
            return Err(JobError::OutputOverlapsItself { output: output.name.clone() });
        }
        for (other, placement) in card.operands.iter().zip(placements).take(index) {
            let in_place = other.direction == Direction::Input && placement.reach == *written;
            if !in_place && written.inside.overlaps(&placement.reach.inside) {
                return Err(JobError::Aliased { output: output.name.clone(), other: other.name.clone() });
            }
        }
    }
    Ok(())
}

fn check_kernel(card: &Card, placements: &[Placement]) -> Result<(), JobError> {
    let element_bytes = |placement: &Placement| placement.reach.whole.layout.element_bytes();
    let alike =
        |placement: &Placement| placement.halo.is_zero() && element_bytes(placement) == element_bytes(&placements[0]);
    if card.kernel == KernelKind::Copy && !placements.iter().all(alike) {
        return Err(JobError::NotACopy);
    }
    Ok(())
}
