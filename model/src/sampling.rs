//! How the sizes of the tensors of formulas follow from one another, where strides and upsampling make them differ.
//!
//! All such tensors cover one picture. Its *extent* counts the elements of the finest of them, and a *step* of the job
//! is the least part of it that holds whole elements of them all. With a luma plane and a chroma plane of half its size:
//!
//! ```text
//! luma     |a b|c d|e        an extent of 5, in steps of 2 phases: Sampling([1, 2])
//! chroma   | u | v |w        Sampling([1, 1])
//! ```

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

/// A tensor's size on one axis, for each extent from 1 to that of a whole step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampling(pub Vec<u32>);

impl Sampling {
    /// That of a tensor with an element for every `period` of the extent, or for a part of one.
    pub fn every(period: u32, phases: u32) -> Self {
        Self((1..=phases).map(|extent| extent.div_ceil(period)).collect())
    }

    /// The extent of a step.
    pub fn phases(&self) -> u32 {
        self.0.len() as u32
    }

    /// The tensor's elements in a step.
    pub fn scale(&self) -> u32 {
        self.0.last().copied().unwrap_or(0)
    }

    /// The extent from one of its elements to the next.
    pub fn period(&self) -> u32 {
        self.phases() / self.scale()
    }

    /// Its size in a job of `extent`.
    pub fn size(&self, extent: u64) -> u64 {
        let Some(last) = extent.checked_sub(1) else { return 0 };
        let phases = u64::from(self.phases());
        last / phases * u64::from(self.scale()) + u64::from(self.0[(last % phases) as usize])
    }

    pub(crate) fn is_plausible(&self, scale: u32) -> bool {
        self.scale() == scale && self.phases().is_multiple_of(scale) && self.0.is_sorted() && !self.0.contains(&0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_period_has_an_element() {
        let chroma = Sampling::every(2, 4);
        assert_eq!((chroma.scale(), chroma.period()), (2, 2));
        assert!((0..10).map(|extent| chroma.size(extent)).eq([0, 1, 1, 2, 2, 3, 3, 4, 4, 5]));
    }
}
