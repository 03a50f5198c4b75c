//! Python's arithmetic operators, other than `+` and `-`.

use num_integer::Integer;

use super::builder::Builder;
use crate::error::{Mistake, refuse};
use crate::graph::{Bitwise, Id, Op};
use crate::limits;
use crate::range::Range;

impl Builder {
    pub fn product(&mut self, a: Id, b: Id) -> Result<Id, Mistake> {
        let (of_a, of_b) = (self.range(a), self.range(b));
        match (of_a.value(), of_b.value()) {
            (Some(factor), _) => self.sum([(b, factor)]),
            (_, Some(factor)) => self.sum([(a, factor)]),
            _ if a == b => self.operation(Op::Product(a, a), of_a.magnitude() * of_a.magnitude()),
            _ => self.operation(Op::Product(a.min(b), a.max(b)), of_a * of_b),
        }
    }

    pub fn power(&mut self, base: Id, exponent: Id) -> Result<Id, Mistake> {
        let Some(exponent) = self.value(exponent) else {
            return refuse("an exponent must be constant; for a power of two, write 1 << n");
        };
        if exponent < 0 {
            return refuse("a negative exponent gives a float, and formulas compute with integers; divide with //");
        }
        let one = self.constant(1)?;
        (0..Range::only(exponent).bits()).rev().try_fold(one, |power, bit| {
            let square = self.product(power, power)?;
            if exponent >> bit & 1 == 1 { self.product(square, base) } else { Ok(square) }
        })
    }

    /// The divisor's negative part and its positive part, as far as it has them.
    fn divisors(&self, divisor: Id) -> Result<Vec<Range>, Mistake> {
        let range = self.range(divisor);
        if range == Range::only(0)
            || range.contains(Range::only(0)) && !self.facts.is_nonzero(&self.graph.linear(divisor))
        {
            return refuse(format!(
                "the divisor is {range}, so it can be 0; write `n // d if d else 0`, or divide by max(d, 1)"
            ));
        }
        let parts = [Range::new(range.low, range.high.min(-1)), Range::new(range.low.max(1), range.high)];
        Ok(parts.into_iter().filter(|part| part.low <= part.high).collect())
    }

    fn exponent_of_two(&self, id: Id) -> Option<u32> {
        self.value(id)
            .and_then(|value| u128::try_from(value).ok())
            .filter(|value| value.is_power_of_two())
            .map(u128::ilog2)
    }

    pub fn quotient(&mut self, a: Id, b: Id) -> Result<Id, Mistake> {
        if let Some(bits) = self.exponent_of_two(b) {
            let bits = self.constant(bits.into())?;
            return self.shift_right(a, bits);
        }
        let of_part = |part| self.range(a).combine(part, |a, b| Integer::div_floor(&a, &b));
        let range = self.divisors(b)?.into_iter().map(of_part).reduce(Range::hull).expect("a divisor has a part");
        self.operation(Op::Quotient(a, b), range)
    }

    /// It has the sign of the divisor.
    pub fn remainder(&mut self, a: Id, b: Id) -> Result<Id, Mistake> {
        if let Some(bits) = self.exponent_of_two(b) {
            let mask = self.constant((1 << bits) - 1)?;
            return self.bitwise(Bitwise::And, a, mask);
        }
        let quotient = self.quotient(a, b)?;
        let (whole, of_a, of_b) = (self.product(quotient, b)?, self.range(a), self.range(b));
        let most = if of_a.is_signed() || of_b.is_signed() { of_b.high - 1 } else { of_a.high.min(of_b.high - 1) };
        self.sum_within([(a, 1), (whole, -1)], Range::new((of_b.low + 1).min(0), most.max(0)))
    }

    fn shift_count(&self, count: Id) -> Result<Range, Mistake> {
        match self.range(count) {
            range if range.is_signed() => {
                refuse(format!("the shift count is {range}, so it can be negative; write max(n, 0)"))
            }
            range => Ok(range),
        }
    }

    pub fn shift_left(&mut self, a: Id, count: Id) -> Result<Id, Mistake> {
        let factor = |count: i128| 1 << count.min((limits::BITS + 1).into());
        let counts = self.shift_count(count)?;
        match counts.value() {
            Some(count) => self.sum([(a, factor(count))]),
            None => self.operation(
                Op::ShiftLeft(a, count),
                self.range(a) * Range::new(factor(counts.low), factor(counts.high)),
            ),
        }
    }

    pub fn shift_right(&mut self, a: Id, count: Id) -> Result<Id, Mistake> {
        let counts = self.shift_count(count)?;
        if counts == Range::only(0) {
            return Ok(a);
        }
        self.operation(
            Op::ShiftRight(a, count),
            self.range(a).combine(counts, |a, count| a >> count.min(limits::BITS.into())),
        )
    }

    pub fn bitwise(&mut self, operator: Bitwise, a: Id, b: Id) -> Result<Id, Mistake> {
        let (of_a, of_b) = (self.range(a), self.range(b));
        let mut range = match of_a.value().zip(of_b.value()) {
            Some((a, b)) => Range::only(operator.apply(a, b)),
            None => of_a.bitwise(of_b),
        };
        for mask in [of_a, of_b].into_iter().filter(|mask| operator == Bitwise::And && !mask.is_signed()) {
            range = range.within(Range::new(0, mask.high));
        }
        self.operation(Op::Bitwise(operator, a.min(b), a.max(b)), range)
    }

    pub fn square_root(&mut self, a: Id) -> Result<Id, Mistake> {
        match self.range(a) {
            range if range.is_signed() => {
                refuse(format!("this is the root of a number {range}, which can be negative; write max(n, 0)"))
            }
            Range { low, high } => self.operation(Op::SquareRoot(a), Range::new(low.isqrt(), high.isqrt())),
        }
    }
}
