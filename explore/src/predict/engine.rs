//! The three models together, taking a job's steps in order.

use tilewright_design::KernelCycles;
use tilewright_model::Direction;

use super::exporter::Exporter;
use super::importer::Importer;
use super::kernel::Kernel;
use super::prediction::Prediction;
use super::setup::{FIRST_STEP, Handovers, Setup};
use super::step::Step;

pub(super) struct Engine<'a> {
    setup: &'a Setup<'a>,
    importer: Importer<'a>,
    kernel: Kernel<'a>,
    exporter: Exporter<'a>,
    tiles: Vec<Handovers>,
    /// The step that has been imported and no more, since its last word may wait for the first of the next.
    imported: Option<Step<'a>>,
}

impl<'a> Engine<'a> {
    pub fn new(setup: &'a Setup, kernel: KernelCycles) -> Self {
        Self {
            setup,
            importer: Importer::new(setup),
            kernel: Kernel::new(setup, kernel),
            exporter: Exporter::new(setup),
            tiles: vec![Handovers::default(); setup.card.operands.len()],
            imported: None,
        }
    }

    /// What the steps that it was given take, from the start command to the interrupt.
    pub fn finish(mut self) -> Prediction {
        self.finish_step();
        let last_event = self.kernel.finished().max(self.exporter.finished());
        Prediction { cycles: last_event - FIRST_STEP + u64::from(self.setup.costs.job_overhead), ..self.so_far() }
    }

    pub fn take(&mut self, step: &Step<'a>) {
        self.importer.look_ahead(step, &mut self.tiles);
        self.finish_step();
        self.imported = Some(*step);
        for input in self.setup.going(Direction::Input) {
            self.importer.take(step, input, &mut self.tiles, &self.exporter);
        }
    }

    fn finish_step(&mut self) {
        let Some(step) = &self.imported.take() else { return };
        self.kernel.take(step, &mut self.tiles);
        for output in self.setup.going(Direction::Output) {
            self.exporter.take(step, output, &mut self.tiles[output]);
        }
    }

    /// Its cycles are those at which the kernel stands, which in a steady state keeps pace with all else.
    pub fn so_far(&self) -> Prediction {
        Prediction {
            cycles: self.kernel.finished(),
            read_beats: self.importer.beats(),
            write_beats: self.exporter.beats(),
            import_cycles: self.importer.busy_cycles(),
            kernel_cycles: self.kernel.busy_cycles,
            export_cycles: self.exporter.busy_cycles(),
        }
    }
}
