//! The cells of each operation of a formula.

use std::collections::HashMap;

use indexmap::IndexMap;
use tilewright_formula::{Bitwise, Graph, Id, Linear, Op, Range};

use super::cell::{Cell, Value};
use super::cells::Cells;
use super::ecp5::TABLE_BITS;

/// The terms of a sum that lie above one another in one tensor, or else one term by itself.
#[derive(PartialEq, Eq, Hash)]
enum Column {
    Of { tensor: usize, channel: usize, offset: i32 },
    Alone(Id),
}

/// One lane of a stage.
pub(super) struct Lane<'a> {
    pub graph: &'a Graph,
    pub values: HashMap<Id, Value>,
}

impl Lane<'_> {
    /// Any operation on other values, which have been built.
    pub fn build(&self, cells: &mut Cells, id: Id) -> Value {
        let of = |id: &Id| self.values[id];
        match &self.graph[id].op {
            Op::Param(_) | Op::Position(_) | Op::Size(_) | Op::Read(_) | Op::Entry(..) => {
                unreachable!("the stage supplies these")
            }
            Op::Sum(sum) => self.sum(cells, sum),
            Op::Product(a, b) => cells.product(of(a), of(b)),
            Op::Quotient(a, b) => cells.quotient(of(a), of(b)),
            Op::ShiftLeft(a, b) => barrel_shift(cells, of(a), of(b), Cells::shift_left, self.graph[id].range),
            Op::ShiftRight(a, b) => barrel_shift(cells, of(a), of(b), Cells::shift_right, self.graph[id].range),
            Op::Bitwise(operator, a, b) => bitwise(cells, *operator, of(a), of(b)),
            Op::Less(a, b) => less(cells, of(a), of(b)),
            Op::Equal(a, b) => cells.build(Cell::Equal(of(a), of(b))),
            Op::Not(a) => not(cells, of(a)),
            Op::Choice(condition, a, b) => cells.choose(of(condition), of(a), of(b)),
            Op::SquareRoot(a) => cells.square_root(of(a)),
            Op::Lookup(entries, index) => look_up(cells, entries, of(index)),
        }
    }

    fn sum(&self, cells: &mut Cells, sum: &Linear) -> Value {
        let mut terms = Vec::from_iter(&sum.terms);
        let read = |id: Id| if let Op::Read(read) = self.graph[id].op { Some(read) } else { None };
        terms.sort_by_key(|(id, _)| read(**id).map(|read| read.offset));
        let mut columns = IndexMap::<Column, Vec<(Value, i128)>>::new();
        for (&id, &factor) in terms {
            let column = read(id).map_or(Column::Alone(id), |read| Column::Of {
                tensor: read.tensor,
                channel: read.channel,
                offset: read.offset[0],
            });
            columns.entry(column).or_default().push((self.values[&id], factor));
        }
        let constant = vec![(cells.constant(sum.constant), 1)];
        cells.sum_by_columns(columns.into_values().chain([constant]))
    }
}

fn not(cells: &mut Cells, a: Value) -> Value {
    let one = cells.constant(1);
    cells.build(Cell::Bitwise(Bitwise::Xor, a, one))
}

/// The bounds of most clamps need only the sign, or the upper bits.
fn less(cells: &mut Cells, a: Value, b: Value) -> Value {
    let (of_a, of_b) = (cells.range(a), cells.range(b));
    match of_a.value().and_then(|bound| u128::try_from(bound + 1).ok()) {
        _ if of_b == Range::only(0) => cells.is_negative(a),
        Some(power) if power.is_power_of_two() && !of_b.is_signed() => {
            let (upper, zero) = (cells.shift_right(b, power.ilog2()), cells.constant(0));
            let fits = cells.build(Cell::Equal(upper, zero));
            not(cells, fits)
        }
        _ => cells.build(Cell::Less(a, b)),
    }
}

/// A mask of low bits is only wiring.
fn bitwise(cells: &mut Cells, operator: Bitwise, a: Value, b: Value) -> Value {
    for (value, mask) in [(a, b), (b, a)] {
        if let Some(mask) =
            cells.range(mask).value().filter(|&mask| operator == Bitwise::And && mask > 0 && mask & (mask + 1) == 0)
        {
            return cells.bits(value, 0, Range::new(0, mask));
        }
    }
    cells.build(Cell::Bitwise(operator, a, b))
}

/// A multiplexer for each bit of `count`. The result lies in `range`.
fn barrel_shift(
    cells: &mut Cells,
    value: Value,
    count: Value,
    shift: fn(&mut Cells, Value, u32) -> Value,
    range: Range,
) -> Value {
    // No value is as wide as this, so a longer shift to the right gives the same. The range allows none to the left.
    const LONGEST: i128 = 127;
    let (counts, range) = (cells.range(count), range.hull(cells.range(value)));
    if let Some(count) = counts.value() {
        return shift(cells, value, count.min(LONGEST) as u32);
    }
    (0..counts.bits()).fold(value, |value, index| {
        let (shifted, is_set) = (shift(cells, value, (1 << index).min(LONGEST) as u32), cells.bit(count, index));
        let chosen = cells.choose(is_set, shifted, value);
        cells.narrow(chosen, range)
    })
}

fn look_up(cells: &mut Cells, entries: &[i128], index: Value) -> Value {
    if entries.len() <= 1 << TABLE_BITS {
        return cells.build(Cell::Table(entries.into(), index));
    }
    let top_bit = (entries.len() - 1).ilog2();
    let (lower, upper) = entries.split_at(1 << top_bit);
    let (lower, upper, is_upper) =
        (look_up(cells, lower, index), look_up(cells, upper, index), cells.bit(index, top_bit));
    cells.choose(is_upper, upper, lower)
}
