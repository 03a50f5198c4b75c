//! The adders, comparators and multiplexers that operations are made of, and the registers between them.
//!
//! Each cell goes into the cycle of its latest operand, or into the next if the two would take too long together.
//! Operands that are ready earlier are delayed. A cell that exists already is used again, also by another lane.
//! What a group would compute from the group before it alone, that group has computed, and hands on in a register.

use std::collections::HashMap;

use tilewright_formula::{Bitwise, Range};
use tilewright_rtl::{Signal, concat, select};

use crate::costs::Logic;

/// Picoseconds on an ECP5, each with the routing to it. A cycle's logic may take this long, which makes about 160 MHz.
const CYCLE: u32 = 3800;
const LUT: u32 = 900;
/// A multiplexer's condition goes to every bit.
const FAN_OUT: u32 = 600;
const CARRY_START: u32 = 1300;
const CARRY_BIT: u32 = 30;
/// The widest operand of a multiplier, with its sign.
pub(super) const MULTIPLIER_BITS: u32 = 18;
/// The address of a table that one level of logic reads.
pub(super) const TABLE_BITS: u32 = 6;

/// An integer in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Value(usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Constant(i128),
    Add(Value, Value),
    Subtract(Value, Value),
    Multiply(Value, Value),
    Bitwise(Bitwise, Value, Value),
    Equal(Value, Value),
    Less(Value, Value),
    /// The second if the first is 1.
    Choose(Value, Value, Value),
    Table(Vec<i128>, Value),
    /// What it was for the group before, in the same row.
    Previous(Value),
    /// The rest is wiring. These are the bits from so far up, as many as the range takes. Below 0 they are zeros.
    Bits(Value, i32, Range),
    /// The first, above so many bits of the second.
    Append(Value, Value, u32),
}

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

/// When a value is ready. One that holds still during a job is ready at 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrival {
    pub cycle: u32,
    picoseconds: u32,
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
        let (signals, arrival) = (vec![signal.resize(range.bits()).named(&name)], Arrival { cycle, picoseconds: 0 });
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
        let arrivals = values.into_iter().map(|value| self.arrival(value));
        arrivals.map(|arrival| arrival.cycle + u32::from(arrival.picoseconds > 0)).max().unwrap_or(0)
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
        let (kind, range) = self.kind_and_range(&cell);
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
        let (name, mut arrival) = (format!("{kind}{}", self.wires.len()), self.schedule(&cell, range));
        let mut signal = self.gates(&cell, arrival.cycle, range.bits()).named(&name);
        let is_still = cell.operands().iter().all(|operand| self.wires[operand.0].signals[0].is_static());
        if is_still && !signal.is_constant() {
            // It is worked out anew in each cycle, and so needs no delays.
            signal =
                if arrival.picoseconds > 0 { signal.delayed(&format!("{name}_held")) } else { signal }.quasi_static();
            arrival = Arrival { cycle: arrival.cycle + u32::from(arrival.picoseconds > 0), picoseconds: 0 };
        }
        self.wires.push(Wire { name, range, signals: vec![signal], arrival, is_same_along_row, next });
        *self.built.entry(cell).or_insert(Value(self.wires.len() - 1))
    }

    fn kind_and_range(&self, cell: &Cell) -> (&'static str, Range) {
        let of = |value: &Value| self.range(*value);
        match cell {
            Cell::Constant(value) => ("constant", Range::only(*value)),
            Cell::Add(a, b) => ("sum", of(a) + of(b)),
            Cell::Subtract(a, b) => ("difference", of(a) - of(b)),
            Cell::Multiply(a, b) => ("product", of(a) * of(b)),
            Cell::Bitwise(_, a, b) => ("bitwise", of(a).bitwise(of(b))),
            Cell::Equal(a, b) if of(a).high < of(b).low || of(b).high < of(a).low => ("is_equal", Range::only(0)),
            Cell::Equal(..) => ("is_equal", Range::BOOLEAN),
            Cell::Less(..) => ("is_less", Range::BOOLEAN),
            Cell::Choose(_, a, b) => ("choice", of(a).hull(of(b))),
            Cell::Table(entries, _) => {
                ("entry", entries.iter().fold(Range::only(entries[0]), |all, &entry| all.hull(Range::only(entry))))
            }
            Cell::Previous(next) => ("previous", of(next)),
            Cell::Bits(_, _, range) => ("bits", *range),
            Cell::Append(high, _, bits) => ("joined", of(high) * Range::only(1 << bits) + Range::of_bits(*bits, false)),
        }
    }

    fn schedule(&self, cell: &Cell, range: Range) -> Arrival {
        let operands = cell.operands();
        let widest = operands.iter().map(|&operand| self.range(operand).bits()).fold(range.bits(), u32::max);
        let delay = match cell {
            // It comes from a register. But to count as late as the value itself makes all columns of a sum alike.
            Cell::Previous(_) => 0,
            Cell::Constant(_) | Cell::Bits(..) | Cell::Append(..) => 0,
            Cell::Add(..) | Cell::Subtract(..) | Cell::Less(..) => CARRY_START + CARRY_BIT * widest,
            // A multiplier lies far from the logic. So it has a cycle to itself, and so has the way there and the way back.
            Cell::Multiply(..) => return Arrival { cycle: self.registered(operands) + 2, picoseconds: CYCLE },
            Cell::Bitwise(..) => LUT,
            Cell::Equal(..) => LUT * (2 * widest).ilog(4).max(1),
            Cell::Choose(..) => LUT + if widest > 1 { FAN_OUT } else { 0 },
            Cell::Table(entries, _) if entries.len() <= 4 => LUT,
            Cell::Table(..) => 2 * LUT + FAN_OUT,
        };
        let Arrival { cycle, picoseconds } =
            operands.iter().map(|&operand| self.arrival(operand)).max().unwrap_or_default();
        if picoseconds > 0 && delay > 0 && picoseconds + delay > CYCLE {
            Arrival { cycle: cycle + 1, picoseconds: delay }
        } else {
            Arrival { cycle, picoseconds: picoseconds + delay }
        }
    }

    /// What the cells take, if all are needed. A bit of an adder, a comparator or a multiplexer is a LUT.
    pub fn logic(&self) -> Logic {
        let mut logic = Logic::default();
        for (cell, &value) in &self.built {
            let bits = |value: &Value| u64::from(self.range(*value).bits());
            logic.multipliers += u64::from(matches!(cell, Cell::Multiply(..)));
            logic.luts += match cell {
                Cell::Constant(_) | Cell::Previous(_) | Cell::Bits(..) | Cell::Append(..) | Cell::Multiply(..) => 0,
                Cell::Add(..) | Cell::Subtract(..) | Cell::Bitwise(..) | Cell::Choose(..) => bits(&value),
                Cell::Less(a, b) => bits(a).max(bits(b)),
                Cell::Equal(a, b) => bits(a).max(bits(b)).div_ceil(2),
                Cell::Table(entries, _) => bits(&value) * entries.len().div_ceil(16) as u64,
            };
        }
        logic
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

impl Cell {
    /// The same cell on other operands.
    fn map(&self, mut change: impl FnMut(Value) -> Value) -> Self {
        let mut cell = self.clone();
        let operands = match &mut cell {
            Self::Constant(_) => Vec::new(),
            Self::Table(_, a) | Self::Previous(a) | Self::Bits(a, ..) => vec![a],
            Self::Add(a, b)
            | Self::Subtract(a, b)
            | Self::Multiply(a, b)
            | Self::Bitwise(_, a, b)
            | Self::Equal(a, b)
            | Self::Less(a, b)
            | Self::Append(a, b, _) => vec![a, b],
            Self::Choose(a, b, c) => vec![a, b, c],
        };
        operands.into_iter().for_each(|operand| *operand = change(*operand));
        cell
    }

    fn operands(&self) -> Vec<Value> {
        let mut operands = Vec::new();
        self.map(|operand| {
            operands.push(operand);
            operand
        });
        operands
    }
}
