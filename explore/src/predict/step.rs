//! One step of a job.

use tilewright_model::{MAX_RANK, Operand, Plan, Shape};

#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub plan: &'a Plan,
    /// Its tile's place in the grid.
    pub index: [u32; MAX_RANK],
}

impl Step<'_> {
    pub fn is_last(&self, axis: usize) -> bool {
        self.index[axis] + 1 == self.plan.tiler.grid()[axis]
    }

    /// Its tile, as the kernel is told it.
    pub fn shape(&self) -> Shape {
        Shape::from_fn(|axis| if self.is_last(axis) { self.plan.last_tile[axis] } else { self.plan.tile[axis] })
    }

    /// Whether the step before had another tile of `operand`.
    pub fn begins(&self, operand: &Operand) -> bool {
        self.changes(operand, |axis| self.index[axis] == 0)
    }

    /// Whether the step after has another.
    pub fn ends(&self, operand: &Operand) -> bool {
        self.changes(operand, |axis| self.is_last(axis))
    }

    /// The innermost axis that does not wrap moves, and so do all inside it.
    fn changes(&self, operand: &Operand, wraps: impl Fn(usize) -> bool) -> bool {
        let mut moving = self.plan.order.axes().filter(|&axis| self.plan.tiler.grid()[axis] > 1);
        let decisive = moving.find(|&axis| operand.own_axis(axis).is_some() || !wraps(axis));
        decisive.is_none_or(|axis| operand.own_axis(axis).is_some())
    }
}
