//! Formulas that have been checked.

use num_integer::Integer;
use tilewright_model::{Element, Halo, MAX_RANK, Sampling, Shape};

use crate::declarations::{Border, Table};
use crate::graph::{Graph, Id, Op, Read};
use crate::range::Range;

/// Formulas in which no value can overflow, and no read depends on data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// Every value.
    pub graph: Graph,
    /// The inputs, and then the stages in the order of the text. An output is a stage too.
    pub tensors: Vec<Tensor>,
    /// The tables.
    pub tables: Vec<Table>,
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
    /// Where its elements come from.
    pub source: Source,
    /// How its size follows from the job's extent, on each axis.
    pub samplings: Vec<Sampling>,
    /// The axes that it has, from the innermost on. Along any other it is broadcast.
    pub axes: Vec<usize>,
}

/// Where the elements of a tensor come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// From the job.
    Input,
    /// From a formula, which has a value for each channel.
    Formula(Vec<Id>),
    /// From something else.
    External {
        /// The tensors that it reads, and how far.
        windows: Vec<(usize, Halo)>,
        /// The elements of a row that it makes at once. The first of them lies at a multiple of this.
        lanes: u32,
    },
}

impl Tensor {
    /// The smallest element that holds it, if any does.
    pub fn element(&self) -> Option<Element> {
        self.ranges.iter().copied().reduce(Range::hull)?.element()
    }

    /// The value of each channel, if a formula defines it.
    pub fn values(&self) -> &[Id] {
        if let Source::Formula(values) = &self.source { values } else { &[] }
    }

    /// Its size in a job of `extent`.
    pub fn shape(&self, extent: Shape) -> Shape {
        let size = |axis: usize| self.samplings[axis].size(extent[axis].into()) as u32;
        Shape::from_fn(|axis| if self.axes.contains(&axis) { size(axis) } else { 1 })
    }

    /// The job's extent from one of its elements to the next on `axis`.
    pub fn period(&self, axis: usize) -> u32 {
        self.samplings.get(axis).map_or(1, Sampling::period)
    }

    /// In the job's extent, what the start of the elements that are made at once must be a multiple of.
    pub(crate) fn alignment(&self, axis: usize) -> u32 {
        match self.source {
            Source::External { lanes, .. } if axis == 0 => lanes * self.period(0),
            _ => 1,
        }
    }

    /// Its element in which that of `reader` at `position` starts. That is `2 * x` for a stride, and `x // 2` for upsampling.
    pub fn element_under(&self, reader: &Self, axis: usize, position: i64) -> i64 {
        Integer::div_floor(&(position * i64::from(reader.period(axis))), &self.period(axis).into())
    }
}

impl Program {
    /// The operations of `tensor`, each after its operands.
    pub fn operations(&self, tensor: usize) -> impl Iterator<Item = (Id, &Op)> {
        self.graph.needed_for(self.tensors[tensor].values()).into_iter().map(|id| (id, &self.graph[id].op))
    }

    /// What `tensor` reads. Of a window, that is two opposite corners.
    pub fn reads(&self, tensor: usize) -> Vec<Read> {
        let Source::External { windows, .. } = &self.tensors[tensor].source else {
            let read = |(_, op): (Id, &Op)| if let Op::Read(read) = op { Some(*read) } else { None };
            return self.operations(tensor).filter_map(read).collect();
        };
        let corners = |&(tensor, halo): &(usize, Halo)| {
            let offsets: [[i32; MAX_RANK]; 2] =
                [halo.before.map(|before| -(before as i32)), halo.after.map(|after| after as i32)];
            offsets.map(|offset| Read { tensor, channel: 0, offset })
        };
        windows.iter().flat_map(corners).collect()
    }

    /// The tensors that an output needs, each after those that it reads.
    pub fn needed_tensors(&self) -> Vec<usize> {
        let mut is_needed = Vec::from_iter((0..self.tensors.len()).map(|tensor| self.outputs.contains(&tensor)));
        for tensor in (0..self.tensors.len()).rev() {
            if is_needed[tensor] {
                self.reads(tensor).into_iter().for_each(|read| is_needed[read.tensor] = true);
            }
        }
        (0..self.tensors.len()).filter(|&tensor| is_needed[tensor]).collect()
    }

    /// Whether any stage uses the parameter with this index, or any border does.
    pub fn uses_param(&self, param: usize) -> bool {
        let is_used = |tensor| self.operations(tensor).any(|(_, op)| *op == Op::Param(param));
        (0..self.tensors.len()).any(|tensor| self.tensors[tensor].border == Border::Param(param) || is_used(tensor))
    }

    /// Whether an output depends on the table with this index.
    pub fn uses_table(&self, table: usize) -> bool {
        let is_used = |tensor| self.operations(tensor).any(|(_, op)| matches!(op, Op::Entry(own, _) if *own == table));
        self.needed_tensors().into_iter().any(is_used)
    }

    /// What the elements that are made at once must be a multiple of, so that every tensor has a whole number of them.
    pub fn least_lanes(&self) -> u32 {
        let phases = self.tensors[0].samplings[0].phases();
        self.tensors.iter().fold(phases, |lanes, tensor| lanes.lcm(&tensor.alignment(0)))
    }
}
