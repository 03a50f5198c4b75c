//! Comparisons, and what a branch may assume of them.

use super::builder::Builder;
use crate::error::Mistake;
use crate::graph::{Id, Op};
use crate::range::Range;

/// The facts from before a branch.
pub(crate) struct Branch(usize);

impl Builder {
    pub fn less(&mut self, a: Id, b: Id) -> Result<Id, Mistake> {
        let difference = self.sum([(a, 1), (b, -1)])?;
        let Range { low, high } = self.range(difference);
        self.operation(Op::Less(a, b), Range::new((high < 0).into(), (low < 0).into()))
    }

    pub fn equal(&mut self, a: Id, b: Id) -> Result<Id, Mistake> {
        let difference = self.sum([(a, 1), (b, -1)])?;
        let (range, zero) = (self.range(difference), Range::only(0));
        self.operation(Op::Equal(a.min(b), a.max(b)), Range::new((range == zero).into(), range.contains(zero).into()))
    }

    /// Python's `not`.
    pub fn not(&mut self, a: Id) -> Result<Id, Mistake> {
        match self.graph[a].op {
            Op::Not(inner) => self.narrowed(inner),
            _ if self.range(a) == Range::BOOLEAN => self.operation(Op::Not(a), Range::BOOLEAN),
            _ => {
                let zero = self.constant(0)?;
                self.equal(a, zero)
            }
        }
    }

    /// Python's `bool`.
    pub fn truth(&mut self, a: Id) -> Result<Id, Mistake> {
        if self.range(a) == Range::BOOLEAN {
            return Ok(a);
        }
        let is_zero = self.not(a)?;
        self.not(is_zero)
    }

    /// Until [`Builder::leave`], values are those of a branch that is taken only where the truth of `condition` is `holds`.
    pub fn enter(&mut self, condition: Id, holds: bool) -> Result<Branch, Mistake> {
        let (branch, mut pending) = (Branch(self.facts.len()), vec![(condition, holds)]);
        while let Some((condition, holds)) = pending.pop() {
            self.spend(1)?;
            pending.extend(self.assume(condition, holds));
        }
        Ok(branch)
    }

    pub fn leave(&mut self, branch: Branch) {
        self.facts.truncate(branch.0);
    }

    /// Returns the conditions that follow from this one.
    fn assume(&mut self, condition: Id, holds: bool) -> Vec<(Id, bool)> {
        let (own, zero) = (self.graph.linear(condition), Range::only(0));
        if holds {
            self.facts.assume_nonzero(&own)
        } else {
            self.facts.assume_within(&own, zero)
        }
        match self.graph[condition].op {
            Op::Not(inner) => return vec![(inner, !holds)],
            // These two are what `and` and `or` become.
            Op::Choice(first, second, otherwise) if holds && self.range(otherwise) == zero => {
                return vec![(first, true), (second, true)];
            }
            Op::Choice(first, taken, second) if !holds && !self.range(taken).contains(zero) => {
                return vec![(first, false), (second, false)];
            }
            Op::Less(a, b) if holds => self.assume_difference(a, b, Range::new(Range::ANY.low, -1)),
            Op::Less(a, b) => self.assume_difference(a, b, Range::new(0, Range::ANY.high)),
            Op::Equal(a, b) if holds => self.assume_difference(a, b, zero),
            Op::Equal(a, b) => self.facts.assume_nonzero(&self.graph.linear(a).plus(&self.graph.linear(b), -1)),
            _ => {}
        }
        Vec::new()
    }

    /// `a - b` lies in `range`, which also bounds each by the other.
    fn assume_difference(&mut self, a: Id, b: Id, range: Range) {
        let (sum_a, sum_b, of_a, of_b) = (self.graph.linear(a), self.graph.linear(b), self.range(a), self.range(b));
        let range = (of_a - of_b).within(range);
        self.facts.assume_within(&sum_a, of_a.within(of_b + range));
        self.facts.assume_within(&sum_b, of_b.within(of_a - range));
        self.facts.assume_within(&sum_a.plus(&sum_b, -1), range);
    }
}
