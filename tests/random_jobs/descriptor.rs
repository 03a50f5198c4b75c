//! A descriptor of any bits, read in plain loops as the manual's register table describes it.

use std::collections::BTreeMap;

use tilewright_model::descriptor::{AxisField, Field, OperandField, WalkField};
use tilewright_model::{Card, Direction};
use tilewright_sim::Burst;

/// That of a design with two axes, one input and one output.
pub struct Descriptor<'a> {
    card: &'a Card,
    values: BTreeMap<Field, u64>,
}

struct Row {
    address: u64,
    bytes: u64,
}

fn low_bits(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

impl<'a> Descriptor<'a> {
    /// Each field keeps as many bits of its value as its registers have.
    pub fn new(card: &'a Card, mut value: impl FnMut(Field) -> u64) -> Self {
        assert_eq!((card.rank(), card.operands.len()), (2, 2));
        let values = Field::all(card).into_iter().map(|field| (field, low_bits(value(field), field.bits(card))));
        Self { card, values: values.collect() }
    }

    /// A field that the card has no need of is 0.
    fn get(&self, field: Field) -> u64 {
        self.values.get(&field).copied().unwrap_or(0)
    }

    fn of_axis(&self, axis: usize, field: AxisField) -> u64 {
        self.get(Field::Axis { axis, field })
    }

    /// The inner axis and the outer. Bits that put each inside the other, or neither, describe no loops.
    fn loop_order(&self) -> Option<[usize; 2]> {
        let is_inside = |inner: usize, outer| self.of_axis(outer, AxisField::InnerAxes) >> inner & 1 == 1;
        [[0, 1], [1, 0]].into_iter().find(|&[inner, outer]| is_inside(inner, outer) && !is_inside(outer, inner))
    }

    /// The first `most` rows of an operand, or a few more, padding included.
    fn rows(&self, operand: usize, [inner, outer]: [usize; 2], most: usize) -> Vec<Row> {
        let of_operand = |field| self.get(Field::Operand { operand, field });
        let walk = |own, field| self.get(Field::Walk { operand, own, field });
        let last_tile = [0, 1].map(|axis| self.of_axis(axis, AxisField::LastTile));
        let (mut rows, mut address) = (Vec::new(), of_operand(OperandField::Address));
        if of_operand(OperandField::Outside) == 1 || (0..2).any(|axis| self.of_axis(axis, AxisField::LastSize) == 0) {
            return rows;
        }
        for outer_tile in 0..=last_tile[outer] {
            for inner_tile in 0..=last_tile[inner] {
                let is_last = |axis| last_tile[axis] == if axis == inner { inner_tile } else { outer_tile };
                let [bytes, height] =
                    [0, 1].map(|own| 1 + walk(own, if is_last(own) { WalkField::LastSpan } else { WalkField::Span }));
                for y in 0..height {
                    rows.push(Row { address: address.wrapping_add(y.wrapping_mul(walk(1, WalkField::Pitch))), bytes });
                }
                if rows.len() >= most {
                    return rows;
                }
                let axis = if is_last(inner) { outer } else { inner };
                address = address.wrapping_add(self.get(Field::Jump { operand, axis }));
            }
        }
        rows
    }

    /// Holds each of `bursts`, which took `cycles` in all, to a row of its operand. Returns how many reads and writes
    /// that were. The reads of an input that mirrors or reuses its halo are left out, since they go where other fields say.
    pub fn check(&self, bursts: &[Burst], cycles: u64) -> [usize; 2] {
        let Some(order) = self.loop_order() else { return [0; 2] };
        [0, 1].map(|operand| {
            let named = &self.card.operands[operand];
            let unit = if named.direction == Direction::Input { self.card.word_bytes.into() } else { 1 };
            // The engine walks no more than a row a cycle.
            let rows = self.rows(operand, order, cycles as usize);
            let is_plain =
                !named.padding.mirrors() && self.get(Field::Operand { operand, field: OperandField::Reuse }) == 0;
            let own = bursts.iter().filter(|burst| burst.direction == named.direction && is_plain);
            for Burst { addresses, .. } in own.clone() {
                let holds_it = |row: &Row| {
                    let lead = row.address % unit;
                    let offset = low_bits(addresses.start.wrapping_sub(row.address - lead), self.card.address_bits);
                    offset.saturating_add(addresses.end - addresses.start) <= (lead + row.bytes).next_multiple_of(unit)
                };
                assert!(
                    rows.iter().any(holds_it),
                    "{addresses:x?} is in no row of {} in {:x?}",
                    named.name,
                    self.values
                );
            }
            own.count()
        })
    }
}
