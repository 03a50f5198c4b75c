//! Formulas that have been checked.

use tilewright_model::Element;

use crate::declarations::Border;
use crate::graph::{Graph, Id, Op, Read};
use crate::range::Range;

/// Formulas in which no value can overflow, and no read depends on data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// Every value.
    pub graph: Graph,
    /// The inputs, and then the stages in the order of the text. An output is a stage too. All have one extent.
    pub tensors: Vec<Tensor>,
    /// For each output, its place in `tensors`.
    pub outputs: Vec<usize>,
}

/// An input or a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    /// Its name.
    pub name: String,
    /// The range of each channel.
    pub ranges: Vec<Range>,
    /// What is read outside it.
    pub border: Border,
    /// The value of each channel. An input has none.
    pub values: Vec<Id>,
}

impl Tensor {
    /// The smallest element that holds it, if any does.
    pub fn element(&self) -> Option<Element> {
        let holds = |element: &Element| self.ranges.iter().all(|&range| Range::of_element(*element).contains(range));
        Element::ALL
            .into_iter()
            .filter(|element| !element.is_float())
            .filter(holds)
            .min_by_key(|element| element.bytes())
    }
}

impl Program {
    /// The operations of `tensor`, each after its operands.
    pub fn operations(&self, tensor: usize) -> impl Iterator<Item = (Id, &Op)> {
        self.graph.needed_for(&self.tensors[tensor].values).into_iter().map(|id| (id, &self.graph[id].op))
    }

    /// What `tensor` reads.
    pub fn reads(&self, tensor: usize) -> impl Iterator<Item = Read> {
        self.operations(tensor).filter_map(|(_, op)| if let Op::Read(read) = op { Some(*read) } else { None })
    }

    /// The tensors that an output needs, each after those that it reads.
    pub fn needed_tensors(&self) -> Vec<usize> {
        let mut is_needed = Vec::from_iter((0..self.tensors.len()).map(|tensor| self.outputs.contains(&tensor)));
        for tensor in (0..self.tensors.len()).rev() {
            if is_needed[tensor] {
                self.reads(tensor).for_each(|read| is_needed[read.tensor] = true);
            }
        }
        (0..self.tensors.len()).filter(|&tensor| is_needed[tensor]).collect()
    }

    /// Whether any stage uses the parameter with this index, or any border does.
    pub fn uses_param(&self, param: usize) -> bool {
        let is_used = |tensor| self.operations(tensor).any(|(_, op)| *op == Op::Param(param));
        (0..self.tensors.len()).any(|tensor| self.tensors[tensor].border == Border::Param(param) || is_used(tensor))
    }
}
