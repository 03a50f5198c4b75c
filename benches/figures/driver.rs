//! What a job costs the CPU and the register bus.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use tilewright_host::{Device, DmaMemory, Error, Event, Registers, Transport, TransportError, Wake};
use tilewright_model::Plan;
use tilewright_sim::{Options, Simulator};

use crate::kernels::load;
use crate::support::{median, table};

const JOBS: usize = 2000;

/// Keeps writes until the driver next reads or waits, as a PCIe link posts them, so that no simulation is timed.
#[derive(Clone)]
struct Posted {
    simulator: Simulator,
    writes: Arc<Mutex<Vec<(u32, u32)>>>,
    reads: Arc<AtomicUsize>,
}

impl Posted {
    fn deliver(&self) -> Result<(), TransportError> {
        // SAFETY: whoever posted each write has answered for it.
        self.writes
            .lock()
            .unwrap()
            .drain(..)
            .try_for_each(|(offset, value)| unsafe { self.simulator.write(offset, value) })
    }
}

impl Registers for Posted {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.deliver().and_then(|()| self.simulator.read(offset))
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        self.writes.lock().unwrap().push((offset, value));
        Ok(())
    }

    fn take_over(&self) {
        self.simulator.take_over();
    }
}

// SAFETY: writes arrive in order and before any read, and only one device is made of it.
unsafe impl Transport for Posted {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        self.simulator.allocate(bytes, address_bits)
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        self.deliver().and_then(|()| self.simulator.wait(timeout))
    }

    fn runs_unattended(&self) -> bool {
        false
    }

    fn end_job(&self) -> Result<(), TransportError> {
        self.simulator.end_job()
    }
}

/// Jobs take turns with `plans`.
fn row(name: &str, link: &Posted, plans: &[&Plan], submit: impl Fn(usize) -> Result<Event, Error>) -> Result<String> {
    let (mut nanoseconds, mut most) = (Vec::new(), [0; 3]);
    for job in 0..JOBS {
        link.deliver().map_err(Error::from)?;
        link.simulator.begin_job(plans[job % plans.len()]);
        link.reads.store(0, Ordering::Relaxed);
        let start = Instant::now();
        let event = submit(job % plans.len())?;
        nanoseconds.push(1e9 * start.elapsed().as_secs_f64());
        let (writes, reads) = (link.writes.lock().unwrap().len(), link.reads.swap(0, Ordering::Relaxed));
        event.wait(Duration::MAX)?;
        // The first job writes what the row before left different.
        let counts = if job == 0 { most } else { [writes, reads, link.reads.load(Ordering::Relaxed)] };
        most = [0, 1, 2].map(|kind| most[kind].max(counts[kind]));
    }
    Ok(format!("{name} | {:.0} | {}", median(nanoseconds), most.map(|count| count.to_string()).join(" | ")))
}

pub fn driver() -> Result<String> {
    let simulator = Simulator::new(&load("cross/design")?, &Options::default())?;
    let link = Posted { simulator, writes: Arc::default(), reads: Arc::default() };
    let device = Device::new(link.clone())?;
    let shapes = [[16, 16], [16, 16], [40, 70]];
    let tensors = shapes.iter().map(|shape| Ok([device.tensor::<u8>(shape)?, device.tensor(shape)?]));
    let tensors: Vec<_> = tensors.collect::<Result<_>>()?;
    let job = |pair: usize| device.job().input("src", &tensors[pair][0]).output("dst", &tensors[pair][1]);
    let prepared: Vec<_> = (0..shapes.len()).map(|pair| job(pair).prepare()).collect::<Result<_, _>>()?;
    let [first, moved, larger] = [0, 1, 2].map(|pair| prepared[pair].plan());
    let rows = [
        row("The same, prepared once", &link, &[first], |_| prepared[0].submit())?,
        row("Two prepared pairs of tensors in turn", &link, &[first, moved], |turn| prepared[turn].submit())?,
        row("The same, built and checked anew", &link, &[first], |_| job(0).submit())?,
        row("Two shapes in turn, built and checked anew", &link, &[first, larger], |turn| job(2 * turn).submit())?,
    ];
    Ok(table("Job | Nanoseconds to submit | Writes to submit | Reads to submit | Reads to complete", rows))
}
