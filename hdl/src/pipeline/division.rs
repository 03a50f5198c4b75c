//! Quotients and square roots.

use num_integer::Integer;
use tilewright_formula::{Bitwise, Range};

use super::cell::{Cell, Value};
use super::cells::Cells;

/// The widest number whose product with a reciprocal still fits a range.
const RECIPROCAL_BITS: u32 = 56;

impl Cells {
    /// Rounded down, as Python does.
    pub fn quotient(&mut self, a: Value, b: Value) -> Value {
        let of_b = self.range(b);
        // Both change their signs together, which leaves the quotient as it is.
        let is_negative = if of_b.high < 0 { self.constant(1) } else { self.is_negative(b) };
        let [a, b] = [a, b].map(|value| {
            let negated = self.sum(&[(value, -1)]);
            self.choose(is_negative, negated, value)
        });
        let (b, of_a) = (self.narrow(b, of_b.magnitude().within(Range::new(1, i128::MAX))), self.range(a));
        if let Some(divisor) = self.range(b).value().filter(|_| of_a.hull(of_b).bits() <= RECIPROCAL_BITS) {
            return self.quotient_by_constant(a, divisor);
        }
        // Below zero, `a // b` is `~(~a // b)`.
        let is_negative = self.is_negative(a);
        let inverted = self.invert_if(is_negative, a);
        let dividend = self.bits(inverted, 0, Range::new(0, of_a.high.max(!of_a.low)));
        let quotient = self.long_division(dividend, b);
        self.invert_if(is_negative, quotient)
    }

    /// A product with the reciprocal, which is exact with this many bits.
    fn quotient_by_constant(&mut self, a: Value, divisor: i128) -> Value {
        let (least, one) = (Integer::div_floor(&self.range(a).low, &divisor).min(0), self.constant(1));
        let raised = self.sum(&[(a, 1), (one, -least * divisor)]);
        let most = self.range(raised).high;
        let is_exact = |shift: &u32| (-(1i128 << shift)).rem_euclid(divisor) * most < 1 << shift;
        let shift = (0..).find(is_exact).expect("a long enough reciprocal is exact");
        let scaled = self.sum(&[(raised, Integer::div_ceil(&(1i128 << shift), &divisor))]);
        let quotient = self.shift_right(scaled, shift);
        self.sum(&[(quotient, 1), (one, least)])
    }

    /// Neither is negative.
    fn long_division(&mut self, dividend: Value, divisor: Value) -> Value {
        let (of_divisor, mut quotient) = (self.range(divisor), self.constant(0));
        let bits = Range::only(self.range(dividend).high / of_divisor.low).bits();
        let mut remainder = self.shift_right(dividend, bits);
        for index in (0..bits).rev() {
            let next = self.bit(dividend, index);
            (quotient, remainder) =
                self.next_digit(quotient, Cell::Append(remainder, next, 1), divisor, of_divisor.high - 1);
        }
        quotient
    }

    /// Digit by digit, two bits of the operand at a time.
    pub fn square_root(&mut self, a: Value) -> Value {
        let (mut root, mut remainder, one) = (self.constant(0), self.constant(0), self.constant(1));
        for pair in (0..self.range(a).bits().div_ceil(2)).rev() {
            let (next, step) =
                (self.bits(a, 2 * pair as i32, Range::new(0, 3)), self.build(Cell::Append(root, one, 2)));
            (root, remainder) =
                self.next_digit(root, Cell::Append(remainder, next, 2), step, 4 * self.range(root).high + 2);
        }
        root
    }

    /// Takes `step` from `rest` if it fits. Returns `digits` with a bit for that, and what is left, which is `most` at most.
    fn next_digit(&mut self, digits: Value, rest: Cell, step: Value, most: i128) -> (Value, Value) {
        let (rest, one) = (self.build(rest), self.constant(1));
        let less = self.build(Cell::Subtract(rest, step));
        let is_short = self.is_negative(less);
        let (digit, left) = (self.build(Cell::Bitwise(Bitwise::Xor, is_short, one)), self.choose(is_short, rest, less));
        (self.build(Cell::Append(digits, digit, 1)), self.narrow(left, Range::new(0, most)))
    }
}
