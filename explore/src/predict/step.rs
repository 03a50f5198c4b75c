//! One step of a job. In a design with strips, it is one row of a strip.

use std::ops::Range;

use tilewright_model::{Direction, MAX_RANK, Operand, Shape};

use super::setup::{Handovers, Setup};

#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub setup: &'a Setup<'a>,
    /// Its tile's place in the grid.
    pub index: [u32; MAX_RANK],
    /// Its row's place in the strip, warm-up included.
    pub slice: [u32; MAX_RANK],
    /// How many of the job's steps it stands for.
    pub weight: u64,
    /// The axis of its strip on which slices were skipped just before it, and how many.
    pub skipped_slices: Option<(usize, u32)>,
}

impl Step<'_> {
    pub fn is_last(&self, axis: usize) -> bool {
        self.index[axis] + 1 == self.setup.plan.tiler.grid()[axis]
    }

    /// Its tile, as the kernel is told it.
    pub fn shape(&self) -> Shape {
        Shape::from_fn(
            |axis| if self.is_last(axis) { self.setup.plan.last_tile[axis] } else { self.setup.plan.tile[axis] },
        )
    }

    /// Those of its strip along an outer axis, warm-up included.
    pub fn slices(&self, axis: usize) -> u32 {
        self.shape()[axis] * self.setup.card.phases(axis) + self.setup.warm_up[axis]
    }

    /// Whether it has results, which a row that warms up a strip has not.
    pub fn yields(&self) -> bool {
        self.strip_axes().all(|axis| self.slice[axis] >= self.setup.warm_up[axis])
    }

    /// Which slice of `operand`'s strip it has on `axis`, if any. An operand whose halo is thinner than the widest starts
    /// late, at a negative one.
    pub fn own_slice(&self, operand: &Operand, axis: usize) -> Option<i64> {
        let period = i64::from(operand.period(axis));
        let from_tile = i64::from(self.slice[axis]) - i64::from(self.setup.warm_up[axis]);
        let due = if operand.direction == Direction::Input { 0 } else { period - 1 };
        (from_tile.rem_euclid(period) == due)
            .then(|| from_tile.div_euclid(period) + i64::from(operand.halo.total(axis)))
    }

    /// Whether `operand` takes part in it, which in a strip means that it has a row.
    pub fn involves(&self, operand: &Operand) -> bool {
        let is_warm = operand.direction == Direction::Input || self.yields();
        match operand.is_table() {
            true => self.index == [0; MAX_RANK] && self.slice == [0; MAX_RANK],
            false => is_warm && self.strip_axes().all(|axis| self.own_slice(operand, axis).is_some()),
        }
    }

    /// Whether it is a whole tile, or the last row of a strip.
    pub fn ends_strip(&self) -> bool {
        self.strip_axes().all(|axis| self.slice[axis] + 1 == self.slices(axis))
    }

    /// The outer axes, in a design with strips.
    pub fn strip_axes(&self) -> Range<usize> {
        1..if self.setup.card.sweeps_strips { self.setup.card.rank() } else { 1 }
    }

    /// Whether it is known when the kernel gets each buffer that it needs.
    pub fn has_buffers(&self, tiles: &[Handovers]) -> bool {
        self.setup.card.operands.iter().enumerate().all(|(operand, named)| match named.direction {
            _ if !self.involves(named) => true,
            Direction::Input => !self.begins(named) || tiles[operand].produced.len() > tiles[operand].consumed.len(),
            Direction::Output => self.setup.has_buffer(operand, tiles),
        })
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
        let mut moving = self.setup.plan.order.axes().filter(|&axis| self.setup.plan.tiler.grid()[axis] > 1);
        let decisive = moving.find(|&axis| operand.own_axis(axis).is_some() || !wraps(axis));
        decisive.is_none_or(|axis| operand.own_axis(axis).is_some())
    }
}
