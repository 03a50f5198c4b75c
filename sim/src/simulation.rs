//! The testbench whose results the user gets, with the check for noise that follows it.

use tilewright_eda::EdaError;
use tilewright_host::TransportError;
use tilewright_model::Plan;
use tilewright_model::registers::{ADDRESS_BITS, Register, Status};

use crate::noise::NoiseCheck;
use crate::replay::{HostEvent, ReplayLog, Segment};
use crate::testbench::Testbench;
use crate::{Build, Options, SimError};

/// How often the log is handed to the check for noise, unless the host is about to act on a result.
const SEGMENT_CYCLES: u64 = 1024;

pub(crate) struct Simulation {
    pub testbench: Testbench,
    noise_check: Option<NoiseCheck>,
    /// The count of finished jobs, as the host last read it.
    finished: u32,
    /// Once something has gone wrong, nothing that follows can be trusted.
    failure: Option<Failure>,
}

#[derive(Clone)]
enum Failure {
    Violation(String),
    Noise(String),
}

impl Simulation {
    pub fn new(build: &Build, options: &Options) -> Result<Self, SimError> {
        let mut testbench = Testbench::new(build.start(options)?, build, options, ReplayLog::Off);
        testbench.stop().map_or(Ok(()), |stop| Err(EdaError::from(stop)))?;
        // The rest of a memory may well be zeros, which no noise shows up.
        build.model.files().new_shortfalls().iter().for_each(|shortfall| (options.on_warning)(shortfall));
        let noise_check = NoiseCheck::new(build, options);
        if noise_check.is_some() {
            testbench.memory.log = ReplayLog::Recording(Segment::default());
        }
        Ok(Self { testbench, noise_check, finished: 0, failure: None })
    }

    pub fn reset(&mut self) {
        self.testbench.reset();
        self.note(self.testbench.memory.counters.cycles, HostEvent::Reset, true).ok();
    }

    pub fn begin_job(&mut self, plan: &Plan) {
        self.testbench.checker.begin_job(plan);
        self.noise_check.iter_mut().for_each(|check| check.begin_job(plan));
    }

    /// Runs `work`, whose error is a broken rule.
    pub fn run<R>(&mut self, work: impl FnOnce(&mut Testbench) -> Result<R, String>) -> Result<R, TransportError> {
        self.check_health()?;
        work(&mut self.testbench).map_err(|problem| self.fail(Failure::Violation(problem)))
    }

    fn check_health(&mut self) -> Result<(), TransportError> {
        self.failure.clone().map_or(Ok(()), |failure| Err(self.fail(failure)))
    }

    fn fail(&mut self, failure: Failure) -> TransportError {
        Box::new(match self.failure.get_or_insert(failure).clone() {
            Failure::Violation(problem) => {
                SimError::Violation { cycle: self.testbench.memory.counters.cycles, problem }
            }
            Failure::Noise(problem) => SimError::Noise(problem),
        })
    }

    /// Puts what the host began in `cycle` in the log. If it `is_decisive`, the check for noise must get that far first.
    pub fn note(&mut self, cycle: u64, event: HostEvent, is_decisive: bool) -> Result<(), TransportError> {
        if let ReplayLog::Recording(segment) = &mut self.testbench.memory.log {
            segment.events.push((cycle, event));
        }
        self.flush_log(is_decisive)
    }

    /// Gives the check for noise what has been recorded, if that is enough or it `is_awaited`.
    pub fn flush_log(&mut self, is_awaited: bool) -> Result<(), TransportError> {
        self.check_health()?;
        let (Some(check), ReplayLog::Recording(segment)) = (&mut self.noise_check, &mut self.testbench.memory.log)
        else {
            return Ok(());
        };
        let end = self.testbench.memory.counters.cycles;
        if !is_awaited && end < segment.end + SEGMENT_CYCLES {
            return Ok(());
        }
        let recorded = Segment { end, ..std::mem::replace(segment, Segment { end, ..Segment::default() }) };
        check.follow(recorded, is_awaited).map_err(|problem| self.fail(Failure::Noise(problem)))
    }

    pub fn read(&mut self, offset: u32) -> Result<u32, TransportError> {
        let (offset, start) = (decoded(offset), self.testbench.memory.counters.cycles);
        let value = self.run(|testbench| testbench.read(offset))?;
        // The host takes a job's results, or gives a job up, when it reads that the job has ended.
        let finished = if offset == Register::Status as u32 { Status::Finished.of(value) } else { self.finished };
        let (event, has_finished) =
            (HostEvent::Read { offset, value }, std::mem::replace(&mut self.finished, finished) != finished);
        self.note(start, event, has_finished || event.cuts_job_short()).map(|()| value)
    }

    pub fn write(&mut self, offset: u32, value: u32) -> Result<(), TransportError> {
        let (offset, start) = (decoded(offset), self.testbench.memory.counters.cycles);
        self.run(|testbench| testbench.write(offset, value))?;
        self.note(start, HostEvent::Write { offset, value }, false)
    }
}

/// A port never sees the address bits above its own.
fn decoded(offset: u32) -> u32 {
    offset % (1 << ADDRESS_BITS)
}
