//! A job's cycles and traffic, without building anything.
//!
//! Each word, burst and tile happens as soon as all that it waits for has happened, so its cycle is the latest of a few
//! earlier ones. The importer, the kernel and the exporter each work theirs out, step by step.

mod block_rams;
mod exporter;
mod history;
mod importer;
mod kernel;
mod measure;
mod rows;
mod steps;

use std::fmt;

pub use block_rams::block_rams;
pub use measure::kernel_cycles;
use tilewright_design::{Design, KernelCycles, Timing};
use tilewright_hdl::Pace;
use tilewright_model::{Card, Direction, Plan, Route};

use self::exporter::Exporter;
use self::history::History;
use self::importer::Importer;
use self::kernel::Kernel;
use self::steps::Step;

/// The cycle in which each walker offers its first step.
const FIRST_STEP: u64 = 4;
/// The cycles from the end of the last transfer to the end of the job.
const FINISH: u64 = 7;
/// A walker takes this many cycles for a step.
const STEP_CYCLES: u64 = 3;

/// What a job will take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prediction {
    /// From the start command to the interrupt, or `u64::MAX` if that is less.
    pub cycles: u64,
    /// Beats on R.
    pub read_beats: u64,
    /// Beats on W.
    pub write_beats: u64,
    /// The cycles that import would take if it never waited for a buffer or an answer.
    pub import_cycles: u64,
    /// The same for the kernel.
    pub kernel_cycles: u64,
    /// The same for export.
    pub export_cycles: u64,
}

/// What holds a job back most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    /// Reading and padding the inputs.
    Import,
    /// The kernel.
    Kernel,
    /// Writing the outputs.
    Export,
    /// Waiting for the memory's answers.
    Latency,
}

/// A design with the cost of its kernel, on a memory.
#[derive(Clone, Copy, Debug)]
pub struct Predictor<'a> {
    /// The design.
    pub design: &'a Design,
    /// From [`kernel_cycles`].
    pub kernel: KernelCycles,
    /// The memory.
    pub memory: Timing,
}

impl Predictor<'_> {
    /// What the job of `plan` will take.
    pub fn predict(&self, plan: &Plan) -> Prediction {
        if plan.tiler.count() == 0 {
            return Prediction::default();
        }
        let (card, pace) = (&self.design.card, Pace::of(self.design));
        let scene = Scene { card, plan, design: self.design, memory: self.memory, routes: card.routes(), pace };
        let mut engine = Engine {
            importer: Importer::new(&scene),
            kernel: Kernel::new(&scene, self.kernel),
            exporter: Exporter::new(&scene),
            tiles: vec![Handovers::default(); card.operands.len()],
            imported: None,
            scene: &scene,
        };
        let skipped = steps::walk(card, plan, &mut engine);
        engine.finish_step();
        let cycles = engine.kernel.finished().max(engine.exporter.finished()) + FINISH;
        Prediction { cycles, ..engine.so_far() }.plus(skipped, 1)
    }

    /// It is latency if a memory with none would save a tenth of the time, and else the busiest of the three.
    pub fn bottleneck(&self, plan: &Plan) -> Bottleneck {
        let (real, instant) = (self.predict(plan), Self { memory: Timing { latency: 1, ..self.memory }, ..*self });
        let busiest = real.import_cycles.max(real.kernel_cycles).max(real.export_cycles);
        match busiest {
            _ if 10 * u128::from(instant.predict(plan).cycles) < 9 * u128::from(real.cycles) => Bottleneck::Latency,
            _ if busiest == real.kernel_cycles => Bottleneck::Kernel,
            _ if busiest == real.import_cycles => Bottleneck::Import,
            _ => Bottleneck::Export,
        }
    }
}

impl Prediction {
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            cycles: combine(self.cycles, other.cycles),
            read_beats: combine(self.read_beats, other.read_beats),
            write_beats: combine(self.write_beats, other.write_beats),
            import_cycles: combine(self.import_cycles, other.import_cycles),
            kernel_cycles: combine(self.kernel_cycles, other.kernel_cycles),
            export_cycles: combine(self.export_cycles, other.export_cycles),
        }
    }

    fn plus(self, other: Self, times: u64) -> Self {
        self.zip(other, |own, other| own.saturating_add(other.saturating_mul(times)))
    }
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["import", "kernel", "export", "latency"][*self as usize])
    }
}

/// What does not change during a job.
struct Scene<'a> {
    design: &'a Design,
    card: &'a Card,
    plan: &'a Plan,
    memory: Timing,
    routes: Vec<Route>,
    pace: Pace,
}

/// When the latest tiles of an operand changed hands.
#[derive(Clone, Default)]
struct Handovers {
    /// The producer filled them.
    produced: History,
    /// The consumer was done with them.
    consumed: History,
}

impl Scene<'_> {
    /// The tile whose consumer frees the buffer of the next tile of `operand`, counted among that consumer's.
    fn freeing_tile(&self, operand: usize, tiles: &[Handovers]) -> Option<u64> {
        tiles[operand].produced.len().checked_sub(self.routes[operand].rotation.free_at_start as u64)
    }

    /// When the next tile of `operand` has a buffer.
    fn freed(&self, operand: usize, tiles: &[Handovers]) -> u64 {
        self.freeing_tile(operand, tiles).map_or(0, |tile| tiles[self.routes[operand].freed_by].consumed.at(tile))
    }

    fn going(&self, direction: Direction) -> impl Iterator<Item = usize> {
        self.card.operands_going(direction).map(|(operand, _)| operand)
    }
}

struct Engine<'a> {
    scene: &'a Scene<'a>,
    importer: Importer<'a>,
    kernel: Kernel<'a>,
    exporter: Exporter<'a>,
    tiles: Vec<Handovers>,
    /// The step that has been imported and no more, since its last word may wait for the first of the next.
    imported: Option<Step<'a>>,
}

impl<'a> Engine<'a> {
    fn take(&mut self, step: &Step<'a>) {
        self.importer.look_ahead(step, &mut self.tiles);
        self.finish_step();
        self.imported = Some(*step);
        for input in self.scene.going(Direction::Input) {
            self.importer.take(step, input, &mut self.tiles, &self.exporter);
        }
    }

    fn finish_step(&mut self) {
        let Some(step) = &self.imported.take() else { return };
        self.kernel.take(step, &mut self.tiles);
        for output in self.scene.going(Direction::Output) {
            self.exporter.take(step, output, &mut self.tiles[output]);
        }
    }

    /// Its cycles are those at which the kernel stands, which in a steady state keeps pace with all else.
    fn so_far(&self) -> Prediction {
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
