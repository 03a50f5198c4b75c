//! The models together, taking a job's steps in order.
//!
//! Each model goes on until it needs a cycle that another has yet to work out. Only where reads and writes share
//! something does it matter which comes first. That is decided when no model can go on: a request that is still unknown
//! then depends on one that is known, and so comes after it.

use std::collections::VecDeque;

use tilewright_design::KernelCycles;
use tilewright_model::Direction;

use super::exporter::Exporter;
use super::importer::Importer;
use super::kernel::Kernel;
use super::litedram::LiteDram;
use super::memory::Memory;
use super::prediction::Prediction;
use super::setup::{FIRST_STEP, Handovers, Setup};
use super::steady::Steady;
use super::step::Step;
use super::strips::StripSweep;

enum Compute<'a> {
    Tiles(Kernel<'a>),
    Strips(StripSweep<'a>),
}

enum Server {
    Steady(Steady),
    LiteDram(Box<LiteDram>),
}

pub(super) struct Engine<'a> {
    setup: &'a Setup<'a>,
    importer: Importer<'a>,
    compute: Compute<'a>,
    exporter: Exporter<'a>,
    memory: Server,
    tiles: Vec<Handovers>,
    /// The steps that the kernel has yet to take.
    steps: VecDeque<Step<'a>>,
    knows_all_steps: bool,
    /// The direction that has the bus, where they take turns.
    turn: Direction,
    /// When the kernel finished its latest step, and the cycles that the steps which were skipped add.
    finished: u64,
    skipped_cycles: u64,
    kernel_cycles: u64,
}

impl<'a> Engine<'a> {
    pub fn new(setup: &'a Setup, kernel: KernelCycles) -> Self {
        Self {
            setup,
            importer: Importer::new(setup),
            compute: match setup.card.sweeps_strips {
                true => Compute::Strips(StripSweep::new(setup)),
                false => Compute::Tiles(Kernel::new(setup, kernel)),
            },
            exporter: Exporter::new(setup),
            memory: match setup.memory {
                Memory::Steady(timing) => Server::Steady(Steady::new(timing)),
                Memory::LiteDram => Server::LiteDram(Box::new(LiteDram::new())),
            },
            tiles: vec![Handovers::default(); setup.card.operands.len()],
            steps: VecDeque::new(),
            knows_all_steps: false,
            turn: Direction::Input,
            finished: 0,
            skipped_cycles: 0,
            kernel_cycles: 0,
        }
    }

    pub fn take(&mut self, step: &Step<'a>) {
        self.importer.walker.take(step);
        self.exporter.walker.take(step);
        self.steps.push_back(*step);
        // Reads run ahead, so nothing can be decided while they may need the steps to come.
        let has_inputs = self.setup.going(Direction::Input).next().is_some();
        while !(has_inputs && self.importer.walker.is_idle()) && self.advance() {}
    }

    /// What the steps that it was given stand for, from the start command to the interrupt.
    pub fn finish(mut self) -> Prediction {
        self.knows_all_steps = true;
        while self.advance() {}
        debug_assert!(self.steps.is_empty() && self.exporter.walker.transfer(0).is_none(), "the models are deadlocked");
        let last_event = self.finished.max(self.exporter.finished());
        let cycles = last_event - FIRST_STEP + u64::from(self.setup.costs.job_overhead);
        Prediction {
            cycles: cycles.saturating_add(self.skipped_cycles),
            read_beats: self.importer.walker.beats,
            write_beats: self.exporter.walker.beats,
            import_cycles: self.importer.busy_cycles(),
            kernel_cycles: self.kernel_cycles,
            export_cycles: self.exporter.walker.bus_cycles,
        }
    }

    /// Returns whether any model could go on.
    fn advance(&mut self) -> bool {
        let before = self.progress();
        self.import();
        self.compute();
        self.export();
        self.progress() != before || self.serve() || self.take_turns()
    }

    fn progress(&self) -> [u64; 7] {
        let Self { importer, exporter, steps, .. } = self;
        let [reads, writes] = [&importer.channel, &exporter.channel].map(|channel| channel.admitted.len());
        let rows = [importer.walker.rows, exporter.walker.rows];
        [importer.progress(), exporter.progress(), steps.len() as u64, reads, writes, rows[0], rows[1]]
    }

    fn import(&mut self) {
        let importer = &mut self.importer;
        importer.walker.advance();
        while !self.setup.plan.takes_turns
            && let Some(cycle) = importer.request()
        {
            importer.admit(cycle);
        }
        if let Server::Steady(memory) = &self.memory {
            memory.read(&mut importer.channel);
        }
        // It stops short of the last row that it knows, since that may take a word of the next.
        while (self.knows_all_steps || importer.walker.transfer(1).is_some())
            && importer.realign(&mut self.tiles, &self.exporter).is_some()
        {}
    }

    fn compute(&mut self) {
        while let Some(step) = self.steps.pop_front_if(|step| step.has_buffers(&self.tiles)) {
            let (finished, busy_cycles) = match &mut self.compute {
                Compute::Tiles(kernel) => {
                    kernel.take(&step, &mut self.tiles);
                    (kernel.finished(), std::mem::take(&mut kernel.busy_cycles))
                }
                Compute::Strips(sweep) => {
                    sweep.take(&step, &mut self.tiles);
                    (sweep.finished(), std::mem::take(&mut sweep.busy_cycles))
                }
            };
            // In a steady state the kernel keeps pace with all else.
            let cycles = finished.saturating_sub(self.finished);
            self.finished += cycles;
            self.skipped_cycles = self.skipped_cycles.saturating_add(cycles.saturating_mul(step.weight - 1));
            self.kernel_cycles = self.kernel_cycles.saturating_add(busy_cycles.saturating_mul(step.weight));
        }
    }

    fn export(&mut self) {
        let exporter = &mut self.exporter;
        exporter.walker.advance();
        while !self.setup.plan.takes_turns
            && let Some(cycle) = exporter.request(&self.tiles)
        {
            exporter.admit(cycle);
        }
        exporter.advance(&mut self.tiles);
        match &mut self.memory {
            Server::Steady(memory) => memory.write(&mut exporter.channel),
            Server::LiteDram(memory) => memory.buffer(&mut exporter.channel),
        }
    }

    fn serve(&mut self) -> bool {
        let Server::LiteDram(memory) = &mut self.memory else { return false };
        memory.serve(&mut self.importer.channel, &mut self.exporter.channel)
    }

    /// Admits one burst. A direction keeps the bus until it has nothing outstanding or waiting, and the other has.
    fn take_turns(&mut self) -> bool {
        let (read, write) = (self.importer.request(), self.exporter.request(&self.tiles));
        let (own, is_idle, other, others) = match self.turn {
            Direction::Input => (read, self.importer.channel.is_idle(), write, Direction::Output),
            Direction::Output => (write, self.exporter.channel.is_idle(), read, Direction::Input),
        };
        let yields = other.map(|other| other.max(is_idle)).filter(|&yields| own.is_none_or(|own| yields < own));
        let Some((turn, cycle)) = yields.map(|yields| (others, yields + 1)).or(own.map(|own| (self.turn, own))) else {
            return false;
        };
        self.turn = turn;
        match turn {
            Direction::Input => self.importer.admit(cycle),
            Direction::Output => self.exporter.admit(cycle),
        }
        true
    }
}
