//! What safe code can do to a driver: give it unfit memory, or put a second driver beside it.

use std::ptr::NonNull;

use tilewright_host::transport::{Remote, Staged};
use tilewright_host::{Device, DmaMemory, Engine, Error, TransportError};
use tilewright_sim::{Profile, Simulator};

use crate::common::spy::Spy;
use crate::common::{TIMEOUT, assert_copies, assert_refused, bytes_of, noisy, options, raw_copy, submit};

/// The `bytes` of `memory` that follow its first `lead`.
struct Part {
    memory: Box<dyn DmaMemory>,
    lead: usize,
    bytes: usize,
}

// SAFETY: it lies in the memory, which is a whole page.
unsafe impl DmaMemory for Part {
    fn bytes(&self) -> NonNull<[u8]> {
        let start = self.memory.bytes().cast::<u8>().as_ptr().wrapping_add(self.lead);
        NonNull::slice_from_raw_parts(NonNull::new(start).unwrap(), self.bytes)
    }

    fn bus_address(&self) -> u64 {
        self.memory.bus_address() + self.lead as u64
    }
}

#[test]
fn memory_that_is_short_or_misaligned_is_refused() {
    let spy = Spy::on(&raw_copy("double"), Profile::Near);
    let device = Device::new(spy.clone()).unwrap();
    for (lead, bytes, fits) in [(0, 799, false), (4, 800, false), (8, 800, true)] {
        *spy.state.on_allocation.lock().unwrap() =
            Some(Box::new(move |memory, _| Box::new(Part { memory, lead, bytes })));
        for result in [device.tensor::<u64>(&[100]).map(drop), device.map(vec![0u64; 100], &[100]).map(drop)] {
            match result {
                Ok(()) => assert!(fits),
                refused => assert_refused(refused, &format!("asked for 800 bytes aligned to 8, it gave {bytes} at")),
            }
        }
    }
}

struct TwoWords;

// SAFETY: no engine is given it.
unsafe impl Remote for TwoWords {
    fn bus_address(&self) -> u64 {
        0
    }

    fn words(&self) -> usize {
        2
    }

    unsafe fn read(&self, _: usize, _: &mut [u32]) -> Result<(), TransportError> {
        Ok(())
    }

    unsafe fn write(&self, _: usize, _: &[u32]) -> Result<(), TransportError> {
        Ok(())
    }
}

#[test]
fn a_copy_is_never_longer_than_its_remote() {
    assert_eq!(Staged::new(TwoWords, 8).unwrap().bytes().len(), 8);
    assert!(Staged::new(TwoWords, 9).err().unwrap().to_string().contains("cannot hold 9 bytes"));
}

fn simulator() -> Simulator {
    Simulator::new(&raw_copy("double"), &options(Profile::Hostile, 1)).unwrap()
}

/// The old driver would write no descriptor for its prepared job, and so start the new driver's job again.
#[test]
fn an_old_device_cannot_restart_the_job_of_a_new_one() {
    let simulator = simulator();
    let old = Device::new(simulator.clone()).unwrap();
    let job = old.job().input("src", &noisy(&old, 1, 500)).output("dst", &noisy(&old, 2, 500)).prepare().unwrap();
    job.submit().unwrap().wait(TIMEOUT).unwrap();

    let new = Device::new(simulator.clone()).unwrap();
    let (src, dst) = (noisy(&new, 3, 500), noisy(&new, 4, 500));
    submit(&new, &src, &dst).wait(TIMEOUT).unwrap();
    let copied = bytes_of(&src);
    src.write().unwrap().fill(0);
    let guard = dst.read().unwrap();
    assert!(matches!(job.submit(), Err(Error::TakenOver)));
    assert!(matches!(old.abort(), Err(Error::TakenOver)));
    assert!(matches!(old.tensor::<u8>(&[1]), Err(Error::TakenOver)));
    drop((job, old));
    assert_copies(&new);
    assert!(guard.iter().eq(&copied));
}

/// The old driver would take the new driver's finished jobs for its own.
#[test]
fn a_job_that_is_taken_over_fails_and_keeps_its_tensors() {
    let take_overs: [fn(Simulator); 2] = [
        |simulator| assert_copies(&Device::new(simulator).unwrap()),
        |simulator| drop(Engine::new(simulator).unwrap()),
    ];
    for take_over in take_overs {
        let simulator = simulator();
        let old = Device::new(simulator.clone()).unwrap();
        let (src, dst) = (noisy(&old, 1, 50_000), noisy(&old, 2, 50_000));
        let event = submit(&old, &src, &dst);
        take_over(simulator);
        assert!(matches!(event.wait(TIMEOUT), Err(Error::TakenOver)));
        assert_refused(dst.read(), "a job may still write it");
    }
}

#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn a_server_and_a_device_take_over_from_each_other() {
    let (simulator, folder) = (simulator(), tempfile::tempdir().unwrap());
    let (old, socket, mut new) = (Device::new(simulator.clone()).unwrap(), folder.path().join("socket"), None);
    let served = tilewright_sim::serve(&simulator, &socket, || {
        assert!(matches!(old.progress(), Err(Error::TakenOver)));
        new = Some(Device::new(simulator.clone()).unwrap());
        // A client that leaves at once ends the server.
        std::os::unix::net::UnixStream::connect(&socket).unwrap();
    });
    assert!(matches!(served, Err(tilewright_sim::SimError::Driver(Error::TakenOver))), "{served:?}");
    assert_copies(&new.unwrap());
}
