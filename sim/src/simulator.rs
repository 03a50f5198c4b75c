//! The clock that joins circuit, memory and checker, behind the driver's transport.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use tilewright_design::Design;
use tilewright_host::{DmaMemory, Footprint, Transport, TransportError, Wake};
use tilewright_model::registers::ADDRESS_BITS;

use crate::axi::MemoryPins;
use crate::checker::Checker;
use crate::dut::{Build, Dut, Pin};
use crate::memory::Memory;
use crate::register_port::{Access, RegisterPort};
use crate::{Options, Profile, SimError};

/// What the manual asks of a reset.
const RESET_CYCLES: u32 = 8;
/// The cycles between two looks at the wall clock.
const BATCH_CYCLES: u32 = 1024;

/// A card that is a Verilated circuit and a model of its memory.
pub struct Simulator {
    dut: Dut,
    pins: MemoryPins,
    interrupt: Pin,
    registers: RegisterPort,
    memory: Memory,
    checker: Checker,
    monitor: Monitor,
    quiet_cycles: u64,
    hang_cycles: u64,
    /// Once a rule has been broken, nothing that follows can be trusted.
    violation: Option<String>,
}

// SAFETY: the pins point into the circuit that the simulator owns, which keeps no state with a thread between cycles.
unsafe impl Send for Simulator {}

/// What the memory has seen since the simulator started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Clock cycles.
    pub cycles: u64,
    /// Beats on R.
    pub read_beats: u64,
    /// Beats on W.
    pub write_beats: u64,
    /// Requests on AR.
    pub read_bursts: u64,
    /// Answers on B.
    pub write_bursts: u64,
    /// The cycle of the latest request on AR.
    pub last_read_request: u64,
    /// The cycle of the latest answer on B.
    pub last_write_answer: u64,
}

/// A view of a simulator's [`Tally`] that outlasts its move into a device.
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<Mutex<Tally>>);

impl Monitor {
    /// The tally as of the driver's last call.
    pub fn tally(&self) -> Tally {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Simulator {
    /// Builds `design`, or finds it in the cache, and takes it through reset.
    pub fn new(design: &Design, options: &Options) -> Result<Self, SimError> {
        Self::start(&Build::new(design, options)?, options)
    }

    /// Takes a new instance of `build` through reset.
    pub fn start(build: &Build, options: &Options) -> Result<Self, SimError> {
        let mut dut = Dut::new(build, options)?;
        for _ in 0..RESET_CYCLES {
            dut.cycle();
        }
        dut.pin("aresetn").set_high(true);
        Ok(Self {
            pins: MemoryPins::new(&dut),
            interrupt: dut.pin("irq"),
            registers: RegisterPort::new(
                &dut,
                (options.memory == Profile::Hostile).then(|| Rng::with_seed(!options.seed)),
            ),
            dut,
            memory: Memory::new(options),
            checker: Checker::new(&build.design),
            monitor: Monitor::default(),
            quiet_cycles: 0,
            hang_cycles: options.hang_cycles,
            violation: None,
        })
    }

    /// A view of its tally.
    pub fn monitor(&self) -> Monitor {
        self.monitor.clone()
    }

    fn cycle(&mut self) -> Result<(), String> {
        let engine = self.pins.sample();
        let noise = self.memory.respond(&engine);
        self.checker.check(&engine, &self.memory.outputs)?;
        self.pins.drive(&self.memory.outputs, noise);
        self.quiet_cycles = if self.memory.advance(&engine) { 0 } else { self.quiet_cycles + 1 };
        if self.dut.cycle() {
            Err("the kernel called $finish, $stop or $fatal, or lacks a memory file".into())
        } else {
            Ok(())
        }
    }

    fn run<R>(&mut self, run: impl FnOnce(&mut Self) -> Result<R, String>) -> Result<R, TransportError> {
        let result = self.violation.clone().map_or_else(|| run(self), Err);
        *self.monitor.0.lock().unwrap_or_else(PoisonError::into_inner) = self.memory.tally;
        result.map_err(|problem| {
            SimError::Violation { cycle: self.memory.tally.cycles, problem: self.violation.insert(problem).clone() }
                .into()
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

impl Transport for Simulator {
    fn read(&mut self, offset: u32) -> Result<u32, TransportError> {
        self.run(|sim| Ok(sim.access(sim.registers.read(decoded(offset)))? as u32))
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.run(|sim| match sim.access(sim.registers.write(decoded(offset), value))? {
            0 => Ok(()),
            _ => Err(format!("the write to register {offset:#x} was refused")),
        })
    }

    fn allocate(&mut self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        Ok(self.memory.store.allocate(bytes, address_bits).ok_or(SimError::OutOfMemory { bytes, address_bits })?)
    }

    fn wait(&mut self, timeout: Duration) -> Result<Wake, TransportError> {
        let start = Instant::now();
        self.run(|sim| {
            loop {
                for _ in 0..BATCH_CYCLES {
                    if sim.interrupt.is_high() {
                        sim.quiet_cycles = 0;
                        return Ok(Wake::Interrupt);
                    }
                    sim.cycle()?;
                }
                if sim.quiet_cycles >= sim.hang_cycles {
                    sim.quiet_cycles = 0;
                    return Ok(Wake::Hang);
                }
                if start.elapsed() >= timeout {
                    return Ok(Wake::Timeout);
                }
            }
        })
    }

    fn begin_job(&mut self, footprints: &[Footprint]) -> Result<(), TransportError> {
        self.checker.jobs.push_back(footprints.into());
        Ok(())
    }

    fn end_job(&mut self, _: &[Footprint]) -> Result<(), TransportError> {
        self.checker.jobs.pop_front();
        let is_early = self.checker.jobs.is_empty() && self.memory.has_open_bursts();
        self.run(|_| if is_early { Err("the job ended with a burst open".into()) } else { Ok(()) })
    }
}
