//! Other people's tools accept the Verilog.

mod common;

use std::fs;

use common::{
    design, in_place_design, in_project, mixed_design, raw_design, sizes_design, stamp_design, weighted_design,
};
use tilewright_design::Design;
use tilewright_eda::Tool;
use tilewright_model::{Element, Scheme};

/// Every bus width, scheme, interface, element and rank, and the corners of each.
fn designs() -> Vec<Design> {
    let files = [
        "examples/copy/design.toml",
        "examples/square/design.toml",
        "examples/cross/design.toml",
        "examples/cross/rgb.toml",
        "benches/engine.toml",
    ];
    let mut designs = Vec::from_iter(files.map(|file| Design::load(in_project(file)).unwrap()));
    let examples = ["sobel", "gemm", "conv2d", "heat3d", "histogram", "fir", "transpose", "threshold", "saxpy"];
    designs.extend(examples.map(|name| Design::load(in_project(&format!("examples/{name}/design.toml"))).unwrap()));
    designs.extend([
        stamp_design(),
        weighted_design(32, "duplex"),
        in_place_design(),
        sizes_design(),
        mixed_design("simplex", 32),
    ]);
    for (index, element) in Element::ALL.into_iter().filter(|element| !element.is_float()).enumerate() {
        let (width, scheme, kernel) = (32 << (index % 5), Scheme::ALL[index % 3], ["cross", "square"][index % 2]);
        let operand = format!("element = '{element}', channels = {}", 1 + index % 3);
        designs.push(design(&format!(
            "bus = {{ data_width = {width}, address_width = {} }}\ntiling = {{ scheme = '{scheme}', tile = {{ x = {}, y = {} }} }}
            kernel.builtin = '{kernel}'\ninput.a = {{ {operand}, halo = {} }}\noutput.b = {{ {operand} }}",
            [32, 33, 48, 64][index % 4],
            [1, 5, 64][index % 3],
            1 + index,
            1 - index % 2,
        )));
    }
    designs.extend([
        raw_design("interface = 'host'", "double", &["input.a"], "data_width = 512"),
        raw_design("interface = 'host'", "duplex", &["output.a"], "data_width = 32, max_burst = 1, outstanding = 1, read_ahead = 4"),
        raw_design("interface = 'host'", "simplex", &["input.a", "input.b", "input.c", "output.d", "output.e"], "max_burst = 256"),
        design("limits.size_bits = 8\ntiling.tile = { a = 1, b = 1, c = 1, d = 1, e = 1 }\nkernel.builtin = 'copy'\ninput.i.element = 'f16'\noutput.o.element = 'f16'"),
        design("tiling.tile.wire = 1\nkernel.builtin = 'instant'\ninput.module = { element = 'u8', halo = 1024 }\noutput.dut.element = 'f64'"),
    ]);
    designs
}

/// Runs `tool` on `design` as `dut.v` and its kernel as `kernel.v`, and returns what it printed.
fn run_on(design: &Design, tool: Tool, arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dut.v"), tilewright_hdl::generate(design).unwrap().verilog).unwrap();
    let kernel =
        design.kernel.verilog().map(|kernel| kernel.synthesized().unwrap().portable_text()).unwrap_or_default();
    fs::write(folder.path().join("kernel.v"), kernel + &tilewright_hdl::core_models(design).unwrap()).unwrap();
    let output = tool
        .command()
        .unwrap()
        .current_dir(folder.path())
        .args(arguments)
        .args(["dut.v", "kernel.v"])
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}\n{design:?}");
    printed
}

#[test]
fn verilator_has_no_warning() {
    for design in designs() {
        let printed = run_on(&design, Tool::Verilator, &["--lint-only", "-Wall", "-Wno-DECLFILENAME", "-Wno-fatal"]);
        // The test kernels leave ports unread, which is no fault of the engine's.
        let warnings =
            Vec::from_iter(printed.lines().filter(|line| line.starts_with('%') && !line.contains(" kernel.v:")));
        assert!(warnings.is_empty(), "{printed}\n{design:?}");
    }
}

#[test]
fn icarus_reads_it_as_verilog_2005_with_no_warning() {
    for design in designs() {
        assert_eq!(run_on(&design, Tool::Icarus, &["-g2005", "-Wall", "-t", "null"]), "", "{design:?}");
    }
}

#[test]
fn yosys_finds_no_latch_loop_or_loose_wire() {
    for design in designs() {
        let script = format!(
            "hierarchy -check -top {}; proc; flatten; opt_clean; check -assert; select -assert-none t:$dlatch",
            design.card.name
        );
        run_on(&design, Tool::Yosys, &["-q", "-p", &script]);
    }
}

#[test]
fn every_buffer_maps_to_block_ram() {
    let square = Design::load(in_project("examples/square/design.toml")).unwrap();
    let flows = [("synth_ecp5 -run :map_ffram", "DP16KD"), ("synth_xilinx -flatten -run :map_ffram", "RAMB*")];
    for ((scheme, buffers), (flow, cell)) in
        Scheme::ALL.into_iter().zip([2, 3, 4]).flat_map(|scheme| flows.map(|flow| (scheme, flow)))
    {
        let each = (0..buffers).map(|buffer| format!("select -assert-min 1 c:*buffer{buffer}.words* t:{cell} %i; "));
        let script =
            format!("{flow} -top square; {}select -assert-none c:*buffer*.words* t:{cell} %d", String::from_iter(each));
        run_on(&square.clone().with_scheme(scheme).unwrap(), Tool::Yosys, &["-q", "-p", &script]);
    }
}
