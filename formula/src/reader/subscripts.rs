//! Square brackets: the reading of a tensor, of a table or of a list.

use std::iter::successors;

use rustpython_parser::ast::{Expr, ExprSubscript, Ranged};
use tilewright_model::MAX_RANK;

use super::scope::Scope;
use super::value::Value;
use crate::declarations::Border;
use crate::error::{Mistake, refuse};
use crate::graph::{Id, Op, Read};
use crate::program::Tensor;
use crate::range::Range;

/// What stands between the brackets, item by item.
pub(super) fn indices(subscript: &ExprSubscript) -> &[Expr] {
    subscript.slice.as_tuple_expr().map_or(std::slice::from_ref(&subscript.slice), |tuple| &tuple.elts)
}

impl Scope<'_> {
    pub fn subscript(&mut self, subscript: &ExprSubscript) -> Result<Value, Mistake> {
        if let Some(tensor) = subscript.value.as_name_expr().and_then(|name| self.tensor(&name.id)) {
            return self.read(tensor, indices(subscript));
        }
        // `table[i][j]` is `table[i, j]`, and not a choice among all of `table[i]`.
        let chain = Vec::from_iter(successors(Some(subscript), |outer| outer.value.as_subscript_expr()));
        if let Some(table) = chain[chain.len() - 1].value.as_name_expr().and_then(|name| self.table(&name.id)) {
            return self.entry(table, &Vec::from_iter(chain.into_iter().rev().flat_map(indices)));
        }
        let list = self.evaluate(&subscript.value)?;
        if subscript.slice.is_tuple_expr() {
            return refuse("a list takes one index at a time; write list[i][j]");
        }
        self.item(&list, &subscript.slice)
    }

    fn item(&mut self, list: &Value, index: &Expr) -> Result<Value, Mistake> {
        let items = list.items()?;
        let (length, id) = (items.len() as i128, self.number(index)?);
        let range = self.builder.range(id);
        if !Range::new(-length, length - 1).contains(range) {
            let problem = format!("this index is {range}, and there are {length} items; clamp it, or add to the list");
            return Err(Mistake::new(problem).at(index.range()));
        }
        let options = Vec::from_iter((range.low..=range.high).map(|at| items[at.rem_euclid(length) as usize].clone()));
        if let [Value::List(..)] = options[..] {
            return Ok(options[0].clone());
        }
        let first = self.builder.constant(range.low)?;
        let place = self.builder.sum([(id, 1), (first, -1)])?;
        self.merge(&options, &mut |scope, options| match options {
            [only] => scope.builder.narrowed(*only),
            _ => scope.builder.select(options, place),
        })
    }

    /// Without an index for them, the channels of a tensor that has several are a list.
    fn read(&mut self, tensor: usize, indices: &[Expr]) -> Result<Value, Mistake> {
        if self.unread_inputs.contains(&tensor) {
            self.learn_axes(tensor, indices)?;
        }
        let Tensor { name, axes, ranges, .. } = &self.tensors[tensor];
        let (axes, rank, channels) = (axes.clone(), axes.len(), ranges.len());
        let is_broadcast = rank < self.declarations.axes.len();
        // Of a tensor that lacks an axis, one more index is more likely that axis than a channel.
        if !(rank..=rank + usize::from(channels > 1 || !is_broadcast)).contains(&indices.len()) {
            let channel = if channels > 1 { ", channel" } else { "" };
            let reason = if is_broadcast { "as it is indexed before" } else { "with an index for each axis" };
            return refuse(format!("write {name}[{}{channel}], {reason}", self.indices_of(&axes)));
        }
        let mut patterns = vec![vec![0]; self.declarations.axes.len()];
        for (&axis, index) in axes.iter().zip(indices[..rank].iter().rev()) {
            let linked =
                self.index(axis, &axes, index).and_then(|own| self.link(axis, tensor, own.rate).map(|()| own.offsets));
            patterns[axis] = linked.map_err(|mistake| mistake.at(index.range()))?;
        }
        let values = (0..channels)
            .map(|channel| self.element_by_phase(Read { tensor, channel, offset: [0; MAX_RANK] }, &patterns))
            .collect::<Result<Vec<_>, _>>()?;
        match (indices.get(rank), &values[..]) {
            (None, &[only]) => Ok(Value::Number(only)),
            (None, _) => Value::of_numbers(values),
            (Some(index), _) => {
                self.count_channels(index, channels).map_err(|mistake| mistake.at(index.range()))?;
                self.item(&Value::of_numbers(values)?, index)
            }
        }
    }

    /// An input has the axes that its indices follow. If they make no sense, it keeps all, and the read says what is wrong.
    fn learn_axes(&mut self, input: usize, indices: &[Expr]) -> Result<(), Mistake> {
        let mut axes = Vec::new();
        for index in indices {
            let Some(axis) = self.followed_axis(index)? else { break };
            axes.insert(0, axis);
        }
        let has_channel = self.tensors[input].ranges.len() > 1 && indices.len() == axes.len() + 1;
        let is_sound = (has_channel || indices.len() == axes.len()) && axes.is_sorted_by(|inner, outer| inner < outer);
        if self.unread_inputs.remove(&input) && is_sound && !axes.is_empty() {
            self.tensors[input].axes = axes;
        }
        Ok(())
    }

    /// `patterns` has the offsets on each axis that is still open. Where there are several, the position chooses.
    fn element_by_phase(&mut self, mut read: Read, patterns: &[Vec<i32>]) -> Result<Id, Mistake> {
        let Some((offsets, inner)) = patterns.split_last() else { return self.element(read) };
        let (axis, mut options) = (inner.len(), Vec::new());
        for &offset in offsets {
            read.offset[axis] = offset;
            options.push(self.element_by_phase(read, inner)?);
        }
        if let [only] = options[..] {
            return Ok(only);
        }
        let facts = self.builder.forget();
        let (position, period) = (self.position(axis)?, self.builder.constant(options.len() as i128)?);
        let phase = self.builder.remainder(position, period)?;
        let chosen = self.builder.select(&options, phase);
        self.builder.restore(facts);
        chosen
    }

    fn element(&mut self, read: Read) -> Result<Id, Mistake> {
        let tensor = &self.tensors[read.tensor];
        let own = tensor.ranges[read.channel];
        let range = match tensor.border {
            _ if read.offset == [0; MAX_RANK] => own,
            Border::Constant(value) => own.hull(Range::only(value)),
            Border::Param(param) => own.hull(self.param_range(param)),
            Border::Edge | Border::Reflect => own,
        };
        self.builder.operation(Op::Read(read), range)
    }

    /// The name that runs over a stage's channels gets their number from the tensors that it indexes.
    pub fn count_channels(&mut self, index: &Expr, channels: usize) -> Result<(), Mistake> {
        let name = index.as_name_expr().map(|name| name.id.as_str());
        let is_hidden = self.locals.iter().filter(|(own, _)| Some(own.as_str()) == name).count() > 1;
        let Some(definition) =
            self.definition.as_mut().filter(|own| name.is_some() && own.channel_name.as_deref() == name && !is_hidden)
        else {
            return Ok(());
        };
        match *definition.channels.get_or_insert(channels) {
            known if known == channels => Ok(()),
            known => refuse(format!("this runs over {channels} channels here, and over {known} elsewhere")),
        }
    }
}
