//! The one walker: it counts through a job's grid of tiles, in the job's loop order, like an odometer.

use tilewright_model::Operand;
use tilewright_model::descriptor::AxisField;
use tilewright_rtl::{Bundle, Signal, Stream, all, any, bundle, one_hot};

use super::region::SEQUENCE_BITS;
use crate::control::Descriptor;

/// One in which the step is offered, one in which the counters move, and one in which they are compared.
/// Tiles of fewer words than this are the only ones that it slows.
pub(crate) const STEP_CYCLES: u32 = 3;

/// The current step. It and its cursors hold still while it is offered.
pub(crate) struct Steps {
    axes: Vec<AxisStep>,
    /// Every step has been taken.
    pub is_finished: Signal,
    was_taken: Signal,
}

#[derive(Clone, Copy)]
struct AxisStep {
    is_first: Signal,
    is_last: Signal,
    /// Every axis inside this one is at its last tile.
    is_due: Signal,
    /// This axis leaves its tile: for the next or, if it `wraps`, for the first.
    moves: Signal,
    wraps: Signal,
}

bundle! {
    /// A step's tile on one axis, in elements and without halo.
    pub(crate) struct TileAxis {
        origin: Signal,
        size: Signal,
        is_first: Signal,
        is_last: Signal,
    }
}

/// Where a step stands in the life of one operand's tile, which may stay put for many steps.
#[derive(Clone, Copy)]
pub(crate) struct Lifetime {
    /// The step before had another tile.
    pub begins: Signal,
    /// The step after has another.
    pub ends: Signal,
    /// The tile's sequence number among the operand's.
    pub sequence: Signal,
}

/// Where a step stands in its block.
#[derive(Clone, Copy)]
pub(super) struct BlockStep {
    pub begins: Signal,
    pub ends: Signal,
}

impl Steps {
    pub fn new(job: &Descriptor) -> Stream<Self> {
        let valid = Signal::flag("step_valid");
        let steps = Stream::new("step", valid, ());
        let is_taken = steps.is_taken();
        let was_taken = is_taken.pulse("step_taken");
        let name = |axis: usize, what: &str| format!("{what}_{}", job.card.axes[axis].name);
        let is_last: Vec<_> = (0..job.card.rank()).map(|axis| Signal::register(&name(axis, "is_last"), 1)).collect();

        let axes = Vec::from_iter((0..job.card.rank()).map(|axis| {
            let inner_axes = job.axis(axis, AxisField::InnerAxes);
            let others = is_last.iter().enumerate().filter(|&(other, _)| other != axis);
            let is_due = all(others.map(|(other, &is_last)| is_last | !inner_axes.bit(other as u32)))
                .named(&name(axis, "is_due"));
            let moves = (is_taken & is_due).pulse(&name(axis, "moves"));
            let wraps = (is_taken & is_due & is_last[axis]).pulse(&name(axis, "wraps"));

            let last_tile = job.axis(axis, AxisField::LastTile);
            let index = Signal::state(&name(axis, "index"), last_tile.width(), 0);
            index.when(wraps, 0).when(moves, index + 1);
            let is_first = Signal::state(&name(axis, "is_first"), 1, 1).when(moves, wraps);
            AxisStep { is_first, is_last: is_last[axis].otherwise(index.equals(last_tile)), is_due, moves, wraps }
        }));

        let was_final = all(axes.iter().map(|axis| axis.wraps)).named("step_was_final");
        let is_settling = Signal::state("step_settling", 1, 1).otherwise(was_taken & !was_final);
        valid.when(is_settling, 1).when(steps.ready, 0);
        steps.map(|()| Self { axes, is_finished: Signal::flag("is_finished").when(was_final, 1), was_taken })
    }

    pub fn lifetime(&self, operand: &Operand) -> Lifetime {
        let name = |what: &str| format!("{}_{what}", operand.name);
        let (mut begins, mut ends) = (Signal::high(), Signal::high());
        if operand.axes.len() < self.axes.len() {
            let changes = operand
                .axes
                .iter()
                .map(|own| self.axes[own.axis])
                .map(|axis| axis.is_due & !(axis.is_first & axis.is_last));
            ends = (any(changes) | all(self.axes.iter().map(|axis| axis.is_last))).named(&name("ends"));
            begins = Signal::state(&name("begins"), 1, 1).when(self.was_taken, ends);
        }
        Lifetime { begins, ends, sequence: Signal::counter(&name("sequence"), SEQUENCE_BITS, self.was_taken & ends) }
    }

    /// A block ends when it has its number of tiles, or with its band.
    pub(super) fn block(&self, job: &Descriptor, axis: usize) -> BlockStep {
        let (last_tile, AxisStep { moves, is_last, .. }) = (job.axis(axis, AxisField::BlockTiles), self.axes[axis]);
        let index = Signal::state("index_in_block", last_tile.width(), 0);
        let ends = (index.equals(last_tile).delayed("block_is_full") | is_last).named("ends_block");
        index.when(moves, ends.mux(Signal::zero(index.width()), index + 1));
        BlockStep { begins: Signal::state("begins_block", 1, 1).when(moves, ends), ends }
    }

    /// The step as a kernel is told it.
    pub fn tile(&self, job: &Descriptor) -> Vec<TileAxis> {
        let axes = self.axes.iter().zip(&job.card.axes).enumerate().map(|(axis, (step, named))| {
            let field = |field| job.axis(axis, field);
            TileAxis {
                origin: self.position(
                    &format!("origin_{}", named.name),
                    Some(axis),
                    field(AxisField::Origin),
                    field(AxisField::Size),
                ),
                size: self
                    .ragged(Some(axis), field(AxisField::Size), field(AxisField::LastSize))
                    .named(&format!("size_{}", named.name)),
                is_first: step.is_first,
                is_last: step.is_last,
            }
        });
        axes.collect()
    }

    /// Whether there are tiles before and after this one on `axis`.
    pub fn neighbours(&self, axis: Option<usize>) -> [Signal; 2] {
        axis.map_or([Signal::low(); 2], |axis| [!self.axes[axis].is_first, !self.axes[axis].is_last])
    }

    /// A position on `axis`, which starts at `first` and grows by `step` a tile. A scalar has no axis.
    pub fn position(&self, name: &str, axis: Option<usize>, first: Signal, step: Signal) -> Signal {
        let Some(AxisStep { moves, wraps, .. }) = axis.map(|axis| self.axes[axis]) else { return first };
        let position = Signal::state(name, first.width(), first);
        position.when(wraps, first).when(moves, position.plus(step))
    }

    /// An address, which starts at `first` and changes by the jump of the axis that goes on to its next tile.
    pub fn address(&self, name: &str, first: Signal, jumps: &[Signal]) -> Signal {
        let options = self.axes.iter().zip(jumps).map(|(axis, &jump)| (axis.moves & !axis.wraps, jump));
        // An axis that one tile spans has no jump.
        let options = Vec::from_iter(options.filter(|(_, jump)| jump.width() > 0));
        if options.is_empty() {
            return first;
        }
        let jump = one_hot(options).staged(&format!("{name}_jump"), self.was_taken);
        let address = Signal::state(name, first.width(), first);
        address.when(self.was_taken.pulse(&format!("{name}_jumps")), address + jump)
    }

    /// `usual`, or `last` in the last tile of `axis`.
    pub fn ragged(&self, axis: Option<usize>, usual: Signal, last: Signal) -> Signal {
        axis.map_or(usual, |axis| self.axes[axis].is_last.mux(last, usual))
    }
}
