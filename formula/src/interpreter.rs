//! Computes a program one stage after another, on whole tensors. It is what the hardware is compared with.

use std::array::from_fn;

use num_integer::Integer;
use tilewright_model::{MAX_RANK, Shape};

use crate::declarations::Border;
use crate::graph::Op;
use crate::program::{Program, Source};

/// The tensors of one job.
pub struct Contents<'a> {
    program: &'a Program,
    /// One for each of [`Program::tensors`], which is empty until it has been computed. They are dense: the channels of
    /// an element lie side by side, and then the elements along the first axis.
    pub tensors: Vec<Vec<i128>>,
    /// Their sizes.
    pub shapes: Vec<Shape>,
    /// The value of each parameter.
    pub params: Vec<i128>,
    tables: Vec<Vec<i128>>,
}

impl<'a> Contents<'a> {
    /// `inputs` has the tables last.
    pub fn new(program: &'a Program, extent: Shape, mut inputs: Vec<Vec<i128>>, params: Vec<i128>) -> Self {
        let tables = inputs.split_off(program.tensors.iter().filter(|tensor| tensor.source == Source::Input).count());
        inputs.resize(program.tensors.len(), Vec::new());
        let shapes = program.tensors.iter().map(|tensor| tensor.shape(extent)).collect();
        Self { program, tensors: inputs, shapes, params, tables }
    }

    /// Computes a stage that has a formula, after those that it reads.
    pub fn interpret(&mut self, stage: usize) {
        let (program, operations) = (self.program, Vec::from_iter(self.program.operations(stage)));
        let (mut values, mut contents) = (vec![0; operations.last().map_or(0, |(id, _)| id.0 + 1)], Vec::new());
        for position in Self::positions(self.shapes[stage]) {
            for &(id, op) in &operations {
                let value = match *op {
                    Op::Param(param) => self.params[param],
                    Op::Position(axis) => position[axis].into(),
                    Op::Size(axis) => self.shapes[stage][axis].into(),
                    Op::Entry(table, index) => self.tables[table][values[index.0] as usize],
                    Op::Read(read) => {
                        let (tensor, reader) = (&program.tensors[read.tensor], &program.tensors[stage]);
                        let under = |axis: usize| tensor.element_under(reader, axis, position[axis]);
                        self.at(read.tensor, from_fn(|axis| under(axis) + i64::from(read.offset[axis])), read.channel)
                    }
                    _ => op.apply(|id| values[id.0]).expect("it takes only its operands"),
                };
                // In a branch that is not taken a value can be anything, and this keeps the next from overflowing.
                values[id.0] = value.clamp(program.graph[id].range.low, program.graph[id].range.high);
            }
            contents.extend(program.tensors[stage].values().iter().map(|id| values[id.0]));
        }
        self.tensors[stage] = contents;
    }

    /// Every position in a tensor of `shape`, in the order of memory.
    pub fn positions(shape: Shape) -> impl Iterator<Item = [i64; MAX_RANK]> + use<> {
        (0..shape.iter().map(|&size| i64::from(size)).product()).map(move |mut rest| {
            shape.map(|size| {
                let position;
                (rest, position) = rest.div_rem(&size.into());
                position
            })
        })
    }

    /// What is read at `position` of a tensor, which may lie outside it.
    pub fn at(&self, tensor: usize, position: [i64; MAX_RANK], channel: usize) -> i128 {
        let named = &self.program.tensors[tensor];
        let element = named.axes.iter().rev().try_fold(0, |outer, &axis| {
            let size = i64::from(self.shapes[tensor][axis]);
            Some(outer * size + named.border.source(position[axis], size)?)
        });
        match (element, named.border) {
            (Some(element), _) => self.tensors[tensor][element as usize * named.ranges.len() + channel],
            (None, Border::Param(param)) => self.params[param],
            (None, Border::Constant(value)) => value,
            (None, Border::Edge | Border::Reflect) => unreachable!("a mirror has an element for every place"),
        }
    }
}
