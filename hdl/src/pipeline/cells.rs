//! Builds cells, and the registers between them.
//!
//! Each cell goes into the cycle of its latest operand, or into the next if the two would take too long together.
//! Operands that are ready earlier are delayed. A cell that exists already is used again, also by another lane.
//! What a group would compute from the group before it alone, that group has computed, and hands on in a register.

use std::collections::HashMap;

use tilewright_formula::{Bitwise, Range};
use tilewright_rtl::{Signal, concat, select};

use super::cell::{Cell, Value};
use super::ecp5::{Arrival, TABLE_BITS, luts};
use crate::costs::Logic;

struct Wire {
    name: String,
    range: Range,
    /// Its signal in its own cycle, and in each later one that has been asked for.
    signals: Vec<Signal>,
    arrival: Arrival,
    /// It is the same for all groups of a row.
    is_same_along_row: bool,
    /// What it is the [`Cell::Previous`] of.
    next: Option<Value>,
}

pub(super) struct Cells {
    /// A cycle has a group.
    has_group: Value,
    wires: Vec<Wire>,
    built: HashMap<Cell, Value>,
}

/// Two's complement, if it is negative.
fn constant(bits: u32, value: i128) -> Signal {
    concat([value as u64, (value >> 64) as u64].map(|half| Signal::constant(64, half))).resize(bits)
}

fn resized(signal: Signal, range: Range, bits: u32) -> Signal {
    if range.is_signed() { signal.as_signed().resize(bits).as_unsigned() } else { signal.resize(bits) }
}

impl Cells {
    pub fn new(has_group: Signal) -> Self {
        let mut cells = Self { has_group: Value(0), wires: Vec::new(), built: HashMap::new() };
        cells.has_group = cells.source("has_group".into(), has_group, Range::BOOLEAN, 0);
        cells
    }

    /// `signal` comes straight from a register in `cycle`.
    pub fn source(&mut self, name: String, signal: Signal, range: Range, cycle: u32) -> Value {
        let (signals, arrival) = (vec![signal.resize(range.bits()).named(&name)], Arrival::from_register(cycle));
        self.wires.push(Wire { name, range, signals, arrival, is_same_along_row: signal.is_static(), next: None });
        Value(self.wires.len() - 1)
    }

    /// Promises that of a source.
    pub fn same_along_row(&mut self, source: Value) -> Value {
        self.wires[source.0].is_same_along_row = true;
        source
    }

    pub fn range(&self, value: Value) -> Range {
        self.wires[value.0].range
    }

    pub fn arrival(&self, value: Value) -> Arrival {
        self.wires[value.0].arrival
    }

    /// The first cycle in which all of `values` come straight from registers.
    pub fn registered(&self, values: impl IntoIterator<Item = Value>) -> u32 {
        values.into_iter().map(|value| self.arrival(value).registered().cycle).max().unwrap_or(0)
    }

    /// `value` in `cycle`, in so many `bits`.
    pub fn signal(&mut self, value: Value, cycle: u32, bits: u32) -> Signal {
        let Wire { name, range, signals, arrival, .. } = &mut self.wires[value.0];
        let delay = if signals[0].is_static() { 0 } else { (cycle - arrival.cycle) as usize };
        while signals.len() <= delay {
            signals.push(signals[signals.len() - 1].delayed(&format!("{name}_late{}", signals.len())));
        }
        resized(signals[delay], *range, bits)
    }

    pub fn constant(&mut self, value: i128) -> Value {
        self.build(Cell::Constant(value))
    }

    /// `value`, which is known to lie in `range` wherever it is used.
    pub fn narrow(&mut self, value: Value, range: Range) -> Value {
        self.bits(value, 0, self.range(value).within(range))
    }

    pub fn bits(&mut self, value: Value, lowest: i32, range: Range) -> Value {
        if lowest == 0 && range == self.range(value) { value } else { self.build(Cell::Bits(value, lowest, range)) }
    }

    pub fn bit(&mut self, value: Value, index: u32) -> Value {
        self.bits(value, index as i32, Range::BOOLEAN)
    }

    pub fn shift_left(&mut self, value: Value, count: u32) -> Value {
        self.bits(value, -(count as i32), self.range(value) * Range::only(1 << count))
    }

    pub fn shift_right(&mut self, value: Value, count: u32) -> Value {
        let (Range { low, high }, count) = (self.range(value), count.min(self.range(value).bits()));
        self.bits(value, count as i32, Range::new(low >> count, high >> count))
    }

    pub fn is_negative(&mut self, value: Value) -> Value {
        match self.range(value) {
            range if range.is_signed() => self.bit(value, range.bits() - 1),
            _ => self.constant(0),
        }
    }

    pub fn choose(&mut self, condition: Value, a: Value, b: Value) -> Value {
        match self.range(condition).value() {
            Some(0) => b,
            None if a != b => self.build(Cell::Choose(condition, a, b)),
            _ => a,
        }
    }

    pub fn build(&mut self, cell: Cell) -> Value {
        if let Some(&value) = self.built.get(&cell) {
            return value;
        }
        let (kind, range) = cell.kind_and_range(|value| self.range(*value));
        if let Some(value) = range.value().filter(|&value| cell != Cell::Constant(value)) {
            return self.constant(value);
        }
        let operands = Vec::from_iter(cell.operands().into_iter().map(|operand| &self.wires[operand.0]));
        let is_same_along_row = operands.iter().all(|operand| operand.is_same_along_row);
        let is_of_group_before = operands.iter().all(|operand| operand.is_same_along_row || operand.next.is_some());
        let next = match cell {
            Cell::Previous(same) if is_same_along_row => return same,
            Cell::Previous(next) => Some(next),
            _ if is_of_group_before && !is_same_along_row => {
                let of_latest_group = self.build(cell.map(|operand| self.wires[operand.0].next.unwrap_or(operand)));
                return self.build(Cell::Previous(of_latest_group));
            }
            _ => None,
        };
        let latest = cell.operands().into_iter().map(|operand| self.arrival(operand)).max().unwrap_or_default();
        let (name, mut arrival) =
            (format!("{kind}{}", self.wires.len()), latest.after(&cell, self.widest(&cell, range)));
        let mut signal = self.gates(&cell, arrival.cycle, range.bits()).named(&name);
        let is_still = cell.operands().iter().all(|operand| self.wires[operand.0].signals[0].is_static());
        if is_still && !signal.is_constant() {
            // It is worked out anew in each cycle, and so needs no delays.
            signal = if arrival != arrival.registered() { signal.delayed(&format!("{name}_held")) } else { signal }
                .quasi_static();
            arrival = arrival.registered();
        }
        self.wires.push(Wire { name, range, signals: vec![signal], arrival, is_same_along_row, next });
        *self.built.entry(cell).or_insert(Value(self.wires.len() - 1))
    }

    /// What the cells take, if all are needed.
    pub fn logic(&self) -> Logic {
        let multipliers = self.built.keys().filter(|cell| matches!(cell, Cell::Multiply(..))).count() as u64;
        let luts = self
            .built
            .iter()
            .map(|(cell, &value)| luts(cell, self.range(value).bits(), self.widest(cell, self.range(value))));
        Logic { luts: luts.sum(), multipliers }
    }

    /// The bits of the widest operand of `cell`, or of its result.
    fn widest(&self, cell: &Cell, result: Range) -> u32 {
        cell.operands().into_iter().map(|operand| self.range(operand).bits()).fold(result.bits(), u32::max)
    }

    fn gates(&mut self, cell: &Cell, cycle: u32, bits: u32) -> Signal {
        let both = |cells: &mut Self, a: &Value, b: &Value, bits| [a, b].map(|&value| cells.signal(value, cycle, bits));
        match cell {
            Cell::Constant(value) => constant(bits, *value),
            Cell::Add(a, b) | Cell::Subtract(a, b) | Cell::Bitwise(_, a, b) => match (cell, both(self, a, b, bits)) {
                (Cell::Add(..), [a, b]) => a + b,
                (Cell::Subtract(..), [a, b]) => a - b,
                (Cell::Bitwise(Bitwise::And, ..), [a, b]) => a & b,
                (Cell::Bitwise(Bitwise::Or, ..), [a, b]) => a | b,
                (_, [a, b]) => a ^ b,
            },
            Cell::Multiply(a, b) => {
                let [a, b] = [a, b].map(|&value| {
                    self.signal(value, cycle - 1, self.range(value).hull(Range::only(-1)).bits()).as_signed()
                });
                let product = a.product(b).named(&format!("whole_product{}", self.wires.len()));
                product.resize(bits).as_unsigned().delayed(&format!("product{}", self.wires.len()))
            }
            Cell::Equal(a, b) | Cell::Less(a, b) => {
                let common = self.range(*a).hull(self.range(*b));
                match (cell, both(self, a, b, common.bits())) {
                    (Cell::Equal(..), [a, b]) => a.equals(b),
                    (_, [a, b]) if common.is_signed() => a.as_signed().below(b.as_signed()),
                    (_, [a, b]) => a.below(b),
                }
            }
            Cell::Choose(condition, a, b) => {
                let [a, b] = both(self, a, b, bits);
                self.signal(*condition, cycle, 1).mux(a, b)
            }
            Cell::Table(entries, index) => {
                select(self.signal(*index, cycle, TABLE_BITS), entries.iter().map(|&entry| constant(bits, entry)))
            }
            &Cell::Previous(next) => {
                let has_group = self.signal(self.has_group, cycle, 1);
                self.signal(next, cycle, bits).held(&format!("previous{}", self.wires.len()), has_group)
            }
            &Cell::Bits(value, lowest, _) => {
                let (zeros, dropped) = ((-lowest).max(0) as u32, lowest.max(0) as u32);
                concat([Signal::zero(zeros), self.signal(value, cycle, dropped + bits).above_bit(dropped)]).resize(bits)
            }
            &Cell::Append(high, low, low_bits) => {
                concat([self.signal(low, cycle, low_bits), self.signal(high, cycle, bits)]).resize(bits)
            }
        }
    }
}
