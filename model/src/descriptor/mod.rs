//! The registers that describe a job. The engine only adds, so every product is worked out by the driver.
//!
//! On an operand's first axis, positions and sizes count bytes. On the others they count elements.

mod values;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use values::{Shadow, registers};

use crate::job::MAX_JOINED_ROWS;
use crate::registers::documented;
use crate::{Card, Direction, Operand, bits_for};

documented! {
    /// What the descriptor says of each of the job's axes.
    enum AxisField {
        /// The number of tiles, less one.
        LastTile,
        /// A bit for each axis whose loop lies inside this one's.
        InnerAxes,
        /// The origin of the first tile, as the kernel is told it.
        Origin,
        /// The size of a tile in elements, without halo.
        Size,
        /// The size of the last tile, as the kernel is told it. A job with 0 here finishes at once, with no traffic.
        LastSize,
        /// With `command.blocks`: the tiles in a block, less one. It is 0 unless this axis is the innermost that moves.
        BlockTiles,
        /// With formulas: the steps that the tensors span, less one. With no stride or upsampling, a step is an element.
        LastPosition,
        /// With formulas that have strides or upsampling: the extent of the last step, less one.
        LastPhase,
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
        /// Inputs with edge or reflect: the size of an element.
        ElementBytes = 0x14,
        /// Inputs with halo reuse: 1 to keep the end of each row for the next tile. Its first axis must be the innermost that moves.
        Reuse = 0x18,
        /// Inputs with halo reuse: the bytes of a row that the next tile shares.
        Overlap = 0x1c,
        /// With `command.blocks`: the bytes in a row of a block with its halo, less one.
        BlockSpan = 0x20,
        /// With `command.blocks`: the most rows that are joined where one follows another in memory, less one.
        JoinedRows = 0x24,
    }
}

documented! {
    /// What the descriptor says of each of an operand's own axes.
    enum WalkField {
        /// Past the first axis: the bytes between neighbours in memory.
        Pitch = 0x00,
        /// Raw operands, past the first axis: the words between neighbours in the buffer.
        BufferPitch = 0x08,
        /// The size of a tile with its halo, less one.
        Span = 0x0c,
        /// The same for the last tile. For an output with no start, of the part that lies in the tensor.
        LastSpan = 0x10,
        /// The position of the first tile, 0 or negative. Negative positions are padding. Few outputs have it.
        Start = 0x14,
        /// The change of position from tile to tile, where there is a start.
        Step = 0x18,
        /// The last position that lies in the tensor. On an output's first axis it needs `command.blocks`.
        Limit = 0x1c,
        /// Edge and reflect: how far past the limit the tensor is repeated. Beyond that is the constant.
        MirrorSpan = 0x20,
        /// Reflect with a scale: the tensor's size, if its mirror image is too short and is mirrored in turn. Otherwise 0, as after reset.
        MirrorSize = 0x24,
        /// Edge and reflect, past the first axis: start times pitch.
        StartBytes = 0x28,
        /// The same for step.
        StepBytes = 0x30,
        /// The same for limit.
        LimitBytes = 0x38,
    }
}

/// One value of the descriptor. One wider than 32 bits takes two registers, the low half first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the fields are indices into the card")]
pub enum Field {
    Axis {
        axis: usize,
        field: AxisField,
    },
    Param {
        param: usize,
    },
    Operand {
        operand: usize,
        field: OperandField,
    },
    /// The change of an operand's address when the job's `axis` moves to its next tile and those inside it start again.
    Jump {
        operand: usize,
        axis: usize,
    },
    Walk {
        operand: usize,
        own: usize,
        field: WalkField,
    },
}

impl Field {
    /// The fields that `card` has, by rising offset.
    pub fn all(card: &Card) -> Vec<Self> {
        let mut fields = Vec::new();
        for axis in 0..card.rank() {
            fields.extend(AxisField::ALL.iter().map(|&field| Self::Axis { axis, field }));
        }
        fields.extend((0..card.params.len()).map(|param| Self::Param { param }));
        for (operand, named) in card.operands.iter().enumerate() {
            fields.extend(OperandField::ALL.iter().map(|&field| Self::Operand { operand, field }));
            fields.extend((0..card.rank()).map(|axis| Self::Jump { operand, axis }));
            for own in 0..named.buffer_rank() {
                fields.extend(WalkField::ALL.iter().map(|&field| Self::Walk { operand, own, field }));
            }
        }
        fields.retain(|field| field.bits(card) > 0);
        fields
    }

    /// The offset of its first register.
    pub const fn offset(self) -> u32 {
        let (block, within) = match self {
            Self::Axis { axis, field } => return 0x100 + 0x20 * axis as u32 + 4 * field as u32,
            Self::Param { param } => return 0x200 + 8 * param as u32,
            Self::Operand { operand, field } => (operand, field as u32),
            Self::Jump { operand, axis } => (operand, 0x40 + 8 * axis as u32),
            Self::Walk { operand, own, field } => (operand, 0x80 + 0x40 * own as u32 + field as u32),
        };
        0x400 + 0x200 * block as u32 + within
    }

    /// Its name in Verilog and in headers.
    pub fn name(self, card: &Card) -> String {
        let (axis_name, operand_name) =
            (|axis: usize| &card.axes[axis].name, |operand: usize| &card.operands[operand].name);
        match self {
            Self::Axis { axis, field } => format!("{}_{}", field.name(), axis_name(axis)),
            Self::Param { param } => format!("param_{}", card.params[param].name),
            Self::Operand { operand, field } => format!("{}_{}", operand_name(operand), field.name()),
            Self::Jump { operand, axis } => format!("{}_jump_{}", operand_name(operand), axis_name(axis)),
            Self::Walk { operand, own, field } => {
                format!("{}_{}_{}", operand_name(operand), field.name(), card.axis_name(&card.operands[operand], own))
            }
        }
    }

    /// What it means, as the manual says it.
    pub const fn meaning(self) -> &'static str {
        match self {
            Self::Axis { field, .. } => field.meaning(),
            Self::Param { .. } => "The bits of a parameter.",
            Self::Operand { field, .. } => field.meaning(),
            Self::Jump { .. } => {
                "The change of address when this axis of the job moves to its next tile, and those inside it start again."
            }
            Self::Walk { field, .. } => field.meaning(),
        }
    }

    /// Its width on `card`: 0 where the card has no need of it.
    pub fn bits(self, card: &Card) -> u32 {
        match self {
            Self::Axis { axis, field } => axis_bits(card, axis, field),
            Self::Param { param } => 8 * card.params[param].element.bytes(),
            Self::Operand { operand, field } => operand_bits(card, &card.operands[operand], field),
            Self::Jump { axis, .. } if card.axes[axis].is_whole => 0,
            Self::Jump { .. } => card.address_bits,
            Self::Walk { operand, own, field } => walk_bits(card, &card.operands[operand], own, field),
        }
    }
}

/// The largest tile that an operand's buffers hold on its axis `own`, in that axis's unit.
fn capacity(card: &Card, operand: &Operand, own: usize) -> u64 {
    match (operand.format.element_bytes(), own) {
        (Some(bytes), _) => u64::from(operand.tile(card.tile())[own]) * if own == 0 { bytes } else { 1 },
        (None, 0) => card.buffer_words(operand) * u64::from(card.word_bytes),
        (None, _) => card.buffer_words(operand),
    }
}

fn axis_bits(card: &Card, axis: usize, field: AxisField) -> u32 {
    match field {
        AxisField::LastTile if card.axes[axis].is_whole => 0,
        // Formulas must tell a place just before the largest tensor from one at its end.
        AxisField::Origin if card.has_formulas() => (card.size_bits + 1).min(32),
        AxisField::LastTile | AxisField::Origin => card.size_bits,
        AxisField::LastPosition if card.has_formulas() => card.size_bits,
        AxisField::LastPosition | AxisField::LastPhase => bits_for(u64::from(card.phases(axis)) - 1),
        AxisField::InnerAxes => card.rank() as u32,
        AxisField::BlockTiles => match card.blocks.filter(|blocks| blocks.axis == axis) {
            Some(blocks) if card.operands.iter().any(|operand| card.moves_in_blocks(operand)) => {
                bits_for(blocks.size.max(2) as u64 - 1).min(card.size_bits)
            }
            _ => 0,
        },
        AxisField::Size | AxisField::LastSize => {
            let largest = |operand: &Operand| {
                let own = operand.own_axis(axis)?;
                Some(
                    operand
                        .format
                        .element_bytes()
                        .map_or(capacity(card, operand, own), |_| card.axes[axis].tile.into()),
                )
            };
            bits_for(card.operands.iter().filter_map(largest).min().unwrap_or(1))
        }
    }
}

fn operand_bits(card: &Card, operand: &Operand, field: OperandField) -> u32 {
    let is_output = operand.direction == Direction::Output;
    match field {
        OperandField::Address => card.address_bits,
        OperandField::Outside => 1,
        OperandField::Skip if is_output => bits_for(card.buffer_words(operand) * u64::from(card.word_bytes) - 1),
        OperandField::LastRowSpan if is_output => bits_for(capacity(card, operand, 0) - 1),
        OperandField::ElementBytes if operand.padding.mirrors() => {
            bits_for(operand.format.element_bytes().unwrap_or(capacity(card, operand, 0)))
        }
        OperandField::Reuse => card.reuses_halo_of(operand).into(),
        OperandField::Overlap if card.reuses_halo_of(operand) => bits_for(capacity(card, operand, 0) - 1),
        OperandField::BlockSpan if card.moves_in_blocks(operand) => {
            let words = card.blocks.map_or(0, |blocks| blocks.words(operand.direction));
            bits_for(u64::from(words) * u64::from(card.word_bytes) / 2 + capacity(card, operand, 0) - 1)
        }
        OperandField::JoinedRows if card.blocks.is_some() && operand.axes.len() > 1 => bits_for(MAX_JOINED_ROWS - 1),
        _ => 0,
    }
}

fn walk_bits(card: &Card, operand: &Operand, own: usize, field: WalkField) -> u32 {
    use WalkField::*;
    let span_bits = bits_for(capacity(card, operand, own) - 1);
    let can_overhang = operand.direction == Direction::Input || card.has_spare_rows(operand, own);
    let mirrors = operand.padding.mirrors();
    match field {
        Pitch if own > 0 => card.address_bits,
        BufferPitch if own > 0 && card.fixed_layout(operand).is_none() => card.buffer_address_bits(operand),
        Span | LastSpan => span_bits,
        Start | Step if can_overhang => span_bits + 1,
        Limit if can_overhang || (own == 0 && card.moves_in_blocks(operand)) => card.size_bits,
        MirrorSpan if mirrors => span_bits,
        MirrorSize if card.reflects_repeatedly && operand.may_reflect_repeatedly(own) => span_bits,
        StartBytes | StepBytes | LimitBytes if mirrors && own > 0 => card.address_bits,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;
    use crate::card::tests::{operand, stencil_card};
    use crate::registers::{DESCRIPTION, DESCRIPTION_BYTES};
    use crate::{Axis, Blocks, Element, Format, Halo, MAX_INPUTS, MAX_OUTPUTS, MAX_PARAMS, MAX_RANK, Padding, Param};

    #[test]
    fn the_largest_card_fits_the_map() {
        let name = "n".repeat(100);
        let raw = |direction| Operand {
            format: Format::Raw { buffer_bytes: 4096 },
            ..operand(&name, direction, &[0, 1, 2, 3, 4])
        };
        let input = Operand { padding: Padding::Reflect, halo: Halo::uniform(5, 1024), ..raw(Direction::Input) };
        let port = crate::PositionPort { bits: 1 << 16, lanes: Some(256), is_signed: true };
        let card = Card {
            address_bits: 64,
            axes: vec![Axis { position_port: Some(port), ..Axis::new(&*name, 1 << 24) }; MAX_RANK],
            kernel_hash: Some([0; 16]),
            clock_khz: Some(u32::MAX),
            reflects_repeatedly: true,
            blocks: Some(Blocks {
                axis: 0,
                size: u32::MAX,
                read_words: 1 << 24,
                write_words: 1 << 24,
                queued_rows: 1 << 24,
                takes_turns: true,
            }),
            operands: [vec![input; MAX_INPUTS], vec![raw(Direction::Output); MAX_OUTPUTS]].concat(),
            params: vec![Param { name: name.clone(), element: Element::U64, default: Some(u64::MAX) }; MAX_PARAMS],
            ..stencil_card()
        };
        let mut end = 0;
        for field in Field::all(&card) {
            assert!(field.offset() >= end, "{field:?}");
            end = field.offset() + 4 * field.bits(&card).div_ceil(32);
        }
        assert!(end <= DESCRIPTION && card.encode().len() <= DESCRIPTION_BYTES as usize);

        let samplings = [64, 64, 1, 1, 1].map(|phases| crate::Sampling::every(1, phases));
        let mut card = Card { axes: card.axes[..5].into(), ..card };
        card.operands.iter_mut().for_each(|operand| operand.samplings = samplings.to_vec());
        assert!(card.encode().len() <= DESCRIPTION_BYTES as usize);
    }

    #[test]
    fn a_skip_is_as_wide_as_the_last_byte_of_its_buffer() {
        assert_eq!(Field::Operand { operand: 1, field: OperandField::Skip }.bits(&stencil_card()), 7);
    }
}
