//! The clock that joins circuit, memory and checker.

use fastrand::Rng;
use tilewright_eda::{Instance, Pin, Stop};
use tilewright_model::registers::{Command, Register};

use crate::axi::MemoryPins;
use crate::checker::Checker;
use crate::litedram::Controller;
use crate::memory::Memory;
use crate::register_port::{Access, RegisterPort};
use crate::replay::ReplayLog;
use crate::timeline::Recorder;
use crate::{Build, Options, Profile};

/// What the manual asks of a reset.
const RESET_CYCLES: u32 = 8;
/// From the response to a start command until the kernel has that job's parameters.
const START_CYCLES: u64 = 4;

pub(crate) struct Testbench {
    dut: Instance,
    reset: Pin,
    pins: MemoryPins,
    interrupt: Pin,
    registers: RegisterPort,
    pub memory: Memory,
    pub checker: Checker,
    pub recorder: Option<Recorder>,
    /// Since the last handshake on the memory's port.
    pub idle_cycles: u64,
    /// How often the interrupt has risen.
    pub interrupts: u64,
    /// The cycle in which the first job reaches the kernel. Until then, its assertions would be about noise.
    first_job: Option<u64>,
}

// SAFETY: the pins point into the circuit that the testbench owns.
unsafe impl Send for Testbench {}

impl Testbench {
    /// Takes `dut` through reset.
    pub fn new(dut: Instance, build: &Build, options: &Options, log: ReplayLog) -> Self {
        // SAFETY: the testbench keeps the pins together with the instance.
        let port = |name: &str| unsafe { dut.pin(name) };
        let stalls = (options.memory == Profile::Hostile).then(|| Rng::with_seed(!options.seed));
        let has_timeline = build.has_probe() && matches!(log, ReplayLog::Off);
        let mut testbench = Self {
            reset: port("aresetn"),
            pins: MemoryPins::new(&port),
            interrupt: port("irq"),
            registers: RegisterPort::new(&port, stalls),
            recorder: has_timeline.then(|| Recorder::new(port(tilewright_hdl::PROBE), &build.design.card)),
            dut,
            memory: Memory::new(options),
            checker: Checker::new(&build.design),
            idle_cycles: 0,
            interrupts: 0,
            first_job: None,
        };
        testbench.memory.log = log;
        testbench.memory.controller =
            build.litedram.get().filter(|_| options.memory == Profile::LiteDram).map(Controller::new);
        testbench.reset();
        testbench
    }

    /// Resets the engine together with its interconnect, which forgets the outstanding bursts.
    pub fn reset(&mut self) {
        self.memory.forget_bursts();
        self.checker.reset();
        self.pins.drive(&self.memory.outputs, 0);
        self.reset.set_high(false);
        // A model that has stopped says so again in the next cycle.
        (0..RESET_CYCLES).try_for_each(|_| self.dut.cycle()).ok();
        self.reset.set_high(true);
    }

    /// Why the model has stopped, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.dut.stop()
    }

    pub fn is_interrupting(&self) -> bool {
        self.interrupt.is_high()
    }

    pub fn cycle(&mut self) -> Result<(), String> {
        let (engine, was_interrupting) = (self.pins.sample(), self.is_interrupting());
        if let Some(recorder) = &mut self.recorder {
            recorder.sample(&self.memory.counters);
        }
        let noise = self.memory.respond(&engine);
        if !matches!(self.memory.log, ReplayLog::Playing(_)) {
            self.checker.check(&engine, &self.memory.outputs)?;
        }
        if self.first_job == Some(self.memory.counters.cycles) {
            self.dut.enable_checks();
        }
        self.pins.drive(&self.memory.outputs, noise);
        self.idle_cycles = if self.memory.advance(&engine) { 0 } else { self.idle_cycles + 1 };
        self.dut.cycle().map_err(|stop| stop.to_string())?;
        self.interrupts += u64::from(self.is_interrupting() && !was_interrupting);
        Ok(())
    }

    pub fn read(&mut self, offset: u32) -> Result<u32, String> {
        Ok(self.access(self.registers.read(offset))? as u32)
    }

    pub fn write(&mut self, offset: u32, value: u32) -> Result<(), String> {
        if self.access(self.registers.write(offset, value))? != 0 {
            return Err(format!("the write to register {offset:#x} was refused"));
        }
        if offset == Register::Command as u32 && value & Command::Start.mask() != 0 {
            self.first_job.get_or_insert(self.memory.counters.cycles + START_CYCLES);
        }
        Ok(())
    }

    fn access(&mut self, mut access: Access) -> Result<u64, String> {
        loop {
            let response = self.registers.drive(&mut access)?;
            self.cycle()?;
            if let Some(response) = response {
                return Ok(response);
            }
        }
    }
}
