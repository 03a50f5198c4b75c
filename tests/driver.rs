//! The driver's promises, kept against the Verilog.

mod common;

use std::time::Duration;

use common::{PATIENCE, bytes_of, hostile, noise, open, options, raw_copy, raw_host, stamp_design, tensor_of_bytes};
use fastrand::Rng;
use ndarray::{Array2, array};
use tilewright_host::{Counters, Device, Error, Event, Stage, Tensor};
use tilewright_sim::{MemoryFault, Options, Profile, Simulator};

fn noisy(device: &Device, seed: u64, bytes: usize) -> Tensor<u8> {
    tensor_of_bytes(device, &noise(&mut Rng::with_seed(seed), bytes))
}

fn submit<T: tilewright_host::Scalar>(device: &Device, src: &Tensor<T>, dst: &Tensor<T>) -> Event {
    device.job().input("src", src).output("dst", dst).submit().unwrap()
}

#[track_caller]
fn assert_copies(device: &Device) {
    let (src, dst) = (noisy(device, 1, 999), noisy(device, 2, 999));
    submit(device, &src, &dst).wait(PATIENCE).unwrap();
    assert_eq!(bytes_of(&dst), bytes_of(&src));
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, message: &str) {
    let found = result.err().expect("it was accepted").to_string();
    assert!(found.contains(message), "{found}");
}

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
    let counters = event.wait(PATIENCE).unwrap();
    assert_eq!(bytes_of(&chain[299]), first);
    assert_eq!((counters.tiles, counters.read_beats, counters.write_beats), (299 * 3, 299 * 5, 299 * 5));
}

#[test]
fn each_job_keeps_its_own_counters() {
    let device = open(&raw_copy("double"), Profile::Near, 1);
    let events =
        [1, 2, 3, 4, 5].map(|words| submit(&device, &noisy(&device, 1, 8 * words), &noisy(&device, 2, 8 * words)));
    let beats = events.iter().rev().map(|event| event.wait(PATIENCE).unwrap().write_beats);
    assert_eq!(Vec::from_iter(beats), [5, 4, 3, 2, 1]);
}

#[test]
fn a_finished_an_empty_and_a_default_event_return_at_once() {
    let simulator = Simulator::new(&raw_copy("double"), &options(Profile::Ddr, 1)).unwrap();
    let (monitor, device) = (simulator.monitor(), Device::new(simulator).unwrap());
    let event = submit(&device, &noisy(&device, 1, 100), &noisy(&device, 2, 100));
    let counters = event.wait(PATIENCE).unwrap();
    let tally = monitor.tally();
    assert_eq!((counters.read_beats, counters.write_beats), (tally.read_beats, tally.write_beats));

    assert_eq!(event.wait(Duration::ZERO).unwrap(), counters);
    assert_eq!(Event::default().wait(Duration::ZERO).unwrap(), Counters::default());
    for shape in [[0, 8], [8, 0]] {
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&shape).unwrap());
        assert_eq!(submit(&device, &src, &dst).wait(Duration::ZERO).unwrap(), Counters::default());
        assert_eq!(dst.read().unwrap().shape(), shape);
    }
    assert_eq!(monitor.tally(), tally, "no cycle has passed");
}

#[test]
fn a_job_goes_on_after_a_timeout() {
    let device = open(&raw_copy("double"), Profile::Pcie, 1);
    let (src, dst) = (noisy(&device, 1, 100_000), noisy(&device, 2, 100_000));
    let event = submit(&device, &src, &dst);
    assert!(matches!(event.wait(Duration::ZERO), Err(Error::Timeout { stage: Stage::Import, tiles: 6250, .. })));
    event.wait(PATIENCE).unwrap();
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
    event.wait(PATIENCE).unwrap();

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
fn a_view_changes_nothing_around_it() {
    let device = hostile(&raw_copy("double"), 1);
    let image = Array2::from_shape_fn([64, 64], |(y, x)| (y * 64 + x) as u16);
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u16>(&[64, 64]).unwrap());
    device
        .copy_3d(&src.view(&[3..23, 5..25]).unwrap(), &dst.view(&[40..60, 1..21]).unwrap())
        .unwrap()
        .wait(PATIENCE)
        .unwrap();
    let mut expected = Array2::zeros([64, 64]);
    expected.slice_mut(ndarray::s![40..60, 1..21]).assign(&image.slice(ndarray::s![3..23, 5..25]));
    assert_eq!(*dst.read().unwrap(), *expected.into_dyn());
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
        let device =
            tilewright_sim::open_with(&raw_copy("simplex"), &Options { fault: Some(fault), ..options(memory, burst) })
                .unwrap();
        let [src, dst, spare] = [1, 2, 3].map(|seed| noisy(&device, seed, 16_000));
        let (wanted, before, untouched) = (bytes_of(&src), bytes_of(&dst), bytes_of(&spare));
        let [failing, queued, waiting] = [&dst, &spare, &spare].map(|dst| submit(&device, &src, dst));

        let Err(Error::Bus { operand, address, tile }) = failing.wait(PATIENCE) else {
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
fn a_kernel_that_hangs_is_named_with_its_tile_and_an_abort_resets_it() {
    let device = open(&stamp_design(), Profile::Ddr, 1);
    let [src, dst] = [(); 2].map(|()| device.tensor::<u64>(&[4, 40]).unwrap());
    src.write().unwrap()[[0, 16]] = u64::MAX;
    let error = submit(&device, &src, &dst).wait(PATIENCE).unwrap_err();
    assert_eq!(error.to_string(), "the job hangs at tile 2 of 5, waiting for the kernel to release it");
    device.abort().unwrap();
    src.write().unwrap()[[0, 16]] = 0;
    submit(&device, &src, &dst).wait(PATIENCE).unwrap();
    assert_eq!(dst.read().unwrap()[[3, 39]] as u32, 3 << 16 | 39);
}

#[test]
fn memory_that_stops_answering_keeps_its_tensors_for_good() {
    let device = tilewright_sim::open_with(
        &raw_copy("double"),
        &Options { fault: Some(MemoryFault::Silence(2000)), ..options(Profile::Ddr, 1) },
    )
    .unwrap();
    let (src, dst) = (noisy(&device, 1, 50_000), noisy(&device, 2, 50_000));
    assert!(matches!(submit(&device, &src, &dst).wait(PATIENCE), Err(Error::Hang { stage: Stage::Import, .. })));
    assert!(matches!(device.abort(), Err(Error::CannotStop)));
    drop(device);
    assert_refused(dst.read(), "a job may still write it");
}

#[test]
fn a_pipeline_exports_only_what_was_written() {
    let device = hostile(&raw_host("double"), 1);
    let (src, dst) = (device.tensor_from(&array![1i16, 2, 3]).unwrap(), device.tensor::<i16>(&[3]).unwrap());
    let start = || device.job().input("src", &src).output("dst", &dst).tile([2, 1]).start();
    assert_refused(device.job().input("src", &src).output("dst", &dst).submit(), "use start()");
    assert_refused(start().unwrap().finish(PATIENCE), "after 0 of its 2 steps");

    let mut pipeline = start().unwrap();
    assert_refused(start(), "one job at a time");
    let mut step = pipeline.step(PATIENCE).unwrap().unwrap();
    assert_refused(step.input::<u16>("src"), "takes i16");
    assert_refused(step.output("dst", &array![0i16]), "shape [2]");
    assert_refused(pipeline.step(PATIENCE), "before its tile of `dst` was written");
    drop(pipeline);
    assert_eq!(bytes_of(&dst), [0; 6]);

    let mut pipeline = start().unwrap();
    while let Some(mut step) = pipeline.step(PATIENCE).unwrap() {
        let tile = step.input::<i16>("src").unwrap();
        step.output("dst", &-tile).unwrap();
    }
    assert_eq!(pipeline.finish(PATIENCE).unwrap().tiles, 2);
    assert_eq!(dst.read().unwrap().as_slice().unwrap(), [-1, -2, -3]);
}
