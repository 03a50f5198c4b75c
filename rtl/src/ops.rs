//! Logic and arithmetic. Operands have equal widths and so do results, so Verilog's rules of sizing never apply.
//! Constants fold, which is how a design pays only for what it uses.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Range, Sub};

use num_bigint::{BigInt, BigUint};

use crate::graph::{Binary, Op, Signal};
use crate::signal::{Value, fits};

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
        match self.anonymous_op() {
            Some(Op::Constant(_)) => self ^ Self::ones(self.width()),
            Some(Op::Not(inner)) => inner,
            _ => Self::new(self.width(), Op::Not(self), None),
        }
    }
}

pub(crate) fn binary(op: Binary, left: Signal, right: Signal) -> Signal {
    let width = match op {
        Binary::Equal | Binary::Less | Binary::SignedLess => 1,
        Binary::SignedMul => left.width() + right.width(),
        _ => left.width(),
    };
    if let Some(value) = evaluate(op, left, right, width) {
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
        Binary::Or | Binary::Xor | Binary::Add | Binary::Sub if is_zero(right) => left,
        Binary::ShiftLeft | Binary::ShiftRight if is_zero(right) => left,
        Binary::Mul | Binary::SignedMul if is_zero(left) || is_zero(right) => Signal::zero(width),
        Binary::Less if is_zero(right) || is_ones(left) => Signal::low(),
        Binary::Equal if left.width() == 1 && is_ones(right) => left,
        Binary::Equal if left.width() == 1 && is_zero(right) => !left,
        _ => Signal::new(width, Op::Binary(op, left, right), None),
    }
}

/// The result modulo 2^`width`, if both operands are constants.
fn evaluate(op: Binary, left: Signal, right: Signal, width: u32) -> Option<BigUint> {
    let (a, b) = (left.value()?, right.value()?);
    let distance = u32::try_from(&b).map_or(width, |distance| distance.min(width));
    let signed = |value: BigUint, bits: u32| {
        let is_negative = bits > 0 && value.bit((bits - 1).into());
        BigInt::from(value) - (BigInt::from(is_negative) << bits)
    };
    Some(match op {
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Add => a + b,
        Binary::Sub => (BigUint::from(1u8) << width) + a - b,
        Binary::Mul => a * b,
        Binary::SignedMul => {
            ((BigInt::from(1) << width) + signed(a, left.width()) * signed(b, right.width())).into_parts().1
        }
        Binary::Equal => (a == b).into(),
        Binary::Less => (a < b).into(),
        Binary::SignedLess => (signed(a, left.width()) < signed(b, right.width())).into(),
        Binary::ShiftLeft => a << distance,
        Binary::ShiftRight => a >> distance,
    })
}

impl Signal {
    /// Whether it equals `other`, which may have another width.
    pub fn equals(self, other: Self) -> Self {
        let width = self.width().max(other.width());
        binary(Binary::Equal, self.resize(width), other.resize(width))
    }

    /// Whether it equals `number`, which may be too large for it.
    pub fn is(self, number: u64) -> Self {
        if fits(number, self.width()) { self.equals(Self::constant(self.width(), number)) } else { Self::low() }
    }

    /// Whether it is below `other`, which may have another width.
    pub fn below(self, other: Self) -> Self {
        let width = self.width().max(other.width());
        binary(Binary::Less, self.resize(width), other.resize(width))
    }

    /// Whether it is below `number`, which may be too large for it. A power of two takes no carry chain.
    pub fn under(self, number: u64) -> Self {
        if number.is_power_of_two() {
            !self.above_bit(number.ilog2()).any()
        } else if fits(number, self.width()) {
            self.below(Self::constant(self.width(), number))
        } else {
            Self::high()
        }
    }

    /// Shifted toward its top bit, at its own width.
    pub fn shift_left(self, distance: Self) -> Self {
        binary(Binary::ShiftLeft, self, distance)
    }

    /// Shifted toward bit 0, with zeros coming in.
    pub fn shift_right(self, distance: Self) -> Self {
        binary(Binary::ShiftRight, self, distance)
    }

    /// Whether any bit is set.
    pub fn any(self) -> Self {
        match self.value() {
            Some(value) => Self::constant(1, (value != BigUint::ZERO).into()),
            None if self.width() == 1 => self,
            None => Self::new(1, Op::Any(self), None),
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

    /// The bits in `range`.
    #[track_caller]
    pub fn bits(self, range: Range<u32>) -> Self {
        assert!(range.start <= range.end && range.end <= self.width(), "{range:?} is not within {} bits", self.width());
        let width = range.end - range.start;
        match self.anonymous_op() {
            _ if width == self.width() => self,
            Some(Op::Constant(value)) => Self::from_value(width, value >> range.start),
            Some(Op::Slice { of, lowest }) => of.bits(lowest + range.start..lowest + range.end),
            Some(Op::Concat(parts)) => {
                let mut end = 0;
                concat(parts.into_iter().filter_map(|part| {
                    let start = end;
                    end += part.width();
                    let (from, to) = (range.start.max(start), range.end.min(end));
                    (from < to).then(|| part.bits(from - start..to - start))
                }))
            }
            _ => Self::new(width, Op::Slice { of: self, lowest: range.start }, None),
        }
    }

    /// The bit at `index`.
    #[track_caller]
    pub fn bit(self, index: u32) -> Self {
        self.bits(index..index + 1)
    }

    /// The most significant bit, which is 0 in a signal of no bits.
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

    /// `count` copies of it, side by side.
    pub fn replicate(self, count: u32) -> Self {
        concat((0..count).map(|_| self))
    }

    /// The sum at this signal's width, whatever the width of `other`.
    pub fn plus(self, other: Self) -> Self {
        self + other.resize(self.width())
    }

    /// The difference at this signal's width, whatever the width of `other`.
    pub fn minus(self, other: Self) -> Self {
        self - other.resize(self.width())
    }

    /// The product with a constant, at this signal's width. It is made of adders, so it takes no multiplier.
    pub fn times(self, factor: u64) -> Self {
        let shifts = (0..self.width().min(u64::BITS)).filter(|bit| factor >> bit & 1 == 1);
        shifts.fold(Self::zero(self.width()), |sum, shift| sum.plus(concat([Self::zero(shift), self])))
    }

    /// The quotient by a constant, rounded down. It may have fewer bits than this signal.
    #[track_caller]
    pub fn divided_by(self, divisor: u64) -> Self {
        if divisor.is_power_of_two() {
            return self.above_bit(divisor.ilog2());
        }
        // A reciprocal with this many bits is exact for every value.
        let shift = self.width() + divisor.ilog2() + 1;
        assert!(shift < u64::BITS, "{} bits are too many to divide by {divisor}", self.width());
        self.resize(self.width() + shift).times((1u64 << shift).div_ceil(divisor)).above_bit(shift)
    }
}

/// The parts side by side, the first in the lowest bits.
pub fn concat(parts: impl IntoIterator<Item = Signal>) -> Signal {
    let flatten = |part: Signal| if let Some(Op::Concat(inner)) = part.anonymous_op() { inner } else { vec![part] };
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
    match (low.anonymous_op()?, high.anonymous_op()?) {
        (Op::Constant(a), Op::Constant(b)) => Some(Signal::from_value(width, a | (b << low.width()))),
        (Op::Slice { of, lowest }, Op::Slice { of: other, lowest: next })
            if of == other && next == lowest + low.width() =>
        {
            Some(of.bits(lowest..lowest + width))
        }
        _ => None,
    }
}

/// Whether every one of `conditions` holds.
pub fn all(conditions: impl IntoIterator<Item = Signal>) -> Signal {
    conditions.into_iter().fold(Signal::high(), BitAnd::bitand)
}

/// Whether any of `conditions` holds.
pub fn any(conditions: impl IntoIterator<Item = Signal>) -> Signal {
    conditions.into_iter().fold(Signal::low(), BitOr::bitor)
}

/// The option at `index`, as wide as the widest. An index past the end gives any of them.
#[track_caller]
pub fn select(index: Signal, options: impl IntoIterator<Item = Signal>) -> Signal {
    fn tree(index: Signal, options: &[Signal]) -> Signal {
        if let [only] = options {
            return *only;
        }
        let bit = (options.len() - 1).ilog2();
        let (lower, upper) = options.split_at(1 << bit);
        index.bit(bit).mux(tree(index, upper), tree(index, lower))
    }
    let options = Vec::from_iter(options);
    let width = options.iter().map(|option| option.width()).max().expect("there is an option");
    assert!(fits(options.len() as u64 - 1, index.width()), "the index cannot reach all {} options", options.len());
    tree(index, &Vec::from_iter(options.iter().map(|option| option.resize(width))))
}

/// Of conditions and values, the value whose condition holds, where at most one does. If none does, any of them.
pub fn one_hot(options: impl IntoIterator<Item = (Signal, Signal)>) -> Signal {
    let mut options = options.into_iter();
    let (_, first) = options.next().expect("there is an option");
    options.fold(first, |chosen, (condition, option)| condition.mux(option, chosen))
}

#[cfg(test)]
mod tests;
