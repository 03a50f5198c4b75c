//! Two's complement numbers.

use std::ops::{Add, Neg, Sub};

use crate::bundle::Bundle;
use crate::graph::{Binary, Signal};
use crate::ops::{binary, concat};

/// A vector of bits that is read as two's complement. `+` and `-` take equal widths and wrap, as for a [`Signal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signed(Signal);

impl Signal {
    /// The same bits, of which the top one is now the sign.
    pub fn as_signed(self) -> Signed {
        Signed(self)
    }

    /// The same number, which takes one bit more.
    pub fn to_signed(self) -> Signed {
        Signed(self.resize(self.width() + 1))
    }
}

impl Signed {
    /// `value`, which must fit.
    #[track_caller]
    pub fn constant(width: u32, value: i64) -> Self {
        let is_all_sign = |bits: i64| bits == 0 || bits == -1;
        let fits = width.checked_sub(1).map_or(value == 0, |sign| is_all_sign(value.unbounded_shr(sign)));
        assert!(fits, "{value} does not fit {width} signed bits");
        Self(Signal::constant(u64::BITS, value as u64)).resize(width)
    }

    /// Its number of bits, the sign included.
    pub fn width(self) -> u32 {
        self.0.width()
    }

    /// The same bits, of which none is a sign any more.
    pub fn as_unsigned(self) -> Signal {
        self.0
    }

    /// The bits below the sign: the same number, unless it is negative.
    pub fn without_sign(self) -> Signal {
        self.0.resize(self.width().saturating_sub(1))
    }

    /// Its sign.
    pub fn is_negative(self) -> Signal {
        self.0.top_bit()
    }

    /// Drops high bits, or adds copies of the sign.
    pub fn resize(self, width: u32) -> Self {
        Self(concat([self.0, self.is_negative().replicate(width.saturating_sub(self.width()))]).resize(width))
    }

    /// The sum with an unsigned number, at this one's width.
    pub fn plus(self, other: Signal) -> Self {
        Self(self.0.plus(other))
    }

    /// The difference from an unsigned number, at this one's width.
    pub fn minus(self, other: Signal) -> Self {
        Self(self.0.minus(other))
    }

    /// The whole product, as wide as both together. Synthesis maps it to a signed multiplier.
    pub fn product(self, other: Self) -> Self {
        Self(binary(Binary::SignedMul, self.0, other.0))
    }

    /// Whether it is below `other`, which may have another width.
    pub fn below(self, other: Self) -> Signal {
        let width = self.width().max(other.width());
        binary(Binary::SignedLess, self.resize(width).0, other.resize(width).0)
    }

    /// Shifted toward bit 0, with copies of the sign coming in: a division that rounds down.
    pub fn shift_right(self, distance: Signal) -> Self {
        let sign = self.is_negative().replicate(self.width());
        Self((self.0 ^ sign).shift_right(distance) ^ sign)
    }

    /// Its distance from 0, which always fits its width.
    pub fn magnitude(self) -> Signal {
        self.is_negative().mux((-self).0, self.0)
    }

    /// See [`Signal::named`].
    pub fn named(self, name: &str) -> Self {
        Self(self.0.named(name))
    }
}

impl Add for Signed {
    type Output = Self;

    #[track_caller]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Signed {
    type Output = Self;

    #[track_caller]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl Neg for Signed {
    type Output = Self;

    fn neg(self) -> Self {
        Self::constant(self.width(), 0) - self
    }
}

impl Bundle for Signed {
    fn map(&self, name: &str, change: &mut dyn FnMut(&str, Signal) -> Signal) -> Self {
        Self(change(name, self.0))
    }
}
