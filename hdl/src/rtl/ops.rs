//! Logic and arithmetic. Operands have equal widths and so do results, so Verilog's rules of sizing never apply.
//! Constants fold, which is how a design pays only for what it names.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Range, Sub};

use num_bigint::BigUint;

use super::Signal;
use super::netlist::{Binary, Op, Unary};
use super::signal::Value;

macro_rules! binary_operators {
    ($($trait:ident $method:ident $op:ident,)+) => {$(
        impl<T: Value> $trait<T> for Signal {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: T) -> Self {
                binary(Binary::$op, self, other.at_width(self.width()))
            }
        }
    )+};
}

binary_operators! {
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
    Add add Add,
    Sub sub Sub,
    Mul mul Mul,
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        match self.op() {
            Op::Constant(_) => self ^ Self::ones(self.width()),
            Op::Unary(Unary::Not, inner) => inner,
            _ => Self::new(self.width(), Op::Unary(Unary::Not, self), None),
        }
    }
}

fn binary(op: Binary, left: Signal, right: Signal) -> Signal {
    let width = if matches!(op, Binary::Equal | Binary::Less) { 1 } else { left.width() };
    if let (Some(a), Some(b)) = (left.value(), right.value()) {
        let distance = || u32::try_from(&b).map_or(width, |distance| distance.min(width));
        let value = match op {
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Add => a + b,
            Binary::Sub => (BigUint::from(1u8) << width) + a - b,
            Binary::Mul => a * b,
            Binary::Equal => (a == b).into(),
            Binary::Less => (a < b).into(),
            Binary::ShiftUp => a << distance(),
            Binary::ShiftDown => a >> distance(),
        };
        return Signal::from_value(width, value);
    }
    let is_zero = |signal: Signal| signal.value() == Some(BigUint::ZERO);
    let is_ones = |signal: Signal| signal.value().is_some_and(|value| value.count_ones() == u64::from(signal.width()));
    match op {
        Binary::And if is_zero(left) || is_ones(right) => left,
        Binary::And if is_zero(right) || is_ones(left) => right,
        Binary::Or if is_ones(left) => left,
        Binary::Or if is_ones(right) => right,
        Binary::Or | Binary::Xor | Binary::Add if is_zero(left) => right,
        Binary::Or | Binary::Xor | Binary::Add | Binary::Sub | Binary::ShiftUp | Binary::ShiftDown
            if is_zero(right) =>
        {
            left
        }
        Binary::Less if is_zero(right) || is_ones(left) => Signal::low(),
        _ => Signal::new(width, Op::Binary(op, left, right), None),
    }
}

impl Signal {
    #[track_caller]
    pub fn equals(self, other: impl Value) -> Self {
        binary(Binary::Equal, self, other.at_width(self.width()))
    }

    /// Whether it equals `number`, which may be too large for it.
    pub fn is(self, number: u64) -> Self {
        if tilewright_model::bits_for(number) > self.width() { Self::low() } else { self.equals(number) }
    }

    /// Whether it is below `other`, which may have another width.
    pub fn below(self, other: Self) -> Self {
        let width = self.width().max(other.width());
        binary(Binary::Less, self.resize(width), other.resize(width))
    }

    /// Whether it is below `number`, which may be too large for it.
    pub fn under(self, number: u64) -> Self {
        if number.is_power_of_two() {
            return !self.above_bit(number.ilog2()).any();
        }
        if tilewright_model::bits_for(number) > self.width() {
            Self::high()
        } else {
            self.below(number.at_width(self.width()))
        }
    }

    pub fn shifted_up(self, distance: Self) -> Self {
        binary(Binary::ShiftUp, self, distance)
    }

    pub fn shifted_down(self, distance: Self) -> Self {
        binary(Binary::ShiftDown, self, distance)
    }

    /// Whether any bit is set.
    pub fn any(self) -> Self {
        match self.value() {
            Some(value) => Self::constant(1, (value != BigUint::ZERO).into()),
            None if self.width() == 1 => self,
            None => Self::new(1, Op::Unary(Unary::Any, self), None),
        }
    }

    /// `high` where this bit is set, else `low`.
    #[track_caller]
    pub fn mux(self, high: Self, low: impl Value) -> Self {
        let (condition, low) = (self.at_width(1), low.at_width(high.width()));
        match condition.value() {
            Some(value) if value == BigUint::ZERO => low,
            Some(_) => high,
            None if high == low || high.value().is_some_and(|value| Some(value) == low.value()) => high,
            None => Self::new(high.width(), Op::Mux { condition, high, low }, None),
        }
    }

    #[track_caller]
    pub fn bits(self, range: Range<u32>) -> Self {
        assert!(range.start <= range.end && range.end <= self.width(), "{range:?} is not within {} bits", self.width());
        let width = range.end - range.start;
        match self.op() {
            _ if width == self.width() => self,
            Op::Constant(value) => Self::from_value(width, value >> range.start),
            Op::Slice { of, lowest } => of.bits(lowest + range.start..lowest + range.end),
            Op::Concat(parts) => {
                let mut end = 0;
                concat(parts.into_iter().map(|part| {
                    let start = end;
                    end += part.width();
                    part.bits(range.start.clamp(start, end) - start..range.end.clamp(start, end) - start)
                }))
            }
            _ => Self::new(width, Op::Slice { of: self, lowest: range.start }, None),
        }
    }

    #[track_caller]
    pub fn bit(self, index: u32) -> Self {
        self.bits(index..index + 1)
    }

    /// The sign, which a signal of no bits does not have set.
    pub fn top_bit(self) -> Self {
        self.above_bit(self.width().saturating_sub(1)).any()
    }

    /// The bits from `lowest` up, if there are any: a division by 2^`lowest`.
    pub fn above_bit(self, lowest: u32) -> Self {
        self.bits(lowest.min(self.width())..self.width())
    }

    /// Its pieces of `width` bits, the lowest first.
    pub fn chunks(self, width: u32) -> impl Iterator<Item = Self> {
        (0..self.width() / width).map(move |index| self.bits(index * width..(index + 1) * width))
    }

    /// Drops high bits, or adds zeros.
    pub fn resize(self, width: u32) -> Self {
        if width <= self.width() { self.bits(0..width) } else { concat([self, Self::zero(width - self.width())]) }
    }

    /// Adds copies of the top bit.
    pub fn sign_extend(self, width: u32) -> Self {
        concat([self, self.top_bit().mux(Self::ones(width - self.width()), 0)])
    }

    /// The product with a constant, from shifts and adders, which are faster than a multiplier and leave it to the kernel.
    pub fn times(self, factor: u64) -> Self {
        let shifts = (0..self.width().min(u64::BITS)).filter(|bit| factor >> bit & 1 == 1);
        shifts.fold(Self::zero(self.width()), |sum, shift| sum.plus(concat([Self::zero(shift), self])))
    }

    /// The sum at this signal's width, whatever the width of `other`.
    pub fn plus(self, other: Self) -> Self {
        self + other.resize(self.width())
    }
}

/// The parts side by side, the first in the lowest bits.
pub(crate) fn concat(parts: impl IntoIterator<Item = Signal>) -> Signal {
    let flatten = |part: Signal| if let Op::Concat(inner) = part.op() { inner } else { vec![part] };
    let mut merged: Vec<Signal> = Vec::new();
    for part in parts.into_iter().flat_map(flatten).filter(|part| part.width() > 0) {
        match merged.last().and_then(|&below| adjoined(below, part)) {
            Some(both) => *merged.last_mut().expect("it was just read") = both,
            None => merged.push(part),
        }
    }
    match merged.as_slice() {
        [only] => *only,
        _ => Signal::new(merged.iter().map(|part| part.width()).sum(), Op::Concat(merged), None),
    }
}

/// Two neighbouring parts as one, where they are constants or neighbours in one signal.
fn adjoined(low: Signal, high: Signal) -> Option<Signal> {
    let width = low.width() + high.width();
    match (low.op(), high.op()) {
        (Op::Constant(a), Op::Constant(b)) => Some(Signal::from_value(width, a | (b << low.width()))),
        (Op::Slice { of, lowest }, Op::Slice { of: other, lowest: next })
            if of == other && next == lowest + low.width() =>
        {
            Some(of.bits(lowest..lowest + width))
        }
        _ => None,
    }
}

pub(crate) fn all(conditions: impl IntoIterator<Item = Signal>) -> Signal {
    conditions.into_iter().fold(Signal::high(), BitAnd::bitand)
}

pub(crate) fn any(conditions: impl IntoIterator<Item = Signal>) -> Signal {
    conditions.into_iter().fold(Signal::low(), BitOr::bitor)
}

/// The option at `index`, as wide as the widest. An index past the end gives any of them.
pub(crate) fn select(index: Signal, options: &[Signal]) -> Signal {
    fn tree(index: Signal, options: &[Signal]) -> Signal {
        if let [only] = options {
            return *only;
        }
        let bit = (options.len() - 1).ilog2();
        let (lower, upper) = options.split_at(1 << bit);
        index.bit(bit).mux(tree(index, upper), tree(index, lower))
    }
    let width = options.iter().map(|option| option.width()).max().expect("there is an option");
    tree(index, &options.iter().map(|option| option.resize(width)).collect::<Vec<_>>())
}

/// The option whose condition holds, where at most one does. If none does, any of them.
pub(crate) fn one_hot(options: impl IntoIterator<Item = (Signal, Signal)>) -> Signal {
    let mut options = options.into_iter();
    let (_, first) = options.next().expect("there is an option");
    options.fold(first, |chosen, (condition, option)| condition.mux(option, chosen))
}
