//! Other people's tools accept the Verilog, and people can read it.

mod common;

use std::collections::HashSet;
use std::fs;

use common::{
    design, in_place_design, in_project, mixed_design, raw_design, sizes_design, stamp_design, weighted_design,
    weighted_design_with,
};
use regex::Regex;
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
        "examples/pyramid/design.toml",
        "examples/nv12/design.toml",
        "examples/camera/design.toml",
    ];
    let mut designs = Vec::from_iter(files.map(|file| Design::load(in_project(file)).unwrap()));
    let examples =
        ["unsharp", "sobel", "gemm", "conv2d", "heat3d", "histogram", "fir", "transpose", "threshold", "saxpy"];
    designs.extend(examples.map(|name| Design::load(in_project(&format!("examples/{name}/design.toml"))).unwrap()));
    designs.extend([
        stamp_design(),
        weighted_design(32, "duplex"),
        weighted_design_with(64, "axes = ['x', 'y', 'z']", ["edge", "reflect"]),
        in_place_design(),
        sizes_design(),
        mixed_design("simplex", 32),
        design(
            "tiling.tile = { x = 65, y = 62 }
            kernel = { interface = 'hls', sources = ['../../examples/transpose/transpose.v'], top = 'transpose_kernel' }
            input.src.element = 'u8'\noutput.dst = { element = 'u8', axes = ['y', 'x'] }",
        ),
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
    let kernel = design.kernel.synthesized().unwrap().map(|sources| sources.portable_text()).unwrap_or_default();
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

/// The modules of a design's Verilog, each with the line before it.
fn modules(design: &Design) -> Vec<String> {
    let verilog = tilewright_hdl::generate(design).unwrap().verilog;
    let (_banner, modules) = verilog.split_once("\n\n").unwrap();
    modules.split_terminator("endmodule\n").map(|module| module.trim().into()).collect()
}

#[test]
fn each_module_says_its_job_and_lists_its_ports_by_interface_with_the_clock_first() {
    for module in designs().iter().flat_map(modules) {
        let header = Vec::from_iter(module.lines().take_while(|&line| line != ");").map(str::trim));
        assert!(
            header[0].starts_with("// ") && header[0].ends_with('.') && header[1].starts_with("module "),
            "{module}"
        );
        let headings = Vec::from_iter(header[2..].iter().filter(|line| line.starts_with("// ")));
        assert!(header[2].starts_with("// ") && HashSet::<_>::from_iter(&headings).len() == headings.len(), "{module}");
        let first_port = header.iter().find(|line| line.starts_with("input ") || line.starts_with("output "));
        assert!(!module.contains("aclk") || first_port == Some(&"input  wire aclk,"), "{module}");
    }
}

#[test]
fn nothing_only_copies_and_no_name_is_told_apart_by_a_number() {
    let copy = Regex::new(r"(?m)^ *(always @\(\*\)\s*|assign |wire (\[\d+:0\] )?)[\w$]+ = [a-zA-Z_][\w$]*;").unwrap();
    let numbered = Regex::new(r"\b\w+_\d+\b").unwrap();
    // The last design has names that are meant to collide.
    for module in designs().split_last().unwrap().1.iter().flat_map(modules) {
        // One register drives both of these ports.
        let module = module.replace("assign s_axil_wready = s_axil_awready;", "");
        let found = copy.find(&module).or(numbered.find(&module));
        assert_eq!(found.map(|found| found.as_str()), None, "{}", module.lines().nth(1).unwrap());
    }
}
