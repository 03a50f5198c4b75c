//! Where the sweep is in a tensor, in that tensor's own elements.

use tilewright_formula::{Bitwise, Range};
use tilewright_model::Sampling;
use tilewright_model::descriptor::AxisField;
use tilewright_rtl::Signal;

use super::cell::{Cell, Value};
use super::cells::Cells;
use crate::control::Descriptor;

/// The sweep on one axis, in steps of the job.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    position: Value,
    phase: Value,
    last_position: Value,
    last_phase: Value,
}

/// One tensor on one axis. Both count modulo the width of a position.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub position: Value,
    pub to_last: Value,
    /// Its size less one.
    pub last: Value,
}

impl Steps {
    pub fn new(cells: &mut Cells, job: &Descriptor, axis: usize, position: Signal, phase: Signal) -> Self {
        let mut source = |what: &str, signal: Signal| match signal.width() {
            0 => cells.constant(0),
            bits => {
                let value = cells.source(
                    format!("{what}_{}", job.card.axes[axis].name),
                    signal,
                    Range::of_bits(bits, false),
                    0,
                );
                if axis > 0 { cells.same_along_row(value) } else { value }
            }
        };
        Self {
            position: source("position", position),
            phase: source("phase", phase),
            last_position: source("last_position", job.axis(axis, AxisField::LastPosition)),
            last_phase: source("last_phase", job.axis(axis, AxisField::LastPhase)),
        }
    }

    /// `within_step` has the tensor's element for each phase of the sweep.
    pub fn place(self, cells: &mut Cells, sampling: &Sampling, within_step: Vec<i128>) -> Place {
        let (any_position, scale) = (cells.range(self.position), i128::from(sampling.scale()));
        let mut element = |step: Value, within_step: Vec<i128>, phase: Value| {
            let within_step = cells.build(Cell::Table(within_step, phase));
            let sum = cells.sum(&[(step, scale), (within_step, 1)]);
            cells.bits(sum, 0, any_position)
        };
        let position = element(self.position, within_step, self.phase);
        let last =
            element(self.last_position, sampling.0.iter().map(|&size| i128::from(size) - 1).collect(), self.last_phase);
        let to_last = cells.build(Cell::Subtract(last, position));
        Place { position, last, to_last: cells.bits(to_last, 0, any_position) }
    }
}

impl Cells {
    /// Whether `count`, which wraps round, is the small number `wanted`. Those near 0 share the test of the upper bits.
    pub fn is_count(&mut self, count: Value, wanted: i32) -> Value {
        let bits = self.range(count).bits();
        let low_bits = Range::only(wanted.into()).bits().next_multiple_of(4).min(bits);
        let [upper, lower] = [(low_bits, bits - low_bits), (0, low_bits)].map(|(lowest, width)| {
            let range = Range::of_bits(width, false);
            let (part, wanted) =
                (self.bits(count, lowest as i32, range), self.constant(i128::from(wanted) >> lowest & range.high));
            self.build(Cell::Equal(part, wanted))
        });
        if low_bits == bits { lower } else { self.build(Cell::Bitwise(Bitwise::And, upper, lower)) }
    }
}
