//! The bench behind the driver's transport.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tilewright_design::Design;
use tilewright_host::{DmaMemory, Registers, Transport, TransportError, Wake};
use tilewright_model::Plan;

use crate::bench::Bench;
use crate::{Build, MemoryFault, Options, SimError, Tally, Timeline};

/// The cycles between two looks at the wall clock and at other threads.
const BATCH_CYCLES: u32 = 1024;

/// A card that is a Verilated circuit and a model of its memory. Clones share it, so one can watch what a device does.
#[derive(Clone)]
pub struct Simulator(Arc<Shared>);

struct Shared {
    bench: Mutex<Bench>,
    /// The threads that wait for the bench.
    callers: AtomicUsize,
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
        Ok(Self(Arc::new(Shared { bench, callers: 0.into(), hang_cycles: options.hang_cycles })))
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

    pub(crate) fn bench(&self) -> MutexGuard<'_, Bench> {
        self.0.callers.fetch_add(1, Ordering::Relaxed);
        let bench = self.0.bench.lock().unwrap_or_else(PoisonError::into_inner);
        self.0.callers.fetch_sub(1, Ordering::Relaxed);
        bench
    }

    /// Runs a batch of cycles, or until `is_done`, once the threads that wait for the bench have had their turn.
    pub(crate) fn run_batch(&self, is_done: impl Fn(&Bench) -> bool) -> Result<MutexGuard<'_, Bench>, TransportError> {
        while self.0.callers.load(Ordering::Relaxed) > 0 {
            std::thread::yield_now();
        }
        let mut bench = self.bench();
        bench.run(|bench| (0..BATCH_CYCLES).try_for_each(|_| if is_done(bench) { Ok(()) } else { bench.cycle() }))?;
        Ok(bench)
    }
}

impl Registers for Simulator {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.bench().read(offset)
    }

    fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.bench().write(offset, value)
    }
}

impl Transport for Simulator {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let memory = self.bench().memory.store.allocate(bytes, address_bits);
        Ok(memory.ok_or(SimError::OutOfMemory { bytes, address_bits })?)
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        let start = Instant::now();
        loop {
            let mut bench = self.run_batch(Bench::is_interrupting)?;
            if bench.is_interrupting() || bench.quiet_cycles >= self.0.hang_cycles {
                bench.quiet_cycles = 0;
                return Ok(if bench.is_interrupting() { Wake::Interrupt } else { Wake::Hang });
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
        self.bench().checker.begin_job(plan);
    }

    fn end_job(&self) -> Result<(), TransportError> {
        self.bench().run(|bench| {
            let is_early = bench.checker.end_job() && bench.memory.has_open_bursts();
            if is_early { Err("the job ended with a burst open".into()) } else { Ok(()) }
        })
    }
}
