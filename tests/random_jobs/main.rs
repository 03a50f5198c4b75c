//! Random shapes, pitches, offsets, tiles, loop orders and schemes, on the hostile memory, give the bytes of a plain
//! untiled loop, and no byte outside the output changes. Every seed is fixed.

mod blocks;
#[path = "../common/mod.rs"]
mod common;
mod descriptor;
mod mutations;
mod operands;
mod reference;
mod soak;

use common::{
    TIMEOUT, design, hostile, mixed_design, number, options, raw_design, stamp_design, tilewright, weighted_design,
    weighted_design_with,
};
use fastrand::Rng;
use reference::{CheckedTensor, Scenario, moved, points, unless_refused};
use tilewright_design::Design;
use tilewright_host::Element;
use tilewright_model::Padding;
use tilewright_sim::{Options, Profile};

const JOBS: u64 = 150;

fn copies(scheme: &str, bus: &str, first_address: u64) {
    let design = raw_design("builtin = 'copy'", scheme, &["input.src", "output.dst"], bus);
    let device =
        tilewright_sim::open_with(&design, &Options { first_address, ..options(Profile::Hostile, 1) }).unwrap();
    for seed in 0..JOBS {
        let rng = &mut Rng::with_seed(seed);
        let scenario = if seed % 8 == 0 {
            Scenario::new(rng, &[3000, 3, 1], &[700, 2, 1])
        } else {
            Scenario::new(rng, &[60, 12, 4], &[24, 7, 3])
        };
        let channels = [1, 1, 2, 3, 5, 16][rng.usize(..6)];
        let [src, mut dst] = [(); 2].map(|()| CheckedTensor::new(&device, rng, Element::U8, channels, &scenario.shape));
        // One job in four works in place.
        let job = if seed % 4 == 1 {
            dst.input(scenario.job(&device), "src")
        } else {
            src.input(scenario.job(&device), "src")
        };
        dst.output(job, "dst").submit().unwrap().wait(TIMEOUT).unwrap();
        if seed % 4 != 1 {
            scenario.points().for_each(|point| dst.expect(&point, &src.get(&point)));
        }
        dst.check(&scenario);
        src.check(&scenario);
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
    let device = hostile(&design, 2);
    for seed in 0..JOBS {
        let rng = &mut Rng::with_seed(seed);
        let scenario = Scenario::new(rng, &[70, 18], &[29, 7]);
        let [src, mut dst] = [(); 2].map(|()| CheckedTensor::new(&device, rng, element, channels, &scenario.shape));
        dst.output(src.input(scenario.job(&device), "src"), "dst").submit().unwrap().wait(TIMEOUT).unwrap();
        dst.expect_kernel(kernel, &src, Padding::Constant, element, &scenario);
        dst.check(&scenario);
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

fn weighted_jobs(design: &Design, largest_shape: &[i64], largest_tile: &[i64]) {
    let device = hostile(design, 3);
    let [padding_of_a, padding_of_b] = [0, 1].map(|input| design.card.operands[input].padding);
    let runs = |&seed: &u64| {
        let rng = &mut Rng::with_seed(seed);
        let scenario = Scenario::new(rng, largest_shape, largest_tile);
        let operands = [(Element::U8, 1), (Element::U16, 2), (Element::U32, 1), (Element::U8, 3)];
        let [a, b, mut sum, mut place] =
            operands.map(|(element, channels)| CheckedTensor::new(&device, rng, element, channels, &scenario.shape));
        let job = b.input(a.input(scenario.job(&device), "a"), "b");
        let Some(event) = unless_refused(place.output(sum.output(job, "sum"), "place").submit()) else { return false };
        event.wait(TIMEOUT).unwrap();
        for point in scenario.points() {
            let of_a = points(&moved(&point, &[-2, 0, -1]), &[4, 2, 3]).map(|at| a.padded(&at, padding_of_a));
            let of_b = points(&moved(&point, &[0, -2, 0]), &[1, 3, 1]).map(|at| b.padded(&at, padding_of_b));
            let neighbours = of_a.chain(of_b).map(|element| element.map_or(0, |element| number(&element) as u32));
            let weighted = neighbours.fold(0u32, |sum, neighbour| sum.wrapping_mul(31).wrapping_add(neighbour));
            sum.expect(&point, &weighted.to_le_bytes());
            place.expect(&point, &Vec::from_iter(point.iter().map(|&at| at as u8)));
        }
        sum.check(&scenario);
        place.check(&scenario);
        true
    };
    assert_eq!((0..5 * JOBS).filter(runs).take(JOBS as usize / 2).count() as u64, JOBS / 2, "too many were refused");
}

#[test]
fn a_window_kernel_in_verilog_sees_every_neighbour_of_every_input() {
    weighted_jobs(&weighted_design(32, "simplex"), &[25, 9, 5], &[10, 4, 3]);
}

#[test]
fn strips_of_inputs_whose_halos_differ() {
    for (data_width, block, paddings) in [(32, "true", ["edge", "reflect"]), (128, "false", ["reflect", "edge"])] {
        let design = weighted_design_with(data_width, &format!("axes = ['x', 'y', 'z'], block = {block}"), paddings);
        weighted_jobs(&design, &[40, 9, 5], &[40, 12, 6]);
    }
}

#[test]
fn a_memory_kernel_in_verilog_is_told_where_each_tile_lies() {
    let device = hostile(&stamp_design(), 4);
    for seed in 0..JOBS {
        let rng = &mut Rng::with_seed(seed);
        let scenario = Scenario::new(rng, &[25, 11], &[8, 4]);
        let [src, mut dst] = [(); 2].map(|()| CheckedTensor::new(&device, rng, Element::U64, 1, &scenario.shape));
        dst.output(src.input(scenario.job(&device), "src"), "dst").submit().unwrap().wait(TIMEOUT).unwrap();
        for point in scenario.points() {
            let flags = |axis: usize| {
                let tile = (point[axis] - scenario.start[axis]) / scenario.tile[axis];
                u64::from(tile == 0) << 1 | u64::from(tile == (scenario.size[axis] - 1) / scenario.tile[axis])
            };
            let stamp = flags(0) << 62 | flags(1) << 60 | u64::from(point[1] as u16) << 16 | u64::from(point[0] as u16);
            dst.expect(&point, &number(&src.get(&point)).wrapping_add(stamp).to_le_bytes());
        }
        dst.check(&scenario);
    }
}

/// Each job has new tensors at the addresses of the last, so a halo that was kept from then would show.
fn host_jobs(design: &Design, largest_shape: &[i64], largest_tile: &[i64], order: Option<&[usize]>) {
    let device = hostile(design, 5);
    let runs = |&seed: &u64| {
        let rng = &mut Rng::with_seed(seed);
        let mut scenario = Scenario::new(rng, largest_shape, largest_tile);
        scenario.order = order.map_or(scenario.order, Vec::from);
        operands::host_job(&device, rng, &scenario)
    };
    assert_eq!((0..10 * JOBS).filter(runs).take(JOBS as usize).count() as u64, JOBS, "too many were refused");
}

fn raw_operands(scheme: &str, data_width: u32, rank: usize, paddings: [&str; 2]) -> Design {
    let tile = Vec::from_iter((0..rank).map(|axis| format!("axis{axis} = 1"))).join(", ");
    let [a, b] = paddings.map(|padding| format!("padding = '{padding}', value = 0xc3, buffer_bytes = 49152"));
    design(&format!(
        "bus.data_width = {data_width}\ntiling = {{ scheme = '{scheme}', tile = {{ {tile} }} }}\nkernel.interface = 'host'
        input = {{ a = {{ element = 'bytes', {a} }}, b = {{ element = 'bytes', {b} }} }}
        output = {{ c = {{ element = 'bytes', buffer_bytes = 8192 }}, d = {{ element = 'bytes', buffer_bytes = 12288 }} }}"
    ))
}

#[test]
fn any_halo_on_one_axis() {
    host_jobs(&raw_operands("duplex", 256, 1, ["reflect", "edge"]), &[300], &[70], None);
}

#[test]
fn any_halo_on_two_axes_in_narrow_tiles() {
    host_jobs(&raw_operands("simplex", 64, 2, ["edge", "reflect"]), &[40, 7], &[5, 4], None);
}

#[test]
fn any_halo_on_three_axes() {
    host_jobs(&raw_operands("simplex", 128, 3, ["constant", "none"]), &[30, 6, 3], &[20, 5, 2], None);
}

#[test]
fn any_halo_on_five_axes() {
    host_jobs(&raw_operands("double", 32, 5, ["constant", "edge"]), &[5, 3, 2, 2, 2], &[4, 2, 2, 2, 2], None);
}

#[test]
fn operands_that_stay_put_accumulate_and_scale() {
    for (scheme, data_width) in [("duplex", 128), ("simplex", 32)] {
        host_jobs(&mixed_design(scheme, data_width), &[14, 5, 7], &[9, 3, 4], Some(&[2, 0, 1]));
    }
}

/// Each replica of the check for noise has a controller of its own.
#[test]
#[ignore = "it needs LiteX, so make test-system runs it"]
fn a_kernel_of_the_users_is_verified_on_litedram() {
    let output = tilewright().args(["verify", "examples/threshold/design.toml", "--memory=litedram"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
