//! Waiting for jobs.

use std::ops::Add;
use std::time::{Duration, Instant};

use crate::queue::Outcome;
use crate::{Device, Error, Wake};

/// The longest that one thread keeps a device to itself while it waits.
const WAIT_SLICE: Duration = Duration::from_millis(20);

/// What the engine counted during one or more jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// From the start command to the interrupt.
    pub cycles: u64,
    /// Words read from the bus.
    pub read_beats: u64,
    /// Words written to the bus.
    pub write_beats: u64,
    /// Steps of the kernel.
    pub tiles: u64,
    /// Cycles in which the kernel held a tile of every operand.
    pub kernel_busy_cycles: u64,
}

impl Add for Counters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cycles: self.cycles + other.cycles,
            read_beats: self.read_beats + other.read_beats,
            write_beats: self.write_beats + other.write_beats,
            tiles: self.tiles + other.tiles,
            kernel_busy_cycles: self.kernel_busy_cycles + other.kernel_busy_cycles,
        }
    }
}

/// Stands for any number of jobs. The default one stands for none. Dropping an event does not stop its jobs.
#[derive(Clone, Debug, Default)]
#[must_use = "a job's outputs cannot be read before it has been waited for"]
pub struct Event {
    jobs: Vec<(Device, Outcome)>,
    tiles: u64,
}

impl Event {
    pub(crate) fn new(device: Device, outcome: Outcome, tiles: u64) -> Self {
        Self { jobs: vec![(device, outcome)], tiles }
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

    /// How its first job ended, if the driver has seen that.
    pub(crate) fn outcome(&self) -> Option<Result<Counters, Error>> {
        self.jobs.first()?.1.get().cloned()
    }

    /// Returns the sum of the jobs' counters once all have ended, or the first job's error. It can be called again:
    /// after a timeout the jobs are still running, and after their end it returns the same at once.
    pub fn wait(&self, timeout: Duration) -> Result<Counters, Error> {
        let start = Instant::now();
        self.jobs.iter().try_fold(Counters::default(), |sum, (device, outcome)| {
            device
                .wait_for(timeout.saturating_sub(start.elapsed()), |_| outcome.get().cloned())?
                .map(|counters| sum + counters)
        })
    }
}

impl FromIterator<Self> for Event {
    fn from_iter<I: IntoIterator<Item = Self>>(events: I) -> Self {
        events.into_iter().fold(Self::default(), Self::and)
    }
}

impl Device {
    /// Waits until `check` returns something. It is asked first with a status of 0, then after each look at the engine.
    pub(crate) fn wait_for<R>(&self, timeout: Duration, check: impl Fn(u32) -> Option<R>) -> Result<R, Error> {
        let start = Instant::now();
        loop {
            let mut queue = self.queue();
            // Another thread may have seen the job end, and lowered the interrupt.
            if let Some(result) = check(0) {
                return Ok(result);
            }
            let left = timeout.saturating_sub(start.elapsed());
            let wake = queue.transport.wait(left.min(WAIT_SLICE))?;
            let status = queue.poll()?;
            if let Some(result) = check(status) {
                return Ok(result);
            }
            if wake == Wake::Hang || left.is_zero() {
                return Err(queue.overdue(status, wake)?);
            }
        }
    }
}
