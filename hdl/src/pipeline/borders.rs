//! What a stage reads at the borders of a tensor.
//!
//! Whether a place lies outside depends on the position, which changes as the sweep goes. So each place that can is a
//! multiplexer, over the distances at which the border can be. With `reflect` and a reach of 2:
//!
//! ```text
//! the history        a b c d e
//! to read `e`        the tensor ends at d: take c     it ends at c: take a     else take e
//! ```
//!
//! A row is padded once, before the line buffers. The rows above and below a tensor are chosen after them, by each stage.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use tilewright_formula::{Bitwise, Border};
use tilewright_model::Halo;

use super::cell::{Cell, Value};
use super::cells::Cells;
use super::lags::Distance;
use super::places::Place;

/// One channel of a tensor, as one reader gets it.
pub(super) struct Padded {
    pub places: Vec<Place>,
    /// From the tensor's position to the element under the reader's first lane.
    pub lead: Distance,
    /// How far outside its rows it is read.
    pub margin: Halo,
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

impl Padded {
    /// The element at `offset` from the one under the reader's first lane, padded on `axes`. `history` gives it unpadded.
    pub fn read(
        &mut self,
        cells: &mut Cells,
        mut axes: Range<usize>,
        offset: Distance,
        history: &mut dyn FnMut(&mut Cells, Distance) -> Value,
    ) -> Value {
        let Some(axis) = axes.next() else {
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
        let mut options = vec![(None, self.read(cells, axes.clone(), offset, history))];
        for (distance, condition) in stand_ins {
            let mut moved = offset;
            moved[axis] += distance.unwrap_or(0);
            let value = self.constant.unwrap_or_else(|| self.read(cells, axes.clone(), moved, history));
            options.push((Some(condition), value));
        }
        let value = one_of(cells, &options).1;
        *self.known.entry((axis, offset)).or_insert(value)
    }

    /// A slice matters only where the one that reads it lies inside the tensor. Any lane of a row can be any distance out.
    fn overhangs(&self, cells: &mut Cells, axis: usize, offset: i32) -> Vec<Overhang> {
        let Place { position, to_last, .. } = self.places[axis];
        let (before, after) =
            if axis == 0 { (self.margin.before[0] as i32, self.margin.after[0] as i32) } else { (-offset, offset) };
        let inwards = (1..=before).chain(-after..0);
        let overhang = |inwards: i32| {
            let border = self.lead[axis] + offset + inwards;
            let (count, wanted) = if inwards > 0 { (position, -border) } else { (to_last, border) };
            Overhang { condition: cells.is_count(count, wanted), inwards }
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
