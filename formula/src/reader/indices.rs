//! What an index such as `x - 1`, `2 * x + 1`, `(x + 1) // 2` or `x // 2 * 2` reads.
//!
//! Each of them runs at some [`Rate`], and strays from it in a pattern that repeats. So one period of it tells all.

use std::collections::HashMap;

use num_integer::Integer;
use rustpython_parser::ast::Expr;

use super::scope::Scope;
use crate::error::{Mistake, refuse};
use crate::extents::Rate;
use crate::graph::{Graph, Id, Op};
use crate::limits;
use crate::range::Range;

/// At `x` it reads `stride * x // divisor + offsets[x % offsets.len()]`.
pub(super) struct Index {
    pub rate: Rate,
    pub offsets: Vec<i32>,
}

impl Scope<'_> {
    /// The operations of an index, each after its operands.
    fn operations(&mut self, expression: &Expr) -> Result<Vec<Id>, Mistake> {
        // Under `x == 0` an index would become a constant, and no longer say how far away it reads.
        let facts = self.builder.forget();
        let id = self.number(expression)?;
        self.builder.restore(facts);
        Ok(self.builder.graph.needed_for(&[id]))
    }

    pub fn followed_axis(&mut self, expression: &Expr) -> Result<Option<usize>, Mistake> {
        let needed = self.operations(expression)?;
        Ok(only_axis(&self.builder.graph, &needed))
    }

    /// An index on `axis` of a tensor that has `axes`.
    pub fn index(&mut self, axis: usize, axes: &[usize], expression: &Expr) -> Result<Index, Mistake> {
        let needed = self.operations(expression)?;
        let (name, graph) = (&self.declarations.axes[axis], &self.builder.graph);
        if needed.iter().any(|&id| matches!(graph[id].op, Op::Read(_) | Op::Param(_) | Op::Entry(..))) {
            return refuse(
                "this address depends on data, which formulas cannot do; read each place that it can be, and choose with `a if condition else b`",
            );
        }
        if only_axis(graph, &needed) != Some(axis) {
            return refuse(format!(
                "this index must follow {name}, since the axes are {}, in that order",
                self.indices_of(axes)
            ));
        }
        let wrong_form = || {
            Mistake::new(format!(
                "an index is like {name} + 1, 2 * {name} + 1 or {name} // 2, with constants up to {}; to scale by a fraction, take two stages",
                limits::PHASES
            ))
        };
        let period = period(graph, &needed).ok_or_else(wrong_form)?;
        let places = Vec::from_iter((0..=period).map(|position| place(graph, &needed, position)));
        self.builder.spend(places.len() * needed.len() / 4)?;
        let index = pattern(&places).ok_or_else(wrong_form)?;
        match index.offsets.iter().map(|offset| offset.unsigned_abs()).max() {
            Some(offset) if i128::from(offset) > limits::OFFSET => {
                refuse(format!("this reads {offset} elements away, and the limit is {}", limits::OFFSET))
            }
            _ => Ok(index),
        }
    }
}

fn only_axis(graph: &Graph, needed: &[Id]) -> Option<usize> {
    let mut axes =
        needed.iter().filter_map(|&id| if let Op::Position(axis) = graph[id].op { Some(axis) } else { None });
    let first = axes.next()?;
    axes.all(|axis| axis == first).then_some(first)
}

/// A distance over which the last of `needed` grows by the same amount, from any position.
fn period(graph: &Graph, needed: &[Id]) -> Option<i128> {
    let mut periods = HashMap::<Id, i128>::new();
    for &id in needed {
        let constant = |id: &Id| graph[*id].range.value();
        let times = |a: &Id, factor: i128| periods[a].checked_mul(factor);
        let power = |bits: i128| 2i128.checked_pow(bits.try_into().ok()?);
        let period = match &graph[id].op {
            Op::Position(_) => 1,
            Op::Sum(sum) => {
                sum.terms.keys().fold(1, |period, term| periods[term].lcm(&period).min(limits::INDEX_PERIOD + 1))
            }
            Op::Quotient(a, b) => times(a, constant(b)?.abs())?,
            Op::ShiftRight(a, b) => times(a, power(constant(b)?)?)?,
            Op::Bitwise(_, a, b) => {
                let (a, mask) = constant(b).map(|mask| (a, mask)).or(constant(a).map(|mask| (b, mask)))?;
                times(a, power(Range::only(mask).bits().into())?)?
            }
            _ => return None,
        };
        periods.insert(id, Some(period).filter(|&period| period <= limits::INDEX_PERIOD)?);
    }
    Some(periods[needed.last()?])
}

/// The last of `needed`, which have a [`period`], at `position`.
fn place(graph: &Graph, needed: &[Id], position: i128) -> i128 {
    let mut values = HashMap::<Id, i128>::new();
    for &id in needed {
        let value = graph[id].op.apply(|id| values[&id]).unwrap_or(position);
        values.insert(id, value);
    }
    values[&needed[needed.len() - 1]]
}

/// `places` are those of one period, and the first of the next.
fn pattern(places: &[i128]) -> Option<Index> {
    let period = places.len() - 1;
    let (rise, run) = (places[period] - places[0], period as i128);
    let [stride, divisor] = [rise, run].map(|each| each / rise.gcd(&run));
    if stride.min(divisor) != 1 || stride.max(divisor) > limits::PHASES.into() {
        return None;
    }
    let offset =
        |(position, place): (i128, &i128)| (place - position * stride / divisor).clamp(-1 << 30, 1 << 30) as i32;
    let mut offsets = Vec::from_iter((0..).zip(&places[..period]).map(offset));
    let repeats = |length: &usize| period.is_multiple_of(*length) && offsets[*length..] == offsets[..period - length];
    offsets.truncate((1..period).find(repeats).unwrap_or(period));
    Some(Index { rate: Rate { stride: stride as u32, divisor: divisor as u32 }, offsets })
}
