//! A design on a memory, ready to predict jobs.

use tilewright_design::{Design, KernelCycles, Timing};
use tilewright_hdl::HdlError;
use tilewright_hdl::costs::Costs;
use tilewright_model::Plan;

use super::engine::Engine;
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
    pub memory: Timing,
}

impl<'a> Predictor<'a> {
    /// Describes the design's hardware once, to learn its costs. That takes a few milliseconds, and builds nothing.
    pub fn new(design: &'a Design, kernel: KernelCycles, memory: Timing) -> Result<Self, HdlError> {
        Ok(Self { design, costs: tilewright_hdl::costs(design)?, kernel, memory })
    }

    /// The design.
    pub fn design(&self) -> &'a Design {
        self.design
    }

    /// Its [`block_rams`](super::block_rams()).
    pub fn block_rams(&self) -> u64 {
        block_rams::count(&self.costs)
    }

    /// What the job of `plan` will take.
    pub fn predict(&self, plan: &Plan) -> Prediction {
        if plan.tiler.count() == 0 {
            return Prediction::default();
        }
        let Self { design, ref costs, kernel, memory } = *self;
        let setup = Setup { design, card: &design.card, plan, memory, routes: design.card.routes(), costs };
        let mut engine = Engine::new(&setup, kernel);
        let skipped = sampling::walk(&design.card, plan, &mut engine);
        engine.finish().plus(skipped, 1)
    }

    /// It is latency if a memory with none would save a tenth of the time, and else the busiest of the three.
    pub fn bottleneck(&self, plan: &Plan) -> Bottleneck {
        let real = self.predict(plan);
        let instant = Self { memory: Timing { latency: 1, ..self.memory }, ..self.clone() };
        let busiest = real.import_cycles.max(real.kernel_cycles).max(real.export_cycles);
        match busiest {
            _ if 10 * u128::from(instant.predict(plan).cycles) < 9 * u128::from(real.cycles) => Bottleneck::Latency,
            _ if busiest == real.kernel_cycles => Bottleneck::Kernel,
            _ if busiest == real.import_cycles => Bottleneck::Import,
            _ => Bottleneck::Export,
        }
    }
}
