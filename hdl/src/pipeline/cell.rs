//! The adders, comparators and multiplexers that operations are made of.

use tilewright_formula::{Bitwise, Range};

/// An integer in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Value(pub usize);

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

impl Cell {
    /// What its signal is called, and the range of that, given the range `of` each operand.
    pub fn kind_and_range(&self, of: impl Fn(&Value) -> Range) -> (&'static str, Range) {
        match self {
            Self::Constant(value) => ("constant", Range::only(*value)),
            Self::Add(a, b) => ("sum", of(a) + of(b)),
            Self::Subtract(a, b) => ("difference", of(a) - of(b)),
            Self::Multiply(a, b) => ("product", of(a) * of(b)),
            Self::Bitwise(_, a, b) => ("bitwise", of(a).bitwise(of(b))),
            Self::Equal(a, b) if of(a).high < of(b).low || of(b).high < of(a).low => ("is_equal", Range::only(0)),
            Self::Equal(..) => ("is_equal", Range::BOOLEAN),
            Self::Less(..) => ("is_less", Range::BOOLEAN),
            Self::Choose(_, a, b) => ("choice", of(a).hull(of(b))),
            Self::Table(entries, _) => {
                ("entry", entries.iter().fold(Range::only(entries[0]), |all, &entry| all.hull(Range::only(entry))))
            }
            Self::Previous(next) => ("previous", of(next)),
            Self::Bits(_, _, range) => ("bits", *range),
            Self::Append(high, _, bits) => ("joined", of(high) * Range::only(1 << bits) + Range::of_bits(*bits, false)),
        }
    }

    /// The same cell on other operands.
    pub fn map(&self, mut change: impl FnMut(Value) -> Value) -> Self {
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

    pub fn operands(&self) -> Vec<Value> {
        let mut operands = Vec::new();
        self.map(|operand| {
            operands.push(operand);
            operand
        });
        operands
    }
}
