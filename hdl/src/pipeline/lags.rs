//! Where each tensor is when the sweep is at some position, and how much of its history must be kept.
//!
//! A tensor's element `k` is made when the inputs have come to `period * k + lag` in the job's extent. On the first axis a
//! group holds whole elements of every tensor. On the others, one with a period of 2 has a new slice in every other
//! iteration.

use std::array::from_fn;

use num_integer::Integer;
use tilewright_formula::Program;
use tilewright_model::MAX_RANK;

use crate::socket::window::{Cadence, Geometry, Slices};

/// Elements on each axis.
pub(super) type Distance = [i32; MAX_RANK];

/// A stage, or the writing of an output.
#[derive(Clone, Copy)]
pub(super) struct Reader {
    /// The tensor whose elements it makes.
    tensor: usize,
    lag: Distance,
}

/// How one tensor lies to the first lane of a reader. Both count to the element under that lane.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// From the first lane of the tensor's latest group.
    pub from_latest: Distance,
    /// From the tensor's [position](Lags::within_step).
    pub from_position: Distance,
}

pub(super) struct Lags<'a> {
    program: &'a Program,
    geometry: &'a Geometry,
    /// As each stage makes it, and once its rows have been padded.
    of_stages: Vec<Distance>,
    of_tensors: Vec<Distance>,
    /// That of the sweep's position.
    of_position: Distance,
    /// For each tensor and outer axis: how far back from its latest slice something reads it, and whether that happens
    /// in an iteration that brings no new one.
    histories: Vec<[(i32, bool); MAX_RANK]>,
}

impl<'a> Lags<'a> {
    pub fn new(program: &'a Program, geometry: &'a Geometry) -> Self {
        let (halo, phases) = (program.halo(), program.tensors[0].samplings[0].phases());
        let warm_up = |axis: usize| match axis {
            0 => geometry.warm_up[0] * geometry.lanes * phases,
            _ => geometry.warm_up.get(axis).copied().unwrap_or(0),
        };
        let of_stages = Vec::from_iter(program.lags().into_iter().map(|lag| lag.map(|lag| lag as i32)));
        let mut of_tensors = of_stages.clone();
        for ((lag, tensor), lookahead) in of_tensors.iter_mut().zip(&program.tensors).zip(program.lookaheads()) {
            lag[0] += (tensor.period(0) * lookahead) as i32;
        }
        let mut lags = Self {
            program,
            geometry,
            of_stages,
            of_tensors,
            of_position: from_fn(|axis| (warm_up(axis) - halo.before[axis]) as i32),
            histories: vec![Default::default(); program.tensors.len()],
        };
        for stage in program.needed_tensors() {
            for (tensor, footprint) in program.footprints(stage) {
                lags.keep(tensor, lags.stage(stage), *footprint.needed.before);
            }
        }
        program.outputs.iter().for_each(|&output| lags.keep(output, lags.writer(output), [0; MAX_RANK]));
        lags
    }

    fn keep(&mut self, tensor: usize, reader: Reader, before: [u32; MAX_RANK]) {
        let View { from_latest, .. } = self.view(tensor, reader);
        for axis in 1..MAX_RANK {
            let (period, late) = (self.period(tensor, axis), reader.lag[axis] - self.of_tensors[tensor][axis]);
            let is_between = self.period(reader.tensor, axis) < period || late % period != 0;
            let (back, is_held) = &mut self.histories[tensor][axis];
            (*back, *is_held) = ((before[axis] as i32 - from_latest[axis]).max(*back), *is_held || is_between);
        }
    }

    fn period(&self, tensor: usize, axis: usize) -> i32 {
        self.program.tensors[tensor].period(axis) as i32
    }

    pub fn stage(&self, tensor: usize) -> Reader {
        Reader { tensor, lag: self.of_stages[tensor] }
    }

    /// The elements in the first lane of `tensor`, as it is made and once it is padded, counted from the one at the
    /// sweep's position.
    pub fn first_lanes(&self, tensor: usize) -> [i32; 2] {
        [&self.of_stages, &self.of_tensors].map(|lags| self.first_lane(Reader { tensor, lag: lags[tensor] }))
    }

    /// It takes each element at the end of its period.
    pub fn writer(&self, output: usize) -> Reader {
        Reader { tensor: output, lag: from_fn(|axis| self.of_position[axis] + self.period(output, axis) - 1) }
    }

    /// The elements of `tensor` in a group.
    pub fn lanes(&self, tensor: usize) -> u32 {
        self.geometry.lanes * self.program.tensors[tensor].samplings[0].scale()
    }

    /// The element in the first lane of `reader`, counted from the one at the sweep's position.
    fn first_lane(&self, reader: Reader) -> i32 {
        Integer::div_ceil(&(self.of_position[0] - reader.lag[0]), &self.period(reader.tensor, 0))
    }

    /// The elements of `tensor` from the one under the first lane of `reader` to the one under `lane`.
    pub fn under_lane(&self, tensor: usize, reader: Reader, lane: u32) -> i32 {
        self.under(tensor, reader, self.first_lane(reader) + lane as i32)
            - self.under(tensor, reader, self.first_lane(reader))
    }

    fn under(&self, tensor: usize, reader: Reader, element: i32) -> i32 {
        self.program.tensors[tensor].element_under(&self.program.tensors[reader.tensor], 0, element.into()) as i32
    }

    pub fn view(&self, tensor: usize, reader: Reader) -> View {
        let own = self.of_tensors[tensor];
        let elements =
            |axis: usize, lag: Distance| Integer::div_floor(&(lag[axis] - own[axis]), &self.period(tensor, axis));
        let mut view = View {
            from_latest: from_fn(|axis| -elements(axis, reader.lag)),
            from_position: from_fn(|axis| elements(axis, self.of_position) - elements(axis, reader.lag)),
        };
        view.from_position[0] = self.under(tensor, reader, self.first_lane(reader));
        view.from_latest[0] = view.from_position[0] - self.first_lanes(tensor)[1];
        view
    }

    /// A tensor's *position* is its first element in the sweep's step, plus this much for each phase of the sweep.
    pub fn within_step(&self, tensor: usize, axis: usize) -> Vec<i128> {
        let period = self.period(tensor, axis);
        let early =
            if axis == 0 { 0 } else { (self.of_position[axis] - self.of_tensors[tensor][axis]).rem_euclid(period) };
        (0..self.geometry.phases[axis] as i32).map(|phase| ((phase + early) / period).into()).collect()
    }

    /// For each outer axis.
    pub fn kept_slices(&self, tensor: usize) -> impl DoubleEndedIterator<Item = Slices> {
        (1..self.geometry.warm_up.len()).map(move |axis| {
            let (period, (count, is_held)) = (self.period(tensor, axis), self.histories[tensor][axis]);
            let phase = (self.of_tensors[tensor][axis] - self.of_position[axis]).rem_euclid(period) as u32;
            Slices { axis, count: count as u32, cadence: Cadence { period: period as u32, phase }, is_held }
        })
    }
}
