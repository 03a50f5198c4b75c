//! The jobs that have been submitted and have not ended, and the register protocol that moves them along.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tilewright_model::registers::{Command, Counter, Fault, Register, Status};
use tilewright_model::{Card, Plan, descriptor};

use crate::allocation::Claim;
use crate::{Counters, Error, Footprint, Stage, Transport, Wake};

/// The engine runs one job and holds the descriptor of the next.
const JOBS_IN_ENGINE: usize = 2;
/// How long memory gets to answer the open bursts after a fault.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) type Outcome = Arc<OnceLock<Result<Counters, Error>>>;

struct Pending {
    plan: Plan,
    footprints: Vec<Footprint>,
    claims: Vec<Claim>,
    outcome: Outcome,
    is_in_engine: bool,
}

pub(crate) struct Queue {
    pub transport: Box<dyn Transport>,
    card: Arc<Card>,
    /// Oldest first.
    jobs: VecDeque<Pending>,
    /// [`Status::Finished`] as of the oldest job's start.
    finished: u32,
    /// What the descriptor registers hold, so that a job rewrites only what changed.
    descriptor: HashMap<u32, u32>,
}

impl Queue {
    pub fn new(transport: Box<dyn Transport>, card: Arc<Card>) -> Result<Self, Error> {
        let mut queue = Self { transport, card, jobs: VecDeque::new(), finished: 0, descriptor: HashMap::new() };
        queue.abort()?;
        queue.transport.write(Register::InterruptEnable as u32, 1)?;
        Ok(queue)
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn submit(&mut self, plan: Plan, claims: Vec<Claim>) -> Result<Outcome, Error> {
        let operands = self.card.operands.iter().zip(&plan.placements);
        let footprints = operands
            .map(|(operand, placement)| Footprint { tensor: placement.touched, direction: operand.direction })
            .collect();
        let outcome = Outcome::default();
        self.jobs.push_back(Pending { plan, footprints, claims, outcome: outcome.clone(), is_in_engine: false });
        self.retire(self.finished)?;
        self.feed()?;
        Ok(outcome)
    }

    /// Settles the jobs that have ended and starts those that fit. Returns the status that it saw.
    pub fn poll(&mut self) -> Result<u32, Error> {
        // Lowered before the status is read, so that an end in between raises it again.
        self.command(Command::Acknowledge)?;
        let status = self.status()?;
        self.retire(Status::Finished.of(status))?;
        match Fault::of(status) {
            None => self.feed()?,
            Some(fault) if Status::Running.of(status) == 0 => self.recover(fault, status)?,
            Some(_) => {}
        }
        Ok(status)
    }

    pub fn abort(&mut self) -> Result<(), Error> {
        self.command(Command::Abort)?;
        let start = Instant::now();
        loop {
            let status = self.poll()?;
            if Status::Running.of(status) == 0 && self.jobs.is_empty() {
                self.finished = Status::Finished.of(status);
                return Ok(());
            }
            let left = DRAIN_TIMEOUT.saturating_sub(start.elapsed());
            if left.is_zero() || self.transport.wait(left)? == Wake::Hang {
                return Err(Error::CannotStop);
            }
        }
    }

    /// The error that says where the oldest job stands.
    pub fn overdue(&mut self, status: u32, wake: Wake) -> Result<Error, Error> {
        let stage = match (Status::Reading.of(status), Status::Writing.of(status)) {
            (0, 0) => Stage::Kernel,
            (0, _) => Stage::Export,
            _ => Stage::Import,
        };
        let (tile, tiles) = self.current_tile()?;
        Ok(if wake == Wake::Hang { Error::Hang { stage, tile, tiles } } else { Error::Timeout { stage, tile, tiles } })
    }

    /// The tile that the kernel is at, and the number that the oldest job has.
    fn current_tile(&mut self) -> Result<(u64, u64), Error> {
        let tiles = self.jobs.front().map_or(0, |job| job.plan.tiler.count());
        Ok((u64::from(self.transport.read(Register::Progress as u32)?).min(tiles.saturating_sub(1)), tiles))
    }

    pub fn command(&mut self, command: Command) -> Result<(), Error> {
        Ok(self.transport.write(Register::Command as u32, command.mask())?)
    }

    pub fn status(&mut self) -> Result<u32, Error> {
        let status = self.transport.read(Register::Status as u32)?;
        if status == u32::MAX { Err(Error::DeviceLost) } else { Ok(status) }
    }

    fn feed(&mut self) -> Result<(), Error> {
        let with_tiles = self.jobs.iter_mut().filter(|job| job.plan.tiler.count() > 0);
        for job in with_tiles.take(JOBS_IN_ENGINE).filter(|job| !job.is_in_engine) {
            for (offset, value) in descriptor::registers(&self.card, &job.plan) {
                if self.descriptor.get(&offset) != Some(&value) {
                    self.transport.write(offset, value)?;
                    self.descriptor.insert(offset, value);
                }
            }
            self.transport.begin_job(&job.footprints)?;
            job.is_in_engine = true;
            self.transport.write(Register::Command as u32, Command::Start.mask())?;
        }
        Ok(())
    }

    /// Ends the oldest jobs, until `finished` have ended in the engine. A job without tiles ends when its turn comes.
    fn retire(&mut self, finished: u32) -> Result<(), Error> {
        while let Some(job) = self.jobs.front() {
            let counters = match (job.plan.tiler.count(), job.is_in_engine) {
                (0, _) => Counters::default(),
                (_, true) if self.finished != finished => {
                    let counters = self.counters()?;
                    self.finished = Status::Finished.of(self.finished + 1);
                    counters
                }
                _ => break,
            };
            self.end_oldest(Ok(counters))?;
        }
        Ok(())
    }

    fn end_oldest(&mut self, result: Result<Counters, Error>) -> Result<(), Error> {
        let Some(job) = self.jobs.pop_front() else { return Ok(()) };
        let handed_back =
            if job.is_in_engine { self.transport.end_job(&job.footprints).map_err(Error::from) } else { Ok(()) };
        // Whoever sees the outcome must find the tensors free.
        drop(job.claims);
        job.outcome.get_or_init(|| handed_back.clone().and(result));
        handed_back
    }

    fn counters(&mut self) -> Result<Counters, Error> {
        let mut read = |counter: Counter| self.read_wide(counter.offset(self.finished), self.card.counter_bits);
        Ok(Counters {
            cycles: read(Counter::Cycles)?,
            read_beats: read(Counter::ReadBeats)?,
            write_beats: read(Counter::WriteBeats)?,
            tiles: read(Counter::Tiles)?,
            kernel_busy_cycles: read(Counter::KernelBusyCycles)?,
        })
    }

    fn read_wide(&mut self, offset: u32, bits: u32) -> Result<u64, Error> {
        let high = if bits > 32 { self.transport.read(offset + 4)? } else { 0 };
        Ok(u64::from(high) << 32 | u64::from(self.transport.read(offset)?))
    }

    /// Fails the job that the stopped engine was on, and cancels those behind it.
    fn recover(&mut self, fault: Fault, status: u32) -> Result<(), Error> {
        let index = Status::FaultOperand.of(status) as usize;
        let operand = self.card.operands.get(index).map(|operand| operand.name.clone()).unwrap_or_default();
        let mut error = match fault {
            Fault::Abort => Error::Aborted,
            Fault::StrayAccess => Error::StrayAccess { operand, tile: self.current_tile()?.0 },
            Fault::PacketLength => Error::PacketLength { operand, tile: self.current_tile()?.0 },
            Fault::Read | Fault::Write => {
                let address = self.read_wide(Register::FaultAddressLow as u32, self.card.address_bits)?;
                let tile = self
                    .jobs
                    .front()
                    .and_then(|job| job.plan.step_touching(&self.card, index, address, self.card.word_bytes.into()));
                Error::Bus { operand, address, tile }
            }
        };
        self.transport.write(Register::Command as u32, Command::Recover.mask() | Command::Acknowledge.mask())?;
        while !self.jobs.is_empty() {
            self.end_oldest(Err(std::mem::replace(&mut error, Error::Cancelled)))?;
        }
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.jobs.is_empty() && self.abort().is_err() {
            // The engine may still write this memory, so it must never be used for anything else.
            std::mem::forget(std::mem::take(&mut self.jobs));
        }
    }
}
