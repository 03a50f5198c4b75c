//! From a plan to the value of each field, in two's complement.

use alloc::vec::Vec;
use core::convert::Infallible;

use super::{AxisField, Field, OperandField, WalkField};
use crate::{Card, Direction, Operand, Placement, Plan, Shape};

/// What the descriptor registers of a card hold, so that a job rewrites only what changed.
#[derive(Clone, Debug)]
pub struct Shadow(Vec<ShadowField>);

#[derive(Clone, Debug)]
struct ShadowField {
    field: Field,
    mask: u64,
    value: Option<u64>,
}

impl Shadow {
    /// Of registers that may hold anything.
    pub fn new(card: &Card) -> Self {
        let unknown = |field: Field| ShadowField { field, mask: u64::MAX >> (64 - field.bits(card)), value: None };
        Self(Field::all(card).into_iter().map(unknown).collect())
    }

    /// Calls `write` with the offset and value of each register that must change for `plan`, which has tiles.
    pub fn update<E>(
        &mut self,
        card: &Card,
        plan: &Plan,
        mut write: impl FnMut(u32, u32) -> Result<(), E>,
    ) -> Result<(), E> {
        for shadow in &mut self.0 {
            let wanted = value(shadow.field, card, plan) & shadow.mask;
            if shadow.value == Some(wanted) {
                continue;
            }
            let changed = shadow.value.take().map_or(shadow.mask, |old| old ^ wanted);
            for half in (0..2).filter(|half| (changed >> (32 * half)) as u32 != 0) {
                write(shadow.field.offset() + 4 * half, (wanted >> (32 * half)) as u32)?;
            }
            shadow.value = Some(wanted);
        }
        Ok(())
    }
}

/// The offset and value of every descriptor register of `card`, for `plan`. A plan without tiles has none.
pub fn registers(card: &Card, plan: &Plan) -> Vec<(u32, u32)> {
    let mut registers = Vec::new();
    if plan.tiler.count() > 0 {
        let Ok(()) = Shadow::new(card).update(card, plan, |offset, value| {
            registers.push((offset, value));
            Ok::<_, Infallible>(())
        });
    }
    registers
}

fn value(field: Field, card: &Card, plan: &Plan) -> u64 {
    let walker =
        |index: usize| Walker { index, card, plan, operand: &card.operands[index], placement: &plan.placements[index] };
    match field {
        Field::Axis { axis, field } => match field {
            AxisField::LastTile => u64::from(plan.tiler.grid()[axis] - 1),
            AxisField::InnerAxes => plan.order.inside(axis).map(|inner| 1 << inner).sum(),
            AxisField::Origin => i64::from(plan.region.offset[axis]) as u64,
            AxisField::Size => plan.tile[axis].into(),
            AxisField::LastSize => plan.last_tile[axis].into(),
            AxisField::LastPosition => plan.extent[axis].saturating_sub(1) / u64::from(card.phases(axis)),
            AxisField::LastPhase => plan.extent[axis].saturating_sub(1) % u64::from(card.phases(axis)),
            AxisField::BlockTiles => block_tiles(plan) - 1,
        },
        Field::Param { param } => plan.params[param],
        Field::Operand { operand, field } => walker(operand).operand_value(field),
        Field::Jump { operand, axis } => walker(operand).jump(axis),
        Field::Walk { operand, own, field } => walker(operand).walk_value(own, field),
    }
}

fn block_tiles(plan: &Plan) -> u64 {
    plan.blocks.as_ref().map_or(1, |blocks| blocks.tiles.into())
}

struct Walker<'a> {
    index: usize,
    card: &'a Card,
    plan: &'a Plan,
    operand: &'a Operand,
    placement: &'a Placement,
}

impl Walker<'_> {
    fn pitch(&self, own: usize) -> u64 {
        self.placement.touched.layout.pitch_bytes[own]
    }

    /// `elements` in the unit of the axis `own`.
    fn units(&self, own: usize, elements: u32) -> u64 {
        u64::from(elements) * if own == 0 { self.pitch(0) } else { 1 }
    }

    fn operand_value(&self, field: OperandField) -> u64 {
        let Placement { reach, buffer, halo, .. } = self.placement;
        let is_outside = reach.inside.shape.is_empty();
        match field {
            OperandField::Address if self.operand.direction == Direction::Input => reach.whole.address,
            OperandField::Address => reach.inside.address,
            OperandField::Outside => is_outside.into(),
            OperandField::Skip if is_outside => 0,
            OperandField::Skip => {
                let words: u64 =
                    (1..self.operand.axes.len()).map(|own| u64::from(reach.lead[own]) * buffer.pitch_words[own]).sum();
                words * u64::from(self.card.word_bytes) + self.units(0, reach.lead[0])
            }
            OperandField::LastRowSpan => self.units(0, self.operand.scaled_size(0, &self.plan.last_tile)) - 1,
            OperandField::ElementBytes => self.pitch(0),
            // Then every input that reuses changes its tile at every step, and they can share one FIFO.
            OperandField::Reuse => (self.plan.innermost_axis() == Some(self.operand.axes[0].axis)).into(),
            OperandField::Overlap => self.units(0, halo.total(0)),
            OperandField::BlockSpan => {
                let stride = block_tiles(self.plan) * u64::from(self.operand.scaled_size(0, &self.plan.tile));
                // Only so much of a row that is cut by both borders is sure to fit the field.
                let elements = (stride + u64::from(halo.total(0)))
                    .min(u64::from(reach.lead[0]) + u64::from(reach.inside.shape[0]));
                (elements * self.pitch(0)).saturating_sub(1)
            }
            OperandField::JoinedRows => {
                self.plan.blocks.as_ref().map_or(0, |blocks| u64::from(blocks.joined_rows[self.index] - 1))
            }
        }
    }

    fn jump(&self, axis: usize) -> u64 {
        let step = |own| u64::from(self.operand.scaled_size(own, &self.plan.tile));
        let step_bytes = |axis| self.operand.own_axis(axis).map_or(0, |own| step(own).wrapping_mul(self.pitch(own)));
        let rewind = |inner: usize| step_bytes(inner).wrapping_mul(u64::from(self.plan.tiler.grid()[inner] - 1));
        self.plan.order.inside(axis).map(rewind).fold(step_bytes(axis), u64::wrapping_sub)
    }

    fn walk_value(&self, own: usize, field: WalkField) -> u64 {
        let Placement { reach, halo, buffer, mirrored_after, touched, .. } = self.placement;
        let inside = reach.inside.shape[own];
        let size = |tile: Shape| self.operand.scaled_size(own, &tile);
        let span = |elements: u32| self.units(own, elements).saturating_sub(1);
        let bytes = |field| self.walk_value(own, field).wrapping_mul(self.pitch(own));
        match (field, self.operand.direction) {
            (WalkField::Pitch, _) => self.pitch(own),
            (WalkField::BufferPitch, _) => buffer.pitch_words[own],
            (WalkField::Span, _) => span(size(self.plan.tile) + halo.total(own)),
            // Only the last tile can overhang an output, so the engine has no need to clip.
            (WalkField::LastSpan, Direction::Output) if !self.card.has_spare_rows(self.operand, own) => {
                let last = size(self.plan.tiler.last_shape());
                span(last.saturating_sub(reach.whole.shape[own] - inside))
            }
            (WalkField::LastSpan, _) => span(size(self.plan.last_tile) + halo.total(own)),
            (WalkField::Start, _) => self.units(own, reach.lead[own]).wrapping_neg(),
            (WalkField::Step, _) => self.units(own, size(self.plan.tile)),
            (WalkField::Limit, _) => span(inside),
            (WalkField::MirrorSpan, _) => self.units(own, mirrored_after[own]),
            // Where the padding is this long, it repeats all of the tensor on this axis.
            (WalkField::MirrorSize, _) if mirrored_after[own] >= touched.shape[own] => {
                self.units(own, touched.shape[own])
            }
            (WalkField::MirrorSize, _) => 0,
            (WalkField::StartBytes, _) => bytes(WalkField::Start),
            (WalkField::StepBytes, _) => bytes(WalkField::Step),
            (WalkField::LimitBytes, _) => bytes(WalkField::Limit),
        }
    }
}
