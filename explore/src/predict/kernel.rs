//! When the kernel takes each step, and when it gives back each buffer.

use tilewright_design::KernelCycles;
use tilewright_hdl::Sweep;
use tilewright_model::Direction;

use super::history::History;
use super::steps::Step;
use super::{FIRST_STEP, Handovers, STEP_CYCLES, Scene};

/// The cycles from a buffer's changing hands to the offer of its tile.
const TO_OFFER: u64 = 2;

pub(super) struct Kernel<'a> {
    scene: &'a Scene<'a>,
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
    pub fn new(scene: &'a Scene, cost: KernelCycles) -> Self {
        let operands = scene.card.operands.len();
        let [copied, left] = [(); 2].map(|()| vec![History::default(); operands]);
        Self {
            scene,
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
        let (operands, sweeps) = (&self.scene.card.operands, &self.scene.pace.sweeps);
        for operand in (0..operands.len()).filter(|&operand| step.begins(&operands[operand])) {
            self.ready[operand] = self.obtain(step, operand, tiles);
        }
        let offered = self.ready.iter().copied().fold(self.next_offer, u64::max);
        let lead = sweeps.iter().map(|sweep| u64::from(sweep.lead)).max().unwrap_or(0);
        // A kernel on the socket gives a tile back in the cycle after it took it, at the soonest.
        let least = if sweeps.is_empty() { 2 } else { 1 };
        let start = (offered + lead).max(self.end);
        let cycles = sweeps
            .iter()
            .map(|sweep| self.cycles(sweep, step))
            .fold(self.cost.of_tile(step.shape()).max(least), u64::max);
        (self.next_offer, self.end) = (offered + STEP_CYCLES, start + cycles);
        self.busy_cycles += cycles;

        self.last_release = self.end + self.latency(Direction::Input) + self.latency(Direction::Output);
        for operand in (0..operands.len()).filter(|&operand| step.ends(&operands[operand])) {
            self.release(step, operand, tiles);
        }
    }

    /// Returns when the kernel can have the new tile of `operand`.
    fn obtain(&mut self, step: &Step, operand: usize, tiles: &mut [Handovers]) -> u64 {
        let (card, named) = (self.scene.card, &self.scene.card.operands[operand]);
        match (named.direction, self.copy_of(operand)) {
            (Direction::Input, None) => tiles[operand].produced.last() + TO_OFFER - 1,
            (Direction::Input, Some(copy)) => {
                let offered = (tiles[operand].produced.last() - 1).max(self.left[operand].back(2)) + TO_OFFER;
                tiles[operand].consumed.push(self.copy(copy, step, offered)) + u64::from(copy.latency) + 1
            }
            (Direction::Output, None) if self.scene.pace.initializes && named.fill.is_some() => {
                let begun = (self.scene.freed(operand, tiles) + 2).max(self.copied[operand].last());
                self.copied[operand].push(begun + card.buffer_words(named)) + 1
            }
            // A stream's own loop starts only when its first result is due.
            (Direction::Output, None) if self.scene.pace.sweeps.len() > 1 => {
                (self.scene.freed(operand, tiles) + TO_OFFER).saturating_sub(self.latency(Direction::Input))
            }
            (Direction::Output, None) => self.scene.freed(operand, tiles) + TO_OFFER,
            (Direction::Output, Some(copy)) => {
                let initializing = if named.fill.is_some() { self.cycles(copy, step) } else { 0 };
                self.copied[operand].back(2) + initializing + TO_OFFER + 1
            }
        }
    }

    fn release(&mut self, step: &Step, operand: usize, tiles: &mut [Handovers]) {
        match (self.scene.card.operands[operand].direction, self.copy_of(operand)) {
            (Direction::Input, Some(_)) => _ = self.left[operand].push(self.end),
            (Direction::Input, None) => {
                // A gearbox registers its release, and a kernel on the socket gives it with its last read.
                let has_gearbox = self.scene.pace.sweeps.iter().any(|sweep| sweep.latency > 2);
                tiles[operand].consumed.push(self.end - u64::from(!has_gearbox));
            }
            (Direction::Output, None) => _ = tiles[operand].produced.push(self.last_release - 1),
            (Direction::Output, Some(copy)) => {
                let offered = self.end.max(self.scene.freed(operand, tiles)) + TO_OFFER;
                let released = self.copy(copy, step, offered) + u64::from(copy.latency);
                self.last_release = self.last_release.max(tiles[operand].produced.push(released - 1));
            }
        }
    }

    /// That of the loops over the inputs, with the kernel's own, or that of the loops over the outputs.
    fn latency(&self, direction: Direction) -> u64 {
        let sweeps = self
            .scene
            .pace
            .sweeps
            .iter()
            .filter(|sweep| self.scene.card.operands[sweep.operand].direction == direction);
        let own = if direction == Direction::Input { self.cost.latency as u64 } else { 0 };
        own + sweeps.map(|sweep| u64::from(sweep.latency)).max().unwrap_or(0)
    }

    fn copy_of(&self, operand: usize) -> Option<&'a Sweep> {
        self.scene.pace.copies.iter().find(|copy| copy.operand == operand)
    }

    /// Returns the cycle after the copy's last turn.
    fn copy(&mut self, copy: &Sweep, step: &Step, offered: u64) -> u64 {
        let end = (offered + u64::from(copy.lead)).max(self.copied[copy.operand].last()) + self.cycles(copy, step);
        self.copied[copy.operand].push(end)
    }

    fn cycles(&self, sweep: &Sweep, step: &Step) -> u64 {
        let element_bytes = self.scene.plan.placements[sweep.operand].touched.layout.element_bytes();
        sweep.cycles(self.scene.card.operands[sweep.operand].scaled(step.shape()), element_bytes)
    }
}
