//! Each rule closes a way to get a wrong answer silently.

use alloc::string::ToString;
use alloc::vec::Vec;

use super::{Binding, JobError, Placement};
use crate::{
    Card, Direction, KernelKind, MAX_HALO, MAX_RANK, Number, Operand, Order, PerAxis, PositionPort, Shape, Tile,
};

pub(super) fn check_binding(card: &Card, operand: &Operand, binding: &Binding) -> Result<(), JobError> {
    let (name, tensor, halo) = (|| operand.name.clone(), binding.tensor, binding.halo.unwrap_or(operand.halo));
    let found = tensor.layout.element_bytes();
    if found == 0 || operand.format.element_bytes().is_some_and(|expected| expected != found) {
        return Err(JobError::WrongElementSize { operand: name(), found });
    }
    if halo != operand.halo && (operand.format.element_bytes().is_some() || operand.direction == Direction::Output) {
        return Err(JobError::HaloIsFixed { operand: name() });
    }
    if halo.widest() > MAX_HALO {
        return Err(JobError::HaloTooWide { operand: name(), width: halo.widest() });
    }
    let rank = operand.axes.len();
    let is_flat = |own: usize| halo.total(own) == 0 && tensor.shape[own] == 1;
    if !(rank..MAX_RANK).all(is_flat)
        || (0..rank).any(|own| operand.is_broadcast(own) && tensor.shape[own] != 1)
        || binding.offset.is_some_and(|offset| offset[card.rank()..].iter().any(|&at| at != 0))
    {
        return Err(JobError::TooManyAxes { rank });
    }

    let limit = 1u64 << card.size_bits;
    for own in 0..operand.buffer_rank() {
        let (size, unit) =
            if own == 0 { (tensor.row_bytes(), "bytes") } else { (tensor.shape[own].into(), "elements") };
        if size > limit {
            return Err(JobError::TensorTooLarge {
                operand: name(),
                axis: card.axis_name(operand, own).into(),
                size,
                unit,
                limit,
            });
        }
    }
    let end = tensor.bounds().end;
    if end == u64::MAX || u128::from(end) > 1 << card.address_bits {
        return Err(JobError::AddressTooWide { operand: name(), end, address_bits: card.address_bits });
    }
    Ok(())
}

/// Only formulas can give an output part of a step.
fn needs_whole_steps(operand: &Operand) -> bool {
    operand.direction == Direction::Output && operand.samplings.is_empty()
}

/// The steps that a tensor allows on its axis `own`.
fn implied_extent(operand: &Operand, binding: &Binding, own: usize) -> u32 {
    let size = binding.tensor.shape[own];
    match needs_whole_steps(operand) {
        true => size / operand.axes[own].scale,
        false => operand.steps(own, size, &binding.halo.unwrap_or(operand.halo)),
    }
}

/// The one extent of each axis, on which the operands must agree.
pub(super) fn extent(card: &Card, bindings: &[Binding]) -> Result<Shape, JobError> {
    let mut found: [Option<(&Operand, u32)>; MAX_RANK] = [None; MAX_RANK];
    for (operand, binding) in card.operands.iter().zip(bindings) {
        if binding.offset.is_some() {
            return Err(JobError::OffsetWithoutRegion { operand: operand.name.clone() });
        }
        for (own, followed) in operand.array_axes() {
            let (size, extent) = (binding.tensor.shape[own], implied_extent(operand, binding, own));
            let (first, first_extent) = *found[followed.axis].get_or_insert((operand, extent));
            let (name, axis) = (|| operand.name.clone(), || card.axes[followed.axis].name.clone());
            if needs_whole_steps(operand) && size % followed.scale != 0 {
                return Err(JobError::PartOfAStep { operand: name(), axis: axis(), size, scale: followed.scale });
            }
            if extent != first_extent {
                return Err(JobError::ShapesDisagree {
                    axis: axis(),
                    first: first.name.clone(),
                    first_extent,
                    operand: name(),
                    extent,
                });
            }
        }
    }
    Ok(Shape::from_fn(|axis| found[axis].map_or(1, |(_, extent)| extent)))
}

/// The largest extent that gives every tensor of formulas its size. A stage has one border, so the tensors must lie alike
/// even in a job over a part of them.
pub(super) fn shared_extent(card: &Card, bindings: &[Binding]) -> Result<PerAxis<u64, 0>, JobError> {
    let mut extents = [const { 0..=u64::MAX }; MAX_RANK];
    for (operand, binding) in card.operands.iter().zip(bindings) {
        if binding.offset.is_some() {
            return Err(JobError::OffsetWithFormulas { operand: operand.name.clone() });
        }
        for (axis, sampling) in operand.samplings.iter().enumerate().filter(|(axis, _)| !operand.is_broadcast(*axis)) {
            let (size, phases) = (binding.tensor.shape[axis], u64::from(sampling.phases()));
            let end_of_step = u64::from(size.div_ceil(sampling.scale())) * phases;
            let mut fitting = (end_of_step.saturating_sub(phases)..=end_of_step)
                .filter(|extent| extents[axis].contains(extent) && sampling.size(*extent) == size.into());
            let Some(least) = fitting.next() else {
                let (operand, expected) = (operand.name.clone(), sampling.size(end_of_step.min(*extents[axis].end())));
                let expected = expected.max(sampling.size(*extents[axis].start()));
                return Err(JobError::WrongSize { operand, axis: card.axes[axis].name.clone(), size, expected });
            };
            extents[axis] = least..=fitting.next_back().unwrap_or(least);
        }
    }
    Ok(PerAxis::from_fn(|axis| if axis < card.rank() { *extents[axis].end() } else { 0 }))
}

/// `binding` as the engine walks it: on each outer axis that its array lacks, it has whole steps of one and the same slice.
pub(super) fn broadcast(card: &Card, operand: &Operand, mut binding: Binding, extent: &[u64; MAX_RANK]) -> Binding {
    for own in (1..operand.axes.len()).filter(|&own| operand.is_broadcast(own)) {
        let size = extent[own].next_multiple_of(card.phases(own).into()).min(1 << card.size_bits);
        (binding.tensor.shape[own], binding.tensor.layout.pitch_bytes[own]) = (size.try_into().unwrap_or(u32::MAX), 0);
    }
    binding
}

pub(super) fn check_region(card: &Card, operand: &Operand, binding: &Binding, region: Tile) -> Result<(), JobError> {
    let offset = binding.offset.unwrap_or(region.offset);
    operand.array_axes().try_for_each(|(own, followed)| {
        let (start, extent) = (i64::from(offset[followed.axis]), implied_extent(operand, binding, own));
        let range = start..start + i64::from(region.shape[followed.axis]);
        if range.start < 0 || range.end > extent.into() {
            return Err(JobError::RegionOutside {
                operand: operand.name.clone(),
                axis: card.axis_name(operand, own).into(),
                range,
                extent,
            });
        }
        Ok(())
    })
}

/// The kernel would wait for the rows of a strip that the exporter does not walk, since they lie outside its tensor.
pub(super) fn check_strip(card: &Card, operand: &Operand, binding: &Binding, tile: Tile) -> Result<(), JobError> {
    match check_region(card, operand, binding, tile) {
        Err(_) if card.sweeps_strips => Err(JobError::StripOverhangs { operand: operand.name.clone() }),
        _ => Ok(()),
    }
}

/// The tile of a job of one tile, which is ragged where the kernel accepts none of exactly that size.
pub(super) fn smallest_tile_holding(card: &Card, shape: Shape) -> Shape {
    Shape::from_fn(|index| match card.axes.get(index) {
        Some(axis) if axis.is_fixed => shape[index].max(axis.tile),
        axis => shape[index].max(1).checked_next_multiple_of(axis.map_or(1, |axis| axis.multiple)).unwrap_or(u32::MAX),
    })
}

pub(super) fn check_tile(card: &Card, region: Tile, tile: Shape) -> Result<(), JobError> {
    card.axes.iter().enumerate().try_for_each(|(index, rules)| {
        let (axis, size, multiple) = (|| rules.name.clone(), tile[index], rules.multiple);
        let is_typed =
            |operand: &Operand| operand.own_axis(index).is_some() && operand.format.element_bytes().is_some();
        Err(match size {
            0 => JobError::EmptyTile { axis: axis() },
            _ if size > rules.tile && card.operands.iter().any(is_typed) => {
                JobError::TileTooLarge { axis: axis(), size, limit: rules.tile }
            }
            _ if size != rules.tile && rules.is_fixed => {
                JobError::TileIsFixed { axis: axis(), size, fixed: rules.tile }
            }
            _ if !size.is_multiple_of(multiple) => {
                JobError::NotAMultiple { what: "tile", axis: axis(), value: size.into(), multiple }
            }
            _ if !region.offset[index].unsigned_abs().is_multiple_of(multiple) => {
                JobError::NotAMultiple { what: "offset", axis: axis(), value: region.offset[index].into(), multiple }
            }
            _ if size < region.shape[index] && rules.is_whole => {
                JobError::NotWhole { axis: axis(), size, extent: region.shape[index] }
            }
            _ => return Ok(()),
        })
    })
}

pub(super) fn check_accumulation(
    card: &Card,
    placements: &[Placement],
    region: Tile,
    tile: Shape,
    order: Order,
) -> Result<(), JobError> {
    let axis_name = |axis: usize| card.axes[axis].name.clone();
    if let Some((output, axis)) = card.interrupted_output(order) {
        return Err(JobError::Interrupted { output: output.name.clone(), axis: axis_name(axis) });
    }
    for (_, output) in
        card.operands_going(Direction::Output).filter(|(_, output)| !output.scaled(region.shape).is_empty())
    {
        for axis in (0..card.rank()).filter(|&axis| output.own_axis(axis).is_none()) {
            if region.shape[axis] == 0 {
                return Err(JobError::NothingToAccumulate { output: output.name.clone(), axis: axis_name(axis) });
            }
            if !card.axes[axis].is_sized && !region.shape[axis].is_multiple_of(tile[axis]) {
                check_padding_is_neutral(card, placements, output, axis, tile[axis])?;
            }
        }
    }
    Ok(())
}

/// A kernel that is not told the size of the last tile adds its padded places to `output` too, so those must see nothing
/// but the value that the design states to be neutral.
fn check_padding_is_neutral(
    card: &Card,
    placements: &[Placement],
    output: &Operand,
    axis: usize,
    tile: u32,
) -> Result<(), JobError> {
    for (index, input) in card.operands_going(Direction::Input) {
        let Some(own) = input.own_axis(axis) else { continue };
        let Placement { reach, halo, mirrored_after, .. } = &placements[index];
        let before_padded_places = reach.whole.shape[own] - halo.total(own);
        let is_spoiled = reach.lead[own] + reach.inside.shape[own] + mirrored_after[own] > before_padded_places;
        let [output, axis, name] = [&output.name, &card.axes[axis].name, &input.name].map(Clone::clone);
        if is_spoiled {
            return Err(JobError::HaloSpoilsSum { output, axis, input: name, tile });
        }
        if input.fill.is_none() {
            return Err(JobError::NoNeutralValue { output, axis, input: name });
        }
    }
    Ok(())
}

/// A position that wrapped round would tell the kernel that it is somewhere else.
pub(super) fn check_positions(card: &Card, region: Tile, tile: Shape) -> Result<(), JobError> {
    for (index, axis) in card.axes.iter().enumerate().filter(|_| !region.shape.is_empty()) {
        let Some(PositionPort { bits: port_bits, lanes, is_signed }) = axis.position_port else { continue };
        let (first, last_element) = (i64::from(region.offset[index]), region.shape[index] - 1);
        let past_last_position = last_element % tile[index] % lanes.unwrap_or(tile[index]);
        let last = first + i64::from(last_element - past_last_position);

        let (port, bits) = (if lanes.is_some() { "position" } else { "origin" }, port_bits.min(card.size_bits));
        if first < 0 && port_bits > bits {
            return Err(JobError::PositionLosesSign { port, axis: axis.name.clone(), position: first });
        }
        // A job that starts before 0 counts in two's complement, whatever the port says.
        let has_sign = first < 0 || (is_signed && port_bits == bits);
        let counted = if has_sign { -(1 << (bits - 1))..1 << (bits - 1) } else { 0..1 << bits };
        if let Some(position) = [first, last].into_iter().find(|position| !counted.contains(position)) {
            let limit = if port_bits > bits {
                " (limits.size_bits)"
            } else if has_sign {
                ", one of them a sign"
            } else {
                ""
            };
            return Err(JobError::PositionTooLarge { port, axis: axis.name.clone(), position, bits, limit });
        }
    }
    Ok(())
}

/// Tiles are read ahead and written behind, so a byte that is written may be read by its own tile only.
pub(super) fn check_aliasing(card: &Card, placements: &[Placement]) -> Result<(), JobError> {
    for (index, output) in card.operands_going(Direction::Output) {
        let written = &placements[index];
        if !written.touched.is_nested() {
            return Err(JobError::OutputOverlapsItself { output: output.name.clone() });
        }
        for (other, placement) in card.operands.iter().zip(placements).take(index) {
            let is_plain =
                other.axes == output.axes && other.axes.iter().all(|own| own.scale == 1) && placement.halo.is_zero();
            let is_in_place = other.direction == Direction::Input && is_plain && placement.reach == written.reach;
            if !is_in_place && written.touched.overlaps(&placement.touched) {
                return Err(JobError::Aliased { output: output.name.clone(), other: other.name.clone() });
            }
        }
    }
    Ok(())
}

pub(super) fn check_kernel(card: &Card, placements: &[Placement]) -> Result<(), JobError> {
    let element_bytes = |placement: &Placement| placement.touched.layout.element_bytes();
    let is_alike =
        |placement: &Placement| placement.halo.is_zero() && element_bytes(placement) == element_bytes(&placements[0]);
    if card.kernel == KernelKind::Copy && !placements.iter().all(is_alike) {
        return Err(JobError::NotACopy);
    }
    Ok(())
}

pub(super) fn param_bits(card: &Card, given: &[Option<Number>]) -> Result<Vec<u64>, JobError> {
    let bits = card.params.iter().enumerate().map(|(index, param)| match given.get(index).copied().flatten() {
        None => param.default.ok_or_else(|| JobError::MissingParam { param: param.name.clone() }),
        Some(value) => param.element.encode(value).ok_or_else(|| JobError::WrongParam {
            param: param.name.clone(),
            element: param.element,
            value: value.to_string(),
        }),
    });
    bits.collect()
}
