//! Computes a program one stage after another, on whole tensors. It is what the hardware is compared with.

use num_integer::Integer;
use tilewright_model::{MAX_RANK, Shape};

use crate::declarations::Border;
use crate::graph::{Id, Op, Read};
use crate::program::Program;

impl Program {
    /// Returns the contents of every one of [`Program::tensors`]. Those are dense, as `inputs` are: the channels of an
    /// element lie side by side, and then the elements along the first axis.
    pub fn interpret(&self, extent: Shape, inputs: Vec<Vec<i128>>, params: &[i128]) -> Vec<Vec<i128>> {
        let mut machine =
            Machine { program: self, extent, params, tensors: inputs, position: [0; MAX_RANK], values: Vec::new() };
        for stage in machine.tensors.len()..self.tensors.len() {
            let contents = machine.stage(stage);
            machine.tensors.push(contents);
        }
        machine.tensors
    }
}

struct Machine<'a> {
    program: &'a Program,
    extent: Shape,
    params: &'a [i128],
    tensors: Vec<Vec<i128>>,
    /// The element that is being computed, and each value there by its id.
    position: [i64; MAX_RANK],
    values: Vec<i128>,
}

impl Machine<'_> {
    fn stage(&mut self, stage: usize) -> Vec<i128> {
        let (operations, mut contents) = (Vec::from_iter(self.program.operations(stage)), Vec::new());
        self.values.resize(operations.last().map_or(0, |(id, _)| id.0 + 1), 0);
        for mut rest in 0..self.extent.iter().map(|&size| i64::from(size)).product() {
            for (position, &size) in self.position.iter_mut().zip(self.extent.iter()) {
                (rest, *position) = rest.div_rem(&i64::from(size));
            }
            for &(id, op) in &operations {
                // In a branch that is not taken a value can be anything, and this keeps the next from overflowing.
                let range = self.program.graph[id].range;
                self.values[id.0] = self.evaluate(op).clamp(range.low, range.high);
            }
            contents.extend(self.program.tensors[stage].values.iter().map(|id| self.values[id.0]));
        }
        contents
    }

    fn evaluate(&self, op: &Op) -> i128 {
        let of = |id: &Id| self.values[id.0];
        match op {
            Op::Param(param) => self.params[*param],
            Op::Position(axis) => self.position[*axis].into(),
            Op::Size(axis) => self.extent[*axis].into(),
            Op::Read(read) => self.read(read),
            Op::Sum(sum) => sum.terms.iter().fold(sum.constant, |total, (id, factor)| total + factor * of(id)),
            Op::Product(a, b) => of(a) * of(b),
            Op::Quotient(_, b) if of(b) == 0 => 0,
            Op::Quotient(a, b) => Integer::div_floor(&of(a), &of(b)),
            Op::ShiftLeft(a, b) => of(a) << of(b),
            Op::ShiftRight(a, b) => of(a) >> of(b).min((i128::BITS - 1).into()),
            Op::Bitwise(operator, a, b) => operator.apply(of(a), of(b)),
            Op::Less(a, b) => (of(a) < of(b)).into(),
            Op::Equal(a, b) => (of(a) == of(b)).into(),
            Op::Not(a) => 1 - of(a),
            Op::Choice(condition, a, b) => of(if of(condition) == 1 { a } else { b }),
            Op::SquareRoot(a) => of(a).isqrt(),
            Op::Lookup(entries, index) => entries[of(index) as usize],
        }
    }

    fn read(&self, read: &Read) -> i128 {
        let tensor = &self.program.tensors[read.tensor];
        let element = (0..MAX_RANK).rev().try_fold(0, |outer, axis| {
            let size = i64::from(self.extent[axis]);
            Some(outer * size + tensor.border.source(self.position[axis] + i64::from(read.offset[axis]), size)?)
        });
        match (element, tensor.border) {
            (Some(element), _) => self.tensors[read.tensor][element as usize * tensor.ranges.len() + read.channel],
            (None, Border::Param(param)) => self.params[param],
            (None, Border::Constant(value)) => value,
            (None, Border::Edge | Border::Reflect) => unreachable!("a mirror has an element for every place"),
        }
    }
}
