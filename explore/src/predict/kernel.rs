//! When the kernel takes each step, and when it gives back each buffer.

use tilewright_design::KernelCycles;
use tilewright_hdl::costs::{KernelCosts, Sweep};
use tilewright_model::Direction;

use super::history::History;
use super::setup::{FIRST_STEP, Handovers, Setup};
use super::step::Step;

pub(super) struct Kernel<'a> {
    setup: &'a Setup<'a>,
    adapter: &'a KernelCosts,
    cost: KernelCycles,
    next_offer: u64,
    /// The cycle after the work of the latest step.
    end: u64,
    last_release: u64,
    pub busy_cycles: u64,
    /// For each operand, when the kernel can have its current tile.
    ready: Vec<u64>,
    /// For each operand with slots: when each tile had been copied, and when the kernel had left its slot.
    copied: Vec<History>,
    left: Vec<History>,
}

impl<'a> Kernel<'a> {
    pub fn new(setup: &'a Setup, cost: KernelCycles) -> Self {
        let operands = setup.card.operands.len();
        let [copied, left] = [(); 2].map(|()| vec![History::default(); operands]);
        Self {
            setup,
            adapter: &setup.costs.kernel,
            cost,
            next_offer: FIRST_STEP,
            end: 0,
            last_release: 0,
            busy_cycles: 0,
            ready: vec![0; operands],
            copied,
            left,
        }
    }

    pub fn finished(&self) -> u64 {
        self.last_release
    }

    pub fn take(&mut self, step: &Step, tiles: &mut [Handovers]) {
        let (operands, sweeps) = (&self.setup.card.operands, &self.adapter.sweeps);
        for operand in (0..operands.len()).filter(|&operand| step.begins(&operands[operand])) {
            self.ready[operand] = self.obtain(step, operand, tiles);
        }
        let offered = self.ready.iter().copied().fold(self.next_offer.max(self.setup.tables_loaded(tiles)), u64::max);
        let lead = sweeps.iter().map(|sweep| u64::from(sweep.lead)).max().unwrap_or(0);
        let start = (offered + lead).max(self.end);
        let cycles = sweeps
            .iter()
            .map(|sweep| self.cycles(sweep, step))
            .fold(self.cost.of_tile(step.shape()).max(self.adapter.least_step_cycles.into()), u64::max);
        (self.next_offer, self.end) = (offered + u64::from(self.setup.costs.step_cycles), start + cycles);
        self.busy_cycles += cycles;

        self.last_release = self.end + self.latency(Direction::Input) + self.latency(Direction::Output);
        for operand in (0..operands.len()).filter(|&operand| step.ends(&operands[operand])) {
            self.release(step, operand, tiles);
        }
    }

    /// Returns when the kernel can have the new tile of `operand`.
    fn obtain(&mut self, step: &Step, operand: usize, tiles: &mut [Handovers]) -> u64 {
        let (card, named) = (self.setup.card, &self.setup.card.operands[operand]);
        let (to_offer, slots) = (u64::from(self.adapter.handover_to_offer), self.adapter.array_slots);
        let initializer = self.adapter.handover_to_initializer.filter(|_| named.fill.is_some());
        match (named.direction, self.copy_of(operand)) {
            (Direction::Input, None) => tiles[operand].next_produced() + to_offer,
            (Direction::Input, Some(copy)) => {
                let offered = tiles[operand].next_produced().max(self.left[operand].back(slots)) + to_offer;
                let last_read = self.copy(copy, step, offered) - 1;
                tiles[operand].consumed.push(last_read + u64::from(copy.release_latency));
                last_read + u64::from(copy.latency) + to_offer
            }
            (Direction::Output, None) => {
                let freed = self.setup.freed(operand, tiles);
                let Some(to_first_word) = initializer else {
                    return (freed + to_offer).saturating_sub(self.slack(operand));
                };
                let begun = (freed + u64::from(to_first_word)).max(self.copied[operand].last());
                // The buffer changes hands with the last word.
                self.copied[operand].push(begun + card.buffer_words(named)) - 1 + to_offer
            }
            (Direction::Output, Some(_)) => {
                let initializing = if named.fill.is_some() { self.adapter.slot_words[operand] } else { 0 };
                // The call follows in the cycle after the offer.
                self.copied[operand].back(slots) + initializing + to_offer + 1
            }
        }
    }

    /// How long after the inputs' loops an output's own loop is needed.
    fn slack(&self, output: usize) -> u64 {
        let is_independent = self.adapter.sweeps.iter().any(|sweep| sweep.operand == output && sweep.is_independent);
        if is_independent { self.latency(Direction::Input) } else { 0 }
    }

    /// `self.end` and `self.last_release` are each the cycle after the event.
    fn release(&mut self, step: &Step, operand: usize, tiles: &mut [Handovers]) {
        match (self.setup.card.operands[operand].direction, self.copy_of(operand)) {
            (Direction::Input, Some(_)) => _ = self.left[operand].push(self.end),
            (Direction::Input, None) => {
                let latency = self.adapter.sweeps.iter().map(|sweep| sweep.release_latency).max().unwrap_or(0);
                tiles[operand].consumed.push(self.end - 1 + u64::from(latency));
            }
            (Direction::Output, None) => _ = tiles[operand].produced.push(self.last_release - 1),
            (Direction::Output, Some(copy)) => {
                let offered =
                    self.end.max(self.setup.freed(operand, tiles)) + u64::from(self.adapter.handover_to_offer);
                let released = self.copy(copy, step, offered) + u64::from(copy.latency);
                self.last_release = self.last_release.max(tiles[operand].produced.push(released - 1));
            }
        }
    }

    /// That of the loops over the inputs, with the kernel's own, or that of the loops over the outputs.
    fn latency(&self, direction: Direction) -> u64 {
        let sweeps =
            self.adapter.sweeps.iter().filter(|sweep| self.setup.card.operands[sweep.operand].direction == direction);
        let own = if direction == Direction::Input { self.cost.latency as u64 } else { 0 };
        own + sweeps.map(|sweep| u64::from(sweep.latency)).max().unwrap_or(0)
    }

    fn copy_of(&self, operand: usize) -> Option<&'a Sweep> {
        self.adapter.copies.iter().find(|copy| copy.operand == operand)
    }

    /// Returns the cycle after the copy's last iteration.
    fn copy(&mut self, copy: &Sweep, step: &Step, offered: u64) -> u64 {
        let end = (offered + u64::from(copy.lead)).max(self.copied[copy.operand].last()) + self.cycles(copy, step);
        self.copied[copy.operand].push(end)
    }

    fn cycles(&self, sweep: &Sweep, step: &Step) -> u64 {
        let element_bytes = self.setup.plan.placements[sweep.operand].touched.layout.element_bytes();
        sweep.cycles(self.setup.card.operands[sweep.operand].scaled(step.shape()), element_bytes)
    }
}
