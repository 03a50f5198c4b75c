//! The names that an expression can use.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::value::Value;
use crate::declarations::Declarations;
use crate::error::{Mistake, refuse};
use crate::extents::{Extents, Link, Rate};
use crate::graph::{Id, Op};
use crate::program::Tensor;
use crate::range::Range;
use crate::symbolic::Builder;

pub(super) struct Scope<'a> {
    pub declarations: &'a Declarations,
    pub builder: Builder,
    /// The inputs, and the stages so far.
    pub tensors: Vec<Tensor>,
    /// For each axis. They know of the stage that is being defined too.
    pub extents: Vec<Extents>,
    /// The first read of an input tells which axes it has.
    pub unread_inputs: HashSet<usize>,
    pub constants: IndexMap<String, Value>,
    /// The axes and the channel of the stage that is being defined, and then the variables of loops.
    pub locals: Vec<(String, Value)>,
    pub definition: Option<Definition>,
}

/// The stage that is being defined.
pub(super) struct Definition {
    pub name: String,
    pub axes: Vec<usize>,
    /// The name that runs over its channels, and their number once it has indexed some.
    pub channel_name: Option<String>,
    pub channels: Option<usize>,
}

impl Scope<'_> {
    pub fn local(&self, name: &str) -> Option<&Value> {
        self.locals.iter().rev().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The tensor that `name` stands for, unless a loop's variable hides it.
    pub fn tensor(&self, name: &str) -> Option<usize> {
        self.tensors.iter().position(|tensor| tensor.name == name).filter(|_| self.local(name).is_none())
    }

    /// The same for a table.
    pub fn table(&self, name: &str) -> Option<usize> {
        self.declarations.tables.iter().position(|table| table.name == name).filter(|_| self.local(name).is_none())
    }

    /// Notes that the next stage reads `tensor`.
    pub fn link(&mut self, axis: usize, tensor: usize, rate: Rate) -> Result<(), Mistake> {
        self.extents[axis].link(Link { reader: self.tensors.len(), tensor, rate }, &self.tensors[tensor].name)
    }

    pub fn param(&self, name: &str) -> Option<usize> {
        self.declarations.params.iter().position(|(own, _)| own == name)
    }

    pub fn axis(&self, name: &str) -> Option<usize> {
        self.declarations.axes.iter().position(|own| own == name)
    }

    pub fn param_range(&self, param: usize) -> Range {
        Range::of_element(self.declarations.params[param].1)
    }

    /// The axes as an index has them, such as `y, x`.
    pub fn indices(&self) -> String {
        self.indices_of(&Vec::from_iter(0..self.declarations.axes.len()))
    }

    pub fn indices_of(&self, axes: &[usize]) -> String {
        Vec::from_iter(axes.iter().rev().map(|&axis| self.declarations.axes[axis].as_str())).join(", ")
    }

    pub fn position(&mut self, axis: usize) -> Result<Id, Mistake> {
        self.builder.operation(Op::Position(axis), Range::of_bits(self.declarations.size_bits.max(1), false))
    }

    pub fn size(&mut self, axis: usize) -> Result<Id, Mistake> {
        if self.definition.as_ref().is_some_and(|definition| !definition.axes.contains(&axis)) {
            return refuse(self.why_unknown(&self.declarations.axes[axis]));
        }
        self.builder.operation(Op::Size(axis), Range::new(1, 1 << self.declarations.size_bits.max(1)))
    }

    pub fn look_up(&mut self, name: &str) -> Result<Value, Mistake> {
        match (self.local(name).or_else(|| self.constants.get(name)).cloned(), self.param(name)) {
            (Some(Value::Number(id)), _) => self.builder.narrowed(id).map(Value::Number),
            (Some(list), _) => Ok(list),
            (None, Some(param)) => self.builder.operation(Op::Param(param), self.param_range(param)).map(Value::Number),
            (None, None) => refuse(self.why_unknown(name)),
        }
    }

    /// What the external stage `name` waits for.
    pub fn missing_input(&self, name: &str) -> Option<&str> {
        let external = self.declarations.externals.iter().find(|external| external.result.name == name)?;
        let is_missing = |from: &&str| self.tensors.iter().all(|tensor| tensor.name != *from);
        external.windows.iter().map(|(from, _)| from.as_str()).find(is_missing)
    }

    fn why_unknown(&self, name: &str) -> String {
        let indices = self.indices();
        if let Some(tensor) = self.tensor(name) {
            let indices = self.indices_of(&self.tensors[tensor].axes);
            format!("`{name}` is a tensor; read an element of it, as in {name}[{indices}]")
        } else if let Some(missing) = self.missing_input(name) {
            format!("the stage `{name}` reads `{missing}`, and nothing above defines that")
        } else if self.definition.as_ref().is_some_and(|definition| definition.name == name) {
            format!("`{name}` is defined by itself, and formulas have no recursion; give each step a stage of its own")
        } else if let (Some(_), Some(Definition { name: stage, .. })) = (self.axis(name), &self.definition) {
            format!("`{stage}` has no axis {name}; define it as {stage}[{indices}]")
        } else if self.axis(name).is_some() {
            format!("a constant has no `{name}`; define a stage, as in name[{indices}] = ...")
        } else {
            format!("`{name}` is no input or parameter, and nothing above defines it")
        }
    }
}
