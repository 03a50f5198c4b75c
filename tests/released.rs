//! An engine, a design file and a board file of the first release still work.

mod common;

use std::fs::File;

use common::{TIMEOUT, in_project, options, random_image, sample_kernel, tilewright};
use fastrand::Rng;
use flate2::read::GzDecoder;
use ndarray::Array2;
use tilewright_design::Design;
use tilewright_eda::{Module, Sources};
use tilewright_hdl::Circuit;
use tilewright_host::{Device, Error, Order};
use tilewright_sim::{Build, MemoryFault, Profile, Simulator};

const FOLDER: &str = "tests/data/released";

/// The stored Verilog, with no help from today's generator.
fn engine(memory: Profile) -> Simulator {
    let folder = in_project(FOLDER);
    let verilog = std::io::read_to_string(GzDecoder::new(File::open(folder.join("released.v.gz")).unwrap())).unwrap();
    let mut sources = Sources::default();
    sources.append(&verilog);
    let (mut ports, _) = Module { sources: &sources, top: "released", parameters: &[] }.elaborate().unwrap();
    // A circuit's first port is its clock.
    ports.sort_by_key(|port| port.name != "aclk");
    let (circuit, options) = (Circuit { top: "released".into(), ports, verilog }, options(memory, 1));
    let build = Build::of_circuit(&Design::load(folder.join("design.toml")).unwrap(), circuit, &options).unwrap();
    Simulator::start(&build, &options).unwrap()
}

/// The sum over a cross, with the image reflected at its borders.
fn expected(image: &Array2<u8>, y: usize, x: usize) -> u8 {
    let reflect = |place: i64, size: usize| (size as i64 - 1 - (size as i64 - 1 - place.abs()).abs()) as usize;
    let at = |dx, dy| image[[reflect(y as i64 + dy, image.nrows()), reflect(x as i64 + dx, image.ncols())]].into();
    sample_kernel("cross", at) as u8
}

#[test]
fn the_engine_describes_itself() {
    let device = Device::new(engine(Profile::Near)).unwrap();
    let card = device.card();
    assert_eq!((card.name.as_str(), card.word_bytes, card.tile()), ("released", 4, [10, 4].into()));
    assert_eq!(Vec::from_iter(card.operands.iter().map(|operand| &operand.name)), ["src", "dst"]);
    assert_eq!((card.params[0].name.as_str(), card.params[0].default), ("border", Some(7)));
}

#[test]
fn queued_jobs_give_the_bytes_of_a_plain_loop() {
    for memory in [Profile::Ddr, Profile::Hostile] {
        let (device, mut rng) = (Device::new(engine(memory)).unwrap(), Rng::with_seed(1));
        let jobs = Vec::from_iter((0..60).map(|seed| {
            let (width, height) = (rng.usize(2..45), rng.usize(2..15));
            let [image, mut wanted] = [seed, !seed].map(|seed| random_image(seed, [height, width]));
            let [src, dst] = [&image, &wanted].map(|array| device.tensor_from(array).unwrap());
            let order = Order::new(&[[0, 1], [1, 0]][rng.usize(..2)]).unwrap();
            let mut job = device.job().input("src", &src).output("dst", &dst).order(order);
            let (mut columns, mut rows) = (0..width, 0..height);
            if seed % 2 == 1 {
                [columns, rows] = [width, height].map(|size| rng.usize(..size / 2)..rng.usize(size / 2 + 1..=size));
                job = job.tile([rng.u32(1..=10), rng.u32(1..=4)]);
                job = job.region([columns.start as i32, rows.start as i32], [columns.len() as u32, rows.len() as u32]);
            }
            for (y, x) in rows.flat_map(|y| columns.clone().map(move |x| (y, x))) {
                wanted[[y, x]] = expected(&image, y, x);
            }
            (job.count_activity().submit().unwrap(), dst, wanted)
        }));
        for (event, dst, wanted) in jobs {
            let counters = event.wait(TIMEOUT).unwrap();
            assert_eq!(dst.read().unwrap().view(), wanted.into_dyn());
            let write_beats = counters.activity.unwrap().write_beats;
            assert!((counters.tiles..counters.cycles).contains(&write_beats), "{counters:?}");
        }
    }
}

#[test]
fn the_job_after_a_bus_error_or_an_abort_is_right() {
    let simulator = engine(Profile::Hostile);
    let (device, image) = (Device::new(simulator.clone()).unwrap(), random_image(1, [9, 25]));
    let [src, dst] = [(); 2].map(|()| device.tensor_from(&image).unwrap());
    let submit = || device.job().input("src", &src).output("dst", &dst).param("border", 3).submit().unwrap();
    simulator.inject_fault(Some(MemoryFault::ReadError(0)));
    assert!(matches!(submit().wait(TIMEOUT), Err(Error::Bus { operand, tile: Some(0), .. }) if operand == "src"));
    let aborted = submit();
    device.abort().unwrap();
    assert!(matches!(aborted.wait(TIMEOUT), Err(Error::Aborted)));
    submit().wait(TIMEOUT).unwrap();
    assert_eq!(dst.read().unwrap().view(), Array2::from_shape_fn([9, 25], |(y, x)| expected(&image, y, x)).into_dyn());
}

/// The board is read, and put under the design, before the folder is looked at.
#[test]
fn the_board_file_loads() {
    let (design, no_folder) = (format!("{FOLDER}/design.toml"), format!("{FOLDER}/README.md"));
    let output =
        tilewright().args(["synth", &design, "--board", FOLDER, "--area-only", "-o", &no_folder]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("README.md is not a folder"), "{message}");
}
