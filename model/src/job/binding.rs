//! The tensor that a job gives an operand.

use crate::{Halo, Offset, Tensor};

/// The tensor that stands for an operand.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// The tensor, on the operand's own axes and at its bus address.
    pub tensor: Tensor,
    /// Where the region or tile lies for this tensor, on the job's axes, if not where it lies for the others.
    pub offset: Option<Offset>,
    /// The halo of a raw input.
    pub halo: Option<Halo>,
}

impl From<Tensor> for Binding {
    fn from(tensor: Tensor) -> Self {
        Self { tensor, offset: None, halo: None }
    }
}
