//! The descriptor, twice: the copy that the host writes, and the one that the running job reads.

use std::collections::BTreeMap;

use tilewright_model::Card;
use tilewright_model::descriptor::{AxisField, Field, OperandField, WalkField};

use crate::bus::lite::RegisterBus;
use crate::rtl::{Signal, concat, module};

/// The running job's descriptor. A field that the card lacks reads as no bits.
pub(crate) struct Descriptor<'a> {
    pub card: &'a Card,
    fields: BTreeMap<Field, Signal>,
}

impl<'a> Descriptor<'a> {
    /// Takes the host's copy in cycles with `load`.
    pub fn new(card: &'a Card, bus: &RegisterBus, load: Signal) -> Self {
        let register = |field: Field| {
            let (name, bits) = (name(card, field), field.bits(card));
            let halves = (0..bits.div_ceil(32)).map(|half| {
                let data = bus.write_data.bits(0..(bits - 32 * half).min(32));
                data.held(
                    &format!("next_{name}{}", ["", "_high"][half as usize]),
                    bus.write.hits(field.offset() + 4 * half),
                )
            });
            (field, concat(halves).held(&name, load).steady())
        };
        Self { card, fields: module("job", || Field::all(card).into_iter().map(register).collect()) }
    }

    fn get(&self, field: Field) -> Signal {
        self.fields.get(&field).copied().unwrap_or_else(|| Signal::zero(0))
    }

    pub fn axis(&self, axis: usize, field: AxisField) -> Signal {
        self.get(Field::Axis { axis, field })
    }

    pub fn operand(&self, operand: usize, field: OperandField) -> Signal {
        self.get(Field::Operand { operand, field })
    }

    pub fn walk(&self, operand: usize, axis: usize, field: WalkField) -> Signal {
        self.get(Field::Walk { operand, axis, field })
    }

    /// The width of an address in an operand's buffers.
    pub fn buffer_address_bits(&self, operand: usize) -> u32 {
        tilewright_model::bits_for(self.card.buffer_words(&self.card.operands[operand]) - 1).max(1)
    }

    /// The words between neighbours on `axis` in an operand's buffers, as wide as an address in them.
    pub fn buffer_pitch(&self, operand: usize, axis: usize) -> Signal {
        let pitch = match self.card.fixed_layout(&self.card.operands[operand]) {
            Some(layout) => Signal::constant(64, layout.pitch_words[axis]),
            None => self.walk(operand, axis, WalkField::BufferPitch),
        };
        pitch.resize(self.buffer_address_bits(operand))
    }
}

fn name(card: &Card, field: Field) -> String {
    let (axis_name, operand_name) =
        (|axis: usize| &card.axes[axis].name, |operand: usize| &card.operands[operand].name);
    match field {
        Field::Axis { axis, field } => format!("{}_{}", field.name(), axis_name(axis)),
        Field::Operand { operand, field } => format!("{}_{}", operand_name(operand), field.name()),
        Field::Walk { operand, axis, field } => {
            format!("{}_{}_{}", operand_name(operand), field.name(), axis_name(axis))
        }
    }
}
