//! Jobs in a row on a simulator of their own.

use std::time::Duration;

use fastrand::Rng;
use tilewright_host::{Device, Error};
use tilewright_sim::{Array, Build, Options, SimError, Simulator, Stop};

use super::Case;
use super::inputs::Data;

/// What is wrong with a job, in words.
#[derive(Clone, Debug)]
pub(super) enum Problem {
    Hang(String),
    EndlessLoop(String),
    /// The engine or the simulator has ended it.
    Fault(String),
    /// Its result depends on noise. The words name the cause.
    Noise(String),
    /// Its result is not that of the plain run.
    Difference(String),
    /// Its result is not what its formulas mean.
    Miscompiled(String),
    /// Even the plain run does not give what the user expects.
    Unexpected(String),
}

/// The outputs of the last job, or the index of the job that failed and how.
pub(super) type Outcome = Result<Vec<Array>, (usize, Problem)>;

pub(super) struct Trial {
    simulator: Simulator,
    device: Device,
}

impl Trial {
    /// With the memory and the noise of `case`.
    pub fn new(build: &Build, options: &Options, case: &Case) -> Result<Self, SimError> {
        let simulator = Simulator::start(build, &Options { memory: case.memory, seed: case.seed, ..options.clone() })?;
        Ok(Self { device: Device::new(simulator.clone())?, simulator })
    }

    /// Queues all of `jobs`, and then waits for each. The error is one of ours.
    pub fn run(&self, jobs: &[(&Case, &Data)]) -> Result<Outcome, SimError> {
        let (mut prepared, mut outputs) = (Vec::new(), Vec::new());
        for (case, data) in jobs {
            let (params, mut rng) = (data.params.iter().copied().map(Some), Rng::with_seed(case.seed));
            let job;
            (job, outputs) = Array::job(&self.device, &data.arrays, params, (!case.is_aligned).then_some(&mut rng))?;
            prepared.push(job.tile(case.tile).prepare()?);
        }
        let events = Vec::from_iter(prepared.iter().map(|job| job.submit()));
        for (index, event) in events.into_iter().enumerate() {
            if let Err(error) = event.and_then(|event| event.wait(Duration::MAX)) {
                return Ok(Err((index, self.problem(&error))));
            }
        }
        Ok(Ok(outputs.iter().map(|output| output.download()).collect::<Result<_, _>>()?))
    }

    fn problem(&self, error: &Error) -> Problem {
        let kind = match error {
            Error::Hang { .. } => Problem::Hang,
            Error::Transport(cause) if matches!(cause.downcast_ref(), Some(SimError::Noise(_))) => Problem::Noise,
            _ if self.simulator.stop() == Some(Stop::EndlessLoop) => Problem::EndlessLoop,
            _ => Problem::Fault,
        };
        kind(error.to_string())
    }
}
