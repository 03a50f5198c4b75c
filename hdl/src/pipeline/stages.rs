//! Builds the stages one after another, each from the histories of those before it.

use std::array::from_fn;
use std::collections::HashMap;

use itertools::iproduct;
use tilewright_design::{FormulaKernel, VerilogStage};
use tilewright_formula::{Border, Contents, Op, Program, Range, Read, Source, Tensor};
use tilewright_model::{Direction, Halo, Shape};
use tilewright_rtl::{Flow, Instance, Module, Signal, all, concat, module};

use super::borders::Padded;
use super::cells::{Cells, Value};
use super::history::History;
use super::lags::{Distance, Lags, View};
use super::operations::Lane;
use super::places::{Place, Steps};
use super::tables::Copies;
use crate::costs::Logic;
use crate::socket::window::{self, Beat, Geometry, Groups, Windows};
use crate::socket::{KernelPins, Socket};

/// What the name of each instance of a stage in Verilog starts with.
pub(crate) const STAGE_INSTANCE: &str = "instance";

struct Pipeline<'a> {
    socket: &'a Socket<'a>,
    program: &'a Program,
    geometry: &'a Geometry,
    lags: Lags<'a>,
    margins: Vec<Halo>,
    cells: Cells,
    /// The beats in each cycle from the inputs' on, and the module that delays them.
    beats: Vec<Flow<Beat>>,
    delays: Module,
    steps: Vec<Steps>,
    params: Vec<Value>,
    tables: Vec<Copies<'a>>,
    histories: HashMap<usize, History>,
    /// Each channel of each tensor that the stage being built has read.
    padded: HashMap<(usize, usize), Padded>,
}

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
                pipeline.padded.clear();
                pipeline.keep(tensor, group.named(&format!("{name}_lanes")), cycle);
            });
        }
        let purpose = "Brings the outputs into step, and widens them to their elements.";
        let (cycle, results) = module("outputs", purpose, || pipeline.outputs());
        let beats = pipeline.beats_in(cycle).clone();
        (beats.clone(), beats.with(results), pipeline.cells.logic())
    })
}

impl<'a> Pipeline<'a> {
    fn new(socket: &'a Socket, program: &'a Program, geometry: &'a Geometry, groups: &Groups) -> Self {
        let (job, Beat { position, phases, is_last_beat, .. }) = (socket.job, &groups.beats.data);
        // Within a row, groups of one beat come in every cycle.
        let mut cells =
            Cells::new(if geometry.beats() == 1 { Signal::high() } else { groups.beats.valid & *is_last_beat });
        let delays =
            Module::new("sweep", "The sweep's beats in every cycle of the pipeline, and its place in each tensor.");
        let steps = (0..job.card.rank()).map(|axis| Steps::new(&mut cells, job, axis, position[axis], phases[axis]));
        let steps = delays.describe(|| steps.collect());
        let params = job.card.params.iter().enumerate().map(|(index, param)| {
            cells.source(format!("param_{}", param.name), job.param(index), Range::of_element(param.element), 0)
        });
        // The copies of a table lie far apart.
        let tables = program.tables.iter().zip(&groups.tables);
        let tables =
            tables.map(|(table, entries)| Copies::new(table, entries.clone().stage(&format!("{}_load", table.name))));
        Self {
            socket,
            program,
            geometry,
            lags: Lags::new(program, geometry),
            margins: program.margins(),
            params: params.collect(),
            cells,
            beats: vec![groups.beats.clone()],
            delays,
            steps,
            tables: tables.collect(),
            histories: HashMap::new(),
            padded: HashMap::new(),
        }
    }

    fn beats_in(&mut self, cycle: u32) -> &Flow<Beat> {
        for next in self.beats.len()..=cycle as usize {
            self.beats.push(self.delays.describe(|| self.beats[next - 1].clone().stage(&format!("cycle{next}"))));
        }
        &self.beats[cycle as usize]
    }

    /// Pads the rows of a tensor, and keeps those that are read later.
    fn keep(&mut self, tensor: usize, group: Signal, cycle: u32) {
        let Tensor { name, ranges, .. } = &self.program.tensors[tensor];
        let mut row = History::of_row(name.clone(), ranges.clone(), group, cycle);
        if self.margins[tensor].total(0) > 0 && !self.is_padded(tensor) {
            row = self.pad_row(tensor, row);
        }
        let beats = self.beats_in(row.cycle).clone();
        self.histories.insert(tensor, row.with_slices(self.geometry, self.lags.kept_slices(tensor), &beats));
    }

    fn pad_row(&mut self, tensor: usize, mut row: History) -> History {
        let (Tensor { name, ranges, .. }, [made, padded]) =
            (&self.program.tensors[tensor], self.lags.first_lanes(tensor));
        let along_row = |elements: i32| from_fn(|axis| if axis == 0 { elements } else { 0 });
        let mut channels = Vec::from_iter(ranges.iter().map(|_| self.border(tensor, along_row(padded))));
        let values =
            Vec::from_iter(iproduct!(0..self.lags.lanes(tensor) as i32, 0..ranges.len()).map(|(lane, channel)| {
                channels[channel].read(&mut self.cells, 0..1, along_row(lane), &mut |cells, offset| {
                    row.tap(cells, channel, along_row(padded - made + offset[0]))
                })
            }));
        // A constant that stands outside can widen a channel.
        let ranges = Vec::from_iter(values[..ranges.len()].iter().map(|&value| self.cells.range(value)));
        let (name, (group, cycle)) = (format!("{name}_padded"), self.group(&values, &ranges));
        History::of_row(name.clone(), ranges, group.named(&name), cycle)
    }

    /// `values` side by side, in the first cycle in which they come from registers. Their `ranges` repeat.
    fn group(&mut self, values: &[Value], ranges: &[Range]) -> (Signal, u32) {
        let (cycle, channels) =
            (self.cells.registered(values.iter().copied()), values.iter().zip(ranges.iter().cycle()));
        (concat(channels.map(|(&value, range)| self.cells.signal(value, cycle, range.bits()))), cycle)
    }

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

    /// The same for a stage in Verilog, with as many instances as its lanes need.
    fn instances(&mut self, stage: &VerilogStage) -> (Signal, u32) {
        let firsts = (0..self.lags.lanes(stage.tensor)).step_by(stage.lanes as usize);
        let ports = Vec::from_iter(firsts.map(|first| {
            let position = (0..self.steps.len()).map(|axis| self.position(stage.tensor, axis, first));
            (Vec::from_iter(position), self.windows(stage, first))
        }));
        let values = ports.iter().flat_map(|(position, windows)| position.iter().chain(windows.iter().flatten()));
        let cycle = self.cells.registered(values.copied());

        let beats = self.beats_in(cycle).clone();
        let has_row =
            self.lags.kept_slices(stage.tensor).map(|slices| slices.cadence.is_due(beats.data.phases[slices.axis]));
        let is_valid = (beats.valid & beats.data.is_last_beat & all(has_row)).named("has_windows");
        let results = ports.into_iter().enumerate().map(|(index, (position, windows))| {
            let inputs = windows.iter().zip(&stage.windows).enumerate().map(|(port, (values, (_, _, element)))| {
                let window = concat(values.iter().map(|&value| self.cells.signal(value, cycle, 8 * element.bytes())));
                (port.to_string(), window)
            });
            let windows = Windows {
                lanes: is_valid.replicate(stage.lanes),
                inputs: inputs.collect(),
                position: position
                    .iter()
                    .map(|&at| self.cells.signal(at, cycle, self.cells.range(at).bits()))
                    .collect(),
            };
            let instance =
                Instance::new(&format!("{STAGE_INSTANCE}{index}"), &stage.kernel.top, &stage.kernel.parameters);
            window::connect(&KernelPins::new(&instance, &stage.kernel.wiring, self.socket), &windows, 1)[0]
        });
        // The module may end in logic.
        (concat(results).delayed("results"), cycle + stage.latency + 1)
    }

    /// The scalars of each window of the instance whose first lane is `first`.
    fn windows(&mut self, stage: &VerilogStage, first: u32) -> Vec<Vec<Value>> {
        let window = |&(tensor, halo, _): &(usize, Halo, _)| {
            let places = Contents::positions(halo.around(Shape::new([stage.lanes])));
            Vec::from_iter(iproduct!(places, 0..self.program.tensors[tensor].ranges.len()).map(|(place, channel)| {
                let offset = from_fn(|axis| place[axis] as i32 - halo.before[axis] as i32);
                self.read(stage.tensor, first, Read { tensor, channel, offset })
            }))
        };
        stage.windows.iter().map(window).collect()
    }

    fn place(&mut self, tensor: usize, axis: usize) -> Place {
        let (sampling, within_step) =
            (&self.program.tensors[tensor].samplings[axis], self.lags.within_step(tensor, axis));
        self.delays.describe(|| self.steps[axis].place(&mut self.cells, sampling, within_step))
    }

    /// That of the element which `lane` of `stage` makes.
    fn position(&mut self, stage: usize, axis: usize, lane: u32) -> Value {
        let (position, view) = (self.place(stage, axis).position, self.lags.view(stage, self.lags.stage(stage)));
        let moved = self.cells.plus(position, view.from_position[axis] + if axis == 0 { lane as i32 } else { 0 });
        self.cells.bits(moved, 0, self.cells.range(position))
    }

    fn read(&mut self, stage: usize, lane: u32, Read { tensor, channel, mut offset }: Read) -> Value {
        let reader = self.lags.stage(stage);
        let View { from_latest, from_position } = self.lags.view(tensor, reader);
        offset[0] += self.lags.under_lane(tensor, reader, lane);
        let mut padded = self.padded.remove(&(tensor, channel)).unwrap_or_else(|| self.border(tensor, from_position));
        let axes = if self.is_padded(tensor) { 0..0 } else { 1..self.steps.len() };
        let history = self.histories.get_mut(&tensor).expect("a tensor comes before its readers");
        let value = padded.read(&mut self.cells, axes, offset, &mut |cells, offset| {
            history.tap(cells, channel, from_fn(|axis| from_latest[axis] + offset[axis]))
        });
        self.padded.insert((tensor, channel), padded);
        value
    }

    /// The importer pads an input with its constant.
    fn is_padded(&self, tensor: usize) -> bool {
        let Tensor { source, border, .. } = &self.program.tensors[tensor];
        *source == Source::Input && matches!(border, Border::Constant(_) | Border::Param(_))
    }

    fn border(&mut self, tensor: usize, lead: Distance) -> Padded {
        let border = self.program.tensors[tensor].border;
        let constant = match border {
            Border::Constant(value) => Some(self.cells.constant(value)),
            Border::Param(param) => Some(self.params[param]),
            Border::Edge | Border::Reflect => None,
        };
        let places = (0..self.steps.len()).map(|axis| self.place(tensor, axis)).collect();
        Padded { places, lead, margin: self.margins[tensor], border, constant, known: HashMap::new() }
    }

    fn outputs(&mut self) -> (u32, Vec<Signal>) {
        let outputs = Vec::from_iter(self.program.outputs.iter().map(|&tensor| {
            let from_latest = self.lags.view(tensor, self.lags.writer(tensor)).from_latest;
            let history = self.histories.get_mut(&tensor).expect("an output is needed");
            let places = iproduct!(0..self.lags.lanes(tensor) as i32, 0..self.program.tensors[tensor].ranges.len());
            Vec::from_iter(places.map(|(lane, channel)| {
                let distance: Distance = from_fn(|axis| from_latest[axis] + if axis == 0 { lane } else { 0 });
                history.tap(&mut self.cells, channel, distance)
            }))
        }));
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
