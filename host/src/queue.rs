//! The jobs that have been submitted and have not ended.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tilewright_model::registers::Counter;
use tilewright_model::{KernelKind, Plan};

use crate::allocation::Claim;
use crate::{Activity, Counters, Ended, Engine, Error, Finished, Transport};

/// No engine counts to 2^32 in less, so the high halves of a shorter job's counters need no read.
const LONG_JOB: Duration = Duration::from_secs(2);

pub(crate) type Outcome = Arc<OnceLock<Result<Counters, Error>>>;

pub(crate) struct Pending {
    pub plan: Arc<Plan>,
    pub outcome: Outcome,
    claims: Vec<Claim>,
    counts_activity: bool,
    /// When the engine was given it.
    started: Option<Instant>,
}

pub(crate) struct Queue {
    pub engine: Engine<Arc<dyn Transport>>,
    transport: Arc<dyn Transport>,
    /// Oldest first.
    jobs: VecDeque<Pending>,
    /// How many of those the engine has been given, or has no need of.
    fed: usize,
    /// Once the engine cannot be reached, nothing that it says can be trusted.
    pub failure: Option<Error>,
}

impl Pending {
    pub fn new(plan: Arc<Plan>, claims: Vec<Claim>, counts_activity: bool) -> Self {
        Self { plan, outcome: Outcome::default(), claims, counts_activity, started: None }
    }

    fn end(self, result: Result<Counters, Error>) {
        // Whoever sees the outcome must find the tensors free.
        drop(self.claims);
        self.outcome.get_or_init(|| result);
    }
}

impl Queue {
    pub fn new(transport: Arc<dyn Transport>) -> Result<Self, Error> {
        Ok(Self { engine: Engine::new(transport.clone())?, transport, jobs: VecDeque::new(), fed: 0, failure: None })
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether a job waits for room in the engine.
    pub fn has_backlog(&self) -> bool {
        self.fed < self.jobs.len()
    }

    pub fn submit(&mut self, job: Pending) -> Result<(), Error> {
        if self.engine.card().kernel == KernelKind::Host && !self.is_empty() {
            return Err(Error::WrongKernel("the CPU can step through one job at a time; finish the other first"));
        }
        self.guarded(|queue| {
            queue.jobs.push_back(job);
            queue.feed()
        })
    }

    /// Settles the jobs that have ended, and starts those that fit.
    pub fn poll(&mut self) -> Result<(), Error> {
        self.guarded(|queue| {
            queue.engine.poll()?;
            while let Some(ended) = queue.engine.take_ended()? {
                match ended {
                    Ended::Finished(finished) => queue.finish_oldest(&finished)?,
                    Ended::Failed(error) => queue.fail_all(error)?,
                }
            }
            queue.feed()
        })
    }

    /// Runs `work`, any error of which means that the engine is out of reach for good.
    pub fn guarded<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R, Error>) -> Result<R, Error> {
        match &self.failure {
            Some(error) => Err(error.clone()),
            None => work(self).inspect_err(|error| self.abandon(error)),
        }
    }

    /// Fails every job without the engine's word that it has stopped.
    pub fn abandon(&mut self, error: &Error) {
        for mut job in self.jobs.drain(..) {
            if job.started.is_some() {
                // The engine may still write this memory, so it must never be used for anything else.
                std::mem::forget(std::mem::take(&mut job.claims));
            }
            job.end(Err(error.clone()));
        }
        (self.fed, self.failure) = (0, Some(error.clone()));
    }

    fn feed(&mut self) -> Result<(), Error> {
        while let Some(job) = self.jobs.get_mut(self.fed) {
            if job.plan.tiler.count() > 0 {
                if !self.engine.has_room() {
                    break;
                }
                self.transport.begin_job(&job.plan);
                job.started = Some(Instant::now());
                // SAFETY: the job's claims last until the engine reports its end, or for ever.
                unsafe { self.engine.start(&job.plan) }?;
            }
            self.fed += 1;
        }
        self.pass_empty_jobs();
        Ok(())
    }

    /// A job without tiles ends when its turn comes.
    fn pass_empty_jobs(&mut self) {
        while let Some(job) = self.jobs.pop_front_if(|job| self.fed > 0 && job.started.is_none()) {
            self.fed -= 1;
            let activity = job.counts_activity.then(Activity::default);
            job.end(Ok(Counters { activity, ..Counters::default() }));
        }
    }

    fn finish_oldest(&mut self, finished: &Finished) -> Result<(), Error> {
        let job = self.jobs.front().expect("the engine reports only jobs that it was given");
        let bits = if job.started.is_some_and(|started| started.elapsed() < LONG_JOB) { 32 } else { 64 };
        let counter = |counter| self.engine.counter(finished, counter, bits);
        let activity = job.counts_activity.then(|| Activity::read(counter)).transpose()?;
        let counters = Counters { cycles: counter(Counter::Cycles)?, tiles: job.plan.tiler.count(), activity };
        self.end_oldest(Ok(counters))?;
        self.pass_empty_jobs();
        Ok(())
    }

    fn fail_all(&mut self, mut error: Error) -> Result<(), Error> {
        while !self.is_empty() {
            self.end_oldest(Err(std::mem::replace(&mut error, Error::Cancelled)))?;
        }
        Ok(())
    }

    fn end_oldest(&mut self, result: Result<Counters, Error>) -> Result<(), Error> {
        if self.jobs.front().is_some_and(|job| job.started.is_some()) {
            self.transport.end_job()?;
        }
        self.fed = self.fed.saturating_sub(1);
        self.jobs.pop_front().into_iter().zip([result]).for_each(|(job, result)| job.end(result));
        Ok(())
    }
}
