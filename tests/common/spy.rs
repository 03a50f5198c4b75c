//! A transport that watches another, and can tamper with it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tilewright_design::Design;
use tilewright_host::{DmaMemory, Registers, Transport, TransportError, Wake};
use tilewright_model::Plan;
use tilewright_model::registers::Register;
use tilewright_sim::{Profile, Simulator};

pub struct Spy<T: ?Sized> {
    pub inner: Arc<T>,
    pub state: Arc<State>,
}

type OnAllocation = Box<dyn FnMut(Box<dyn DmaMemory>, usize) -> Box<dyn DmaMemory> + Send>;

#[derive(Default)]
pub struct State {
    /// Reads and writes of registers.
    accesses: [AtomicU32; 2],
    pub interrupts: AtomicU32,
    pub hangs: AtomicU32,
    /// Every register reads as all ones.
    pub is_gone: AtomicBool,
    /// The bits of the command register that are dropped, as if the driver did not know them.
    pub unknown_commands: AtomicU32,
    /// Is given each new block and its size, and returns what the driver gets.
    pub on_allocation: Mutex<Option<OnAllocation>>,
}

impl Spy<Simulator> {
    pub fn on(design: &Design, memory: Profile) -> Self {
        Self::new(Simulator::new(design, &super::options(memory, 1)).unwrap().into())
    }
}

impl<T: ?Sized> Spy<T> {
    pub fn new(inner: Arc<T>) -> Self {
        Self { inner, state: Arc::default() }
    }

    /// The reads and the writes since the last call.
    pub fn take_accesses(&self) -> [u32; 2] {
        self.state.accesses.each_ref().map(|count| count.swap(0, Ordering::Relaxed))
    }
}

impl<T: ?Sized> Clone for Spy<T> {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), state: self.state.clone() }
    }
}

impl<T: Transport + ?Sized> Registers for Spy<T> {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.state.accesses[0].fetch_add(1, Ordering::Relaxed);
        if self.state.is_gone.load(Ordering::Relaxed) { Ok(u32::MAX) } else { self.inner.read(offset) }
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.state.accesses[1].fetch_add(1, Ordering::Relaxed);
        let unknown = self.state.unknown_commands.load(Ordering::Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { self.inner.write(offset, if offset == Register::Command as u32 { value & !unknown } else { value }) }
    }

    fn take_over(&self) {
        self.inner.take_over();
    }
}

// SAFETY: it passes everything on, and all ones are taken for a failure. A test uses only its newest device on a spy.
unsafe impl<T: Transport + ?Sized> Transport for Spy<T> {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let memory = self.inner.allocate(bytes, address_bits)?;
        Ok(match &mut *self.state.on_allocation.lock().unwrap() {
            Some(tamper) => tamper(memory, bytes),
            None => memory,
        })
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        // The driver's regular looks at the engine would hide an interrupt that never comes.
        let wake = self.inner.wait(if timeout.is_zero() { timeout } else { timeout.max(Duration::from_secs(20)) })?;
        self.state.interrupts.fetch_add((wake == Wake::Interrupt).into(), Ordering::Relaxed);
        self.state.hangs.fetch_add((wake == Wake::Hang).into(), Ordering::Relaxed);
        Ok(wake)
    }

    fn runs_unattended(&self) -> bool {
        self.inner.runs_unattended()
    }

    fn begin_job(&self, plan: &Plan) {
        self.inner.begin_job(plan);
    }

    fn end_job(&self) -> Result<(), TransportError> {
        self.inner.end_job()
    }
}
