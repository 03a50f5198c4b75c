//! Builds the stages one after another, each from the histories of those before it.

use std::collections::HashMap;

use tilewright_formula::{Border, Op, Program, Range, Read};
use tilewright_model::descriptor::AxisField;
use tilewright_model::{Direction, Halo, MAX_RANK};
use tilewright_rtl::{Flow, Module, Signal, concat, module};

use super::borders::{Padded, Place};
use super::cells::{Cell, Cells, Value};
use super::lags::{Distance, Lags};
use super::operations::Lane;
use crate::control::Descriptor;
use crate::socket::window::{Beat, Geometry, history};

/// The groups of a tensor that its readers can reach.
struct History {
    /// A row for each distance back on the outer axes, as [`history`] gives them.
    rows: Vec<Signal>,
    cycle: u32,
    /// The width of each channel.
    bits: Vec<u32>,
    /// What has been read of it, by channel and distance.
    taps: HashMap<(usize, Distance), Value>,
}

struct Pipeline<'a> {
    job: &'a Descriptor<'a>,
    program: &'a Program,
    geometry: &'a Geometry,
    lags: Lags,
    cells: Cells,
    /// The beats in each cycle from the inputs' on, and the module that delays them.
    beats: Vec<Flow<Beat>>,
    delays: Module,
    places: Vec<Place>,
    params: Vec<Value>,
    histories: HashMap<usize, History>,
}

/// `groups` has one for each input, in step with `beats`. Returns later beats, and a group for each output.
pub(crate) fn pipeline(
    job: &Descriptor,
    program: &Program,
    geometry: &Geometry,
    beats: &Flow<Beat>,
    groups: &[Signal],
) -> (Flow<Beat>, Flow<Vec<Signal>>) {
    module("kernel", "The design's formulas: a pipeline for each stage, joined by line buffers.", || {
        let mut pipeline = Pipeline::new(job, program, geometry, beats);
        for tensor in program.needed_tensors() {
            let name = &program.tensors[tensor].name;
            match groups.get(tensor) {
                Some(&group) => module(
                    &format!("{name}_input"),
                    "Keeps the elements and rows of an input that later cycles read.",
                    || {
                        let bits = program.tensors[tensor].ranges.iter().map(|range| range.bits()).collect();
                        pipeline.keep(tensor, group, bits, 0);
                    },
                ),
                None => module(
                    &format!("{name}_stage"),
                    "One formula, and the elements and rows of it that later cycles read.",
                    || pipeline.stage(tensor),
                ),
            }
        }
        let (cycle, results) =
            module("outputs", "Brings the outputs into step, and widens them to their elements.", || {
                pipeline.outputs()
            });
        let beats = pipeline.beats_in(cycle);
        (beats.clone(), beats.with(results))
    })
}

impl<'a> Pipeline<'a> {
    fn new(job: &'a Descriptor, program: &'a Program, geometry: &'a Geometry, beats: &Flow<Beat>) -> Self {
        let (card, mut cells) = (job.card, Cells::default());
        let any_position = Range::of_bits(card.size_bits, false);
        let delays =
            Module::new("sweep", "The sweep's beats in every cycle of the pipeline, and its distance from the end.");
        let place = |(axis, &position): (usize, &Signal)| {
            let name = |what| format!("{what}_{}", card.axes[axis].name);
            let position = cells.source(name("position"), position, any_position, 0);
            let last = cells.source(name("last_position"), job.axis(axis, AxisField::LastPosition), any_position, 0);
            let to_last = cells.build(Cell::Subtract(last, position));
            Place { position, last, to_last: cells.bits(to_last, 0, any_position) }
        };
        let places = delays.describe(|| beats.data.position.iter().enumerate().map(place).collect());
        let params = card.params.iter().enumerate().map(|(index, param)| {
            cells.source(format!("param_{}", param.name), job.param(index), Range::of_element(param.element), 0)
        });
        let (params, lags) = (params.collect(), Lags::new(program, geometry));
        Self {
            job,
            program,
            geometry,
            lags,
            cells,
            beats: vec![beats.clone()],
            delays,
            places,
            params,
            histories: HashMap::new(),
        }
    }

    fn beats_in(&mut self, cycle: u32) -> &Flow<Beat> {
        for next in self.beats.len()..=cycle as usize {
            self.beats.push(self.delays.describe(|| self.beats[next - 1].clone().stage(&format!("cycle{next}"))));
        }
        &self.beats[cycle as usize]
    }

    fn stage(&mut self, stage: usize) {
        let (program, mut results) = (self.program, Vec::new());
        let (operations, mut readers) = (Vec::from_iter(program.operations(stage)), HashMap::new());
        let (places, footprints) = (self.places.clone(), program.footprints(stage));
        let lead: Distance = std::array::from_fn(|axis| self.lags.of_outputs[axis] - self.lags.of_tensors[stage][axis]);
        for index in 0..self.geometry.lanes as i32 {
            let mut lane = Lane { graph: &program.graph, values: HashMap::new() };
            for &(id, op) in &operations {
                let value = match *op {
                    Op::Param(param) => self.params[param],
                    Op::Size(axis) => self.plus(places[axis].last, 1),
                    Op::Position(axis) => {
                        let moved = self.plus(places[axis].position, lead[axis] + if axis == 0 { index } else { 0 });
                        self.cells.bits(moved, 0, program.graph[id].range)
                    }
                    Op::Read(read) => {
                        let reader = readers.entry((read.tensor, read.channel));
                        let reader = reader
                            .or_insert_with(|| self.reader(read.tensor, &places, lead, footprints[&read.tensor].named));
                        self.read(reader, read, index, self.lags.of_tensors[stage])
                    }
                    _ => lane.build(&mut self.cells, id),
                };
                lane.values.insert(id, self.cells.narrow(value, program.graph[id].range));
            }
            results.extend(program.tensors[stage].values.iter().map(|id| lane.values[id]));
        }

        let bits = Vec::from_iter(program.tensors[stage].ranges.iter().map(|range| range.bits()));
        let cycle = self.cells.registered(results.iter().copied());
        let group = concat(
            results.iter().zip(bits.iter().cycle()).map(|(&value, &bits)| self.cells.signal(value, cycle, bits)),
        );
        self.keep(stage, group.named(&format!("{}_lanes", program.tensors[stage].name)), bits, cycle);
    }

    fn plus(&mut self, value: Value, constant: i32) -> Value {
        let one = self.cells.constant(1);
        self.cells.sum(&[(value, 1), (one, constant.into())])
    }

    fn reader<'b>(&mut self, tensor: usize, places: &'b [Place], lead: Distance, reach: Halo) -> Padded<'b> {
        let border = self.program.tensors[tensor].border;
        let constant = match border {
            Border::Constant(value) => Some(self.cells.constant(value)),
            Border::Param(param) => Some(self.params[param]),
            Border::Edge | Border::Reflect => None,
        };
        // The importer has padded an input with its constant already.
        let is_padded = constant.is_some() && self.program.tensors[tensor].values.is_empty();
        let reach = if is_padded { Halo::default() } else { reach };
        Padded { places, lanes: self.geometry.lanes as i32, lead, reach, border, constant, known: HashMap::new() }
    }

    fn read(
        &mut self,
        reader: &mut Padded,
        Read { tensor, channel, mut offset }: Read,
        lane: i32,
        lag: Distance,
    ) -> Value {
        offset[0] += lane;
        let mut cells = std::mem::take(&mut self.cells);
        let value = reader.read(&mut cells, self.places.len(), offset, &mut |cells, offset| {
            self.tap(cells, tensor, channel, offset, lag)
        });
        self.cells = cells;
        value
    }

    /// The element at `offset` from the first lane of a reader that has `lag`.
    fn tap(&mut self, cells: &mut Cells, tensor: usize, channel: usize, offset: Distance, lag: Distance) -> Value {
        let (named, kept) = (&self.program.tensors[tensor], self.kept(tensor));
        let from_latest: Distance =
            std::array::from_fn(|axis| offset[axis] - (lag[axis] - self.lags.of_tensors[tensor][axis]));
        let History { rows, cycle, bits, taps } =
            self.histories.get_mut(&tensor).expect("a tensor comes before its readers");
        *taps.entry((channel, from_latest)).or_insert_with(|| {
            let row = (1..MAX_RANK)
                .rev()
                .fold(0, |outer, axis| outer * (kept[axis] + 1) + kept[axis].strict_add_signed(from_latest[axis]));
            let element = (kept[0] * self.geometry.lanes).strict_add_signed(from_latest[0]);
            let lowest = element * bits.iter().sum::<u32>() + bits[..channel].iter().sum::<u32>();
            let name = format!("{}_row{row}_element{element}_channel{channel}", named.name);
            cells.source(name, rows[row as usize].bits(lowest..lowest + bits[channel]), named.ranges[channel], *cycle)
        })
    }

    /// The groups before a tensor's latest that are kept, and on each outer axis the slices.
    fn kept(&self, tensor: usize) -> [u32; MAX_RANK] {
        std::array::from_fn(|axis| {
            self.lags.histories[tensor][axis].unsigned_abs().div_ceil(self.geometry.step(axis) as u32)
        })
    }

    fn keep(&mut self, tensor: usize, group: Signal, bits: Vec<u32>, cycle: u32) {
        let (geometry, kept, beats) = (self.geometry, self.kept(tensor), self.beats_in(cycle).clone());
        let (rows, latency) = if kept == [0; MAX_RANK] {
            (vec![group], 0)
        } else {
            let outer = (1..MAX_RANK).filter(|&axis| kept[axis] > 0).map(|axis| (axis, kept[axis]));
            let rows = history(geometry, outer, kept[0], group, &beats);
            let latency = rows.latency() - beats.latency();
            (rows.data, latency)
        };
        self.histories.insert(tensor, History { rows, cycle: cycle + latency, bits, taps: HashMap::new() });
    }

    fn outputs(&mut self) -> (u32, Vec<Signal>) {
        let (mut cells, mut outputs) = (std::mem::take(&mut self.cells), Vec::new());
        for &tensor in &self.program.outputs {
            let places =
                itertools::iproduct!(0..self.geometry.lanes as i32, 0..self.program.tensors[tensor].ranges.len());
            outputs.push(Vec::from_iter(places.map(|(lane, channel)| {
                let offset = std::array::from_fn(|axis| if axis == 0 { lane } else { 0 });
                self.tap(&mut cells, tensor, channel, offset, self.lags.of_outputs)
            })));
        }
        let cycle = cells.registered(outputs.iter().flatten().copied());
        let groups = self.job.card.operands_going(Direction::Output).zip(outputs).map(|((_, output), values)| {
            let bits = 8 * output.format.scalar().bytes();
            concat(values.into_iter().map(|value| cells.signal(value, cycle, bits)))
                .named(&format!("{}_result", output.name))
        });
        (cycle, groups.collect())
    }
}
