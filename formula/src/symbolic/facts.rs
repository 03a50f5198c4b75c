//! What the conditions around a branch say of the values inside it.
//!
//! A fact is about a sum up to its constant and a common factor. So `a > b` says something of `a - b`, of `b - a + 1` and
//! of `2 * a - 2 * b` alike.

use std::collections::BTreeMap;

use num_integer::Integer;

use crate::graph::{Id, Linear};
use crate::range::Range;

#[derive(Clone, Default)]
pub(crate) struct Facts(Vec<(Terms, Fact)>);

type Terms = BTreeMap<Id, i128>;

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Within(Range),
    IsNot(i128),
}

/// Terms with no common factor, the first of them positive, and the factor by which they are those of `sum`.
fn primitive(sum: &Linear) -> Option<(Terms, i128)> {
    let factor = sum.terms.values().fold(0, |common, own| own.gcd(&common)) * sum.terms.values().next()?.signum();
    Some((sum.terms.iter().map(|(&id, own)| (id, own / factor)).collect(), factor))
}

impl Facts {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    pub fn assume_within(&mut self, sum: &Linear, range: Range) {
        let Some((terms, factor)) = primitive(sum) else { return };
        let rest = range - Range::only(sum.constant);
        let (rest, factor) = (if factor < 0 { -rest } else { rest }, factor.abs());
        let range = Range::new(Integer::div_ceil(&rest.low, &factor), Integer::div_floor(&rest.high, &factor));
        self.0.extend((range.low <= range.high).then_some((terms, Fact::Within(range))));
    }

    pub fn assume_nonzero(&mut self, sum: &Linear) {
        let root = primitive(sum).filter(|(_, factor)| sum.constant % factor == 0);
        self.0.extend(root.map(|(terms, factor)| (terms, Fact::IsNot(-sum.constant / factor))));
    }

    /// The facts about `sum`, each as one about its own value.
    fn about(&self, sum: &Linear) -> Vec<Fact> {
        let Some((terms, factor)) = primitive(sum).filter(|_| !self.0.is_empty()) else { return Vec::new() };
        let scaled = |range| range * Range::only(factor) + Range::only(sum.constant);
        let facts = self.0.iter().filter(|(own, _)| *own == terms).map(|(_, fact)| match *fact {
            Fact::Within(range) => Fact::Within(scaled(range)),
            Fact::IsNot(value) => Fact::IsNot(scaled(Range::only(value)).low),
        });
        facts.collect()
    }

    /// `range`, which is that of `sum`, without what the facts rule out.
    pub fn narrow(&self, sum: &Linear, range: Range) -> Range {
        let facts = self.about(sum);
        // Twice, since a bound can bring a value that is ruled out to the end of the range.
        facts.iter().chain(&facts).fold(range, |range, fact| match *fact {
            Fact::Within(known) => range.within(known),
            Fact::IsNot(value) if value == range.low => range.within(Range::new(value + 1, range.high)),
            Fact::IsNot(value) if value == range.high => range.within(Range::new(range.low, value - 1)),
            Fact::IsNot(_) => range,
        })
    }

    pub fn is_nonzero(&self, sum: &Linear) -> bool {
        self.about(sum).contains(&Fact::IsNot(0))
    }
}
