//! One job in simulation, under the design's own tiling and then under others.

use std::time::Duration;

use fastrand::Rng;
use rayon::prelude::*;
use tilewright_design::Design;
use tilewright_host::Number;
use tilewright_model::Direction;
use tilewright_sim::{Array, Header, Options, SimError};

use super::Candidate;
use crate::verify::Tolerance;

/// A run holds each array on the device, and an output once more as its result.
const COPIES_IN_A_RUN: u64 = 2;

/// A job, with what the design makes of it as it stands.
pub struct Trial<'a> {
    design: &'a Design,
    options: Options,
    arrays: Vec<Array>,
    params: &'a [Option<Number>],
    results: Vec<Array>,
    /// The cycles that it took.
    pub cycles: u64,
}

impl<'a> Trial<'a> {
    /// Fails unless this machine has the memory for a trial on arrays like `headers`.
    pub fn ensure_memory(headers: &[Header]) -> Result<(), SimError> {
        // Beside a run, the inputs and the design's own results are kept.
        Header::ensure_memory(headers, 1 + COPIES_IN_A_RUN)
    }

    /// Runs a job on arrays like `headers`. An input that is not `given` is random.
    pub fn new(
        design: &'a Design,
        headers: Vec<Header>,
        given: &[Option<Array>],
        params: &'a [Option<Number>],
        options: &Options,
    ) -> Result<Self, SimError> {
        Self::ensure_memory(&headers)?;
        let mut rng = Rng::with_seed(options.seed);
        let arrays = headers.into_iter().zip(given).zip(&design.card.operands).map(|((header, given), operand)| {
            given.clone().map(Ok).unwrap_or_else(|| match operand.direction {
                Direction::Input => header.random(&mut rng),
                Direction::Output => Ok(header.blank()),
            })
        });
        let trial = Self {
            design,
            options: options.clone(),
            arrays: arrays.collect::<Result<_, _>>()?,
            params,
            results: Vec::new(),
            cycles: 0,
        };
        let (cycles, results) = trial.run(design)?;
        // The candidates are held to these results, and already have every core.
        let options = Options { checks_noise: false, on_warning: |_| (), ..trial.options };
        Ok(Self { cycles, results, options, ..trial })
    }

    /// Tries the first `count` of `candidates`. Each gets its cycles, or why it will not do.
    pub fn confirm(
        &self,
        candidates: &[Candidate],
        count: usize,
        on_trial: impl Fn() + Send + Sync,
    ) -> Vec<(Candidate, Result<u64, String>)> {
        let (headers, at_once) =
            (self.arrays.iter().map(|array| &array.header), count.min(rayon::current_num_threads()));
        let batch = if Header::ensure_memory(headers, COPIES_IN_A_RUN * at_once as u64).is_ok() { 1 } else { count };
        let trials =
            candidates.par_iter().take(count).with_min_len(batch).map(|candidate| (*candidate, self.check(candidate)));
        trials.inspect(|_| on_trial()).collect()
    }

    fn check(&self, candidate: &Candidate) -> Result<u64, String> {
        let design = self.design.with_tiling(candidate.tiling).map_err(|error| error.to_string())?;
        let (cycles, results) = self.run(&design).map_err(|error| error.to_string())?;
        let mut outputs = design.card.operands_going(Direction::Output).zip(results.iter().zip(&self.results));
        let difference = outputs.find_map(|((_, output), (result, own))| {
            let (place, found, wanted) = Tolerance::default().first_difference(result, own)?;
            Some(format!("{}{place:?} is {found}, and {wanted} with the design's tiling", output.name))
        });
        difference.map_or(Ok(cycles), Err)
    }

    fn run(&self, design: &Design) -> Result<(u64, Vec<Array>), SimError> {
        let device = tilewright_sim::open_with(design, &self.options)?;
        let (job, outputs) = Array::job(&device, &self.arrays, self.params.iter().copied(), None)?;
        let cycles = job.submit()?.wait(Duration::MAX)?.cycles;
        Ok((cycles, outputs.iter().map(|output| output.download()).collect::<Result<_, _>>()?))
    }
}
