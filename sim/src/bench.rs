//! The clock that joins circuit, memory and checker.

use fastrand::Rng;
use tilewright_host::TransportError;
use tilewright_model::registers::ADDRESS_BITS;

use crate::axi::MemoryPins;
use crate::checker::Checker;
use crate::dut::{Build, Dut, Pin};
use crate::memory::Memory;
use crate::register_port::{Access, RegisterPort};
use crate::timeline::Recorder;
use crate::{Options, Profile, SimError};

/// What the manual asks of a reset.
const RESET_CYCLES: u32 = 8;

pub(crate) struct Bench {
    dut: Dut,
    pins: MemoryPins,
    interrupt: Pin,
    registers: RegisterPort,
    pub memory: Memory,
    pub checker: Checker,
    pub recorder: Option<Recorder>,
    /// Since the last handshake on the memory's port.
    pub quiet_cycles: u64,
    /// How often the interrupt has risen.
    pub interrupts: u64,
    /// Once a rule has been broken, nothing that follows can be trusted.
    violation: Option<String>,
}

// SAFETY: the pins point into the circuit that the bench owns, which keeps no state with a thread between cycles.
unsafe impl Send for Bench {}

impl Bench {
    pub fn new(build: &Build, options: &Options) -> Result<Self, SimError> {
        let dut = Dut::new(build, options)?;
        let dawdling = (options.memory == Profile::Hostile).then(|| Rng::with_seed(!options.seed));
        let mut bench = Self {
            pins: MemoryPins::new(&dut),
            interrupt: dut.pin("irq"),
            registers: RegisterPort::new(&dut, dawdling),
            recorder: build.has_probe.then(|| Recorder::new(dut.pin(tilewright_hdl::PROBE), &build.design.card)),
            dut,
            memory: Memory::new(options),
            checker: Checker::new(&build.design),
            quiet_cycles: 0,
            interrupts: 0,
            violation: None,
        };
        bench.reset();
        Ok(bench)
    }

    /// Resets the engine together with its interconnect, which forgets the open bursts.
    pub fn reset(&mut self) {
        self.memory.forget_bursts();
        self.checker.reset();
        self.pins.drive(&self.memory.outputs, 0);
        self.dut.pin("aresetn").set_high(false);
        for _ in 0..RESET_CYCLES {
            self.dut.cycle();
        }
        self.dut.pin("aresetn").set_high(true);
    }

    pub fn is_interrupting(&self) -> bool {
        self.interrupt.is_high()
    }

    /// Runs `work`, whose error is a broken rule.
    pub fn run<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R, String>) -> Result<R, TransportError> {
        self.violation.clone().map_or_else(|| work(self), Err).map_err(|problem| {
            SimError::Violation { cycle: self.memory.tally.cycles, problem: self.violation.insert(problem).clone() }
                .into()
        })
    }

    pub fn cycle(&mut self) -> Result<(), String> {
        let (engine, was_interrupting) = (self.pins.sample(), self.is_interrupting());
        if let Some(recorder) = &mut self.recorder {
            recorder.sample(&self.memory.tally);
        }
        let noise = self.memory.respond(&engine);
        self.checker.check(&engine, &self.memory.outputs)?;
        self.pins.drive(&self.memory.outputs, noise);
        self.quiet_cycles = if self.memory.advance(&engine) { 0 } else { self.quiet_cycles + 1 };
        if self.dut.cycle() {
            return Err("the kernel called $finish, $stop or $fatal, or lacks a memory file".into());
        }
        self.interrupts += u64::from(self.is_interrupting() && !was_interrupting);
        Ok(())
    }

    pub fn read(&mut self, offset: u32) -> Result<u32, TransportError> {
        self.run(|bench| Ok(bench.access(bench.registers.read(decoded(offset)))? as u32))
    }

    pub fn write(&mut self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.run(|bench| match bench.access(bench.registers.write(decoded(offset), value))? {
            0 => Ok(()),
            _ => Err(format!("the write to register {offset:#x} was refused")),
        })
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
