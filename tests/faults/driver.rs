//! Faults of drivers.

use std::ptr::NonNull;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tilewright_host::{Device, DmaMemory, Error, Registers, Stage, TransportError};
use tilewright_model::registers::Register;
use tilewright_model::{Binding, Job, JobError, Layout, Tensor};
use tilewright_sim::{MemoryFault, Options, Profile};

use crate::common::spy::Spy;
use crate::common::{
    TIMEOUT, assert_copies, assert_refused, bytes_of, hostile, noisy, options, raw_copy, raw_design, submit,
};
use crate::{Guarded, copy_rows};

#[test]
fn card_gone() {
    for reads_before in 0..3 {
        let spy = Spy::on(&raw_copy("double"), Profile::Ddr);
        let device = Device::new(spy.clone()).unwrap();
        let (src, dst) = (noisy(&device, 1, 50_000), noisy(&device, 2, 50_000));
        let events = [(); 3].map(|()| submit(&device, &src, &dst));
        (0..reads_before).for_each(|_| assert!(events[0].try_wait().is_none()));
        spy.state.is_gone.store(true, Ordering::Relaxed);
        assert!(events.iter().all(|event| matches!(event.wait(TIMEOUT), Err(Error::DeviceLost))));

        spy.state.is_gone.store(false, Ordering::Relaxed);
        assert_refused(device.copy_3d(&src, &noisy(&device, 3, 50_000)), "device lost");
        assert_refused(dst.read(), "a job may still write it");
    }
}

#[test]
fn card_reset_is_never_taken_for_done() {
    let spy = Spy::on(&raw_copy("double"), Profile::Near);
    let device = Device::new(spy.clone()).unwrap();
    let (src, dst) = (noisy(&device, 1, 8), noisy(&device, 2, 8));
    // The count of finished jobs goes from 255 to 0 either way.
    (0..255).for_each(|_| _ = submit(&device, &src, &dst).wait(TIMEOUT).unwrap());
    let event = submit(&device, &src, &dst);
    spy.inner.reset();
    assert!(matches!(event.wait(TIMEOUT), Err(Error::DeviceReset)));
    assert_copies(&Device::new(spy).unwrap());
}

#[test]
fn memory_gone() {
    let device = tilewright_sim::open_with(
        &raw_copy("double"),
        &Options { fault: Some(MemoryFault::Silence(2000)), ..options(Profile::Ddr, 1) },
    )
    .unwrap();
    let (src, dst) = (noisy(&device, 1, 50_000), noisy(&device, 2, 50_000));
    assert!(matches!(submit(&device, &src, &dst).wait(TIMEOUT), Err(Error::Hang { stage: Stage::Import, .. })));
    assert!(matches!(device.abort(), Err(Error::CannotStop)));
    let address = src.bus_address();
    drop(src);
    assert_ne!(noisy(&device, 3, 8).bus_address(), address);
    drop(device);
    assert_refused(dst.read(), "a job may still write it");
}

/// The second job's end is moved, a cycle at a time, across the driver's handling of the first.
#[test]
fn lost_wake_up() {
    let design = raw_copy("double");
    let spy = Spy::on(&design, Profile::Near);
    let device = Device::new(spy.clone()).unwrap();
    for words in 1..80 {
        let [short, long] = [1, words].map(|words| [1, 2].map(|seed| noisy(&device, seed, 8 * words)));
        for head_start in 0..25 {
            let event = submit(&device, &short[0], &short[1]).and(submit(&device, &long[0], &long[1]));
            (0..head_start).for_each(|_| _ = device.progress().unwrap());
            event.wait(TIMEOUT).unwrap();
        }
    }

    assert_eq!(spy.state.hangs.load(Ordering::Relaxed), 0, "a wait outlasted its job");

    // A job that ended before the wait is found even with no time, and with its interrupt gone.
    let event = submit(&device, &noisy(&device, 1, 8), &noisy(&device, 2, 8));
    (0..100).for_each(|_| _ = device.progress().unwrap());
    // SAFETY: this only lowers the interrupt.
    unsafe { spy.write(Register::Command as u32, tilewright_model::registers::Command::Acknowledge.mask()) }.unwrap();
    event.wait(Duration::ZERO).unwrap();
}

#[test]
fn calls_out_of_order() {
    let device = hostile(&raw_copy("double"), 1);
    let (src, dst) = (noisy(&device, 1, 5000), noisy(&device, 2, 5000));
    let event = submit(&device, &src, &dst);
    assert_eq!(event.wait(TIMEOUT).unwrap(), event.wait(Duration::ZERO).unwrap());

    for abandon in [drop, std::mem::forget] {
        let mapped = device.map(vec![0u8; 5000], &[5000]).unwrap();
        let doomed = noisy(&device, 3, 5000);
        let address = doomed.bus_address();
        abandon(submit(&device, &src, &doomed).and(submit(&device, &src, &mapped)));
        drop(doomed);
        let Err(mapped) = mapped.into_buffer() else { panic!("the buffer was given back while a job may write it") };
        let fresh = device.tensor::<u8>(&[5000]).unwrap();
        assert_ne!(fresh.bus_address(), address);
        assert_copies(&device);
        assert_eq!((bytes_of(&fresh), mapped.into_buffer().ok()), (vec![0; 5000], Some(bytes_of(&src))));
    }
}

#[test]
fn address_too_wide() {
    let (shape, high) = ([16].into(), 1 << 32);
    let job = |address| {
        let tensors =
            [0, address].map(|address| Binding::from(Tensor { address, shape, layout: Layout::dense(1, shape) }));
        Job { bindings: tensors.into(), ..Job::default() }.plan(&raw_copy("double").card)
    };
    assert!(job(high - 16).is_ok());
    assert!([high - 15, high].into_iter().all(|address| matches!(job(address), Err(JobError::AddressTooWide { .. }))));

    let wide = raw_design("builtin = 'copy'", "double", &["input.src", "output.dst"], "address_width = 64");
    // First the input lies across 4 GiB, and then the output.
    for first_address in [high - 4096, high - 4 * 4096] {
        let device =
            tilewright_sim::open_with(&wide, &Options { first_address, ..options(Profile::Hostile, 1) }).unwrap();
        copy_rows(&device, [Guarded::at(4001, 300), Guarded::at(3999, 300)], [300, 1], [300, 1]);
    }
}

const LINE: usize = 64;

/// Memory behind a write-back cache that holds all of it, and moves whole lines when it is told to.
struct Cached {
    memory: Box<dyn DmaMemory>,
    cache: Box<[u64]>,
    pointer: usize,
    moves: Arc<Mutex<Vec<usize>>>,
}

impl Cached {
    /// # Safety
    ///
    /// Nobody else uses these lines of either copy.
    unsafe fn move_lines(
        &self,
        sides: [NonNull<[u8]>; 2],
        bytes: std::ops::Range<usize>,
    ) -> Result<(), TransportError> {
        let [from, to] = sides.map(NonNull::cast::<u8>);
        let lines = bytes.start / LINE * LINE..bytes.end.next_multiple_of(LINE);
        assert!(lines.end <= size_of_val(&*self.cache));
        self.moves.lock().unwrap().push(lines.len() / LINE);
        // SAFETY: the simulator allocates whole pages.
        unsafe { to.add(lines.start).copy_from_nonoverlapping(from.add(lines.start), lines.len()) };
        Ok(())
    }
}

// SAFETY: the cache lives as long as this does.
unsafe impl DmaMemory for Cached {
    fn bytes(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(NonNull::new(self.pointer as *mut u8).unwrap(), size_of_val(&*self.cache))
    }

    fn bus_address(&self) -> u64 {
        self.memory.bus_address()
    }

    unsafe fn to_engine(&self, bytes: std::ops::Range<usize>) -> Result<(), TransportError> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.move_lines([self.bytes(), self.memory.bytes()], bytes) }
    }

    unsafe fn to_cpu(&self, bytes: std::ops::Range<usize>) -> Result<(), TransportError> {
        // SAFETY: as above.
        unsafe { self.move_lines([self.memory.bytes(), self.bytes()], bytes) }
    }
}

#[test]
#[expect(clippy::single_range_in_vec_init, reason = "a view has a range for each axis")]
fn stale_cache() {
    let (spy, moves) = (Spy::on(&raw_copy("double"), Profile::Hostile), Arc::new(Mutex::new(Vec::new())));
    let log = moves.clone();
    *spy.state.on_allocation.lock().unwrap() = Some(Box::new(move |memory, bytes| {
        let mut cache = vec![0; bytes.next_multiple_of(LINE) / 8].into_boxed_slice();
        Box::new(Cached { memory, pointer: cache.as_mut_ptr() as usize, cache, moves: log.clone() })
    }));
    let device = Device::new(spy).unwrap();
    let [src, dst] = [1, 2].map(|seed| noisy(&device, seed, 256));
    let [from, to] = [&src, &dst].map(|tensor| tensor.view(&[24..124]).unwrap());
    for round in 0..2 {
        // The CPU also dirties bytes that share a line with the view.
        from.write().unwrap().map_inplace(|byte| *byte ^= 0x5a);
        dst.view(&[20..24]).unwrap().write().unwrap().fill(round);
        dst.view(&[124..130]).unwrap().write().unwrap().fill(round);
        let mut expected = bytes_of(&dst);
        expected[24..124].copy_from_slice(&bytes_of(&from));
        moves.lock().unwrap().clear();
        device.copy_3d(&from, &to).unwrap().wait(TIMEOUT).unwrap();
        assert_eq!(bytes_of(&dst), expected);
    }
    assert_eq!(*moves.lock().unwrap(), [2, 3, 2], "only the lines that changed hands");
}
