//! Random jobs whose results must not depend on alignment, timing, noise or tile size.
//!
//! Each job runs twice: plainly, on dense tensors in the design's tile on a near memory, and then as its [`Case`] says.

mod cases;
mod compare;

use std::time::Duration;

pub use cases::{Case, Pins};
pub use compare::Tolerance;
use fastrand::Rng;
use tilewright_design::Design;
use tilewright_host::{Device, Error, Number};
use tilewright_model::{Card, Direction};

use crate::{Array, Build, Header, Options, Profile, SimError, Simulator};

/// What to verify.
#[derive(Clone, Debug, Default)]
pub struct Verification {
    /// The number of jobs. Their seeds count up from that of the options.
    pub jobs: u32,
    /// What is not left to chance.
    pub pins: Pins,
    /// For each operand, an input's contents in place of random ones, or the result that an output must have.
    pub arrays: Vec<Option<Array>>,
    /// For each parameter, a value in place of its default or of a random one.
    pub params: Vec<Option<Number>>,
    /// How far two results may differ.
    pub tolerance: Tolerance,
}

/// A job that went wrong, made as small and as plain as it would go.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The job.
    pub case: Case,
    /// What went wrong.
    pub problem: String,
}

/// The arrays and parameters of one job.
struct Data {
    /// Outputs have no bytes.
    arrays: Vec<Array>,
    params: Vec<Number>,
}

impl Verification {
    /// Returns the first failure, if there is one. If `options` name a recording, it is that of the failure or of the last job.
    pub fn run(
        &self,
        design: &Design,
        options: &Options,
        mut on_job: impl FnMut(),
    ) -> Result<Option<Failure>, SimError> {
        let quiet = Options { record: None, ..options.clone() };
        let build = Build::new(design, &quiet)?;
        let (mut last, mut failure) = (None, None);
        for seed in (0..self.jobs).map(|job| options.seed.wrapping_add(job.into())) {
            let case = *last.insert(self.draw(&design.card, seed)?);
            on_job();
            if let Some(problem) = self.judge(&build, &quiet, &case)? {
                failure = Some(self.shrink(&build, &quiet, Failure { case, problem })?);
                break;
            }
        }
        if let Some(case) = failure.as_ref().map(|failure| failure.case).or(last).filter(|_| options.record.is_some()) {
            execute(&Build::new(design, options)?, options, &case, &self.data(&design.card, &case)?)?.ok();
        }
        Ok(failure)
    }

    fn shrink(&self, build: &Build, options: &Options, mut failure: Failure) -> Result<Failure, SimError> {
        'smaller: loop {
            for case in self.simpler_cases(&build.design.card, &failure.case) {
                if let Some(problem) = self.judge(build, options, &case)? {
                    failure = Failure { case, problem };
                    continue 'smaller;
                }
            }
            return Ok(failure);
        }
    }

    /// What is wrong with the job of `case`, if anything.
    fn judge(&self, build: &Build, options: &Options, case: &Case) -> Result<Option<String>, SimError> {
        let (card, data) = (&build.design.card, self.data(&build.design.card, case)?);
        let plain = Case { seed: !case.seed, tile: card.tile(), memory: Profile::Near, is_aligned: true, ..*case };
        let (varied, plain) = match execute(build, options, case, &data)? {
            Ok(varied) => (varied, execute(build, options, &plain, &data)?),
            Err(error) => return Ok(Some(error.to_string())),
        };
        let plain = match plain {
            Ok(plain) => plain,
            Err(error) => return Ok(Some(format!("with the design's own tile, {error}"))),
        };
        let difference = card.operands_going(Direction::Output).zip(varied.iter().zip(&plain)).find_map(
            |((index, output), (varied, plain))| {
                let (reference, source) = match self.given(index) {
                    Some(expected) => (expected, "was expected"),
                    None => (plain, "came of the same job with the design's tile, aligned tensors and other noise"),
                };
                let (place, found, wanted) = [varied, plain]
                    .into_iter()
                    .find_map(|result| self.tolerance.first_difference(result, reference))?;
                Some(format!("{}{place:?} is {found}, but {wanted} {source}", output.name))
            },
        );
        Ok(difference)
    }

    fn given(&self, operand: usize) -> Option<&Array> {
        self.arrays.get(operand)?.as_ref()
    }

    fn data(&self, card: &Card, case: &Case) -> Result<Data, SimError> {
        let headers = self.headers(card, case)?;
        // An input is here and on the device. An output is there, and in the results of both runs.
        Header::ensure_memory(&headers, 3)?;
        let mut rng = Rng::with_seed(case.seed);
        let params = self.param_values(card, &mut rng);
        let array = |(index, header): (usize, Header)| match (card.operands[index].direction, self.given(index)) {
            (Direction::Output, _) => Ok(header.blank()),
            (_, Some(given)) => Ok(given.clone()),
            (_, None) => header.random(&mut rng),
        };
        Ok(Data { arrays: headers.into_iter().enumerate().map(array).collect::<Result<_, _>>()?, params })
    }

    fn param_values(&self, card: &Card, rng: &mut Rng) -> Vec<Number> {
        let values = card.params.iter().enumerate().map(|(index, param)| {
            let bits = param.default.unwrap_or_else(|| crate::array::random_bits(param.element, rng));
            self.params.get(index).copied().flatten().unwrap_or(param.element.decode(bits))
        });
        values.collect()
    }
}

/// Returns the outputs, or how the job failed. The outer error is one of ours.
fn execute(build: &Build, options: &Options, case: &Case, data: &Data) -> Result<Result<Vec<Array>, Error>, SimError> {
    let device =
        Device::new(Simulator::start(build, &Options { memory: case.memory, seed: case.seed, ..options.clone() })?)?;
    let (params, mut rng) = (data.params.iter().copied().map(Some), Rng::with_seed(case.seed));
    let (job, outputs) = Array::job(&device, &data.arrays, params, (!case.is_aligned).then_some(&mut rng))?;
    let job = job.tile(case.tile);
    Ok(job.submit()?.wait(Duration::MAX).and_then(|_| outputs.iter().map(|output| output.download()).collect()))
}
