//! Faults of DMA engines.

use ndarray::Array2;
use tilewright_design::Timing;
use tilewright_host::{Device, Error, Halo, Registers, Transport, Wake};
use tilewright_model::descriptor::{self, AxisField, Field, WalkField};
use tilewright_model::registers::{Command, Register, Status};
use tilewright_model::{Job, Shape};
use tilewright_sim::{ChannelOrder, MemoryFault, Options, Profile, Simulator};

use crate::common::{
    TIMEOUT, assert_copies, assert_refused, bytes_of, design, hostile, noisy, open, options, raw_copy, raw_design,
    raw_host, stamp_design, submit, tile_by_tile,
};
use crate::{Guarded, copy_rows};

fn copier(bus: &str, scheme: &str) -> tilewright_design::Design {
    raw_design("builtin = 'copy'", scheme, &["input.src", "output.dst"], bus)
}

/// These three are built for other tests too.
fn smallest() -> tilewright_design::Design {
    copier("data_width = 32, max_burst = 1, outstanding = 1, read_ahead = 4", "duplex")
}

fn on_128_bits() -> tilewright_design::Design {
    copier("data_width = 128, address_width = 40, max_burst = 256", "simplex")
}

fn on_512_bits() -> tilewright_design::Design {
    copier("data_width = 512, address_width = 64, max_burst = 16, outstanding = 8", "double")
}

fn watched(design: &tilewright_design::Design, options: &Options) -> (Simulator, Device) {
    let simulator = Simulator::new(design, options).unwrap();
    (simulator.clone(), Device::new(simulator).unwrap())
}

fn memory(latency: u32, open_bursts: u32, burst_cycles: u32) -> Options {
    options(Profile::Described(Timing { latency, open_bursts, burst_cycles }), 1)
}

#[test]
fn empty_size_wraps() {
    let design = raw_copy("double");
    let engine = Simulator::new(&design, &options(Profile::Hostile, 1)).unwrap();
    let plan = Job::of_dense([(Shape::new([8, 8]), 1); 2]).plan(&design.card).unwrap();
    // SAFETY: the engine has no driver, and no tensors.
    let write = |offset, value| unsafe { engine.write(offset, value) }.unwrap();
    write(Register::InterruptEnable as u32, 1);
    for axis in 0..2 {
        descriptor::registers(&design.card, &plan).into_iter().for_each(|(offset, value)| write(offset, value));
        // What holds a size less one wraps round, as it would in a driver that did not look.
        let spans = [0, 1].map(|operand| Field::Walk { operand, own: axis, field: WalkField::LastSpan });
        for field in spans.into_iter().chain([Field::Axis { axis, field: AxisField::LastTile }]) {
            write(field.offset(), u32::MAX);
        }
        write(Field::Axis { axis, field: AxisField::LastSize }.offset(), 0);
        write(Register::Command as u32, Command::Start.mask() | Command::Acknowledge.mask());
        engine.read(Register::Magic as u32).unwrap();
        assert_eq!(engine.wait(TIMEOUT).unwrap(), Wake::Interrupt);
        let status = engine.read(Register::Status as u32).unwrap();
        assert_eq!(
            [Status::Finished, Status::Running, Status::Fault].map(|field| field.of(status)),
            [axis as u32 + 1, 0, 0]
        );
    }
    assert_eq!((engine.bus_counters().read_bursts, engine.bus_counters().write_beats), (0, 0));
    copy_rows(&Device::new(engine).unwrap(), [Guarded::at(0, 8); 2], [8, 8], [8, 8]);
}

#[test]
fn page_crossing() {
    let device = hostile(&on_128_bits(), 1);
    for (bytes, offsets) in
        [2, 4096, 8193].into_iter().flat_map(|bytes| [[0xfff, 0x1000], [0x1000, 0xfff]].map(|at| (bytes, at)))
    {
        copy_rows(&device, offsets.map(|offset| Guarded::at(offset, bytes)), [bytes, 2], [bytes, 1]);
    }
}

#[test]
fn one_burst_too_many() {
    let device = hostile(&raw_copy("double"), 1);
    for bytes in [1, 7, 8, 9, 512, 513, 4096] {
        let at_the_end = Guarded { offset: 4096 - bytes, pitch: bytes, after: 0 };
        copy_rows(&device, [at_the_end; 2], [bytes, 1], [bytes, 1]);
    }
}

#[test]
fn padding_reads() {
    // The tensor is one page, and the simulator maps none beside it.
    let device = hostile(&raw_host("double"), 1);
    let image = Array2::from_shape_fn([64, 64], |(y, x)| (y * 64 + x) as u8 | 1);
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u8>(&[64, 64]).unwrap());
    for corner in [0, 56] {
        let job = device.job().input("src", &src).output("dst", &dst).halo("src", Halo::uniform(2, 9));
        let mut pipeline = job.one_tile([corner; 2], [8, 8]).start().unwrap();
        let mut step = pipeline.step(TIMEOUT).unwrap().unwrap();
        let padded =
            |(y, x): (usize, usize)| image.get([y, x].map(|at| (at + corner as usize).wrapping_sub(9))).copied();
        assert_eq!(
            step.input::<u8>("src").unwrap(),
            Array2::from_shape_fn([26, 26], |at| padded(at).unwrap_or(0)).into_dyn()
        );
        step.output("dst", &Array2::<u8>::zeros([8, 8])).unwrap();
        pipeline.finish(TIMEOUT).unwrap();
    }
}

#[test]
fn single_beats() {
    let (simulator, device) = watched(&tile_by_tile(smallest()), &options(Profile::Hostile, 1));
    // A row of 17 bytes is 5 words. Each is read once, and is written for each tile that it has a byte of.
    for (tile, beats) in [([1, 1], [3 * 5, 3 * 17]), ([16, 2], [3 * 5, 3 * 5])] {
        let before = simulator.bus_counters();
        copy_rows(&device, [Guarded::at(0, 20); 2], [17, 3], tile);
        let after = simulator.bus_counters();
        assert_eq!([after.read_beats - before.read_beats, after.write_beats - before.write_beats], beats);
        assert_eq!([after.read_bursts - before.read_bursts, after.write_bursts - before.write_bursts], beats);
    }
}

#[test]
fn low_address_bits_lost() {
    let device = hostile(&raw_copy("double"), 1);
    for offsets in (0..8).flat_map(|input| (0..8).map(move |output| [input, output])) {
        copy_rows(&device, offsets.map(|offset| Guarded::at(offset, 13)), [11, 9], [6, 4]);
    }
}

fn finishes_with(order: ChannelOrder) {
    for (design, memory) in [smallest(), raw_copy("simplex")]
        .iter()
        .flat_map(|design| [Profile::Near, Profile::Hostile].map(|memory| (design, memory)))
    {
        let (_, device) = watched(design, &Options { order: Some(order), ..options(memory, 1) });
        copy_rows(&device, [Guarded::at(3, 1030), Guarded::at(6, 1024)], [1024, 12], [1024, 2]);
    }
}

#[test]
fn read_waits_on_write() {
    finishes_with(ChannelOrder::OneBurst);
}

#[test]
fn w_waits_on_aw() {
    finishes_with(ChannelOrder::DataFirst);
    finishes_with(ChannelOrder::AddressFirst);
}

#[test]
fn state_left_over() {
    let (simulator, device) = watched(&raw_copy("simplex"), &options(Profile::Ddr, 1));
    let addresses = [1 << 20, 16, 1024].map(|bytes| {
        let (src, dst) = (noisy(&device, simulator.bus_counters().cycles, bytes), noisy(&device, 0, bytes));
        device.copy_3d(&src, &dst).unwrap().wait(TIMEOUT).unwrap();
        assert_eq!(bytes_of(&dst), bytes_of(&src));
        src.bus_address()
    });
    assert_eq!(addresses, [addresses[0]; 3]);
}

#[test]
fn kernel_hangs() {
    let device = open(&stamp_design(), Profile::Ddr, 1);
    let [src, dst] = [(); 2].map(|()| device.tensor::<u64>(&[4, 40]).unwrap());
    src.write().unwrap()[[0, 16]] = u64::MAX;
    let error = submit(&device, &src, &dst).wait(TIMEOUT).unwrap_err();
    assert_eq!(error.to_string(), "the job hangs at tile 2 of 5, waiting for the kernel to release it");
    device.abort().unwrap();
    src.write().unwrap()[[0, 16]] = 0;
    submit(&device, &src, &dst).wait(TIMEOUT).unwrap();
    assert_eq!(dst.read().unwrap()[[3, 39]] as u32, 3 << 16 | 39);
}

#[test]
fn error_with_bursts_open() {
    // Bursts of 8 beats. The error is on the first, a middle and the last beat of burst 100, or on its response.
    let faults = [800, 803, 807].map(|beat| (MemoryFault::ReadError(beat), "src"));
    let faults = faults.into_iter().chain([(MemoryFault::WriteError(100), "dst")]);
    for ((fault, name), open_bursts) in faults.flat_map(|fault| [1, 6, 64].map(|open| (fault, open))) {
        let (simulator, device) =
            watched(&tile_by_tile(raw_copy("simplex")), &Options { fault: Some(fault), ..memory(600, open_bursts, 0) });
        let [src, dst] = [1, 2].map(|seed| noisy(&device, seed, 64 * 400));
        let job = device.job().input("src", &src).output("dst", &dst).tile([64]);
        let Err(Error::Bus { operand, address, .. }) = job.submit().unwrap().wait(TIMEOUT) else {
            panic!("{fault:?} went unnoticed")
        };
        assert_eq!((operand.as_str(), address), (name, if name == "src" { &src } else { &dst }.bus_address() + 6400));
        let counters = simulator.bus_counters();
        assert_eq!(
            [counters.read_beats, counters.write_beats],
            [8 * counters.read_bursts, 8 * counters.write_bursts],
            "all have drained"
        );
        assert_copies(&device);
    }
}

#[test]
fn error_changes_a_beat() {
    // WREADY is low for 200 cycles after each burst, and the checker holds the engine to the beat that it offers.
    for fault in [Some(MemoryFault::ReadError(6021)), None] {
        let (simulator, device) = watched(&raw_copy("double"), &Options { fault, ..memory(3, 64, 200) });
        let [src, dst] = [1, 2].map(|seed| noisy(&device, seed, 1 << 17));
        let event = device.job().input("src", &src).output("dst", &dst).tile([64]).submit().unwrap();
        let is_writing = |_| device.progress().is_ok() && simulator.bus_counters().write_beats > 0;
        assert!((0..100_000).any(is_writing), "no write came before the fault");
        if fault.is_none() {
            device.abort().unwrap();
        }
        assert!(matches!(
            (event.wait(TIMEOUT), fault),
            (Err(Error::Bus { .. }), Some(_)) | (Err(Error::Aborted), None)
        ));
        assert_copies(&device);
    }
}

#[test]
fn early_interrupt() {
    let (_, device) = watched(&raw_copy("double"), &memory(500, 64, 0));
    copy_rows(&device, [Guarded::at(1, 100); 2], [100, 20], [32, 8]);
}

#[test]
fn view_offset_dropped() {
    let device = hostile(&raw_copy("double"), 1);
    let image = Array2::from_shape_fn([64, 64], |(y, x)| (y * 64 + x) as u16);
    let (src, dst) = (device.tensor_from(&image).unwrap(), device.tensor::<u16>(&[64, 64]).unwrap());
    device
        .copy_3d(&src.view(&[3..23, 5..25]).unwrap(), &dst.view(&[40..60, 1..21]).unwrap())
        .unwrap()
        .wait(TIMEOUT)
        .unwrap();
    let mut expected = Array2::zeros([64, 64]);
    expected.slice_mut(ndarray::s![40..60, 1..21]).assign(&image.slice(ndarray::s![3..23, 5..25]));
    assert_eq!(*dst.read().unwrap(), *expected.into_dyn());
}

#[test]
fn field_too_narrow() {
    let operands = "input.src = { element = 'bytes', buffer_bytes = 1024 }\noutput.dst = { element = 'bytes', buffer_bytes = 1024 }";
    let narrow =
        design(&format!("limits.size_bits = 8\ntiling.tile = {{ x = 8, y = 8 }}\nkernel.builtin = 'copy'\n{operands}"));
    let (_, device) = watched(&narrow, &Options { first_address: 0, ..options(Profile::Near, 1) });
    // The most bytes in a row, rows in a tensor, tiles on an axis and rows in a buffer.
    for (shape, tile) in [([256, 256], [256, 4]), ([256, 2], [1, 1]), ([1, 256], [1, 1]), ([8, 256], [8, 128])] {
        copy_rows(&device, [Guarded::at(1, 300); 2], shape, tile);
    }
    let job = |shape: [usize; 2], tile: [u32; 2]| {
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&shape).unwrap());
        device.job().input("src", &src).output("dst", &dst).tile(tile).submit()
    };
    assert_refused(job([1, 257], [8, 8]), "257 bytes on x; the design's limit (limits.size_bits) is 256");
    assert_refused(job([257, 1], [8, 8]), "257 elements on y; the design's limit (limits.size_bits) is 256");
    assert_refused(job([256, 8], [8, 129]), "too large for its buffer of 1024");

    // A pitch is as wide as an address. Pages that are never touched take no memory.
    let all = device.tensor::<u8>(&[(1 << 16) - 1, 1 << 16]).unwrap();
    let far_apart = |start| all.strided(start, &[2, 8], &[(1 << 32) - (1 << 16) - 16, 1]).unwrap();
    far_apart(0).write().unwrap().indexed_iter_mut().for_each(|(at, byte)| *byte = (1 + 8 * at[0] + at[1]) as u8);
    submit(&device, &far_apart(0), &far_apart(8)).wait(TIMEOUT).unwrap();
    assert_eq!(bytes_of(&far_apart(8)), Vec::from_iter(1..=16));
    assert_refused(device.tensor::<u8>(&[1 << 16]), "32-bit addresses");
}

/// `tests/verilog.rs` has the lint.
#[test]
fn wide_bus_only() {
    for design in [smallest(), raw_copy("double"), on_128_bits(), copier("data_width = 256", "double"), on_512_bits()] {
        let device = hostile(&design, 1);
        for element_bytes in [1, 2, 3, 4, 8, 16] {
            let [src, dst] = [1, 2].map(|seed| noisy(&device, seed, 5 + 37 * 5 * element_bytes));
            let [from, to] = [&src, &dst].map(|block| {
                block.strided(5, &[1, 5, 37, element_bytes], &[0, 37 * element_bytes, element_bytes, 1]).unwrap()
            });
            let expected = [&bytes_of(&dst)[..5], &bytes_of(&from)].concat();
            submit(&device, &from, &to).wait(TIMEOUT).unwrap();
            assert_eq!(bytes_of(&dst), expected);
        }
    }
}
