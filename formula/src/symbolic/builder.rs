//! Adds values to the graph, each with the narrowest range that is known for it.

use super::facts::Facts;
use crate::error::{Mistake, refuse};
use crate::graph::{Graph, Id, Linear, Node, Op};
use crate::limits;
use crate::range::Range;

#[derive(Default)]
pub(crate) struct Builder {
    pub graph: Graph,
    pub(super) facts: Facts,
    steps: usize,
}

pub(super) fn check_width(range: Range) -> Result<Range, Mistake> {
    if range.bits() > limits::BITS {
        return refuse(format!(
            "this can need more than {} bits, which is the limit; shift or clamp what goes into it",
            limits::BITS
        ));
    }
    Ok(range)
}

impl Builder {
    /// Counts work towards the limit.
    pub fn spend(&mut self, steps: usize) -> Result<(), Mistake> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > limits::STEPS {
            return refuse(format!(
                "with their loops unrolled, the formulas have more than {} terms, which is the limit",
                limits::STEPS
            ));
        }
        Ok(())
    }

    pub fn range(&self, id: Id) -> Range {
        self.graph[id].range
    }

    pub fn value(&self, id: Id) -> Option<i128> {
        self.range(id).value()
    }

    pub fn constant(&mut self, constant: i128) -> Result<Id, Mistake> {
        let range = check_width(Range::only(constant))?;
        Ok(self.graph.insert(Node { op: Op::Sum(Linear { constant, ..Linear::default() }), range }))
    }

    /// Any operation but a sum.
    pub fn operation(&mut self, op: Op, range: Range) -> Result<Id, Mistake> {
        self.spend(1)?;
        if let Some(value) = check_width(range)?.value() {
            return self.constant(value);
        }
        let id = self.graph.insert(Node { op, range });
        self.narrowed(id)
    }

    /// `id` as the conditions around this branch know it.
    pub fn narrowed(&mut self, id: Id) -> Result<Id, Mistake> {
        if self.facts.len() == 0 { Ok(id) } else { self.sum([(id, 1)]) }
    }

    /// Values times factors.
    pub fn sum(&mut self, terms: impl IntoIterator<Item = (Id, i128)>) -> Result<Id, Mistake> {
        self.sum_within(terms, Range::ANY)
    }

    /// The same, where the caller knows more of the range.
    pub fn sum_within(&mut self, terms: impl IntoIterator<Item = (Id, i128)>, known: Range) -> Result<Id, Mistake> {
        let (mut sum, mut of_operands) = (Linear::default(), Range::only(0));
        for (id, factor) in terms {
            let own = self.graph.linear(id);
            self.spend(1 + own.terms.len() * (1 + self.facts.len() / 8) / 4)?;
            of_operands = check_width(of_operands + self.range(id) * Range::only(factor))?;
            sum = sum.plus(&own, factor);
        }
        // Terms that cancel make this narrower than the operands' ranges do, and branches make those narrower than this.
        let (mut of_terms, mut widest) = (Range::only(sum.constant), Range::only(sum.constant).magnitude());
        for (&id, &factor) in &sum.terms {
            of_terms = of_terms + self.facts.narrow(&self.graph.linear(id), self.range(id)) * Range::only(factor);
            widest = widest + (self.range(id) * Range::only(factor)).magnitude();
        }
        check_width(widest)?;

        let range = self.facts.narrow(&sum, of_terms.within(of_operands).within(known));
        match (range.value(), Vec::from_iter(sum.terms.iter().take(2)).as_slice()) {
            (Some(value), _) => self.constant(value),
            (None, &[(&id, 1)]) if sum.constant == 0 && range == self.range(id) => Ok(id),
            (None, _) => Ok(self.graph.insert(Node { op: Op::Sum(sum), range })),
        }
    }

    /// Sets the facts aside, until [`Builder::restore`] gets them back.
    pub fn forget(&mut self) -> Facts {
        std::mem::take(&mut self.facts)
    }

    pub fn restore(&mut self, facts: Facts) {
        self.facts = facts;
    }
}
