//! Values that are one of several: by a condition, by their order, or by an index.

use super::builder::Builder;
use crate::error::Mistake;
use crate::graph::{Id, Op};
use crate::range::Range;

impl Builder {
    /// `condition` is 0 or 1.
    pub fn choice(&mut self, condition: Id, a: Id, b: Id) -> Result<Id, Mistake> {
        self.choice_within(condition, a, b, self.range(a).hull(self.range(b)))
    }

    fn choice_within(&mut self, condition: Id, a: Id, b: Id, range: Range) -> Result<Id, Mistake> {
        match self.value(condition) {
            Some(0) => Ok(b),
            Some(_) => Ok(a),
            None if a == b => Ok(a),
            None => self.operation(Op::Choice(condition, a, b), range),
        }
    }

    pub fn magnitude(&mut self, a: Id) -> Result<Id, Mistake> {
        let zero = self.constant(0)?;
        let (is_negative, negated) = (self.less(a, zero)?, self.sum([(a, -1)])?);
        self.choice_within(is_negative, negated, a, self.range(a).magnitude())
    }

    /// The lesser and the greater, which share one comparison.
    pub fn ordered(&mut self, a: Id, b: Id) -> Result<[Id; 2], Mistake> {
        // Either will do at a tie, and `255 < a` takes no carry chain.
        if self.value(b).is_some_and(|bound| bound % 2 == 1) && self.value(a).is_none() {
            return self.ordered(b, a);
        }
        let (is_less, of_a, of_b) = (self.less(a, b)?, self.range(a), self.range(b));
        let lesser = self.choice_within(is_less, a, b, of_a.combine(of_b, i128::min))?;
        Ok([lesser, self.choice_within(is_less, b, a, of_a.combine(of_b, i128::max))?])
    }

    /// The least of `values` or, with `side` at 1, the greatest, by a balanced tree. There is at least one.
    pub fn extreme(&mut self, values: &[Id], side: usize) -> Result<Id, Mistake> {
        if let [only] = values {
            return Ok(*only);
        }
        let (left, right) = values.split_at(values.len() / 2);
        let (left, right) = (self.extreme(left, side)?, self.extreme(right, side)?);
        Ok(self.ordered(left, right)?[side])
    }

    /// Batcher's odd-even merge sort. Where only one place is used, as by a median, much of it is never built.
    pub fn sorted(&mut self, mut values: Vec<Id>) -> Result<Vec<Id>, Mistake> {
        let count = values.len();
        for run in (0..count.next_power_of_two().ilog2()).map(|level| 1usize << level) {
            for distance in (0..=run.ilog2()).rev().map(|level| 1usize << level) {
                let starts = (distance % run..count).step_by(2 * distance);
                let pairs = starts.flat_map(|start| start..start + distance).map(|low| (low, low + distance));
                for (low, high) in pairs.filter(|&(low, high)| high < count && low / (2 * run) == high / (2 * run)) {
                    [values[low], values[high]] = self.ordered(values[low], values[high])?;
                }
            }
        }
        Ok(values)
    }

    /// The option at `index`, whose range is that of their places.
    pub fn select(&mut self, options: &[Id], index: Id) -> Result<Id, Mistake> {
        self.spend(options.len() / 16)?;
        if let Some(entries) = options.iter().map(|&option| self.value(option)).collect::<Option<Vec<_>>>() {
            let range =
                entries.iter().map(|&entry| Range::only(entry)).reduce(Range::hull).expect("an index has a place");
            return self.operation(Op::Lookup(entries, index), range);
        }
        self.select_from(options, 0, index)
    }

    fn select_from(&mut self, options: &[Id], first: usize, index: Id) -> Result<Id, Mistake> {
        if let [only] = options {
            return Ok(*only);
        }
        let middle = options.len() / 2;
        let (lower, upper) = (
            self.select_from(&options[..middle], first, index)?,
            self.select_from(&options[middle..], first + middle, index)?,
        );
        let bound = self.constant((first + middle) as i128)?;
        let is_lower = self.less(index, bound)?;
        self.choice(is_lower, lower, upper)
    }
}
