//! The bench behind the driver's transport.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tilewright_design::Design;
use tilewright_eda::Stop;
use tilewright_host::{DmaMemory, Error, Registers, Transport, TransportError, Wake};
use tilewright_model::Plan;

use crate::bench::Bench;
use crate::tape::HostEvent;
use crate::{Build, MemoryFault, Options, SimError, Tally, Timeline};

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
    bench: Mutex<Bench>,
    /// The threads that wait for the bench.
    callers: AtomicUsize,
    /// How many have taken over. It changes only while the bench is locked.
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
        let bench = Bench::new(build, options)?.into();
        let shared = Shared { bench, callers: 0.into(), drivers: 0.into(), hang_cycles: options.hang_cycles };
        Ok(Self { shared: shared.into(), driver: 0.into() })
    }

    /// What its memory has seen so far.
    pub fn tally(&self) -> Tally {
        self.bench().memory.tally
    }

    /// Has its memory stage `fault`, in place of any other.
    pub fn stage(&self, fault: Option<MemoryFault>) {
        self.bench().memory.fault = fault;
    }

    /// Resets the engine and its bus, whatever they are doing. The memory keeps its contents.
    pub fn reset(&self) {
        self.bench().reset();
    }

    /// What the latest job did and when, if [`Options::records_timeline`] was set.
    pub fn timeline(&self) -> Option<Timeline> {
        Some(self.bench().recorder.as_ref()?.timeline())
    }

    /// Why the Verilated model has stopped, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.bench().stop()
    }

    pub(crate) fn bench(&self) -> MutexGuard<'_, Bench> {
        self.shared.callers.fetch_add(1, Ordering::Relaxed);
        let bench = self.shared.bench.lock().unwrap_or_else(PoisonError::into_inner);
        self.shared.callers.fetch_sub(1, Ordering::Relaxed);
        bench
    }

    /// The bench, unless another driver has taken over from this one.
    pub(crate) fn driven_bench(&self) -> Result<MutexGuard<'_, Bench>, TransportError> {
        let bench = self.bench();
        let is_current =
            [0, self.shared.drivers.load(Ordering::Relaxed)].contains(&self.driver.load(Ordering::Relaxed));
        if is_current { Ok(bench) } else { Err(Error::TakenOver.into()) }
    }

    /// Runs a batch of cycles, or until `is_done`, once the threads that wait for the bench have had their turn.
    pub(crate) fn run_batch(&self, is_done: impl Fn(&Bench) -> bool) -> Result<MutexGuard<'_, Bench>, TransportError> {
        while self.shared.callers.load(Ordering::Relaxed) > 0 {
            std::thread::yield_now();
        }
        let mut bench = self.driven_bench()?;
        bench.run(|bench| (0..BATCH_CYCLES).try_for_each(|_| if is_done(bench) { Ok(()) } else { bench.cycle() }))?;
        bench.hand_over_tape(false)?;
        Ok(bench)
    }
}

impl Clone for Simulator {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), driver: 0.into() }
    }
}

impl Registers for Simulator {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.driven_bench()?.read(offset)
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.driven_bench()?.write(offset, value)
    }

    fn take_over(&self) {
        let mut bench = self.bench();
        self.driver.store(self.shared.drivers.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        bench.checker.forget_jobs();
        // A virtual machine may have left it cut off.
        bench.memory.store.is_reachable = true;
    }
}

// SAFETY: the store keeps its blocks apart, and a driver that has been taken over from cannot reach the bench.
unsafe impl Transport for Simulator {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let memory = self.driven_bench()?.memory.store.allocate(bytes, address_bits);
        Ok(memory.ok_or(SimError::OutOfMemory { bytes, address_bits })?)
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        let start = Instant::now();
        loop {
            let mut bench = self.run_batch(Bench::is_interrupting)?;
            if bench.is_interrupting() || bench.quiet_cycles >= self.shared.hang_cycles {
                bench.quiet_cycles = 0;
                if bench.is_interrupting() {
                    return Ok(Wake::Interrupt);
                }
                let cycle = bench.memory.tally.cycles;
                return bench.note(cycle, HostEvent::Hang, true).map(|()| Wake::Hang);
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
        if let Ok(mut bench) = self.driven_bench() {
            bench.begin_job(plan);
        }
    }

    fn end_job(&self) -> Result<(), TransportError> {
        self.driven_bench()?.run(|bench| {
            let is_early = bench.checker.end_job() && bench.memory.has_open_bursts();
            if is_early { Err("the job ended with a burst open".into()) } else { Ok(()) }
        })
    }
}
