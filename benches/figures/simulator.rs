//! How fast the simulator runs, starts and builds, and what it is measured against.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use image::{GrayImage, ImageReader, RgbImage, imageops};
use tilewright_design::Design;
use tilewright_eda::{Model, Rtl, Sources, Tool};
use tilewright_model::registers::Register;
use tilewright_model::{Job, Shape, descriptor};
use tilewright_sim::Profile;

use crate::support::{
    arrays, in_project, json_of, median, open, output_of, percent, run_job, seconds, table, tilewright,
};

const CROSS: &str = "examples/cross/design.toml";
/// In the order in which `bare_loop.cpp` asks for them.
const BARE_PORTS: &str = "aresetn irq s_axil_awaddr s_axil_awvalid s_axil_wdata s_axil_wstrb s_axil_wvalid s_axil_bvalid s_axil_bready s_axil_arvalid \
    m_axi_arvalid m_axi_arready m_axi_arlen m_axi_rvalid m_axi_rlast m_axi_rresp m_axi_rdata m_axi_awready m_axi_wvalid m_axi_wready m_axi_wlast m_axi_bvalid m_axi_bresp";

pub fn simulator() -> Result<String> {
    Ok(format!("{}\n{}\nWith {} and {}.\n", rates()?, runs()?, Tool::Verilator.version()?, Tool::Compiler.version()?))
}

/// The writes that start a job of `extent` on tensors from address 0 on, as offsets and values.
fn register_writes(design: &Design, extent: Shape) -> Result<Vec<String>> {
    let plan = Job::of_dense([(extent, 1); 2]).plan(&design.card)?;
    let start = [(Register::InterruptEnable as u32, 1), (Register::Command as u32, plan.start_command())];
    Ok(descriptor::registers(&design.card, &plan)
        .into_iter()
        .chain(start)
        .flat_map(|(offset, value)| [offset.to_string(), value.to_string()])
        .collect())
}

fn rates() -> Result<String> {
    let (design, folder, extent) = (Design::load(in_project(CROSS))?, tempfile::tempdir()?, Shape::new([1920, 1080]));
    let (device, arrays, circuit) =
        (open(&design, Profile::Near)?, arrays(&design, extent)?, tilewright_hdl::generate(&design)?);
    let rtl = Rtl { top: &circuit.top, verilog: &circuit.verilog, sources: &Sources::default() };
    let ports = Vec::from_iter(
        BARE_PORTS.split(' ').flat_map(|name| circuit.ports.iter().find(|port| port.name == name)).cloned(),
    );
    let library =
        Model { rtl, clock: "aclk", ports: &ports, recording: None, is_optimized: true }.shared_library(|| ())?;
    let program = folder.path().join("bare_loop");
    Tool::Compiler.run(
        Tool::Compiler
            .command()?
            .arg("-O2")
            .arg(in_project("benches/bare_loop.cpp"))
            .arg(library)
            .arg("-o")
            .arg(&program),
    )?;

    // In turns, so that both meet the same load on the machine.
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..7 {
        let start = Instant::now();
        ours.push(run_job(&device, &arrays)?.0.cycles as f64 / start.elapsed().as_secs_f64());
        bare.push(output_of(Command::new(&program).args(register_writes(&design, extent)?))?.trim().parse()?);
    }
    let (ours, bare) = (median(ours), median(bare));
    let mut rows = vec![
        format!("Tilewright, with driver, memory model and checker | {ours:.0} | "),
        format!("A bare C++ loop around the same model | {bare:.0} | {}", percent(ours, bare)),
    ];

    let verilog = folder.path().join("design.v");
    fs::write(&verilog, &circuit.verilog)?;
    for (simulator, name) in [("verilator", "Verilator"), ("icarus", "Icarus")] {
        let mut cocotb = Command::new("python");
        cocotb
            .arg(in_project("benches/cocotb_rate.py"))
            .args([simulator, &circuit.top])
            .arg(&verilog)
            .args(register_writes(&design, [512, 256].into())?);
        let rate: f64 = output_of(&mut cocotb)
            .context("cocotb needs Verilator 5.036 or later")?
            .lines()
            .last()
            .unwrap_or_default()
            .parse()?;
        rows.push(format!("cocotb with cocotbext-axi, on {name} | {rate:.0} | {:.0} times", ours / rate));
    }
    Ok(table("`cross`, busy on a near memory | Cycles a second | Tilewright runs at", rows))
}

/// The seconds and the peak megabytes of a run.
fn run(design: &str, input: &Path) -> Result<(f64, f64)> {
    let mut command = tilewright();
    command.args([
        "run",
        design,
        "--in",
        &format!("src={}", input.display()),
        "--out",
        &format!("dst={}", input.with_file_name("out.png").display()),
    ]);
    let time = seconds(|| json_of(&mut command).map(drop))?;
    let measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)";
    let printed = output_of(
        Command::new("python")
            .current_dir(in_project(""))
            .args(["-c", measure])
            .arg(command.get_program())
            .args(command.get_args()),
    )?;
    Ok((time, printed.lines().last().unwrap_or_default().parse::<f64>()? / 1024.0))
}

fn runs() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let (photo, path) =
        (ImageReader::open(in_project("examples/photos/chelsea.png"))?.decode()?, folder.path().join("in.png"));
    let mut rows = Vec::new();
    for (width, height, is_colour) in
        [(8, 8, false), (1920, 1080, false), (1920, 1080, true), (1920, 5400, false), (3840, 5400, false)]
    {
        let (mut grey, mut colour) = (GrayImage::new(width, height), RgbImage::new(width, height));
        imageops::tile(&mut grey, &photo.to_luma8());
        imageops::tile(&mut colour, &photo.to_rgb8());
        if is_colour { colour.save(&path) } else { grey.save(&path) }?;
        let (time, megabytes) = run(if is_colour { "examples/cross/rgb.toml" } else { CROSS }, &path)?;
        rows.push(format!(
            "{width} × {height}, {} | {time:.2} | {megabytes:.0}",
            if is_colour { "RGB" } else { "grey" }
        ));
    }

    GrayImage::new(8, 8).save(&path)?;
    let mut cold = tilewright();
    cold.args(["run", CROSS, "--in", &format!("src={}", path.display()), "--out", &format!("dst={}", path.display())]);
    let cold = seconds(|| json_of(cold.env("TILEWRIGHT_HOME", tempfile::tempdir()?.path())).map(drop))?;
    rows.push(format!("8 × 8, grey, with an empty cache | {cold:.1} | "));
    Ok(table("`tilewright run` of `cross`, PNG to PNG | Seconds | Peak MB", rows))
}
