//! A design on a memory, ready to predict jobs.

use tilewright_design::{Design, KernelCycles, Timing};
use tilewright_hdl::HdlError;
use tilewright_hdl::costs::{Costs, Logic};
use tilewright_model::Plan;

use super::engine::Engine;
use super::memory::Memory;
use super::prediction::{Bottleneck, Prediction};
use super::setup::Setup;
use super::{block_rams, sampling};

/// A design with the cost of its kernel, on a memory.
#[derive(Clone, Debug)]
pub struct Predictor<'a> {
    design: &'a Design,
    costs: Costs,
    /// From [`kernel_cycles`](super::kernel_cycles).
    pub kernel: KernelCycles,
    /// The memory.
    pub memory: Memory,
}

impl<'a> Predictor<'a> {
    /// Describes the design's hardware once, to learn its costs. That takes a few milliseconds, and builds nothing.
    pub fn new(design: &'a Design, kernel: KernelCycles, memory: impl Into<Memory>) -> Result<Self, HdlError> {
        Ok(Self { design, costs: tilewright_hdl::costs(design)?, kernel, memory: memory.into() })
    }

    /// The design.
    pub fn design(&self) -> &'a Design {
        self.design
    }

    /// Its [`block_rams`](super::block_rams()).
    pub fn block_rams(&self) -> u64 {
        block_rams::count(&self.costs)
    }

    /// An estimate of what its formulas take, if it has any.
    pub fn logic(&self) -> Logic {
        self.costs.kernel.logic
    }

    /// What the job of `plan` will take.
    pub fn predict(&self, plan: &Plan) -> Prediction {
        if plan.tiler.count() == 0 {
            return Prediction::default();
        }
        let setup = Setup::new(self.design, &self.costs, self.memory, plan);
        let mut engine = Engine::new(&setup, self.kernel);
        sampling::walk(&setup, &mut |step| engine.take(step));
        engine.finish()
    }

    /// It is the memory, or its latency, if an ideal one with none would save a tenth of the time, and else the busiest of the three.
    pub fn bottleneck(&self, plan: &Plan) -> Bottleneck {
        let real = self.predict(plan);
        let timing = Timing { latency: 1, ..self.memory.timing().unwrap_or_default() };
        let ideal =
            Self { memory: timing.into(), ..self.clone() }.predict(&Plan { takes_turns: false, ..plan.clone() });
        let is_held_back = 10 * u128::from(ideal.cycles) < 9 * u128::from(real.cycles);
        let busiest = real.import_cycles.max(real.kernel_cycles).max(real.export_cycles);
        match busiest {
            _ if is_held_back && self.memory == Memory::LiteDram => Bottleneck::Memory,
            _ if is_held_back => Bottleneck::Latency,
            _ if busiest == real.kernel_cycles => Bottleneck::Kernel,
            _ if busiest == real.import_cycles => Bottleneck::Import,
            _ => Bottleneck::Export,
        }
    }
}
