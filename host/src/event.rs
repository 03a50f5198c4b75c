//! Waiting for jobs.

use std::ops::Add;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use crate::queue::{Outcome, Pending};
use crate::{Counters, Device, Error};

/// Stands for any number of jobs, on any devices. The default one stands for none.
///
/// It is also a future, on any runtime, with the result of [`Event::wait`]. Dropping it does not stop its jobs.
#[derive(Clone, Debug, Default)]
#[must_use = "a job's outputs cannot be read before it has been waited for"]
pub struct Event {
    jobs: Vec<Awaited>,
    tiles: u64,
}

#[derive(Clone, Debug)]
struct Awaited {
    device: Device,
    outcome: Outcome,
    /// The hangs of the device that a future need not report.
    known_hangs: u64,
}

impl Event {
    /// Submits `job`.
    pub(crate) fn of(device: &Device, job: Pending) -> Result<Self, Error> {
        let (outcome, tiles) = (job.outcome.clone(), job.plan.tiler.count());
        let known_hangs = device.shared().submit(job)?;
        Ok(Self { jobs: vec![Awaited { device: device.clone(), outcome, known_hangs }], tiles })
    }

    /// An event for the jobs of both.
    pub fn and(mut self, other: Self) -> Self {
        self.jobs.extend(other.jobs);
        Self { tiles: self.tiles + other.tiles, ..self }
    }

    /// The number of tiles in its jobs.
    pub fn tiles(&self) -> u64 {
        self.tiles
    }

    /// Returns the sum of the jobs' counters once all have ended, or the first job's error. It can be called again:
    /// after a timeout the jobs are still running, and after their end it returns the same at once.
    pub fn wait(&self, timeout: Duration) -> Result<Counters, Error> {
        let start = Instant::now();
        for Awaited { device, outcome, .. } in &self.jobs {
            device.shared().wait_for(timeout.saturating_sub(start.elapsed()), |_| outcome.get().cloned())??;
        }
        self.outcome().expect("every job has ended")
    }

    /// What [`Event::wait`] would return, if it would do so at once.
    pub fn try_wait(&self) -> Option<Result<Counters, Error>> {
        for Awaited { device, outcome, .. } in self.jobs.iter().filter(|job| job.outcome.get().is_none()) {
            drop(device.shared().wait_once(device.shared().queue(), Duration::ZERO));
            if outcome.get()?.is_err() {
                break;
            }
        }
        self.outcome()
    }

    /// How it ended, if the driver has seen that.
    pub(crate) fn outcome(&self) -> Option<Result<Counters, Error>> {
        let mut sum = None;
        for job in &self.jobs {
            match job.outcome.get()? {
                Ok(counters) => sum = sum.into_iter().chain([*counters]).reduce(Counters::add),
                Err(error) => return Some(Err(error.clone())),
            }
        }
        Some(Ok(sum.unwrap_or_default()))
    }
}

impl Future for Event {
    type Output = Result<Counters, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        for Awaited { device, outcome, known_hangs } in &mut self.jobs {
            // Jobs end under this lock, so none can do so between the look and the request to be woken.
            let mut state = device.shared().queue();
            match outcome.get() {
                Some(Ok(_)) => {}
                Some(Err(_)) => break,
                None if std::mem::replace(known_hangs, state.hangs) != state.hangs => {
                    return Poll::Ready(Err(state.timeout_error(true)));
                }
                None => {
                    device.shared().wake_later(&mut state, context.waker())?;
                    return Poll::Pending;
                }
            }
        }
        Poll::Ready(self.outcome().expect("every job has ended, or one has failed"))
    }
}

impl FromIterator<Self> for Event {
    fn from_iter<I: IntoIterator<Item = Self>>(events: I) -> Self {
        events.into_iter().fold(Self::default(), Self::and)
    }
}
