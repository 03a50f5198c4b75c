//! Builds the stages one after another, each from the histories of those before it.

use std::collections::HashMap;

use tilewright_design::FormulaKernel;
use tilewright_formula::Op;
use tilewright_model::Direction;
use tilewright_rtl::{Flow, Signal, concat, module};

use super::operations::Lane;
use super::tensors::Pipeline;
use crate::costs::Logic;
use crate::socket::Socket;
use crate::socket::window::{Beat, Geometry, Groups};

/// Returns later beats, a group for each output, and what the arithmetic takes.
pub(crate) fn pipeline(
    socket: &Socket,
    kernel: &FormulaKernel,
    geometry: &Geometry,
    groups: &Groups,
) -> (Flow<Beat>, Flow<Vec<Signal>>, Logic) {
    module("kernel", "The design's formulas: a pipeline for each stage, joined by line buffers.", || {
        let mut pipeline = Pipeline::new(socket, &kernel.program, geometry, groups);
        for tensor in kernel.program.needed_tensors() {
            let (name, verilog) = (&kernel.program.tensors[tensor].name, kernel.verilog_stage(tensor));
            if let Some(&group) = groups.of_inputs.get(tensor) {
                let purpose = "Keeps the elements and rows of an input that later cycles read.";
                module(&format!("{name}_input"), purpose, || pipeline.keep(tensor, group, 0));
                continue;
            }
            let purpose = "One stage, and the elements and rows of it that later cycles read.";
            module(&format!("{name}_stage"), purpose, || {
                let (group, cycle) = match verilog {
                    Some(stage) => pipeline.instances(stage),
                    None => pipeline.formula(tensor),
                };
                pipeline.keep(tensor, group.named(&format!("{name}_lanes")), cycle);
            });
        }
        let purpose = "Brings the outputs into step, and widens them to their elements.";
        let (cycle, results) = module("outputs", purpose, || pipeline.outputs());
        let beats = pipeline.beats_in(cycle).clone();
        (beats.clone(), beats.with(results), pipeline.cells.logic())
    })
}

impl Pipeline<'_> {
    /// Returns the stage's group, and the cycle in which it comes.
    fn formula(&mut self, stage: usize) -> (Signal, u32) {
        let (program, named, mut results) = (self.program, &self.program.tensors[stage], Vec::new());
        let operations = Vec::from_iter(program.operations(stage));
        for index in 0..self.lags.lanes(stage) {
            let mut lane = Lane { graph: &program.graph, values: HashMap::new() };
            for &(id, op) in &operations {
                let value = match *op {
                    Op::Param(param) => self.params[param],
                    Op::Size(axis) => {
                        let last = self.place(stage, axis).last;
                        self.cells.plus(last, 1)
                    }
                    Op::Position(axis) => self.position(stage, axis, index),
                    Op::Read(read) => self.read(stage, index, read),
                    Op::Entry(table, index) => self.tables[table].read(&mut self.cells, lane.values[&index]),
                    _ => lane.build(&mut self.cells, id),
                };
                lane.values.insert(id, self.cells.narrow(value, program.graph[id].range));
            }
            results.extend(named.values().iter().map(|id| lane.values[id]));
        }
        self.group(&results, &named.ranges)
    }

    fn outputs(&mut self) -> (u32, Vec<Signal>) {
        let outputs = Vec::from_iter(self.program.outputs.iter().map(|&output| self.due(output)));
        let cycle = self.cells.registered(outputs.iter().flatten().copied());
        let groups =
            self.socket.job.card.operands_going(Direction::Output).zip(outputs).map(|((_, output), values)| {
                let bits = 8 * output.format.scalar().bytes();
                concat(values.into_iter().map(|value| self.cells.signal(value, cycle, bits)))
                    .named(&format!("{}_result", output.name))
            });
        (cycle, groups.collect())
    }
}
