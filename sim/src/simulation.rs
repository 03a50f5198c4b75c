//! The testbench whose results the user gets, with the check for noise that follows it.

use tilewright_eda::EdaError;
use tilewright_host::TransportError;
use tilewright_model::Plan;
use tilewright_model::registers::{ADDRESS_BITS, Register, Status};

use crate::bench::Bench;
use crate::noise::NoiseCheck;
use crate::tape::{HostEvent, Stretch, Tape};
use crate::{Build, Options, SimError};

/// How often the tape is handed to the check for noise, unless the host is about to act on a result.
const STRETCH_CYCLES: u64 = 1024;

pub(crate) struct Simulation {
    pub bench: Bench,
    noise_check: Option<NoiseCheck>,
    /// The count of finished jobs, as the host last read it.
    finished: u32,
    /// Once something has gone wrong, nothing that follows can be trusted.
    breakdown: Option<Breakdown>,
}

#[derive(Clone)]
enum Breakdown {
    Violation(String),
    Noise(String),
}

impl Simulation {
    pub fn new(build: &Build, options: &Options) -> Result<Self, SimError> {
        let mut bench = Bench::new(build.start(options)?, build, options, Tape::Off);
        bench.stop().map_or(Ok(()), |stop| Err(EdaError::from(stop)))?;
        // The rest of a memory may well be zeros, which no noise shows up.
        build.model.files().new_shortfalls().iter().for_each(|shortfall| (options.on_warning)(shortfall));
        let noise_check = NoiseCheck::new(build, options);
        if noise_check.is_some() {
            bench.memory.tape = Tape::Recording(Stretch::default());
        }
        Ok(Self { bench, noise_check, finished: 0, breakdown: None })
    }

    pub fn reset(&mut self) {
        self.bench.reset();
        self.note(self.bench.memory.tally.cycles, HostEvent::Reset, true).ok();
    }

    pub fn begin_job(&mut self, plan: &Plan) {
        self.bench.checker.begin_job(plan);
        self.noise_check.iter_mut().for_each(|check| check.begin_job(plan));
    }

    /// Runs `work`, whose error is a broken rule.
    pub fn run<R>(&mut self, work: impl FnOnce(&mut Bench) -> Result<R, String>) -> Result<R, TransportError> {
        self.check_health()?;
        work(&mut self.bench).map_err(|problem| self.break_down(Breakdown::Violation(problem)))
    }

    fn check_health(&mut self) -> Result<(), TransportError> {
        self.breakdown.clone().map_or(Ok(()), |breakdown| Err(self.break_down(breakdown)))
    }

    fn break_down(&mut self, breakdown: Breakdown) -> TransportError {
        Box::new(match self.breakdown.get_or_insert(breakdown).clone() {
            Breakdown::Violation(problem) => SimError::Violation { cycle: self.bench.memory.tally.cycles, problem },
            Breakdown::Noise(problem) => SimError::Noise(problem),
        })
    }

    /// Puts what the host began in `cycle` on the tape. If it `is_decisive`, the check for noise must get that far first.
    pub fn note(&mut self, cycle: u64, event: HostEvent, is_decisive: bool) -> Result<(), TransportError> {
        if let Tape::Recording(stretch) = &mut self.bench.memory.tape {
            stretch.events.push((cycle, event));
        }
        self.hand_over_tape(is_decisive)
    }

    /// Gives the check for noise what has been recorded, if that is enough or it `is_awaited`.
    pub fn hand_over_tape(&mut self, is_awaited: bool) -> Result<(), TransportError> {
        self.check_health()?;
        let (Some(check), Tape::Recording(stretch)) = (&mut self.noise_check, &mut self.bench.memory.tape) else {
            return Ok(());
        };
        let end = self.bench.memory.tally.cycles;
        if !is_awaited && end < stretch.end + STRETCH_CYCLES {
            return Ok(());
        }
        let recorded = Stretch { end, ..std::mem::replace(stretch, Stretch { end, ..Stretch::default() }) };
        check.follow(recorded, is_awaited).map_err(|problem| self.break_down(Breakdown::Noise(problem)))
    }

    pub fn read(&mut self, offset: u32) -> Result<u32, TransportError> {
        let (offset, start) = (decoded(offset), self.bench.memory.tally.cycles);
        let value = self.run(|bench| bench.read(offset))?;
        // The host takes a job's results, or gives a job up, when it reads that the job has ended.
        let finished = if offset == Register::Status as u32 { Status::Finished.of(value) } else { self.finished };
        let (event, has_finished) =
            (HostEvent::Read { offset, value }, std::mem::replace(&mut self.finished, finished) != finished);
        self.note(start, event, has_finished || event.cuts_job_short()).map(|()| value)
    }

    pub fn write(&mut self, offset: u32, value: u32) -> Result<(), TransportError> {
        let (offset, start) = (decoded(offset), self.bench.memory.tally.cycles);
        self.run(|bench| bench.write(offset, value))?;
        self.note(start, HostEvent::Write { offset, value }, false)
    }
}

/// A port never sees the address bits above its own.
fn decoded(offset: u32) -> u32 {
    offset % (1 << ADDRESS_BITS)
}
