//! How far around an element each stage reads, and so how far the whole program does.

use indexmap::IndexMap;
use tilewright_model::{Halo, MAX_RANK, PerAxis};

use crate::declarations::Border;
use crate::program::Program;

/// How a stage reads one tensor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The elements before and after its own that the formula names.
    pub named: Halo,
    /// Those, and the ones that stand in for them at a border. A reflection reads on the other side.
    pub needed: Halo,
}

fn each_side(a: Halo, b: Halo, combine: fn(u32, u32) -> u32) -> Halo {
    Halo {
        before: PerAxis::from_fn(|axis| combine(a.before[axis], b.before[axis])),
        after: PerAxis::from_fn(|axis| combine(a.after[axis], b.after[axis])),
    }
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
            let mirrored = Halo { before: named.after, after: named.before };
            *needed = if self.tensors[read.tensor].border == Border::Reflect {
                each_side(*named, mirrored, u32::max)
            } else {
                *named
            };
        }
        footprints
    }

    /// For each tensor, how far around one of its elements the inputs matter to it.
    pub fn reaches(&self) -> Vec<Halo> {
        let mut reaches: Vec<Halo> = Vec::new();
        for stage in 0..self.tensors.len() {
            let through = |(tensor, footprint): (usize, Footprint)| {
                each_side(reaches[tensor], footprint.needed, u32::saturating_add)
            };
            let widest = self.footprints(stage).into_iter().map(through).reduce(|a, b| each_side(a, b, u32::max));
            reaches.push(widest.unwrap_or_default());
        }
        reaches
    }

    /// The halo with which the inputs give a tile of every output.
    pub fn halo(&self) -> Halo {
        let reaches = self.reaches();
        self.outputs.iter().fold(Halo::default(), |halo, &output| each_side(halo, reaches[output], u32::max))
    }
}
