//! A second engine, which starts from other noise and follows the log of the first.
//!
//! It has the same memory timing and sees each register access in the same cycle, so it keeps in step unless the noise
//! changes the kernel's timing. That alone is no fault: the replica then waits for the log, or catches up with it.

use tilewright_eda::Noise;
use tilewright_model::registers::{Command, Fault, Register, Status};

use crate::replay::{HostEvent, Playback, ReplayLog, Segment, first_difference};
use crate::testbench::Testbench;
use crate::{Build, Options};

/// The cycles between two looks at the status of a replica that lags.
const POLL_CYCLES: u64 = 64;
/// A replica hangs if its bus is idle for this many cycles more than the first engine has run in all.
const TIMEOUT_CYCLES: u64 = 1 << 17;

/// How a replica differs from the first engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Difference {
    /// It writes another byte at this address.
    Byte(u64),
    /// One of the two hangs, breaks a rule or stops, and the other does not.
    Outcome,
}

pub(super) struct Replica {
    testbench: Testbench,
    word_bytes: usize,
    /// It runs no further than this cycle. What it has written by then is still compared.
    last_cycle: u64,
    /// The cycles that it has spent catching up.
    lag: u64,
    /// Its count of finished jobs, less that of the first engine. They part when an abort finds one of them further on.
    more_finished: u32,
    /// What the first engine has written, and it has not yet.
    expected: Vec<u8>,
}

impl Replica {
    pub fn new(build: &Build, options: &Options, last_cycle: u64, noise: impl Fn(usize) -> Noise) -> Self {
        let testbench = Testbench::new(
            build.start_replica(options.seed, noise),
            build,
            options,
            ReplayLog::Playing(Playback::default()),
        );
        let word_bytes = build.design.card.word_bytes as usize;
        Self { testbench, word_bytes, last_cycle, lag: 0, more_finished: 0, expected: Vec::new() }
    }

    pub fn follow(&mut self, segment: &Segment) -> Result<(), Difference> {
        self.expected.extend(&segment.writes);
        if self.testbench.memory.counters.cycles < self.last_cycle {
            self.playback().reads.extend(&segment.reads);
            for &(cycle, event) in &segment.events {
                self.run_to(cycle)?;
                self.repeat(event)?;
                self.lag = self.lag.max(self.testbench.memory.counters.cycles.saturating_sub(segment.end));
            }
            self.run_to(segment.end)?;
            self.compare()?;
        } else {
            self.compare()?;
            self.expected.clear();
            if segment.events.last().is_some_and(|(_, event)| event.cuts_job_short()) {
                self.discard_job()?;
            }
        }
        // The first engine has waited for a long time, so all that it will write has been compared.
        let has_hung = segment.events.iter().any(|(_, event)| matches!(event, HostEvent::Hang));
        if has_hung && !self.playback().writes.is_empty() { Err(Difference::Outcome) } else { Ok(()) }
    }

    fn playback(&mut self) -> &mut Playback {
        let ReplayLog::Playing(playback) = &mut self.testbench.memory.log else {
            unreachable!("a replica's memory plays a log")
        };
        playback
    }

    fn run_to(&mut self, cycle: u64) -> Result<(), Difference> {
        self.run((cycle + self.lag).saturating_sub(self.testbench.memory.counters.cycles))
    }

    fn run(&mut self, cycles: u64) -> Result<(), Difference> {
        (0..cycles).try_for_each(|_| self.testbench.cycle()).map_err(|_| Difference::Outcome)
    }

    fn read(&mut self, offset: u32) -> Result<u32, Difference> {
        self.testbench.read(offset).map_err(|_| Difference::Outcome)
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<(), Difference> {
        self.testbench.write(offset, value).map_err(|_| Difference::Outcome)
    }

    fn repeat(&mut self, event: HostEvent) -> Result<(), Difference> {
        match event {
            HostEvent::Read { offset, value } if offset == Register::Status as u32 => self.catch_up(value),
            HostEvent::Read { offset, .. } => self.read(offset).map(drop),
            HostEvent::Write { offset, value } => self.write(offset, value),
            HostEvent::Reset => {
                self.testbench.reset();
                self.more_finished = 0;
                self.discard_job()
            }
            HostEvent::Hang => Ok(()),
        }
    }

    /// Gets as far as the first engine was when its status read `theirs`, since the host acts on that.
    fn catch_up(&mut self, theirs: u32) -> Result<(), Difference> {
        let (finished, timeout) = (Status::Finished.of(theirs), self.testbench.memory.counters.cycles + TIMEOUT_CYCLES);
        let jobs_ahead =
            |ours: u32, more: u32| Status::Finished.of(ours).wrapping_sub(finished).wrapping_sub(more) as i8;
        let mut ours = self.read(Register::Status as u32)?;
        while jobs_ahead(ours, self.more_finished) < 0 && Fault::of(ours).is_none() {
            if self.testbench.idle_cycles > timeout {
                return Err(Difference::Outcome);
            }
            self.run(POLL_CYCLES)?;
            ours = self.read(Register::Status as u32)?;
        }
        match (Fault::of(theirs), Fault::of(ours)) {
            (None, Some(_)) if jobs_ahead(ours, self.more_finished) < 0 => Err(Difference::Outcome),
            (Some(Fault::StrayAccess | Fault::PacketLength), None) => Err(Difference::Outcome),
            (Some(_), _) if Status::Running.of(theirs) == 0 => {
                self.more_finished = Status::Finished.of(self.stop(ours)?).wrapping_sub(finished);
                self.discard_job()
            }
            _ => Ok(()),
        }
    }

    /// Aborts it, unless its `status` shows that it has stopped with a fault. Returns the status in which it has.
    fn stop(&mut self, mut status: u32) -> Result<u32, Difference> {
        // What it makes of the zeros is no difference.
        self.compare()?;
        self.expected.clear();
        self.playback().is_draining = true;
        while Fault::of(status).is_none() || Status::Running.of(status) == 1 {
            self.write(Register::Command as u32, Command::Abort.mask())?;
            status = self.read(Register::Status as u32)?;
        }
        Ok(status)
    }

    /// Drops what is left of a job that has been cut short. A segment ends with such an event, so it holds nothing later.
    fn discard_job(&mut self) -> Result<(), Difference> {
        self.compare()?;
        (*self.playback(), self.expected) = Default::default();
        Ok(())
    }

    fn compare(&mut self) -> Result<(), Difference> {
        let mut written = std::mem::take(&mut self.playback().writes);
        let difference = first_difference(&self.expected, &written, self.word_bytes);
        let both = written.len().min(self.expected.len());
        self.expected.drain(..both);
        written.drain(..both);
        self.playback().writes = written;
        difference.map_or(Ok(()), |address| Err(Difference::Byte(address)))
    }
}
