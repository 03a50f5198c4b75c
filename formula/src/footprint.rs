//! How far around an element each stage reads, and so how far the whole program does.

use std::array::from_fn;

use indexmap::IndexMap;
use num_integer::Integer;
use tilewright_model::{Halo, MAX_RANK, PerAxis};

use crate::declarations::Border;
use crate::program::{Program, Source, Tensor};

/// How a stage reads one tensor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The elements before and after its own that the formula names.
    pub named: Halo,
    /// Those, and the ones that stand in for them at a border. A reflection reads on the other side.
    pub needed: Halo,
}

impl Program {
    /// For each tensor that `stage` reads, how.
    pub fn footprints(&self, stage: usize) -> IndexMap<usize, Footprint> {
        let mut footprints = IndexMap::<usize, Footprint>::new();
        for read in self.reads(stage) {
            let Footprint { named, needed } = footprints.entry(read.tensor).or_default();
            for axis in 0..MAX_RANK {
                let side = if read.offset[axis] < 0 { &mut named.before[axis] } else { &mut named.after[axis] };
                *side = read.offset[axis].unsigned_abs().max(*side);
            }
            let wider = PerAxis::from_fn(|axis| named.before[axis].max(named.after[axis]));
            let reflects = self.tensors[read.tensor].border == Border::Reflect;
            *needed = if reflects { Halo { before: wider, after: wider } } else { *named };
        }
        footprints
    }

    /// For each tensor, how far outside it an output can need it.
    pub fn margins(&self) -> Vec<Halo> {
        let mut margins = vec![Halo::default(); self.tensors.len()];
        for (tensor, Footprint { named, .. }) in
            self.needed_tensors().into_iter().flat_map(|stage| self.footprints(stage))
        {
            let Halo { before, after } = &mut margins[tensor];
            *before = PerAxis::from_fn(|axis| before[axis].max(named.before[axis]));
            *after = PerAxis::from_fn(|axis| after[axis].max(named.after[axis]));
        }
        margins
    }

    /// For each tensor, the elements by which it falls behind as its rows are padded, since what stands before a row
    /// comes from within it.
    pub fn lookaheads(&self) -> Vec<u32> {
        let lookahead = |(tensor, margin): (&Tensor, Halo)| match tensor.border {
            Border::Constant(_) | Border::Param(_) => 0,
            Border::Edge => margin.before[0],
            Border::Reflect => 2 * margin.before[0],
        };
        self.tensors.iter().zip(self.margins()).map(lookahead).collect()
    }

    /// For each tensor: how far past the start of one of its elements the inputs must have come, before it can be made.
    /// That counts in the job's extent.
    pub fn lags(&self) -> Vec<[u32; MAX_RANK]> {
        let footprints = Vec::from_iter((0..self.tensors.len()).map(|stage| self.footprints(stage)));
        let mut multiples = Vec::from_iter(self.tensors.iter().map(|tensor| from_fn(|axis| tensor.alignment(axis))));
        // A row that is upsampled must come just as the first of the rows that are made from it does.
        for (stage, read) in footprints.iter().enumerate() {
            for (&tensor, axis) in read.keys().flat_map(|tensor| (1..MAX_RANK).map(move |axis| (tensor, axis))) {
                let period = self.tensors[tensor].period(axis);
                for each in [stage, tensor].into_iter().filter(|_| period > self.tensors[stage].period(axis)) {
                    let multiples: &mut [u32; MAX_RANK] = &mut multiples[each];
                    multiples[axis] = multiples[axis].lcm(&period);
                }
            }
        }
        let (mut lags, lookaheads) = (Vec::<[u32; MAX_RANK]>::new(), self.lookaheads());
        for (read, multiples) in footprints.iter().zip(multiples) {
            let through = |axis: usize, tensor: usize, footprint: &Footprint| {
                let ahead = if axis == 0 {
                    lookaheads[tensor] + footprint.named.after[0]
                } else {
                    footprint.needed.after[axis]
                };
                lags[tensor][axis] + self.tensors[tensor].period(axis) * ahead
            };
            let least = |axis| read.iter().map(|(&tensor, footprint)| through(axis, tensor, footprint)).max();
            lags.push(from_fn(|axis| least(axis).unwrap_or(0).next_multiple_of(multiples[axis])));
        }
        lags
    }

    /// The halo with which the inputs give a tile of every output. It counts in the job's extent, and holds whole
    /// elements of every input.
    pub fn halo(&self) -> Halo {
        let (lags, lookaheads, needed) = (self.lags(), self.lookaheads(), self.needed_tensors());
        // For each tensor, the first element that a tile needs, counted from the tile's own first.
        let mut firsts = vec![[0; MAX_RANK]; self.tensors.len()];
        for &stage in needed.iter().rev() {
            for (tensor, footprint) in self.footprints(stage) {
                firsts[tensor] = from_fn(|axis| {
                    let under = self.tensors[tensor].element_under(&self.tensors[stage], axis, firsts[stage][axis]);
                    firsts[tensor][axis].min(under - i64::from(footprint.needed.before[axis]))
                });
            }
        }

        let inputs = || self.tensors.iter().filter(|tensor| tensor.source == Source::Input);
        let whole = |axis: usize| inputs().fold(1, |multiple, input| multiple.lcm(&input.period(axis)));
        let before = |axis: usize| {
            let reaches =
                self.tensors.iter().zip(&firsts).map(|(tensor, first)| -first[axis] as u32 * tensor.period(axis));
            let multiple =
                self.tensors.iter().fold(whole(axis), |multiple, tensor| multiple.lcm(&tensor.alignment(axis)));
            reaches.max().unwrap_or(0).next_multiple_of(multiple)
        };
        // An output's element is not due before the end of its period.
        let after = |axis: usize| {
            let late = |&output: &usize| {
                let (period, lookahead) =
                    (self.tensors[output].period(axis), if axis == 0 { lookaheads[output] } else { 0 });
                (lags[output][axis] + period * lookahead).saturating_sub(period - 1)
            };
            self.outputs.iter().map(late).max().unwrap_or(0).next_multiple_of(whole(axis))
        };
        Halo { before: PerAxis::from_fn(before), after: PerAxis::from_fn(after) }
    }
}
