//! The tensors that have been built so far, and the reading of them.

use std::array::from_fn;
use std::collections::HashMap;

use itertools::iproduct;
use tilewright_formula::{Border, Program, Range, Read, Source, Tensor};
use tilewright_model::Halo;
use tilewright_rtl::{Flow, Module, Signal, concat};

use super::borders::Padded;
use super::cell::Value;
use super::cells::Cells;
use super::history::History;
use super::lags::{Distance, Lags, View};
use super::places::{Place, Steps};
use super::tables::Copies;
use crate::socket::Socket;
use crate::socket::window::{Beat, Geometry, Groups};

pub(super) struct Pipeline<'a> {
    pub socket: &'a Socket<'a>,
    pub program: &'a Program,
    geometry: &'a Geometry,
    pub lags: Lags<'a>,
    margins: Vec<Halo>,
    pub cells: Cells,
    /// The beats in each cycle from the inputs' on, and the module that delays them.
    beats: Vec<Flow<Beat>>,
    delays: Module,
    pub steps: Vec<Steps>,
    pub params: Vec<Value>,
    pub tables: Vec<Copies<'a>>,
    histories: HashMap<usize, History>,
    /// Each channel of each tensor that the stage being built has read.
    padded: HashMap<(usize, usize), Padded>,
}

impl<'a> Pipeline<'a> {
    pub fn new(socket: &'a Socket, program: &'a Program, geometry: &'a Geometry, groups: &Groups) -> Self {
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

    pub fn beats_in(&mut self, cycle: u32) -> &Flow<Beat> {
        for next in self.beats.len()..=cycle as usize {
            self.beats.push(self.delays.describe(|| self.beats[next - 1].clone().stage(&format!("cycle{next}"))));
        }
        &self.beats[cycle as usize]
    }

    /// Pads the rows of a tensor, and keeps those that are read later.
    pub fn keep(&mut self, tensor: usize, group: Signal, cycle: u32) {
        self.padded.clear();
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
    pub fn group(&mut self, values: &[Value], ranges: &[Range]) -> (Signal, u32) {
        let (cycle, channels) =
            (self.cells.registered(values.iter().copied()), values.iter().zip(ranges.iter().cycle()));
        (concat(channels.map(|(&value, range)| self.cells.signal(value, cycle, range.bits()))), cycle)
    }

    pub fn place(&mut self, tensor: usize, axis: usize) -> Place {
        let (sampling, within_step) =
            (&self.program.tensors[tensor].samplings[axis], self.lags.within_step(tensor, axis));
        self.delays.describe(|| self.steps[axis].place(&mut self.cells, sampling, within_step))
    }

    /// That of the element which `lane` of `stage` makes.
    pub fn position(&mut self, stage: usize, axis: usize, lane: u32) -> Value {
        let (position, view) = (self.place(stage, axis).position, self.lags.view(stage, self.lags.stage(stage)));
        let moved = self.cells.plus(position, view.from_position[axis] + if axis == 0 { lane as i32 } else { 0 });
        self.cells.bits(moved, 0, self.cells.range(position))
    }

    pub fn read(&mut self, stage: usize, lane: u32, Read { tensor, channel, mut offset }: Read) -> Value {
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

    /// The elements of an output that are due, lane by lane.
    pub fn due(&mut self, output: usize) -> Vec<Value> {
        let from_latest = self.lags.view(output, self.lags.writer(output)).from_latest;
        let history = self.histories.get_mut(&output).expect("an output is needed");
        let places = iproduct!(0..self.lags.lanes(output) as i32, 0..self.program.tensors[output].ranges.len());
        Vec::from_iter(places.map(|(lane, channel)| {
            history.tap(&mut self.cells, channel, from_fn(|axis| from_latest[axis] + if axis == 0 { lane } else { 0 }))
        }))
    }
}
