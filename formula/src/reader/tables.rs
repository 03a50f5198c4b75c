//! The reading of a table, at any index that provably lies inside it.

use rustpython_parser::ast::{Expr, Ranged};

use super::scope::Scope;
use super::value::{Value, check_length};
use crate::error::{Mistake, refuse};
use crate::graph::{Id, Op};
use crate::range::Range;

impl Scope<'_> {
    /// With fewer indices than the table has axes, the rest are lists.
    pub fn entry(&mut self, table: usize, indices: &[&Expr]) -> Result<Value, Mistake> {
        let named = &self.declarations.tables[table];
        if indices.len() > named.shape.len() {
            return refuse(format!(
                "these are {} indices, and `{}` has the shape {:?}",
                indices.len(),
                named.name,
                named.shape
            ));
        }
        let mut place = self.builder.constant(0)?;
        for (index, &size) in indices.iter().zip(&named.shape) {
            let own = self.index_within(index, size).map_err(|mistake| mistake.at(index.range()))?;
            place = self.builder.sum([(place, size.into()), (own, 1)])?;
        }
        self.entries(table, place, &named.shape[indices.len()..])
    }

    /// As in Python, a negative one counts from the end.
    fn index_within(&mut self, index: &Expr, size: u32) -> Result<Id, Mistake> {
        self.count_channels(index, size as usize)?;
        let (id, size) = (self.number(index)?, i128::from(size));
        let range = self.builder.range(id);
        if !Range::new(-size, size - 1).contains(range) {
            return refuse(format!(
                "this index is {range}, and the table has {size} entries there; shift it, or clamp it"
            ));
        }
        if !range.is_signed() {
            return Ok(id);
        }
        let zero = self.builder.constant(0)?;
        let is_negative = self.builder.less(id, zero)?;
        self.builder.sum_within([(id, 1), (is_negative, size)], Range::new(0, size - 1))
    }

    fn entries(&mut self, table: usize, outer: Id, shape: &[u32]) -> Result<Value, Mistake> {
        let Some((&size, inner)) = shape.split_first() else {
            let range = Range::of_element(self.declarations.tables[table].element);
            return self.builder.operation(Op::Entry(table, outer), range).map(Value::Number);
        };
        let item = |index: usize| {
            let own = self.builder.constant(index as i128)?;
            let place = self.builder.sum([(outer, size.into()), (own, 1)])?;
            self.entries(table, place, inner)
        };
        Value::list((0..check_length(size as usize)?).map(item).collect::<Result<_, _>>()?)
    }
}
