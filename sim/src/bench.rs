//! The clock that joins circuit, memory and checker.

use fastrand::Rng;
use tilewright_eda::{EdaError, Instance, Pin, Stop};
use tilewright_host::TransportError;
use tilewright_model::Plan;
use tilewright_model::registers::{ADDRESS_BITS, Command, Register, Status};

use crate::axi::MemoryPins;
use crate::checker::Checker;
use crate::memory::Memory;
use crate::noise::NoiseCheck;
use crate::register_port::{Access, RegisterPort};
use crate::tape::{HostEvent, Stretch, Tape};
use crate::timeline::Recorder;
use crate::{Build, Options, Profile, SimError};

/// What the manual asks of a reset.
const RESET_CYCLES: u32 = 8;
/// From the answer to a start command until the kernel has that job's parameters.
const START_CYCLES: u64 = 4;
/// How often the tape is handed to the check for noise, unless the host is about to act on a result.
const STRETCH_CYCLES: u64 = 1024;

pub(crate) struct Bench {
    dut: Instance,
    reset: Pin,
    pins: MemoryPins,
    interrupt: Pin,
    registers: RegisterPort,
    pub memory: Memory,
    pub checker: Checker,
    pub recorder: Option<Recorder>,
    noise_check: Option<NoiseCheck>,
    /// Since the last handshake on the memory's port.
    pub quiet_cycles: u64,
    /// How often the interrupt has risen.
    pub interrupts: u64,
    /// The cycle in which the first job reaches the kernel. Until then, its assertions would be about noise.
    first_job: Option<u64>,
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

// SAFETY: the pins point into the circuit that the bench owns.
unsafe impl Send for Bench {}

impl Bench {
    pub fn new(build: &Build, options: &Options) -> Result<Self, SimError> {
        let mut bench = Self::around(build.start(options)?, build, options, Tape::Off);
        bench.stop().map_or(Ok(()), |stop| Err(EdaError::from(stop)))?;
        // The rest of a memory may well be zeros, which no noise shows up.
        build.model.files().new_shortfalls().iter().for_each(|shortfall| (options.on_warning)(shortfall));
        bench.noise_check = NoiseCheck::new(build, options);
        if bench.noise_check.is_some() {
            bench.memory.tape = Tape::Recording(Stretch::default());
        }
        Ok(bench)
    }

    /// Takes `dut` through reset.
    pub fn around(dut: Instance, build: &Build, options: &Options, tape: Tape) -> Self {
        // SAFETY: the bench keeps the pins together with the instance.
        let port = |name: &str| unsafe { dut.pin(name) };
        let dawdling = (options.memory == Profile::Hostile).then(|| Rng::with_seed(!options.seed));
        let has_timeline = build.has_probe() && matches!(tape, Tape::Off);
        let mut bench = Self {
            reset: port("aresetn"),
            pins: MemoryPins::new(&port),
            interrupt: port("irq"),
            registers: RegisterPort::new(&port, dawdling),
            recorder: has_timeline.then(|| Recorder::new(port(tilewright_hdl::PROBE), &build.design.card)),
            dut,
            memory: Memory::new(options),
            checker: Checker::new(&build.design),
            noise_check: None,
            quiet_cycles: 0,
            interrupts: 0,
            first_job: None,
            finished: 0,
            breakdown: None,
        };
        bench.memory.tape = tape;
        bench.reset();
        bench
    }

    /// Resets the engine together with its interconnect, which forgets the open bursts.
    pub fn reset(&mut self) {
        self.memory.forget_bursts();
        self.checker.reset();
        self.pins.drive(&self.memory.outputs, 0);
        self.reset.set_high(false);
        // A model that has stopped says so again in the next cycle.
        (0..RESET_CYCLES).try_for_each(|_| self.dut.cycle()).ok();
        self.reset.set_high(true);
        self.note(self.memory.tally.cycles, HostEvent::Reset, true).ok();
    }

    /// Why the model has stopped, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.dut.stop()
    }

    pub fn begin_job(&mut self, plan: &Plan) {
        self.checker.begin_job(plan);
        self.noise_check.iter_mut().for_each(|check| check.begin_job(plan));
    }

    pub fn is_interrupting(&self) -> bool {
        self.interrupt.is_high()
    }

    /// Runs `work`, whose error is a broken rule.
    pub fn run<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R, String>) -> Result<R, TransportError> {
        self.check_health()?;
        work(self).map_err(|problem| self.break_down(Breakdown::Violation(problem)))
    }

    fn check_health(&mut self) -> Result<(), TransportError> {
        self.breakdown.clone().map_or(Ok(()), |breakdown| Err(self.break_down(breakdown)))
    }

    fn break_down(&mut self, breakdown: Breakdown) -> TransportError {
        Box::new(match self.breakdown.get_or_insert(breakdown).clone() {
            Breakdown::Violation(problem) => SimError::Violation { cycle: self.memory.tally.cycles, problem },
            Breakdown::Noise(problem) => SimError::Noise(problem),
        })
    }

    /// Puts what the host began in `cycle` on the tape. If it `is_decisive`, the check for noise must get that far first.
    pub fn note(&mut self, cycle: u64, event: HostEvent, is_decisive: bool) -> Result<(), TransportError> {
        if let Tape::Recording(stretch) = &mut self.memory.tape {
            stretch.events.push((cycle, event));
        }
        self.hand_over_tape(is_decisive)
    }

    /// Gives the check for noise what has been recorded, if that is enough or it `is_awaited`.
    pub fn hand_over_tape(&mut self, is_awaited: bool) -> Result<(), TransportError> {
        self.check_health()?;
        let (Some(check), Tape::Recording(stretch)) = (&mut self.noise_check, &mut self.memory.tape) else {
            return Ok(());
        };
        let end = self.memory.tally.cycles;
        if !is_awaited && end < stretch.end + STRETCH_CYCLES {
            return Ok(());
        }
        let recorded = Stretch { end, ..std::mem::replace(stretch, Stretch { end, ..Stretch::default() }) };
        check.follow(recorded, is_awaited).map_err(|problem| self.break_down(Breakdown::Noise(problem)))
    }

    pub fn cycle(&mut self) -> Result<(), String> {
        let (engine, was_interrupting) = (self.pins.sample(), self.is_interrupting());
        if let Some(recorder) = &mut self.recorder {
            recorder.sample(&self.memory.tally);
        }
        let noise = self.memory.respond(&engine);
        if !matches!(self.memory.tape, Tape::Playing(_)) {
            self.checker.check(&engine, &self.memory.outputs)?;
        }
        if self.first_job == Some(self.memory.tally.cycles) {
            self.dut.listen();
        }
        self.pins.drive(&self.memory.outputs, noise);
        self.quiet_cycles = if self.memory.advance(&engine) { 0 } else { self.quiet_cycles + 1 };
        self.dut.cycle().map_err(|stop| stop.to_string())?;
        self.interrupts += u64::from(self.is_interrupting() && !was_interrupting);
        Ok(())
    }

    pub fn read(&mut self, offset: u32) -> Result<u32, TransportError> {
        let (offset, start) = (decoded(offset), self.memory.tally.cycles);
        let value = self.run(|bench| Ok(bench.access(bench.registers.read(offset))? as u32))?;
        // The host takes a job's results, or gives a job up, when it reads that the job has ended.
        let finished = if offset == Register::Status as u32 { Status::Finished.of(value) } else { self.finished };
        let (event, has_finished) =
            (HostEvent::Read { offset, value }, std::mem::replace(&mut self.finished, finished) != finished);
        self.note(start, event, has_finished || event.cuts_job_short()).map(|()| value)
    }

    pub fn write(&mut self, offset: u32, value: u32) -> Result<(), TransportError> {
        let (offset, start) = (decoded(offset), self.memory.tally.cycles);
        self.run(|bench| match bench.access(bench.registers.write(offset, value))? {
            0 => Ok(()),
            _ => Err(format!("the write to register {offset:#x} was refused")),
        })?;
        if offset == Register::Command as u32 && value & Command::Start.mask() != 0 {
            self.first_job.get_or_insert(self.memory.tally.cycles + START_CYCLES);
        }
        self.note(start, HostEvent::Write { offset, value }, false)
    }

    fn access(&mut self, mut access: Access) -> Result<u64, String> {
        loop {
            let answer = self.registers.drive(&mut access)?;
            self.cycle()?;
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }
}

/// A port never sees the address bits above its own.
fn decoded(offset: u32) -> u32 {
    offset % (1 << ADDRESS_BITS)
}
