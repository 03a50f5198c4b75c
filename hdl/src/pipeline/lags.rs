//! How far each tensor is behind the inputs, and how much of its history must be kept.

use tilewright_formula::Program;
use tilewright_model::MAX_RANK;

use crate::socket::window::Geometry;

/// Elements on each axis.
pub(super) type Distance = [i32; MAX_RANK];

pub(super) struct Lags {
    /// For each tensor: as little as its reads allow.
    pub of_tensors: Vec<Distance>,
    /// That of the results that the sweep writes, which is what its positions count.
    pub of_outputs: Distance,
    /// For each tensor, how far back from its latest group something reads it.
    pub histories: Vec<Distance>,
}

impl Lags {
    pub fn new(program: &Program, geometry: &Geometry) -> Self {
        let (halo, reaches) = (program.halo(), program.reaches());
        let of_tensors = Vec::from_iter(reaches.iter().map(|reach| reach.after.map(|after| after as i32)));
        let warm_up = |axis: usize| geometry.warm_up.get(axis).map_or(0, |&count| count * geometry.step(axis) as u32);
        let of_outputs: Distance = std::array::from_fn(|axis| (warm_up(axis) - halo.before[axis]) as i32);

        let mut histories = vec![[0; MAX_RANK]; of_tensors.len()];
        let mut keep = |tensor: usize, lag_of_reader: Distance, before: [u32; MAX_RANK]| {
            for (axis, history) in histories[tensor].iter_mut().enumerate() {
                *history = (lag_of_reader[axis] - of_tensors[tensor][axis] + before[axis] as i32).max(*history);
            }
        };
        for stage in program.needed_tensors() {
            for (tensor, footprint) in program.footprints(stage) {
                keep(tensor, of_tensors[stage], *footprint.needed.before);
            }
        }
        program.outputs.iter().for_each(|&output| keep(output, of_outputs, [0; MAX_RANK]));
        Self { of_tensors, of_outputs, histories }
    }
}
