//! The registers that describe a job. The engine only adds, so every product is worked out here.
//!
//! On the first axis an operand's positions and sizes count bytes. On the others they count elements.

use alloc::vec::Vec;

use crate::registers::documented;
use crate::{Card, Direction, Operand, Placement, Plan, bits_for};

documented! {
    /// What the descriptor says of each axis.
    enum AxisField {
        /// The number of tiles, less one.
        LastTile,
        /// A bit for each axis whose loop lies inside this one's.
        InnerAxes,
        /// The origin of the first tile, as the kernel is told it.
        Origin,
        /// The size of a tile in elements, without halo.
        Size,
        /// The size of the last tile.
        LastSize,
    }
}

documented! {
    /// What the descriptor says of each operand.
    enum OperandField {
        /// The address of the first tile's first element: for an input that of its halo, though it lie outside the tensor.
        Address = 0x00,
        /// 1 if no element of the job lies in the tensor.
        Outside = 0x08,
        /// Outputs: the bytes of the buffer before the first element to export.
        Skip = 0x0c,
        /// Outputs: the bytes in a row of the last tile, less one, as the kernel is told it, whatever is exported of them.
        LastRowSpan = 0x10,
    }
}

documented! {
    /// What the descriptor says of each axis of each operand.
    enum WalkField {
        /// The change of address when this axis moves to its next tile and the axes inside it start again.
        Jump = 0x00,
        /// Past the first axis: the bytes between neighbours in memory.
        Pitch = 0x08,
        /// Raw operands, past the first axis: the words between neighbours in the buffer.
        BufferPitch = 0x10,
        /// The size of a tile with its halo, less one.
        Span = 0x14,
        /// The same for the last tile. For an output, of the part that lies in the tensor.
        LastSpan = 0x18,
        /// Inputs: the position of the first tile, 0 or negative. Negative positions are padding.
        Start = 0x1c,
        /// Inputs: the change of position from tile to tile.
        Step = 0x20,
        /// Inputs: the last position that is not padding.
        Limit = 0x24,
    }
}

/// One value of the descriptor. One wider than 32 bits takes two registers, the low half first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the fields are numbers of axes and operands")]
pub enum Field {
    Axis { axis: usize, field: AxisField },
    Operand { operand: usize, field: OperandField },
    Walk { operand: usize, axis: usize, field: WalkField },
}

impl Field {
    /// The fields that `card` has.
    pub fn all(card: &Card) -> Vec<Self> {
        let mut fields = Vec::new();
        for axis in 0..card.rank() {
            fields.extend(AxisField::ALL.iter().map(|&field| Self::Axis { axis, field }));
        }
        for operand in 0..card.operands.len() {
            fields.extend(OperandField::ALL.iter().map(|&field| Self::Operand { operand, field }));
            for axis in 0..card.rank() {
                fields.extend(WalkField::ALL.iter().map(|&field| Self::Walk { operand, axis, field }));
            }
        }
        fields.retain(|field| field.bits(card) > 0);
        fields
    }

    /// The offset of its first register.
    pub const fn offset(self) -> u32 {
        match self {
            Self::Axis { axis, field } => 0x100 + 0x20 * axis as u32 + 4 * field as u32,
            Self::Operand { operand, field } => 0x400 + 0x100 * operand as u32 + field as u32,
            Self::Walk { operand, axis, field } => 0x420 + 0x100 * operand as u32 + 0x28 * axis as u32 + field as u32,
        }
    }

    /// Its width on `card`: 0 where the card has no need of it.
    pub fn bits(self, card: &Card) -> u32 {
        let buffer_bytes = |operand: &Operand| card.buffer_words(operand) * u64::from(card.word_bytes);
        // The largest tile that an operand's buffer holds, in the axis's unit.
        let largest = |operand: &Operand, axis: usize| match (operand.format.element_bytes(), axis) {
            (Some(bytes), _) => u64::from(operand.halo.around(card.tile())[axis]) * if axis == 0 { bytes } else { 1 },
            (None, 0) => buffer_bytes(operand),
            (None, _) => card.buffer_words(operand),
        };
        match self {
            Self::Axis { axis, field } => match field {
                AxisField::LastTile | AxisField::Origin => card.size_bits,
                AxisField::InnerAxes => card.rank() as u32,
                AxisField::Size | AxisField::LastSize => {
                    let tile = |operand: &Operand| match operand.format.element_bytes() {
                        Some(_) => card.axes[axis].tile.into(),
                        None => largest(operand, axis),
                    };
                    bits_for(card.operands.iter().map(tile).min().unwrap_or(0))
                }
            },
            Self::Operand { operand, field } => match (field, &card.operands[operand]) {
                (OperandField::Address, _) => card.address_bits,
                (OperandField::Outside, _) => 1,
                (_, operand) if operand.direction == Direction::Output => bits_for(buffer_bytes(operand) - 1),
                _ => 0,
            },
            Self::Walk { operand, axis, field } => {
                let operand = &card.operands[operand];
                let span_bits = bits_for(largest(operand, axis) - 1);
                match field {
                    WalkField::Pitch | WalkField::BufferPitch if axis == 0 => 0,
                    WalkField::Start | WalkField::Step | WalkField::Limit if operand.direction == Direction::Output => {
                        0
                    }
                    WalkField::BufferPitch if card.fixed_layout(operand).is_some() => 0,
                    WalkField::BufferPitch => bits_for(card.buffer_words(operand) - 1),
                    WalkField::Jump | WalkField::Pitch => card.address_bits,
                    WalkField::Span | WalkField::LastSpan => span_bits,
                    WalkField::Start | WalkField::Step => span_bits + 1,
                    WalkField::Limit => card.size_bits,
                }
            }
        }
    }

    /// Its value for a plan that has tiles, in two's complement.
    fn value(self, card: &Card, plan: &Plan) -> u64 {
        match self {
            Self::Axis { axis, field } => match field {
                AxisField::LastTile => u64::from(plan.tiler.grid()[axis] - 1),
                AxisField::InnerAxes => plan.order.inside(axis).map(|inner| 1 << inner).sum(),
                AxisField::Origin => i64::from(plan.region.offset[axis]) as u64,
                AxisField::Size => plan.tile[axis].into(),
                AxisField::LastSize => plan.tiler.last_shape()[axis].into(),
            },
            Self::Operand { operand, field } => {
                let Placement { reach, buffer, .. } = &plan.placements[operand];
                match (field, card.operands[operand].direction) {
                    (OperandField::Address, Direction::Input) => reach.whole.address,
                    (OperandField::Address, Direction::Output) => reach.inside.address,
                    (OperandField::Outside, _) => reach.inside.shape.is_empty().into(),
                    (OperandField::LastRowSpan, _) => {
                        u64::from(plan.tiler.last_shape()[0]) * reach.whole.layout.element_bytes() - 1
                    }
                    (OperandField::Skip, _) if reach.inside.shape.is_empty() => 0,
                    (OperandField::Skip, _) => {
                        let words: u64 =
                            (1..card.rank()).map(|axis| u64::from(reach.lead[axis]) * buffer.pitch_words[axis]).sum();
                        words * u64::from(card.word_bytes)
                            + u64::from(reach.lead[0]) * reach.whole.layout.element_bytes()
                    }
                }
            }
            Self::Walk { operand, axis, field } => {
                walk_value(field, axis, card.operands[operand].direction, &plan.placements[operand], plan)
            }
        }
    }
}

fn walk_value(field: WalkField, axis: usize, direction: Direction, placement: &Placement, plan: &Plan) -> u64 {
    let Placement { reach, halo, buffer } = placement;
    let pitch_bytes = reach.whole.layout.pitch_bytes;
    let units = |elements: u32| u64::from(elements) * if axis == 0 { pitch_bytes[0] } else { 1 };
    let span = |tile: u32| match direction {
        Direction::Input => units(tile + halo.total(axis)) - 1,
        // Only a job of one tile overhangs its output, so the clipping is done here.
        Direction::Output => units(tile.min(reach.inside.shape[axis])).saturating_sub(1),
    };
    let tile_bytes = |axis: usize| u64::from(plan.tile[axis]).wrapping_mul(pitch_bytes[axis]);
    match field {
        WalkField::Jump => {
            let rewinds = plan
                .order
                .inside(axis)
                .map(|inner| tile_bytes(inner).wrapping_mul(u64::from(plan.tiler.grid()[inner] - 1)));
            rewinds.fold(tile_bytes(axis), u64::wrapping_sub)
        }
        WalkField::Pitch => pitch_bytes[axis],
        WalkField::BufferPitch => buffer.pitch_words[axis],
        WalkField::Span => span(plan.tile[axis]),
        WalkField::LastSpan => span(plan.tiler.last_shape()[axis]),
        WalkField::Start => units(reach.lead[axis]).wrapping_neg(),
        WalkField::Step => units(plan.tile[axis]),
        WalkField::Limit => units(reach.inside.shape[axis]).saturating_sub(1),
    }
}

/// The offset and value of every descriptor register of `card`, for `plan`. A plan without tiles has none.
pub fn registers(card: &Card, plan: &Plan) -> Vec<(u32, u32)> {
    if plan.tiler.count() == 0 {
        return Vec::new();
    }
    let halves = |field: Field| {
        let bits = field.bits(card);
        let value = field.value(card, plan) & (u64::MAX >> (64 - bits));
        (0..bits.div_ceil(32)).map(move |half| (field.offset() + 4 * half, (value >> (32 * half)) as u32))
    };
    Field::all(card).into_iter().flat_map(halves).collect()
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;
    use crate::card::tests::stencil_card;
    use crate::registers::DESCRIPTION;
    use crate::{MAX_INPUTS, MAX_OUTPUTS, MAX_RANK};

    #[test]
    fn the_fields_of_the_largest_card_do_not_collide() {
        let small = stencil_card();
        let [input, output] = [0, 1].map(|operand| Operand {
            format: crate::Format::Raw { buffer_bytes: 4096 },
            ..small.operands[operand].clone()
        });
        let operands = [vec![input; MAX_INPUTS], vec![output; MAX_OUTPUTS]].concat();
        let card = Card { address_bits: 64, axes: vec![small.axes[0].clone(); MAX_RANK], operands, ..small };
        let mut end = 0;
        for field in Field::all(&card) {
            assert!(field.offset() >= end, "{field:?}");
            end = field.offset() + 4 * field.bits(&card).div_ceil(32);
        }
        assert!(end <= DESCRIPTION);
    }
}
