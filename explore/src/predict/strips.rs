//! When a window kernel sweeps each row of a strip.

use tilewright_model::Direction;

use super::setup::{FIRST_STEP, Handovers, Setup};
use super::step::Step;

pub(super) struct StripSweep<'a> {
    setup: &'a Setup<'a>,
    /// The cycle after the latest row.
    end: u64,
    pub busy_cycles: u64,
}

impl<'a> StripSweep<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self { setup, end: FIRST_STEP, busy_cycles: 0 }
    }

    pub fn finished(&self) -> u64 {
        self.end + u64::from(self.setup.costs.kernel.sweeps[0].latency)
    }

    pub fn take(&mut self, step: &Step, tiles: &mut [Handovers]) {
        let (setup, sweep) = (self.setup, &self.setup.costs.kernel.sweeps[0]);
        let going = |direction| {
            setup.card.tiled_operands(direction).filter(|(_, operand)| step.involves(operand)).map(|(index, _)| index)
        };
        let outputs = || going(Direction::Output);
        let ready = going(Direction::Input).map(|input| tiles[input].next_produced());
        let ready =
            ready.chain(outputs().map(|output| setup.freed(output, tiles))).fold(setup.tables_loaded(tiles), u64::max);
        let element_bytes = setup.plan.placements[sweep.operand].touched.layout.element_bytes();
        let cycles = sweep.row_cycles(setup.card.operands[sweep.operand].scaled(step.shape())[0], element_bytes);

        self.end = self.end.max(ready + u64::from(setup.costs.import.mover.handover)) + cycles;
        self.busy_cycles += cycles;
        for input in going(Direction::Input) {
            tiles[input].consumed.push(self.end - 1 + u64::from(sweep.release_latency));
        }
        outputs().for_each(|output| _ = tiles[output].produced.push(self.finished() - 1));
    }
}
