//! The descriptor, twice: the copy that the host writes, and the one that the running job reads.

use std::collections::BTreeMap;

use tilewright_model::descriptor::{AxisField, Field, OperandField, WalkField};
use tilewright_model::registers::{Command, Register};
use tilewright_model::{Card, Direction, Fill};
use tilewright_rtl::{Signal, any, concat, module, select};

use crate::bus::RegisterBus;

/// The running job's descriptor. A field that the card lacks reads as no bits.
pub(crate) struct Descriptor<'a> {
    pub card: &'a Card,
    fields: BTreeMap<Field, Signal>,
    /// The host's copy describes a job without tiles.
    pub next_is_empty: Signal,
    /// The bits that came with the start command. Both are low without block buffers.
    pub moves_blocks: Signal,
    pub takes_turns: Signal,
}

impl<'a> Descriptor<'a> {
    /// Takes the host's copy in cycles with `load`.
    pub fn new(card: &'a Card, bus: &RegisterBus, load: Signal) -> Self {
        let register = |field: Field| {
            let (name, bits) = (field.name(card), field.bits(card));
            let halves = (0..bits.div_ceil(32)).map(|half| {
                let data = bus.write_data.bits(0..(bits - 32 * half).min(32));
                let name = format!("next_{name}{}", ["", "_high"][half as usize]);
                // A driver that is older than this field never writes it.
                let register = match field {
                    Field::Walk { field: WalkField::MirrorSize, .. } => Signal::state(&name, data.width(), 0),
                    _ => Signal::register(&name, data.width()),
                };
                register.when(bus.write.hits(field.offset() + 4 * half), data)
            });
            (field, concat(halves))
        };
        let purpose = "The descriptor, twice: the copy that the host writes, and the one that the running job reads.";
        module("job", purpose, || {
            let next = BTreeMap::from_iter(Field::all(card).into_iter().map(register));
            let is_empty = |axis| next[&Field::Axis { axis, field: AxisField::LastSize }].is(0);
            let starts = bus.write.hits(Register::Command as u32) & bus.write_data.bit(Command::Start as u32);
            let [next_blocks, next_turns] = [Command::Blocks, Command::Turns].map(|bit| match card.blocks {
                Some(_) => bus.write_data.bit(bit as u32).held(&format!("next_{}", bit.name()), starts),
                None => Signal::low(),
            });
            let running =
                |name: &str, next: Signal| if next.is_constant() { next } else { next.held(name, load).quasi_static() };
            let field = |(&field, &next): (&Field, &Signal)| {
                // A driver that is older than blocks never writes these, and another may have.
                let next = match field {
                    Field::Axis { field: AxisField::BlockTiles, .. }
                    | Field::Operand { field: OperandField::JoinedRows, .. } => next_blocks.mux(next, 0),
                    _ => next,
                };
                (field, running(&field.name(card), next))
            };
            Self {
                card,
                moves_blocks: running("moves_blocks", next_blocks),
                takes_turns: running("takes_turns", next_turns),
                next_is_empty: any((0..card.rank()).map(is_empty)).delayed("next_is_empty"),
                fields: next.iter().map(field).collect(),
            }
        })
    }

    fn get(&self, field: Field) -> Signal {
        self.fields.get(&field).copied().unwrap_or_else(Signal::empty)
    }

    pub fn axis(&self, axis: usize, field: AxisField) -> Signal {
        self.get(Field::Axis { axis, field })
    }

    pub fn operand(&self, operand: usize, field: OperandField) -> Signal {
        self.get(Field::Operand { operand, field })
    }

    pub fn param(&self, param: usize) -> Signal {
        self.get(Field::Param { param })
    }

    pub fn jump(&self, operand: usize, axis: usize) -> Signal {
        self.get(Field::Jump { operand, axis })
    }

    pub fn walk(&self, operand: usize, own: usize, field: WalkField) -> Signal {
        self.get(Field::Walk { operand, own, field })
    }

    /// The words between neighbours on an operand's axis `own`, as wide as an address in its buffers.
    pub fn buffer_pitch(&self, operand: usize, own: usize) -> Signal {
        let named = &self.card.operands[operand];
        let pitch = match self.card.fixed_layout(named) {
            Some(layout) => Signal::constant(64, layout.pitch_words[own]),
            None if own == 0 => Signal::high(),
            None => self.walk(operand, own, WalkField::BufferPitch),
        };
        pitch.resize(self.card.buffer_address_bits(named))
    }

    /// `value` of the input whose number is `index`.
    pub fn of_input(&self, index: Signal, value: impl Fn(usize) -> Signal) -> Signal {
        select(index, self.card.operands_going(Direction::Input).map(|(input, _)| value(input)))
    }

    /// Whether any input's padding repeats its tensor.
    pub fn mirrors(&self) -> bool {
        self.card.operands.iter().any(|operand| operand.padding.mirrors())
    }

    /// Whether any input does that along its rows with patches.
    pub fn has_patches(&self) -> bool {
        self.card.operands.iter().any(|operand| self.card.has_patches(operand))
    }

    /// One channel of an operand's padding, or of what it starts as.
    pub fn fill(&self, operand: usize) -> Signal {
        let named = &self.card.operands[operand];
        match named.fill.unwrap_or(Fill::Bits(0)) {
            Fill::Bits(bits) => Signal::constant(8 * named.format.scalar().bytes(), bits),
            Fill::Param(param) => self.param(param),
        }
    }

    /// The word at `address` of a buffer that holds nothing but the operand's fill.
    pub fn fill_word(&self, operand: usize, address: Signal) -> Signal {
        let (fill, word_bits) = (self.fill(operand), 8 * self.card.word_bytes);
        let repeated = fill.replicate(word_bits.div_ceil(fill.width()));
        select(address.resize(1), repeated.chunks(word_bits))
    }
}
