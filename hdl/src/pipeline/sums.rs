//! Sums as trees of adders, and products as sums. A constant factor is shifts and adds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use num_integer::Integer;
use tilewright_formula::{Bitwise, Range};

use super::cell::{Cell, Value};
use super::cells::Cells;
use super::ecp5::MULTIPLIER_BITS;

/// A value that is shifted, and perhaps negated, at no cost: the adder that takes it does that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Addend {
    value: Value,
    shift: u32,
    is_negated: bool,
}

/// The fewest powers of two that make `factor` when each is added or taken away, as exponents and whether it is taken away.
fn signed_digits(mut factor: i128) -> impl Iterator<Item = (u32, bool)> {
    std::iter::from_fn(move || {
        let exponent = (factor != 0).then(|| factor.trailing_zeros())?;
        // A run of ones costs two digits, if its lowest is taken away. For 3 that is no better than adding.
        let is_negated = factor >> exponent & 3 == 3 && factor >> exponent != 3;
        factor -= if is_negated { -1 << exponent } else { 1 << exponent };
        Some((exponent, is_negated))
    })
}

impl Cells {
    /// Values times factors.
    pub fn sum(&mut self, terms: &[(Value, i128)]) -> Value {
        // Terms whose factors differ by a power of two are added first, so that they share the rest of the product.
        let (mut by_odd_factor, mut constant) = (BTreeMap::<i128, Vec<Addend>>::new(), 0);
        for &(value, factor) in terms.iter().filter(|&&(_, factor)| factor != 0) {
            if let Some(own) = self.range(value).value() {
                constant += own * factor;
                continue;
            }
            let addend = Addend { value, shift: factor.trailing_zeros(), is_negated: factor < 0 };
            by_odd_factor.entry(factor.abs() >> addend.shift).or_default().push(addend);
        }
        let mut addends = by_odd_factor.remove(&1).unwrap_or_default();
        for (factor, own) in by_odd_factor {
            let Addend { value, shift, is_negated } = self.tree(own);
            let digit = |(exponent, is_taken_away)| Addend {
                value,
                shift: shift + exponent,
                is_negated: is_negated ^ is_taken_away,
            };
            addends.extend(signed_digits(factor).map(digit));
        }
        if constant != 0 || addends.iter().all(|addend| addend.is_negated) {
            let shift = if constant == 0 { 0 } else { constant.trailing_zeros() };
            addends.push(Addend { value: self.constant(constant >> shift), shift, is_negated: false });
        }
        let total = self.tree(addends);
        self.shift_left(total.value, total.shift)
    }

    pub fn plus(&mut self, value: Value, constant: i32) -> Value {
        let one = self.constant(1);
        self.sum(&[(value, 1), (one, constant.into())])
    }

    /// A sum, where the terms of each column are added first, without their common factor. In a separable filter,
    /// neighbouring lanes then come to the same sums of columns, and share them.
    pub fn sum_by_columns(&mut self, columns: impl IntoIterator<Item = Vec<(Value, i128)>>) -> Value {
        let mut terms = Vec::new();
        for column in columns {
            let common = column.iter().fold(0, |common, (_, factor)| factor.gcd(&common)) * column[0].1.signum();
            let reduced = Vec::from_iter(column.iter().map(|&(value, factor)| (value, factor / common)));
            terms.push((self.sum(&reduced), common));
        }
        self.sum(&terms)
    }

    /// Always adds the two that are ready first, and of those the smallest, which balances the tree.
    fn tree(&mut self, addends: Vec<Addend>) -> Addend {
        let entry = |cells: &Self, order: usize, addend: Addend| {
            Reverse((cells.arrival(addend.value), cells.range(addend.value).bits() + addend.shift, order, addend))
        };
        let mut order = addends.len();
        let mut waiting =
            BinaryHeap::from_iter(addends.into_iter().enumerate().map(|(order, addend)| entry(self, order, addend)));
        loop {
            let Reverse((.., first)) = waiting.pop().expect("a sum has an addend");
            let Some(Reverse((.., second))) = waiting.pop() else { return first };
            let both = self.add(first, second);
            order += 1;
            waiting.push(entry(self, order, both));
        }
    }

    fn add(&mut self, a: Addend, b: Addend) -> Addend {
        let (shift, is_negated) = (a.shift.min(b.shift), a.is_negated && b.is_negated);
        let (a, b) = if a.is_negated == b.is_negated && a.shift > b.shift || a.is_negated && !b.is_negated {
            (b, a)
        } else {
            (a, b)
        };
        let cell = if a.is_negated == b.is_negated { Cell::Add } else { Cell::Subtract };
        let value = if b.shift > a.shift {
            // Below the shift there is nothing to add.
            let (gap, exact) = (b.shift - a.shift, self.range(a.value));
            let upper = self.shift_right(a.value, gap);
            let upper = self.build(cell(upper, b.value));
            let (joined, of_b) =
                (self.build(Cell::Append(upper, a.value, gap)), self.range(b.value) * Range::only(1 << gap));
            self.narrow(joined, if a.is_negated == b.is_negated { exact + of_b } else { exact - of_b })
        } else {
            let left = self.shift_left(a.value, a.shift - b.shift);
            self.build(cell(left, b.value))
        };
        Addend { value, shift, is_negated }
    }

    /// A product that is too wide for one multiplier is a sum of several.
    pub fn product(&mut self, a: Value, b: Value) -> Value {
        let [parts_of_a, parts_of_b] = [a, b].map(|factor| self.limbs(factor));
        let mut terms = Vec::new();
        for (&(a, weight_of_a), &(b, weight_of_b)) in itertools::iproduct!(&parts_of_a, &parts_of_b) {
            let (narrow, wide) = if (self.range(a).bits(), a) <= (self.range(b).bits(), b) { (a, b) } else { (b, a) };
            let product = if self.range(narrow) == Range::BOOLEAN {
                let zero = self.constant(0);
                self.choose(narrow, wide, zero)
            } else {
                self.build(Cell::Multiply(narrow, wide))
            };
            terms.push((product, weight_of_a * weight_of_b));
        }
        self.sum(&terms)
    }

    /// Parts that each fit a multiplier, and their weights. Only the last has the sign.
    fn limbs(&mut self, mut rest: Value) -> Vec<(Value, i128)> {
        let (mut limbs, mut weight, bits) = (Vec::new(), 1, MULTIPLIER_BITS - 1);
        while !Range::of_bits(MULTIPLIER_BITS, true).contains(self.range(rest)) {
            limbs.push((self.bits(rest, 0, Range::of_bits(bits, false)), weight));
            (rest, weight) = (self.shift_right(rest, bits), weight << bits);
        }
        limbs.push((rest, weight));
        limbs
    }

    /// `!value` where `condition` is 1.
    pub fn invert_if(&mut self, condition: Value, value: Value) -> Value {
        if self.range(condition) == Range::only(0) {
            return value;
        }
        let mask = self.bits(condition, 0, Range::new(-1, 0));
        self.build(Cell::Bitwise(Bitwise::Xor, value, mask))
    }
}
