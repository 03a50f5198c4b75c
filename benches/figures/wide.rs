//! The share of the bus that the engine keeps with other schemes, wider buses and small jobs.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;
use tilewright_design::Design;
use tilewright_host::Device;
use tilewright_model::Scheme;
use tilewright_sim::{Options, Profile, Simulator};

use crate::support::{arrays, in_project, json_of, number, open, percent, run_job, table, tilewright};

pub fn schemes() -> Result<String> {
    let mut rows = Vec::new();
    for scheme in Scheme::ALL {
        let cells: Vec<Value> = serde_json::from_value(json_of(tilewright().args([
            "bench",
            "benches/workloads.toml",
            "--scheme",
            scheme.name(),
        ]))?)?;
        let copies =
            cells.iter().filter(|cell| ["copy_1080p", "matrix_blocks"].iter().any(|name| cell["workload"] == *name));
        let shares = copies
            .map(|cell| percent(number(cell, "read_beats").min(number(cell, "write_beats")), number(cell, "cycles")));
        rows.push(format!("{scheme} | {}", Vec::from_iter(shares).join(" | ")));
    }
    Ok(table("Scheme | `copy_1080p`, near | ddr | pcie | `matrix_blocks`, near | ddr | pcie", rows))
}

fn design(kernel: &str, data_width: u32, tile: &str) -> Result<Design> {
    let operands = "input.src.element = 'u8'\noutput.dst.element = 'u8'";
    Ok(format!("name = 'wide'\nbus.data_width = {data_width}\ntiling.tile = {{ {tile} }}\nkernel.builtin = '{kernel}'\n{operands}").parse()?)
}

pub fn wide_buses_and_small_jobs() -> Result<String> {
    let mut jobs = Vec::new();
    for (data_width, (kernel, rows)) in [256, 512]
        .into_iter()
        .flat_map(|width| [("instant", 1), ("instant", 8), ("copy", 8), ("copy", 32)].map(|case| (width, case)))
    {
        let name = format!("{data_width} bits, 8 MiB in tiles of {rows} × 8 beats | `{kernel}`");
        jobs.push((name, design(kernel, data_width, &format!("x = {data_width}, y = {rows}"))?, [4096, 2048, 1]));
    }
    for kernel in ["instant", "copy"] {
        let name = format!("64 bits, 1,000 images of 32 × 32 bytes as one job | `{kernel}`");
        jobs.push((name, design(kernel, 64, "x = 32, y = 32, image = 1")?, [32, 32, 1000]));
    }
    let mut rows = Vec::new();
    for (name, design, extent) in jobs {
        let share = |memory| {
            let (counters, activity) = run_job(&open(&design, memory)?, &arrays(&design, extent.into())?)?;
            Ok(percent(activity.read_beats.min(activity.write_beats) as f64, counters.cycles as f64))
        };
        rows.push(format!(
            "{name} | {}",
            Profile::STEADY.into_iter().map(share).collect::<Result<Vec<_>>>()?.join(" | ")
        ));
    }
    let gap = format!(
        "A queued job's first read request comes {} cycles after the response to the last write of the job before.",
        gap_between_jobs()?
    );
    Ok(format!("{}\n{gap}\n", table("Job | Kernel | near | ddr | pcie", rows)))
}

/// The second job reads one row and writes nothing, so the last read is its first.
fn gap_between_jobs() -> Result<u64> {
    let simulator = Simulator::new(&Design::load(in_project("benches/engine.toml"))?, &Options::default())?;
    let (monitor, device) = (simulator.clone(), Device::new(simulator)?);
    let [src, dst] = [device.tensor::<u8>(&[64, 64])?, device.tensor(&[64, 64])?];
    let job = || device.job().input("src", &src).output("dst", &dst);
    job().submit()?.and(job().one_tile([0], [8]).at("dst", [-8]).submit()?).wait(Duration::MAX)?;
    Ok(monitor.bus_counters().last_read_request - monitor.bus_counters().last_write_response)
}
