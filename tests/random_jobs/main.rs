//! Random shapes, pitches, offsets, tiles, loop orders and schemes, on the hostile memory, give the bytes of a plain
//! untiled loop, and no byte outside the output changes. Every seed is fixed.

#[path = "../common/mod.rs"]
mod common;
mod scene;

use common::{PATIENCE, design, hostile, number, options, raw_design, sample_kernel, stamp_design, weighted_design};
use fastrand::Rng;
use ndarray::ArrayD;
use scene::{Placed, Scene, moved, points};
use tilewright_host::{Device, Element, Halo};
use tilewright_model::PerAxis;
use tilewright_sim::{Options, Profile};

const JOBS: u64 = 150;

fn copies(scheme: &str, bus: &str, first_address: u64) {
    let design = raw_design("builtin = 'copy'", scheme, &["input.src", "output.dst"], bus);
    let device =
        tilewright_sim::open_with(&design, &Options { first_address, ..options(Profile::Hostile, 1) }).unwrap();
    for seed in 0..JOBS {
        let rng = &mut Rng::with_seed(seed);
        let scene = if seed % 8 == 0 {
            Scene::new(rng, &[3000, 3, 1], &[700, 2, 1])
        } else {
            Scene::new(rng, &[60, 12, 4], &[24, 7, 3])
        };
        let channels = [1, 1, 2, 3, 5, 16][rng.usize(..6)];
        let [src, mut dst] = [(); 2].map(|()| Placed::new(&device, rng, Element::U8, channels, &scene.shape));
        // One job in four works in place.
        let job =
            if seed % 4 == 1 { dst.input(scene.job(&device), "src") } else { src.input(scene.job(&device), "src") };
        dst.output(job, "dst").submit().unwrap().wait(PATIENCE).unwrap();
        if seed % 4 != 1 {
            scene.points().for_each(|point| dst.expect(&point, &src.get(&point)));
        }
        dst.check(&scene);
        src.check(&scene);
    }
}

#[test]
fn copies_on_32_bits_with_the_smallest_fifos_and_single_beats() {
    copies("duplex", "data_width = 32, max_burst = 1, outstanding = 1, read_ahead = 4", 0);
}

#[test]
fn copies_on_128_bits_across_four_gibibytes() {
    copies("simplex", "data_width = 128, address_width = 40, max_burst = 256", (1 << 32) - 4096);
}

#[test]
fn copies_on_512_bits_with_short_bursts_at_the_top_of_memory() {
    copies("double", "data_width = 512, address_width = 64, max_burst = 16, outstanding = 8", u64::MAX - (1 << 30));
}

fn builtin(kernel: &str, element: Element, channels: usize, scheme: &str, data_width: u32, lanes: &str) {
    let operand = format!("element = '{element}', channels = {channels}");
    let design = design(&format!(
        "bus.data_width = {data_width}\ntiling = {{ scheme = '{scheme}', tile = {{ x = 29, y = 7 }} }}\nkernel = {{ builtin = '{kernel}', {lanes} }}
        input.src = {{ {operand}, halo = {} }}\noutput.dst = {{ {operand} }}",
        u8::from(kernel == "cross"),
    ));
    let (device, width) = (hostile(&design, 2), element.bytes() as usize);
    for seed in 0..JOBS {
        let rng = &mut Rng::with_seed(seed);
        let scene = Scene::new(rng, &[70, 18], &[29, 7]);
        let [src, mut dst] = [(); 2].map(|()| Placed::new(&device, rng, element, channels, &scene.shape));
        dst.output(src.input(scene.job(&device), "src"), "dst").submit().unwrap().wait(PATIENCE).unwrap();
        for point in scene.points() {
            let result = |channel: usize| {
                sample_kernel(kernel, |x, y| number(&src.get(&moved(&point, &[x, y]))[channel * width..][..width]))
            };
            dst.expect(
                &point,
                &Vec::from_iter(
                    (0..channels).flat_map(|channel| result(channel).to_le_bytes().into_iter().take(width)),
                ),
            );
        }
        dst.check(&scene);
    }
}

#[test]
fn cross_on_bytes() {
    builtin("cross", Element::U8, 1, "simplex", 64, "");
}

#[test]
fn cross_on_rgb_in_groups_of_three_words() {
    builtin("cross", Element::U8, 3, "double", 256, "");
}

#[test]
fn cross_on_elements_wider_than_the_bus() {
    builtin("cross", Element::I64, 2, "duplex", 32, "");
}

#[test]
fn square_on_groups_that_straddle_words() {
    builtin("square", Element::I16, 5, "simplex", 64, "lanes = 3");
}

#[test]
fn square_on_one_lane_of_a_wide_bus() {
    builtin("square", Element::U32, 1, "double", 512, "lanes = 1");
}

#[test]
fn a_window_kernel_in_verilog_sees_every_neighbour_of_every_input() {
    for (data_width, scheme) in [(32, "simplex"), (128, "double")] {
        let device = hostile(&weighted_design(data_width, scheme), 3);
        for seed in 0..JOBS / 2 {
            let rng = &mut Rng::with_seed(seed);
            let scene = Scene::new(rng, &[25, 9, 5], &[10, 4, 3]);
            let operands = [(Element::U8, 1), (Element::U16, 2), (Element::U32, 1), (Element::U8, 3)];
            let [a, b, mut sum, mut place] =
                operands.map(|(element, channels)| Placed::new(&device, rng, element, channels, &scene.shape));
            let job = b.input(a.input(scene.job(&device), "a"), "b");
            place.output(sum.output(job, "sum"), "place").submit().unwrap().wait(PATIENCE).unwrap();
            for point in scene.points() {
                let of_a = points(&moved(&point, &[-2, 0, -1]), &[4, 2, 3]).map(|neighbour| a.get(&neighbour));
                let of_b = points(&moved(&point, &[0, -2, 0]), &[1, 3, 1]).map(|neighbour| b.get(&neighbour));
                let weighted = of_a
                    .chain(of_b)
                    .fold(0u32, |sum, element| sum.wrapping_mul(31).wrapping_add(number(&element) as u32));
                sum.expect(&point, &weighted.to_le_bytes());
                place.expect(&point, &Vec::from_iter(point.iter().map(|&at| at as u8)));
            }
            sum.check(&scene);
            place.check(&scene);
        }
    }
}

#[test]
fn a_memory_kernel_in_verilog_is_told_where_each_tile_lies() {
    let device = hostile(&stamp_design(), 4);
    for seed in 0..JOBS {
        let rng = &mut Rng::with_seed(seed);
        let scene = Scene::new(rng, &[25, 11], &[8, 4]);
        let [src, mut dst] = [(); 2].map(|()| Placed::new(&device, rng, Element::U64, 1, &scene.shape));
        dst.output(src.input(scene.job(&device), "src"), "dst").submit().unwrap().wait(PATIENCE).unwrap();
        for point in scene.points() {
            let flags = |axis: usize| {
                let tile = (point[axis] - scene.start[axis]) / scene.tile[axis];
                u64::from(tile == 0) << 1 | u64::from(tile == (scene.size[axis] - 1) / scene.tile[axis])
            };
            let stamp = flags(0) << 62 | flags(1) << 60 | u64::from(point[1] as u16) << 16 | u64::from(point[0] as u16);
            dst.expect(&point, &number(&src.get(&point)).wrapping_add(stamp).to_le_bytes());
        }
        dst.check(&scene);
    }
}

/// The CPU looks at every byte of every input tile, and writes noise to every output tile.
fn host_job(device: &Device, seed: u64, largest_shape: &[i64], largest_tile: &[i64]) {
    let rng = &mut Rng::with_seed(seed);
    let (scene, rank) = (Scene::new(rng, largest_shape, largest_tile), largest_shape.len());
    let mut placed = || {
        let channels = [1, 1, 2, 3, 7][rng.usize(..5)];
        Placed::new(device, rng, Element::U8, channels, &scene.shape)
    };
    let (inputs, mut outputs) = (["a", "b"].map(|name| (name, placed())), ["c", "d"].map(|name| (name, placed())));
    // Some halos are wider than the tile, and than the tensor.
    let mut side = || {
        PerAxis::from_fn(
            |axis| if axis < rank && rng.usize(..rank) < 2 { rng.u32(..[12, 4, 2, 2, 2][axis]) } else { 0 },
        )
    };
    let halos = [(); 2].map(|()| Halo { before: side(), after: side() });

    let job = inputs
        .iter()
        .zip(halos)
        .fold(scene.job(device), |job, ((name, input), halo)| input.input(job, name).halo(name, halo));
    let mut pipeline = outputs.iter().fold(job, |job, (name, output)| output.output(job, name)).start().unwrap();
    let mut visited = Vec::new();
    while let Some(mut step) = pipeline.step(PATIENCE).unwrap() {
        let (start, size) = (&step.tile().offset.map(i64::from)[..rank], &step.tile().shape.map(i64::from)[..rank]);
        for ((name, input), halo) in inputs.iter().zip(halos) {
            let before = halo.before.map(|side| -i64::from(side));
            let grown =
                Vec::from_iter((0..rank).map(|axis| size[axis] + i64::from(halo.before[axis] + halo.after[axis])));
            let expected = Vec::from_iter(points(&moved(start, &before), &grown).flat_map(|point| input.get(&point)));
            assert_eq!(
                step.input::<u8>(name).unwrap().as_slice().unwrap(),
                expected,
                "{name} at {start:?} with {halo:?} in {scene:?}"
            );
        }
        for (name, output) in &mut outputs {
            let shape = Vec::from_iter(size.iter().rev().map(|&size| size as usize).chain([output.element_bytes]));
            let tile = ArrayD::from_shape_simple_fn(shape, || rng.u8(..));
            points(start, size)
                .zip(tile.as_slice().unwrap().chunks(output.element_bytes))
                .for_each(|(point, element)| output.expect(&point, element));
            step.output(name, &tile).unwrap();
        }
        visited.extend(points(start, size));
    }
    pipeline.finish(PATIENCE).unwrap();
    outputs.iter().for_each(|(_, output)| output.check(&scene));
    visited.sort_by(|a, b| a.iter().rev().cmp(b.iter().rev()));
    assert_eq!(visited, Vec::from_iter(scene.points()), "{scene:?}");
}

fn host_jobs(scheme: &str, data_width: u32, largest_shape: &[i64], largest_tile: &[i64]) {
    let tile = Vec::from_iter((0..largest_shape.len()).map(|axis| format!("axis{axis} = 1"))).join(", ");
    let operands = [("input.a", 32), ("input.b", 48), ("output.c", 8), ("output.d", 12)];
    let operands =
        operands.map(|(key, kib)| format!("{key} = {{ element = 'bytes', buffer_bytes = {} }}\n", kib << 10)).concat();
    let text = format!(
        "bus.data_width = {data_width}\ntiling = {{ scheme = '{scheme}', tile = {{ {tile} }} }}\nkernel.interface = 'host'\n{operands}"
    );
    let device = hostile(&design(&text), 5);
    (0..JOBS / 2).for_each(|seed| host_job(&device, seed, largest_shape, largest_tile));
}

#[test]
fn several_operands_with_any_halo_on_one_axis() {
    host_jobs("duplex", 256, &[300], &[70]);
}

#[test]
fn several_operands_with_any_halo_on_three_axes() {
    host_jobs("simplex", 64, &[30, 7, 3], &[20, 5, 2]);
}

#[test]
fn several_operands_with_any_halo_on_five_axes() {
    host_jobs("double", 32, &[7, 3, 2, 3, 2], &[5, 2, 2, 2, 2]);
}
