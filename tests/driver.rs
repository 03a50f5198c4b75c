//! The driver's promises, kept against the Verilog.

mod common;

use std::pin::Pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use common::spy::Spy;
use common::{
    TIMEOUT, assert_copies, assert_refused, bytes_of, hostile, noisy, open, options, raw_copy, raw_host, stamp_design,
    submit, tile_by_tile,
};
use ndarray::array;
use tilewright_host::{Counters, Device, Error, Event, Stage, Tensor};
use tilewright_sim::{MemoryFault, Options, Profile, Simulator};

#[test]
fn the_card_describes_its_design() {
    let design = stamp_design();
    assert_eq!(*hostile(&design, 1).card(), design.card);
}

#[test]
fn jobs_run_in_order_and_one_wait_covers_them_all() {
    let device = hostile(&raw_copy("double"), 1);
    // More than the engine's count of finished jobs can hold, and each reads what the one before wrote.
    let chain = Vec::from_iter((0..300).map(|seed| noisy(&device, seed, 40)));
    let first = bytes_of(&chain[0]);
    let event: Event = chain.windows(2).map(|pair| submit(&device, &pair[0], &pair[1])).collect();
    let counters = event.wait(TIMEOUT).unwrap();
    assert_eq!(bytes_of(&chain[299]), first);
    let activity = counters.activity.unwrap();
    assert_eq!((counters.tiles, activity.read_beats, activity.write_beats), (299 * 3, 299 * 5, 299 * 5));
}

#[test]
fn each_job_keeps_its_own_counters() {
    let device = open(&raw_copy("double"), Profile::Near, 1);
    let events =
        [1, 2, 3, 4, 5].map(|words| submit(&device, &noisy(&device, 1, 8 * words), &noisy(&device, 2, 8 * words)));
    let beats = events.iter().rev().map(|event| event.wait(TIMEOUT).unwrap().activity.unwrap().write_beats);
    assert_eq!(Vec::from_iter(beats), [5, 4, 3, 2, 1]);
}

#[test]
fn a_finished_an_empty_and_a_default_event_return_at_once() {
    let simulator = Simulator::new(&raw_copy("double"), &options(Profile::Ddr, 1)).unwrap();
    let (monitor, device) = (simulator.clone(), Device::new(simulator).unwrap());
    let event = submit(&device, &noisy(&device, 1, 100), &noisy(&device, 2, 100));
    let counters = event.wait(TIMEOUT).unwrap();
    let (on_bus, activity) = (monitor.bus_counters(), counters.activity.unwrap());
    assert_eq!((activity.read_beats, activity.write_beats), (on_bus.read_beats, on_bus.write_beats));

    assert_eq!(event.wait(Duration::ZERO).unwrap(), counters);
    assert_eq!(Event::default().wait(Duration::ZERO).unwrap(), Counters::default());
    for shape in [[0, 8], [8, 0]] {
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&shape).unwrap());
        assert_eq!(device.copy_3d(&src, &dst).unwrap().wait(Duration::ZERO).unwrap(), Counters::default());
        assert_eq!(dst.read().unwrap().shape(), shape);
    }
    assert_eq!(monitor.bus_counters(), on_bus, "no cycle has passed");
}

/// As on an executor that has no queue. A driver that wakes a task while it holds a lock hangs here.
#[test]
fn a_task_can_run_and_be_dropped_inside_its_waker() {
    struct Task {
        event: Mutex<Option<Event>>,
        done: mpsc::Sender<Result<Counters, Error>>,
    }

    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            let (mut event, waker) = (self.event.lock().unwrap(), Waker::from(self.clone()));
            let polled = event.as_mut().map(|event| Pin::new(event).poll(&mut Context::from_waker(&waker)));
            if let Some(Poll::Ready(result)) = polled {
                *event = None;
                self.done.send(result).unwrap();
            }
        }
    }

    let (device, (done, results)) = (hostile(&raw_copy("double"), 1), mpsc::channel());
    let (src, dst) = (noisy(&device, 1, 999), noisy(&device, 2, 999));
    Arc::new(Task { event: Some(submit(&device, &src, &dst)).into(), done }).wake();
    results.recv_timeout(TIMEOUT).unwrap().unwrap();
    assert_eq!(bytes_of(&dst), bytes_of(&src));
}

#[test]
fn a_job_goes_on_after_a_timeout() {
    let device = open(&raw_copy("double"), Profile::Pcie, 1);
    let (src, dst) = (noisy(&device, 1, 100_000), noisy(&device, 2, 100_000));
    let event = submit(&device, &src, &dst);
    assert!(matches!(event.wait(Duration::ZERO), Err(Error::Timeout { stage: Stage::Import, tiles: 6250, .. })));
    event.wait(TIMEOUT).unwrap();
    assert_eq!(bytes_of(&dst), bytes_of(&src));
}

#[test]
fn the_cpu_and_jobs_take_turns_with_a_tensor() {
    let device = open(&raw_copy("double"), Profile::Near, 1);
    let (src, dst) = (noisy(&device, 1, 64), noisy(&device, 2, 64));
    let event = submit(&device, &src, &dst);
    assert_refused(dst.read(), "a job may still write it");
    assert_refused(dst.view(std::slice::from_ref(&(0..1))).unwrap().read(), "a job may still write it");
    assert_refused(src.write(), "a job may still read it");
    assert!(src.read().is_ok());
    event.wait(TIMEOUT).unwrap();

    let guard = dst.read().unwrap();
    assert_refused(device.copy_3d(&src, &dst), "drop the guard from read()");
    assert_refused(dst.write(), "drop the guard from read()");
    drop(guard);
    assert!(src.write().is_ok(), "the refused job has let go of its input");
}

#[test]
fn a_job_keeps_its_tensors_when_every_handle_is_dropped() {
    let device = hostile(&raw_copy("double"), 1);
    let (expected, dst) = (bytes_of(&noisy(&device, 1, 5000)), noisy(&device, 2, 5000));
    drop(submit(&device, &noisy(&device, 1, 5000), &dst));
    assert_copies(&device);
    assert_eq!(bytes_of(&dst), expected);
}

#[test]
fn mistakes_are_named() {
    let (device, other) = (hostile(&stamp_design(), 1), hostile(&raw_copy("double"), 1));
    let [src, dst] = [(); 2].map(|()| device.tensor::<u64>(&[4, 6]).unwrap());
    let with_input = |src: &Tensor<u64>| device.job().input("src", src).output("dst", &dst).submit();

    assert_refused(device.job().input("src", &src).submit(), "no tensor is given for `dst`");
    assert_refused(device.job().input("dst", &src).submit(), "no input `dst`; it has `src`");
    assert_refused(device.job().input("src", &src).input("src", &src).submit(), "`src` is given twice");
    assert_refused(
        device.job().input("src", &device.tensor::<i64>(&[4, 6]).unwrap()).submit(),
        "takes u64 elements, but the tensor holds i64",
    );
    assert_refused(with_input(&device.tensor(&[24]).unwrap()), "shape [y, x], but this one has shape [24]");
    assert_refused(with_input(&device.tensor(&[4, 6, 3]).unwrap()), "channels = 3");
    assert_refused(with_input(&device.tensor(&[4, 7]).unwrap()), "disagree on x: 7 and 6");
    assert_refused(with_input(&src.strided(0, &[4, 6], &[1, 4]).unwrap()), "next to each other");
    assert_refused(with_input(&other.tensor(&[4, 6]).unwrap()), "another device");
    assert_refused(device.job().input("src", &src).output("dst", &dst).tile([9, 1]).submit(), "9 on x");
    assert_refused(device.job().input("src", &src).output("dst", &dst).start(), "use submit()");
    assert_refused(device.copy_3d(&src, &dst), "builtin = \"copy\"");

    assert_refused(src.view(&[0..4, 2..7]), "does not fit");
    assert_refused(src.strided(1, &[4, 6], &[6, 1]), "does not fit");
    assert_refused(src.strided(0, &[4, 6], &[usize::MAX, 1]), "does not fit");
    assert_refused(src.strided(0, &[4, 6], &[0, 1]).unwrap().write(), "overlap");
    assert_refused(device.tensor::<u8>(&[usize::MAX, 2]), "too large");
    assert_refused(device.tensor::<u8>(&[1 << 16, 1 << 16]), "32-bit addresses");
}

#[test]
fn a_bus_error_names_its_place_and_cancels_the_jobs_behind_it() {
    // Tiles of 16 bytes are bursts of two beats.
    let faults = [0, 1, 777, 1999].map(|beat| (MemoryFault::ReadError(beat), "src", beat / 2));
    let faults = faults.into_iter().chain([0, 500, 999].map(|burst| (MemoryFault::WriteError(burst), "dst", burst)));
    for ((fault, name, burst), memory) in
        faults.flat_map(|fault| [Profile::Near, Profile::Pcie, Profile::Hostile].map(|memory| (fault, memory)))
    {
        let device = tilewright_sim::open_with(
            &tile_by_tile(raw_copy("simplex")),
            &Options { fault: Some(fault), ..options(memory, burst) },
        )
        .unwrap();
        let [src, dst, spare] = [1, 2, 3].map(|seed| noisy(&device, seed, 16_000));
        let (wanted, before, untouched) = (bytes_of(&src), bytes_of(&dst), bytes_of(&spare));
        let [failing, queued, waiting] = [&dst, &spare, &spare].map(|dst| submit(&device, &src, dst));

        let Err(Error::Bus { operand, address, tile }) = failing.wait(TIMEOUT) else {
            panic!("{fault:?} on {memory} went unnoticed")
        };
        let base = if name == "src" { src.bus_address() } else { dst.bus_address() };
        assert_eq!((operand.as_str(), address, tile), (name, base + 16 * burst, Some(burst)), "{fault:?} on {memory}");
        assert!([queued, waiting].iter().all(|event| matches!(event.wait(Duration::ZERO), Err(Error::Cancelled))));
        assert_eq!(bytes_of(&spare), untouched);
        assert!(
            bytes_of(&dst).iter().enumerate().all(|(at, byte)| [wanted[at], before[at]].contains(byte)),
            "bad data was exported"
        );
        assert_copies(&device);
    }
}

#[test]
fn an_abort_at_any_moment_leaves_the_engine_ready() {
    for scheme in ["duplex", "simplex", "double"] {
        let device = hostile(&raw_copy(scheme), 7);
        for delay in 0..60 {
            let event = submit(&device, &noisy(&device, 1, 50_000), &noisy(&device, 2, 50_000));
            (0..delay * 3).for_each(|_| _ = device.progress().unwrap());
            device.abort().unwrap();
            assert!(matches!(event.wait(Duration::ZERO), Err(Error::Aborted)));
            assert_copies(&device);
        }
    }
}

#[test]
fn a_pipeline_exports_only_what_was_written() {
    let device = hostile(&raw_host("double"), 1);
    let (src, dst) = (device.tensor_from(&array![1i16, 2, 3]).unwrap(), device.tensor::<i16>(&[3]).unwrap());
    let start = || device.job().input("src", &src).output("dst", &dst).tile([2, 1]).start();
    assert_refused(device.job().input("src", &src).output("dst", &dst).submit(), "use start()");
    assert_refused(start().unwrap().finish(TIMEOUT), "after 0 of its 2 steps");

    let mut pipeline = start().unwrap();
    assert_refused(start(), "one job at a time");
    let mut step = pipeline.step(TIMEOUT).unwrap().unwrap();
    assert_refused(step.input::<u16>("src"), "takes i16");
    assert_refused(step.output("dst", &array![0i16]), "shape [2]");
    assert_refused(pipeline.step(TIMEOUT), "before its tile of `dst` was written");
    drop(pipeline);
    assert_eq!(bytes_of(&dst), [0; 6]);

    let mut pipeline = start().unwrap();
    while let Some(mut step) = pipeline.step(TIMEOUT).unwrap() {
        let tile = step.input::<i16>("src").unwrap();
        step.output("dst", &-tile).unwrap();
    }
    assert_eq!(pipeline.finish(TIMEOUT).unwrap().tiles, 2);
    assert_eq!(dst.read().unwrap().as_slice().unwrap(), [-1, -2, -3]);
}

#[test]
fn a_job_costs_no_read_to_submit_and_two_to_complete_and_writes_only_what_changed() {
    let spy = Spy::on(&raw_copy("double"), Profile::Near);
    let device = Device::new(spy.clone()).unwrap();
    let [src, dst, other] = [1, 2, 3].map(|seed| noisy(&device, seed, 64));
    let accesses = |dst: &Tensor<u8>| {
        spy.take_accesses();
        let event = device.copy_3d(&src, dst).unwrap();
        let submitting = spy.take_accesses();
        event.wait(TIMEOUT).unwrap();
        [submitting, spy.take_accesses()]
    };
    assert!(matches!(accesses(&dst), [[0, 40..100], [2, 1]]), "reads and writes");
    assert_eq!(accesses(&dst), [[0, 1], [2, 1]], "only the start command");
    assert_eq!(accesses(&other), [[0, 2], [2, 1]], "and one address");
}

#[test]
fn a_name_that_is_no_cards_is_explained() {
    for (name, problem) in [
        ("pci:1", "a card is named"),
        ("vfio:03:00.0,irq=msi", "there is only interrupt=VALUE"),
        ("serial:port,baud=fast", "is no baud rate"),
    ] {
        assert_refused(Device::open(name), problem);
    }
}
