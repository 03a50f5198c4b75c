//! Cycles and beats are exact and repeatable, so the benchmark's promises about them are kept here.

mod common;

use std::collections::BTreeMap;
use std::fs;

use common::{TIMEOUT, design, in_project, noise, open, options, submit, tilewright};
use indexmap::IndexMap;
use ndarray::Array4;
use serde::Deserialize;
use tilewright_design::Design;
use tilewright_host::{Counters, Device};
use tilewright_sim::{Profile, Simulator};

/// The words of each workload, if a band of tiles reads each of its own once.
const ONCE_A_BAND: [(&str, f64); 7] = [
    ("copy_1080p", 259_200.0),
    ("stencil3_small", 43_040.0),
    ("stencil5_1080p", 290_880.0),
    ("rgb_unaligned", 59_160.0),
    ("volume_7pt", 97_344.0),
    ("matrix_blocks", 131_072.0),
    ("one_tile", 8.0),
];

#[derive(Deserialize, Debug)]
struct Cell {
    workload: String,
    memory: String,
    cycles: f64,
    read_beats: f64,
    write_beats: f64,
}

fn bench(scheme: &str) -> BTreeMap<(String, String), Cell> {
    let output = tilewright().args(["bench", "benches/workloads.toml", "--json", "--scheme", scheme]).output().unwrap();
    let cells: Vec<Cell> = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    cells.into_iter().map(|cell| ((cell.workload.clone(), cell.memory.clone()), cell)).collect()
}

#[test]
fn the_engine_fills_the_bus_reads_each_band_once_and_keeps_up_with_idma() {
    let (double, simplex) = (bench("double"), bench("simplex"));
    for (key, cell) in
        double.iter().filter(|((workload, _), _)| ["copy_1080p", "matrix_blocks"].contains(&workload.as_str()))
    {
        assert!(
            [cell, &simplex[key]].iter().all(|cell| cell.read_beats.min(cell.write_beats) >= 0.98 * cell.cycles),
            "{key:?}"
        );
        assert!(simplex[key].cycles <= 1.02 * cell.cycles, "{key:?}");
    }

    let peers = fs::read_to_string(in_project("benches/peers/cycles.csv")).unwrap();
    let idma =
        Vec::from_iter(peers.lines().map(|line| Vec::from_iter(line.split(','))).filter(|row| row[0] == "idma_axi_64"));
    assert_eq!(idma.len(), double.len());
    for row in idma {
        let ours = &double[&(row[2].into(), row[3].into())];
        let [import, export, write_beats] = [4, 5, 7].map(|column| row[column].parse::<f64>().unwrap());
        assert_eq!((ours.read_beats, ours.write_beats), (BTreeMap::from(ONCE_A_BAND)[row[2]], write_beats), "{ours:?}");
        assert!(
            ours.cycles <= if row[2] == "one_tile" { import + export + 48.0 } else { 1.02 * import.max(export) },
            "{ours:?}"
        );
    }
}

#[derive(Deserialize)]
struct Workload {
    name: String,
    shape: IndexMap<String, usize>,
    element_bytes: usize,
    tile: toml::Value,
    halo: usize,
    #[serde(default)]
    input_offset: usize,
    #[serde(default)]
    output_offset: usize,
}

#[test]
fn the_workloads_give_the_right_bytes_with_a_real_kernel() {
    let mut file: BTreeMap<String, Vec<Workload>> =
        toml::from_str(&fs::read_to_string(in_project("benches/workloads.toml")).unwrap()).unwrap();
    for Workload { name, shape, element_bytes: bytes, tile, halo, input_offset, output_offset } in
        file.remove("workload").unwrap()
    {
        let [width, height, depth] = [0, 1, 2].map(|axis| shape.get_index(axis).map_or(1, |(_, &size)| size));
        let (side, z_halo, lanes) =
            (2 * halo + 1, if shape.len() == 3 { halo } else { 0 }, 8 >> bytes.trailing_zeros());
        let design = design(&format!(
            "tiling.tile = {tile}\ninput.src = {{ element = 'u8', channels = {bytes}, halo = {halo} }}\noutput.dst = {{ element = 'u8', channels = {bytes} }}
            [kernel]\ninterface = 'window'\nsources = ['fold.v']\ntop = 'fold'\nlanes = {lanes}\nlatency = 0
            parameters = {{ LANES = {lanes}, BYTES = {bytes}, HALO = {halo}, ROWS = {} }}",
            side * (2 * z_halo + 1)
        ));
        let (device, length) = (open(&design, Profile::Ddr, 1), width * height * depth * bytes);
        let volume =
            Array4::from_shape_vec([depth, height, width, bytes], noise(&mut fastrand::Rng::with_seed(1), length))
                .unwrap();
        let (rank, strides) = (shape.len() + 1, Vec::from_iter(volume.strides().iter().map(|&stride| stride as usize)));
        let tensor = |offset| {
            device
                .tensor::<u8>(&[offset + length])
                .unwrap()
                .strided(offset, &volume.shape()[4 - rank..], &strides[4 - rank..])
                .unwrap()
        };
        let (src, dst) = (tensor(input_offset), tensor(output_offset));
        src.write().unwrap().as_slice_mut().unwrap().copy_from_slice(volume.as_slice().unwrap());
        device.job().input("src", &src).output("dst", &dst).submit().unwrap().wait(TIMEOUT).unwrap();

        let expected = volume.indexed_iter().map(|((z, y, x, byte), _)| {
            let around = |at: usize, halo: usize| (at..=at + 2 * halo).map(move |index| index.wrapping_sub(halo));
            let neighbours = around(z, z_halo)
                .flat_map(|z| around(y, halo).flat_map(move |y| around(x, halo).map(move |x| [z, y, x, byte])));
            neighbours.fold(0u8, |hash, at| hash.wrapping_mul(3).wrapping_add(volume.get(at).copied().unwrap_or(0)))
        });
        assert!(expected.eq(dst.read().unwrap().iter().copied()), "{name}");
    }
}

/// A job from `src` to `dst`, both u8 of `shape`, on ddr.
fn counters(design: &Design, shape: &[usize]) -> Counters {
    let device = open(design, Profile::Ddr, 1);
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(shape).unwrap());
    device.job().input("src", &src).output("dst", &dst).count_activity().submit().unwrap().wait(TIMEOUT).unwrap()
}

#[test]
fn wide_buses_and_batches_of_small_images_keep_the_bus_busy() {
    let jobs = [
        (256, "instant", "x = 256, y = 1", &[512, 2048][..]),
        (512, "instant", "x = 512, y = 1", &[512, 4096]),
        (64, "copy", "x = 32, y = 32, image = 1", &[1000, 32, 32]),
    ];
    for (data_width, kernel, tile, shape) in jobs {
        let text = format!(
            "bus.data_width = {data_width}\ntiling.tile = {{ {tile} }}\nkernel.builtin = '{kernel}'\ninput.src.element = 'u8'\noutput.dst.element = 'u8'"
        );
        let counters = counters(&design(&text), shape);
        assert!(
            100 * counters.activity.unwrap().write_beats >= 95 * counters.cycles,
            "{data_width} bits: {counters:?}"
        );
    }
}

#[test]
fn strips_give_a_result_in_nearly_every_cycle_and_read_each_word_about_once() {
    for name in ["cross", "sobel"] {
        let design = Design::load(in_project(&format!("examples/{name}/design.toml"))).unwrap();
        for (shape, percent) in [([1080, 1920], 102), ([720, 1280], 104), ([300, 5000], 105)] {
            let (counters, words) = (counters(&design, &shape), (shape[0] * shape[1] / 8) as u64);
            let most = counters.cycles.max(counters.activity.unwrap().read_beats);
            assert!(100 * most <= percent * words, "{name} on {shape:?}: {counters:?}");
        }
    }

    let device = open(&Design::load(in_project("examples/heat3d/design.toml")).unwrap(), Profile::Ddr, 1);
    let [before, after] = [(); 2].map(|()| device.tensor::<u16>(&[100, 120, 160]).unwrap());
    let job = device.job().input("before", &before).output("after", &after);
    assert!(100 * (100 * 120 * 160 / 4) >= 90 * job.submit().unwrap().wait(TIMEOUT).unwrap().cycles);
}

#[test]
fn rows_of_one_word_leave_in_every_cycle() {
    for file in ["benches/engine.toml", "benches/dram.toml"] {
        let design = Design::load(in_project(file)).unwrap();
        let (device, word) = (open(&design, Profile::Near, 1), design.card.word_bytes);
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[1024, 64 * word as usize]).unwrap());
        let job = device.job().input("src", &src).output("dst", &dst).tile([word, 64]);
        let cycles = job.submit().unwrap().wait(TIMEOUT).unwrap().cycles;
        assert!(100 * cycles <= 103 * 1024 * 64, "{file}: {cycles}");
    }
}

#[test]
#[ignore = "it needs LiteX, so make test-system runs it"]
fn blocks_come_close_to_what_litedram_can_do() {
    let arguments = ["bench", "benches/workloads.toml", "--json", "--design=benches/dram.toml", "--memory=litedram"];
    let cells: Vec<Cell> = serde_json::from_slice(&tilewright().args(arguments).output().unwrap().stdout).unwrap();
    let ideal = fs::read_to_string(in_project("benches/peers/litedram.csv")).unwrap();
    let leads = Vec::from_iter(ideal.lines().skip(1).map(|line| {
        let row = Vec::from_iter(line.split(','));
        row[2].parse::<f64>().unwrap() / cells.iter().find(|cell| cell.workload == row[0]).unwrap().cycles
    }));
    assert!(leads.iter().all(|&lead| lead >= 1.8) && leads.iter().product::<f64>() >= 3.3f64.powi(6), "{leads:?}");

    const LIMIT: u64 = 73_590;
    for (tiling, percent) in
        [("axes = ['x', 'y']", 112), ("tile = { x = 16, y = 16 }", 150), ("tile = { x = 64, y = 32 }", 170)]
    {
        let text = format!(
            "bus.data_width = 128\ntiling.{tiling}\nkernel.builtin = 'cross'\ninput.src = {{ element = 'u8', halo = 1 }}\noutput.dst.element = 'u8'"
        );
        let device = open(&design(&text), Profile::LiteDram, 1);
        let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[270, 1920]).unwrap());
        let cycles = submit(&device, &src, &dst).wait(TIMEOUT).unwrap().cycles;
        assert!(100 * cycles <= percent * LIMIT, "{tiling}: {cycles}");
    }
}

#[test]
fn kernels_are_kept_busy() {
    let example = |name: &str, shape: &[usize]| {
        counters(&Design::load(in_project(&format!("examples/{name}/design.toml"))).unwrap(), shape)
    };
    let blur = example("blur", &[1080, 1920, 3]);
    assert!(100 * blur.activity.unwrap().kernel_busy_cycles >= 98 * blur.cycles, "{blur:?}");

    let [few, many] = [384, 768].map(|side| example("transpose", &[side, side]));
    let idle = |counters: Counters| counters.cycles - counters.activity.unwrap().kernel_busy_cycles;
    assert!(
        idle(many) <= idle(few) + 2 * (many.tiles - few.tiles),
        "an HLS kernel waits at most 2 cycles between tiles"
    );
}

#[test]
fn a_queued_job_starts_reading_within_16_cycles_of_the_last_write_before_it() {
    let simulator =
        Simulator::new(&Design::load(in_project("benches/engine.toml")).unwrap(), &options(Profile::Ddr, 1)).unwrap();
    let (monitor, device) = (simulator.clone(), Device::new(simulator).unwrap());
    let [src, dst] = [(); 2].map(|()| device.tensor::<u8>(&[64, 64]).unwrap());
    let job = || device.job().input("src", &src).output("dst", &dst);
    // The second job reads one row and writes nothing.
    job().submit().unwrap().and(job().one_tile([0], [8]).at("dst", [-8]).submit().unwrap()).wait(TIMEOUT).unwrap();
    assert!(monitor.bus_counters().last_read_request - monitor.bus_counters().last_write_response <= 16);
}
