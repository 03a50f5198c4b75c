//! The simulation behind the driver's transport.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tilewright_design::Design;
use tilewright_eda::Stop;
use tilewright_host::{DmaMemory, Error, Registers, Transport, TransportError, Wake};
use tilewright_model::Plan;

use crate::replay::HostEvent;
use crate::simulation::Simulation;
use crate::testbench::Testbench;
use crate::{Build, Burst, BusCounters, MemoryFault, Options, SimError, Timeline};

/// The cycles between two looks at the wall clock and at other threads.
const BATCH_CYCLES: u32 = 1024;

/// A card that is a Verilated circuit and a model of its memory. Clones share it, so one can watch what a device does.
///
/// It has one driver at a time: a device, an engine or a server that is made of a clone takes over from the one before.
pub struct Simulator {
    shared: Arc<Shared>,
    /// Its number among the drivers, counted from 1, or 0 if it only watches.
    driver: AtomicUsize,
}

struct Shared {
    simulation: Mutex<Simulation>,
    /// The threads that wait for the simulation.
    callers: AtomicUsize,
    /// How many have taken over. It changes only while the simulation is locked.
    drivers: AtomicUsize,
    hang_cycles: u64,
}

impl Simulator {
    /// Builds `design`, or finds it in the cache, and takes it through reset.
    pub fn new(design: &Design, options: &Options) -> Result<Self, SimError> {
        Self::start(&Build::new(design, options)?, options)
    }

    /// Takes a new instance of `build` through reset.
    pub fn start(build: &Build, options: &Options) -> Result<Self, SimError> {
        let simulation = Simulation::new(build, options)?.into();
        let shared = Shared { simulation, callers: 0.into(), drivers: 0.into(), hang_cycles: options.hang_cycles };
        Ok(Self { shared: shared.into(), driver: 0.into() })
    }

    /// What its memory has seen so far.
    pub fn bus_counters(&self) -> BusCounters {
        self.lock().testbench.memory.counters
    }

    /// Injects `fault` into its memory, in place of any other.
    pub fn inject_fault(&self, fault: Option<MemoryFault>) {
        self.lock().testbench.memory.fault = fault;
    }

    /// Resets the engine and its bus, whatever they are doing. The memory keeps its contents.
    pub fn reset(&self) {
        self.lock().reset();
    }

    /// What the latest job did and when, if [`Options::records_timeline`] was set.
    pub fn timeline(&self) -> Option<Timeline> {
        Some(self.lock().testbench.recorder.as_ref()?.timeline())
    }

    /// Runs `work`, and returns the bursts that the engine has made meanwhile.
    /// This is for a job that no driver has planned, and that the checker therefore cannot bound.
    pub fn bursts_during(&self, work: impl FnOnce()) -> Vec<Burst> {
        self.lock().testbench.checker.bursts = Some(Vec::new());
        work();
        self.lock().testbench.checker.bursts.take().unwrap_or_default()
    }

    /// Why the Verilated model has stopped, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.lock().testbench.stop()
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Simulation> {
        self.shared.callers.fetch_add(1, Ordering::Relaxed);
        let simulation = self.shared.simulation.lock().unwrap_or_else(PoisonError::into_inner);
        self.shared.callers.fetch_sub(1, Ordering::Relaxed);
        simulation
    }

    /// The simulation, unless another driver has taken over from this one.
    pub(crate) fn lock_as_driver(&self) -> Result<MutexGuard<'_, Simulation>, TransportError> {
        let simulation = self.lock();
        let is_current =
            [0, self.shared.drivers.load(Ordering::Relaxed)].contains(&self.driver.load(Ordering::Relaxed));
        if is_current { Ok(simulation) } else { Err(Error::TakenOver.into()) }
    }

    /// Runs a batch of cycles, or until `is_done`, once the threads that wait for the simulation have had their turn.
    pub(crate) fn run_batch(
        &self,
        is_done: impl Fn(&Testbench) -> bool,
    ) -> Result<MutexGuard<'_, Simulation>, TransportError> {
        while self.shared.callers.load(Ordering::Relaxed) > 0 {
            std::thread::yield_now();
        }
        let mut simulation = self.lock_as_driver()?;
        simulation.run(|testbench| {
            (0..BATCH_CYCLES).try_for_each(|_| if is_done(testbench) { Ok(()) } else { testbench.cycle() })
        })?;
        simulation.flush_log(false)?;
        Ok(simulation)
    }
}

impl Clone for Simulator {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), driver: 0.into() }
    }
}

impl Registers for Simulator {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.lock_as_driver()?.read(offset)
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.lock_as_driver()?.write(offset, value)
    }

    fn take_over(&self) {
        let mut simulation = self.lock();
        self.driver.store(self.shared.drivers.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        simulation.testbench.checker.forget_jobs();
        // A virtual machine may have left it cut off.
        simulation.testbench.memory.store.is_reachable = true;
    }
}

// SAFETY: the store keeps its blocks apart, and a driver that has been taken over from cannot reach the simulation.
unsafe impl Transport for Simulator {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let memory = self.lock_as_driver()?.testbench.memory.store.allocate(bytes, address_bits);
        Ok(memory.ok_or(SimError::OutOfMemory { bytes, address_bits })?)
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        let start = Instant::now();
        loop {
            let mut simulation = self.run_batch(Testbench::is_interrupting)?;
            let testbench = &mut simulation.testbench;
            if testbench.is_interrupting() || testbench.idle_cycles >= self.shared.hang_cycles {
                testbench.idle_cycles = 0;
                if testbench.is_interrupting() {
                    return Ok(Wake::Interrupt);
                }
                let cycle = testbench.memory.counters.cycles;
                return simulation.note(cycle, HostEvent::Hang, true).map(|()| Wake::Hang);
            }
            if start.elapsed() >= timeout {
                return Ok(Wake::Timeout);
            }
        }
    }

    fn runs_unattended(&self) -> bool {
        false
    }

    fn begin_job(&self, plan: &Plan) {
        if let Ok(mut simulation) = self.lock_as_driver() {
            simulation.begin_job(plan);
        }
    }

    fn end_job(&self) -> Result<(), TransportError> {
        self.lock_as_driver()?.run(|testbench| {
            let is_early = testbench.checker.end_job() && testbench.memory.has_outstanding_bursts();
            if is_early { Err("the job ended with a burst open".into()) } else { Ok(()) }
        })
    }
}
