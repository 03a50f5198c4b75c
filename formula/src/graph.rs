//! What formulas compute, as operations on integers. No loop or list is left in it, and no operation is there twice.

use std::collections::BTreeMap;
use std::ops::Index;

use indexmap::IndexSet;
use num_integer::Integer;
use tilewright_model::MAX_RANK;

use crate::range::Range;

/// A value. Its operands have lower ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub(crate) usize);

/// An operation, and the range of its result.
///
/// Inside a branch, the range holds only where that branch is taken. Elsewhere the result may be anything, even that of a
/// division by zero, since nothing uses it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Node {
    pub op: Op,
    pub range: Range,
}

/// What Python means by each, on integers without bound.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The parameter with this index.
    Param(usize),
    /// Where on this axis the element lies that is being defined.
    Position(usize),
    /// The extent on this axis.
    Size(usize),
    /// An element of an input or of an earlier stage.
    Read(Read),
    /// The entry of the table with this number, at an index that counts through all its axes.
    Entry(usize, Id),
    /// A sum, a constant, or another value with a narrower range.
    Sum(Linear),
    /// Of two values, neither of them constant.
    Product(Id, Id),
    /// `//`.
    Quotient(Id, Id),
    /// `<<`, by an amount that is not constant.
    ShiftLeft(Id, Id),
    /// `>>`.
    ShiftRight(Id, Id),
    /// `&`, `|` or `^`.
    Bitwise(Bitwise, Id, Id),
    /// `<`, as 0 or 1.
    Less(Id, Id),
    /// `==`, as 0 or 1.
    Equal(Id, Id),
    /// `not`, of 0 or 1.
    Not(Id),
    /// The second if the first is 1, and the third if it is 0.
    Choice(Id, Id, Id),
    /// `isqrt`.
    SquareRoot(Id),
    /// The entry of a list at an index from 0 on.
    Lookup(Vec<i128>, Id),
}

/// An operator on each bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

/// One channel of an element near the one that is being defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    /// Its place in [`Program::tensors`](crate::Program::tensors).
    pub tensor: usize,
    /// Which channel.
    pub channel: usize,
    /// How far away it is on each axis, from the element that [`Tensor::element_under`](crate::Tensor::element_under) gives.
    pub offset: [i32; MAX_RANK],
}

/// A constant, and values times constants. None of those values is a sum itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Each value's factor, which is not 0.
    pub terms: BTreeMap<Id, i128>,
    /// What is added to them.
    pub constant: i128,
}

/// All values of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph(IndexSet<Node>);

impl Bitwise {
    /// On two's complement.
    pub fn apply(self, a: i128, b: i128) -> i128 {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }
}

impl Linear {
    /// With `other` times `factor` added.
    pub(crate) fn plus(mut self, other: &Self, factor: i128) -> Self {
        for (&id, &own) in &other.terms {
            let sum = self.terms.remove(&id).unwrap_or(0).saturating_add(own.saturating_mul(factor));
            self.terms.extend((sum != 0).then_some((id, sum)));
        }
        Self { constant: self.constant.saturating_add(other.constant.saturating_mul(factor)), ..self }
    }
}

impl Op {
    /// Its result, given the value `of` each operand, unless it comes from the job or from the element's place.
    pub(crate) fn apply(&self, of: impl Fn(Id) -> i128) -> Option<i128> {
        Some(match *self {
            Self::Param(_) | Self::Position(_) | Self::Size(_) | Self::Read(_) | Self::Entry(..) => return None,
            Self::Sum(ref sum) => sum.terms.iter().fold(sum.constant, |total, (&id, factor)| total + factor * of(id)),
            Self::Product(a, b) => of(a) * of(b),
            Self::Quotient(_, b) if of(b) == 0 => 0,
            Self::Quotient(a, b) => Integer::div_floor(&of(a), &of(b)),
            Self::ShiftLeft(a, b) => of(a) << of(b),
            Self::ShiftRight(a, b) => of(a) >> of(b).min((i128::BITS - 1).into()),
            Self::Bitwise(operator, a, b) => operator.apply(of(a), of(b)),
            Self::Less(a, b) => (of(a) < of(b)).into(),
            Self::Equal(a, b) => (of(a) == of(b)).into(),
            Self::Not(a) => 1 - of(a),
            Self::Choice(condition, a, b) => of(if of(condition) == 1 { a } else { b }),
            Self::SquareRoot(a) => of(a).isqrt(),
            Self::Lookup(ref entries, index) => entries[of(index) as usize],
        })
    }

    /// The values that it takes.
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Self::Param(_) | Self::Position(_) | Self::Size(_) | Self::Read(_) => Vec::new(),
            Self::Sum(ref sum) => sum.terms.keys().copied().collect(),
            Self::Not(a) | Self::SquareRoot(a) | Self::Lookup(_, a) | Self::Entry(_, a) => vec![a],
            Self::Product(a, b)
            | Self::Quotient(a, b)
            | Self::ShiftLeft(a, b)
            | Self::ShiftRight(a, b)
            | Self::Bitwise(_, a, b)
            | Self::Less(a, b)
            | Self::Equal(a, b) => vec![a, b],
            Self::Choice(a, b, c) => vec![a, b, c],
        }
    }
}

impl Graph {
    pub(crate) fn insert(&mut self, node: Node) -> Id {
        Id(self.0.insert_full(node).0)
    }

    /// `results` and all that they need, each after its operands.
    pub fn needed_for(&self, results: &[Id]) -> Vec<Id> {
        let mut needed = IndexSet::<Id>::from_iter(results.iter().copied());
        let mut visited = 0;
        while let Some(&id) = needed.get_index(visited) {
            needed.extend(self[id].op.operands());
            visited += 1;
        }
        needed.sort();
        needed.into_iter().collect()
    }

    /// A value as a sum, which may be of one term.
    pub(crate) fn linear(&self, id: Id) -> Linear {
        match &self[id].op {
            Op::Sum(sum) => sum.clone(),
            _ => Linear { terms: [(id, 1)].into(), constant: 0 },
        }
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.0[id.0]
    }
}
