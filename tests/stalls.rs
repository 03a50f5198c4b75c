//! Every cycle of a job has a cause, on every interface, and `run` draws the right conclusion from them.

mod common;

use std::fs;

use common::{
    TIMEOUT, banks_design, design, in_place_design, in_project, open, raw_host, sizes_design, tile_by_tile, tilewright,
};
use tilewright_design::Design;
use tilewright_host::{Activity, Counters, Shape};
use tilewright_sim::{Array, Header, Profile};

const START_AND_END: u64 = 9;

const PEEK: &str = "bus.data_width = 256
    tiling.tile.x = 4096
    kernel = { interface = 'hls', sources = ['idle.v'], top = 'peek' }
    input.src.element = 'u8'
    output.dst = { element = 'u8', axes = [] }";

fn load(path: &str) -> Design {
    Design::load(in_project(path)).unwrap()
}

#[track_caller]
fn explained(counters: Counters) -> Activity {
    let activity = counters.activity.unwrap();
    let stalls = activity.import_stall_cycles + activity.export_stall_cycles;
    assert_eq!(activity.kernel_busy_cycles + stalls + START_AND_END, counters.cycles, "{counters:?}");
    assert!(activity.copy_stall_cycles <= stalls, "{counters:?}");
    activity
}

/// The cycles of a job, all of which have a cause.
#[track_caller]
fn run(design: &Design, extent: impl Into<Shape>, memory: Profile) -> (u64, Activity) {
    let (card, extent, device) = (&design.card, extent.into(), open(design, memory, 1));
    let blank = |operand| Header::of_operand(card, operand, operand.tensor_shape(extent), None).unwrap().blank();
    let arrays = Vec::from_iter(card.operands.iter().map(blank));
    let (job, _) = Array::job(&device, &arrays, [Some(1.into()); 4], None).unwrap();
    let counters = job.count_activity().submit().unwrap().wait(TIMEOUT).unwrap();
    (counters.cycles, explained(counters))
}

#[test]
fn only_the_start_and_the_end_of_a_job_have_no_cause() {
    let designs =
        [load("examples/copy/design.toml"), load("examples/cross/design.toml"), sizes_design(), banks_design()];
    for memory in [Profile::Near, Profile::Hostile] {
        for design in &designs {
            run(design, [300, 100], memory);
        }
        run(&in_place_design(), [500], memory);
    }
}

#[test]
fn the_same_holds_where_the_host_is_the_kernel() {
    let device = open(&raw_host("double"), Profile::Ddr, 1);
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[64]).unwrap());
    let mut pipeline =
        device.job().input("src", &src).output("dst", &dst).tile([8, 1]).count_activity().start().unwrap();
    while let Some(mut step) = pipeline.step(TIMEOUT).unwrap() {
        let tile = step.input::<u8>("src").unwrap();
        step.output("dst", &tile).unwrap();
    }
    explained(pipeline.finish(TIMEOUT).unwrap());
}

#[test]
fn a_kernel_that_leaves_its_tiles_waiting_is_busy() {
    let design = design(
        "tiling.tile.x = 8\nkernel = { interface = 'memory', sources = ['idle.v'], top = 'in_turn' }
        input.src.element = 'u8'\noutput.dst = { element = 'u8', init = 0 }",
    );
    let (cycles, activity) = run(&design, [800], Profile::Near);
    assert!(100 * activity.kernel_busy_cycles >= 99 * cycles, "{activity:?}");
}

#[test]
fn a_function_that_waits_for_a_stream_is_not() {
    let slow = "latency=400,open_bursts=1".parse().unwrap();
    let (cycles, activity) = run(&tile_by_tile(load("tests/kernels/look up/design.toml")), [120, 6], slow);
    assert!(4 * activity.kernel_busy_cycles < cycles, "{activity:?}");
}

#[test]
fn a_function_that_outruns_the_bus_waits_for_import() {
    let (cycles, activity) = run(&design(PEEK), [100 * 4096], Profile::Ddr);
    assert!(cycles <= 100 * (128 + 5) + 300, "{cycles}");
    assert!(100 * activity.import_stall_cycles >= 97 * cycles, "{activity:?}");
}

#[test]
fn run_names_what_holds_a_job_back() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(in_project("tests/kernels/idle.v"), folder.path().join("idle.v")).unwrap();
    fs::write(folder.path().join("design.toml"), format!("name = 'dut'\n{PEEK}")).unwrap();
    let cases = [
        (100, "--scheme double", "only a wider bus.data_width"),
        (100, "--scheme duplex", "use double"),
        (100, "--memory latency=300,open_bursts=1", "mostly for import, and the bus has room"),
        (2, "--scheme double", "so few tiles"),
    ];
    for (tiles, flags, advice) in cases {
        fs::write(folder.path().join("in.raw"), vec![0; tiles * 4096]).unwrap();
        let arguments = format!("run design.toml --in src=in.raw --out dst=out.raw --shape x={} {flags}", tiles * 4096);
        let output = tilewright().current_dir(&folder).args(arguments.split(' ')).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains(advice) && text.contains("% starting and ending"), "{flags}: {output:?}");
    }
}
