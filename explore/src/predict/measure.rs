//! The cost of a kernel of the user's, from a few small jobs.

use std::time::Duration;

use tilewright_design::{Design, Interface, KernelCycles};
use tilewright_host::Device;
use tilewright_model::{Plan, Shape};
use tilewright_sim::{Array, Header, Options, Profile, SimError};

use super::predictor::Predictor;

/// The steps of each job that is timed.
const STEPS: u32 = 6;

/// What a design's kernel costs beyond our own loops, and whether that had to be measured.
///
/// Nothing is built if the design declares it, or if the kernel is built in or has a window. Else the kernel is timed
/// on zeros, with each parameter at its default or at 1.
pub fn kernel_cycles(design: &Design, options: &Options) -> Result<(KernelCycles, bool), SimError> {
    match design.kernel.verilog().map(|kernel| (kernel.cycles, &kernel.interface)) {
        Some((Some(declared), _)) => Ok((declared, false)),
        None | Some((_, Interface::Window { .. })) => Ok((KernelCycles::default(), false)),
        Some(_) => {
            let device = tilewright_sim::open_with(
                design,
                &Options { memory: Profile::Near, checks_noise: false, ..options.clone() },
            )?;
            let predictor =
                Predictor::new(design, KernelCycles::default(), Profile::Near.timing().expect("near is steady"))?;
            Ok((Probe { design, device, predictor }.measure()?, true))
        }
    }
}

struct Probe<'a> {
    design: &'a Design,
    device: Device,
    predictor: Predictor<'a>,
}

/// A job that has been timed.
struct Timed {
    plan: Plan,
    cycles: u64,
}

impl Probe<'_> {
    /// One step shows all of its cycles. Three sizes of it tell what is paid for each element, row and tile.
    fn measure(&self) -> Result<KernelCycles, SimError> {
        let (card, full) = (&self.design.card, self.design.card.tile());
        let halved = |halves: &dyn Fn(usize) -> bool| {
            Shape::from_fn(|axis| match card.axes.get(axis).filter(|named| !named.is_fixed && halves(axis)) {
                Some(named) => (named.tile / 2).max(1).next_multiple_of(named.multiple),
                None => full[axis],
            })
        };
        let (narrow, low) = (halved(&|axis| axis == 0), halved(&|axis| axis > 0));
        let rows = |shape: Shape| shape[1..].iter().map(|&size| f64::from(size)).product::<f64>();
        let cycles = |shape| {
            Ok::<_, SimError>(fit(&self.time(shape, shape)?, &self.predictor, |tile| KernelCycles {
                tile,
                ..Default::default()
            }))
        };
        let (of_full, slope) =
            (cycles(full)?, |rise: f64, run: f64| if run > 0.0 { (rise / run).max(0.0) } else { 0.0 });

        let element = slope(of_full - cycles(narrow)?, rows(full) * f64::from(full[0] - narrow[0]));
        let row = (slope(of_full - cycles(low)?, rows(full) - rows(low)) - element * f64::from(full[0])).max(0.0);
        let rest = (of_full - rows(full) * (row + element * f64::from(full[0]))).max(0.0).round();

        // Several steps in a row tell how much of the rest overlaps the next step.
        let along = card.order.axes().take(card.rank()).find(|&axis| !card.axes[axis].is_whole);
        let steps = self.time(Shape::from_fn(|axis| full[axis] * if Some(axis) == along { STEPS } else { 1 }), full)?;
        let split = |tile: f64| KernelCycles { tile, row, element, latency: (rest - tile).max(0.0) };
        Ok(split(fit(&steps, &self.predictor, split)))
    }

    fn time(&self, extent: Shape, tile: Shape) -> Result<Timed, SimError> {
        let card = &self.design.card;
        let arrays =
            card.operands.iter().map(|operand| Header::of_operand(card, operand, operand.tensor_shape(extent), None));
        let arrays: Vec<_> = arrays.map(|header| header.map(Header::blank)).collect::<Result<_, _>>()?;
        let params = card.params.iter().map(|param| param.default.is_none().then_some(1.into()));
        let job = Array::job(&self.device, &arrays, params, None)?.0.tile(tile).prepare()?;
        Ok(Timed { cycles: job.submit()?.wait(Duration::MAX)?.cycles, plan: job.plan().clone() })
    }
}

/// The most cycles that `cost` can be given without predicting more than the job took.
fn fit(job: &Timed, predictor: &Predictor, cost: impl Fn(f64) -> KernelCycles) -> f64 {
    let mut predictor = predictor.clone();
    let mut fits = |cycles: u64| {
        predictor.kernel = cost(cycles as f64);
        predictor.predict(&job.plan).cycles <= job.cycles
    };
    (0..=job.cycles.max(1).ilog2())
        .rev()
        .fold(0, |found, bit| if fits(found | 1 << bit) { found | 1 << bit } else { found }) as f64
}
