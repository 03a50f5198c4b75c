//! What a stage reads at the borders of a tensor.
//!
//! Whether a place lies outside depends on the position, which changes in every cycle. So each place that can is a
//! multiplexer, over the distances at which the border can be. With `reflect` and a reach of 2:
//!
//! ```text
//! the history        a b c d e
//! to read `e`        the tensor ends at d: take c     it ends at c: take a     else take e
//! ```

use std::collections::HashMap;

use indexmap::IndexMap;
use tilewright_formula::{Bitwise, Border, Range};
use tilewright_model::Halo;

use super::cells::{Cell, Cells, Value};
use super::lags::Distance;

/// Where a group of results lies on one axis. Both count modulo the width of a position.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub position: Value,
    pub to_last: Value,
    /// The extent less one.
    pub last: Value,
}

/// One channel of a tensor, as one stage reads it.
pub(super) struct Padded<'a> {
    pub places: &'a [Place],
    pub lanes: i32,
    /// From the position of the results to that of the stage's first lane.
    pub lead: Distance,
    /// How far the stage reads.
    pub reach: Halo,
    pub border: Border,
    /// What stands outside, unless the border mirrors.
    pub constant: Option<Value>,
    pub known: HashMap<(usize, Distance), Value>,
}

/// One way in which a place can lie outside: the tensor's first or last element is `inwards` from it.
struct Overhang {
    condition: Value,
    inwards: i32,
}

impl Padded<'_> {
    /// The element at `offset` from the stage's first lane, padded on the first `axes` axes. `history` gives it unpadded.
    pub fn read(
        &mut self,
        cells: &mut Cells,
        axes: usize,
        offset: Distance,
        history: &mut dyn FnMut(&mut Cells, Distance) -> Value,
    ) -> Value {
        let Some(axis) = self.places.len().checked_sub(axes).filter(|_| axes > 0) else {
            return history(cells, offset);
        };
        if let Some(&value) = self.known.get(&(axis, offset)) {
            return value;
        }
        // The conditions under which each other element stands in, by its distance. A constant has none.
        let mut stand_ins = IndexMap::<Option<i32>, Value>::new();
        for overhang in self.overhangs(cells, axis, offset[axis]) {
            for (condition, distance) in self.stand_ins(cells, axis, overhang) {
                let earlier = stand_ins.get(&distance).copied();
                stand_ins.insert(
                    distance,
                    earlier.map_or(condition, |earlier| cells.build(Cell::Bitwise(Bitwise::Or, earlier, condition))),
                );
            }
        }
        let mut options = vec![(None, self.read(cells, axes - 1, offset, history))];
        for (distance, condition) in stand_ins {
            let mut moved = offset;
            moved[axis] += distance.unwrap_or(0);
            let value = self.constant.unwrap_or_else(|| self.read(cells, axes - 1, moved, history));
            options.push((Some(condition), value));
        }
        let value = one_of(cells, &options).1;
        *self.known.entry((axis, offset)).or_insert(value)
    }

    /// It matters only where some lane that reads the place lies inside the tensor.
    fn overhangs(&self, cells: &mut Cells, axis: usize, offset: i32) -> Vec<Overhang> {
        let (Place { position, to_last, .. }, last_lane) =
            (self.places[axis], if axis == 0 { self.lanes - 1 } else { 0 });
        let (before, after) = (self.reach.before[axis] as i32, self.reach.after[axis] as i32);
        let inwards = (1..=before.min(last_lane - offset)).chain(-after.min(offset)..0);
        let overhang = |inwards: i32| {
            let border = i128::from(self.lead[axis] + offset + inwards);
            let (count, wanted) = if inwards > 0 { (position, -border) } else { (to_last, border) };
            let wanted = cells.constant(wanted & Range::of_bits(cells.range(count).bits(), false).high);
            Overhang { condition: cells.build(Cell::Equal(count, wanted)), inwards }
        };
        inwards.map(overhang).collect()
    }

    /// A reflection that is longer than the tensor turns round at its other end, so it depends on the extent too.
    fn stand_ins(
        &self,
        cells: &mut Cells,
        axis: usize,
        Overhang { condition, inwards }: Overhang,
    ) -> Vec<(Value, Option<i32>)> {
        if self.border != Border::Reflect {
            return vec![(condition, self.constant.is_none().then_some(inwards))];
        }
        let (depth, last) = (i64::from(inwards.abs()), self.places[axis].last);
        let with_extent = |extent: i64| {
            let bound = cells.constant((extent - 1).into());
            let has_extent = match extent > depth {
                true => {
                    let below = cells.constant((depth - 1).into());
                    cells.build(Cell::Less(below, last))
                }
                false => cells.build(Cell::Equal(last, bound)),
            };
            let from_border = Border::Reflect.source(-depth, extent).expect("a mirror has an element for every place");
            (
                cells.build(Cell::Bitwise(Bitwise::And, condition, has_extent)),
                Some(inwards + inwards.signum() * from_border as i32),
            )
        };
        (1..=depth + 1).map(with_extent).collect()
    }
}

/// A balanced tree over options of which at most one has its condition at 1. The first has none, and is taken otherwise.
fn one_of(cells: &mut Cells, options: &[(Option<Value>, Value)]) -> (Option<Value>, Value) {
    let (lower, upper) = options.split_at(options.len() / 2);
    if lower.is_empty() {
        return upper[0];
    }
    let ((is_lower, lower), (is_upper, upper)) = (one_of(cells, lower), one_of(cells, upper));
    let is_upper = is_upper.expect("only the first option has no condition");
    (
        is_lower.map(|is_lower| cells.build(Cell::Bitwise(Bitwise::Or, is_lower, is_upper))),
        cells.choose(is_upper, upper, lower),
    )
}
