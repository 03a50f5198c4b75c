//! Intervals of integers. Their arithmetic saturates, so a range that overflows is one that is too wide.

use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use tilewright_model::Element;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// False and true.
    pub const BOOLEAN: Self = Self::new(0, 1);
    pub(crate) const ANY: Self = Self::new(-i128::MAX, i128::MAX);

    /// From `low` to `high`.
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// One number.
    pub const fn only(value: i128) -> Self {
        Self::new(value, value)
    }

    /// All that so many bits hold, in two's complement if `is_signed`.
    pub fn of_bits(bits: u32, is_signed: bool) -> Self {
        if is_signed { Self::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { Self::new(0, (1 << bits) - 1) }
    }

    /// All that an integer element holds.
    pub fn of_element(element: Element) -> Self {
        Self::of_bits(8 * element.bytes(), element.is_signed())
    }

    /// The smallest element that holds it, if any does.
    pub fn element(self) -> Option<Element> {
        let integers = Element::ALL.into_iter().filter(|element| !element.is_float());
        integers.filter(|&element| Self::of_element(element).contains(self)).min_by_key(|element| element.bytes())
    }

    /// Its number, if it has only one.
    pub fn value(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    /// Whether it has a negative number.
    pub fn is_signed(self) -> bool {
        self.low < 0
    }

    /// The bits that it takes, with a sign only if it needs one. That is at least 1.
    pub fn bits(self) -> u32 {
        let magnitude = |value: i128| i128::BITS - (if value < 0 { !value } else { value }).leading_zeros();
        (magnitude(self.low).max(magnitude(self.high)) + u32::from(self.is_signed())).max(1)
    }

    /// Whether every number of `other` is in it.
    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The smallest that contains both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The numbers that are in both. If there is none, it is the range of a branch that is never taken, and stays as it is.
    pub fn within(self, other: Self) -> Self {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high)))
            .filter(|both| both.low <= both.high)
            .unwrap_or(self)
    }

    /// The range of `function`, which in each argument only rises or only falls.
    pub fn combine(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        let corners = [self.low, self.high].map(|a| [other.low, other.high].map(|b| Self::only(function(a, b))));
        corners.into_iter().flatten().reduce(Self::hull).expect("there are four corners")
    }

    /// The range of the absolute value.
    pub fn magnitude(self) -> Self {
        Self::new(self.low.max((-self).low).max(0), self.high.max((-self).high))
    }

    /// A range that holds any `&`, `|` or `^` of the two.
    pub fn bitwise(self, other: Self) -> Self {
        let both = self.hull(other);
        Self::of_bits(both.bits(), both.is_signed())
    }
}

impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, i128::saturating_add)
    }
}

impl Neg for Range {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.high.saturating_neg(), self.low.saturating_neg())
    }
}

impl Sub for Range {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, i128::saturating_sub)
    }
}

impl Mul for Range {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combine(other, i128::saturating_mul)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Some(value) => write!(f, "{value}"),
            None => write!(f, "from {} to {}", self.low, self.high),
        }
    }
}
