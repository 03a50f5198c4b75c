//! What a job touches of one operand.

use core::array;

use super::{Binding, JobError};
use crate::{BufferLayout, Card, Halo, MAX_RANK, Operand, Padding, PerAxis, Shape, SubTensor, Tensor, Tile};

/// What a job touches of one operand, on the operand's own axes.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The region with its halo, in the operand's tensor.
    pub reach: SubTensor,
    /// The elements after `reach.inside` that repeat elements of the tensor.
    pub mirrored_after: PerAxis<u32, 0>,
    /// All that is read or written: `reach.inside`, and whatever `reflect` repeats from beyond it.
    pub touched: Tensor,
    /// The halo.
    pub halo: Halo,
    /// The layout of a tile in the operand's buffers.
    pub buffer: BufferLayout,
}

impl Placement {
    pub(super) fn new(
        card: &Card,
        operand: &Operand,
        binding: &Binding,
        region: Tile,
        tile: Shape,
    ) -> Result<Self, JobError> {
        let (tensor, halo) = (binding.tensor, binding.halo.unwrap_or(operand.halo));
        let buffer = buffer_layout(card, operand, halo.around(operand.scaled(tile)), tensor.layout.element_bytes())?;
        let (offset, shape) = (binding.offset.unwrap_or(region.offset), halo.around(operand.scaled(region.shape)));
        let size = |own: usize| i64::from(tensor.shape[own]);
        let start: [i64; MAX_RANK] = array::from_fn(|own| {
            let origin = operand.axes.get(own).map_or(0, |own| i64::from(offset[own.axis]) * i64::from(own.scale));
            let start = origin - i64::from(halo.before[own]);
            match operand.padding {
                Padding::None => origin,
                // A tile beyond the border holds what one that just meets it does.
                Padding::Edge => start.min(size(own) - 1).max(1 - i64::from(shape[own])),
                _ => start,
            }
        });
        let reach = tensor.sub_tensor_at(start, shape);
        let mut placement = Self { reach, mirrored_after: PerAxis::default(), touched: reach.inside, halo, buffer };
        if !operand.padding.mirrors() || region.shape.is_empty() {
            return Ok(placement);
        }

        let (mut first, mut touched_shape) = (start.map(|start| start.max(0)), reach.inside.shape);
        for own in 0..operand.axes.len() {
            let (lead, inside, size) = (reach.lead[own], reach.inside.shape[own], tensor.shape[own]);
            let after = shape[own] - lead - inside;
            // What a scale adds to the last step is no halo, so it may be longer than a mirror image.
            let halo_after = after.saturating_sub(operand.axes[own].scale - 1).max(after.min(halo.after[own]));
            if inside == 0 || (operand.padding == Padding::Reflect && lead.max(halo_after) >= size) {
                return Err(JobError::NothingToMirror {
                    operand: operand.name.clone(),
                    axis: card.axis_name(operand, own).into(),
                    size,
                });
            }
            placement.mirrored_after[own] = after;
            if operand.padding == Padding::Reflect {
                if after >= size && !card.reflects_repeatedly {
                    let axis = card.axis_name(operand, own).into();
                    return Err(JobError::CannotReflectRepeatedly { operand: operand.name.clone(), axis, size, after });
                }
                let end = (first[own] + i64::from(inside)).max(i64::from(lead) + 1);
                first[own] = first[own].min((size - 1).saturating_sub(after).into());
                touched_shape[own] = (end - first[own]) as u32;
            }
        }
        Ok(Self { touched: tensor.sub_tensor_at(first, touched_shape).inside, ..placement })
    }
}

fn buffer_layout(card: &Card, operand: &Operand, tile: Shape, element_bytes: u64) -> Result<BufferLayout, JobError> {
    let layout = card.fixed_layout(operand).unwrap_or_else(|| card.buffer_layout(tile, element_bytes));
    if layout.words > card.buffer_words(operand) {
        let [needed, limit] =
            [layout.words, card.buffer_words(operand)].map(|words| words.saturating_mul(card.word_bytes.into()));
        return Err(JobError::BufferTooSmall { operand: operand.name.clone(), needed, limit });
    }
    Ok(layout)
}
