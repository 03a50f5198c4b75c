//! `tilewright bench`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_design::Design;
use tilewright_host::{Device, Halo, Shape, Tensor};
use tilewright_model::Scheme;
use tilewright_sim::Profile;

use super::Report;
use crate::arguments::with_scheme;
use crate::measured::Measured;

const ENGINE: &str = include_str!("../../benches/engine.toml");

#[derive(clap::Args)]
pub struct Arguments {
    /// A TOML file of `[[workload]]` tables
    workloads: PathBuf,
    /// A raw design with one input and one output, in place of the standard engine
    #[arg(long)]
    design: Option<PathBuf>,
    /// Use this scheme, and not the design's
    #[arg(long)]
    scheme: Option<Scheme>,
    /// A memory to run on; give it again for more
    #[arg(long, default_values_t = Profile::STEADY)]
    memory: Vec<Profile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkloadFile {
    workload: Vec<Workload>,
}

/// A dense tensor in and one out, each at an offset from a page boundary.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Workload {
    name: String,
    shape: IndexMap<String, u32>,
    element_bytes: u16,
    tile: IndexMap<String, u32>,
    #[serde(default)]
    halo: u32,
    #[serde(default)]
    input_offset: u32,
    #[serde(default)]
    output_offset: u32,
}

pub fn bench(arguments: &Arguments) -> Result<Report> {
    let path = arguments.workloads.display();
    let text = fs::read_to_string(&arguments.workloads).with_context(|| path.to_string())?;
    let file: WorkloadFile = toml::from_str(&text).with_context(|| path.to_string())?;
    let design = arguments
        .design
        .as_ref()
        .map_or_else(|| Ok(Design::parse(ENGINE, Path::new("engine.toml"))?), |path| crate::arguments::load(path))?;
    let design = with_scheme(design, arguments.scheme)?;
    let open = |&memory| tilewright_sim::open_with(&design, &crate::arguments::options(memory));
    let devices: Vec<_> = arguments.memory.iter().map(open).collect::<Result<_, _>>()?;

    let row = |[workload, memory, cycles, reads, read_use, writes, write_use]: [&str; 7]| {
        format!("{workload:<18} {memory:<8} {cycles:>10} {reads:>11} {read_use:>7} {writes:>12} {write_use:>7}")
    };
    let (mut lines, mut cells) =
        (vec![row(["workload", "memory", "cycles", "read beats", "of bus", "write beats", "of bus"])], Vec::new());
    for workload in &file.workload {
        for (memory, device) in arguments.memory.iter().zip(&devices) {
            let counters = workload.run(device).with_context(|| format!("{path}: workload {}", workload.name))?;
            let beats = [counters.activity.read_beats, counters.activity.write_beats];
            let ([reads, writes], [read_use, write_use]) =
                (beats.map(|beats| beats.to_string()), beats.map(|beats| counters.share(beats)));
            let (cycles, memory) = (counters.cycles.to_string(), memory.to_string());
            lines.push(row([&workload.name, &memory, &cycles, &reads, &read_use, &writes, &write_use]));
            let mut cell = counters.json();
            (cell["workload"], cell["memory"]) = (workload.name.clone().into(), memory.into());
            cells.push(cell);
        }
    }
    Ok(Report::new(lines, cells.into()))
}

impl Workload {
    fn run(&self, device: &Device) -> Result<Measured> {
        let card = device.card();
        let [input, output] = card.operands.as_slice() else {
            anyhow::bail!("the design must have one input and one output")
        };
        ensure!(self.shape.len() <= card.rank(), "shape has {} axes, and the design {}", self.shape.len(), card.rank());
        let has_same_axes =
            self.tile.len() == self.shape.len() && self.shape.keys().all(|axis| self.tile.contains_key(axis));
        ensure!(has_same_axes, "tile and shape must name the same axes");
        let tile = Shape::from_fn(|axis| self.shape.get_index(axis).map_or(1, |(name, _)| self.tile[name]));

        let (src, dst) = (self.tensor(device, self.input_offset)?, self.tensor(device, self.output_offset)?);
        let job = device.job().input(&input.name, &src).output(&output.name, &dst).tile(tile);
        Ok(Measured::run(device, job.halo(&input.name, Halo::uniform(self.shape.len(), self.halo)), Duration::MAX)?)
    }

    fn tensor(&self, device: &Device, offset: u32) -> Result<Tensor<u8>> {
        let sizes = (0..device.card().rank())
            .rev()
            .map(|axis| self.shape.get_index(axis).map_or(1, |(_, &size)| size as usize));
        let shape: Vec<_> = sizes.chain([self.element_bytes.into()]).collect();
        let bytes_from = |axis: usize| shape[axis..].iter().fold(1usize, |bytes, &size| bytes.saturating_mul(size));
        let memory = device.tensor(&[bytes_from(0).saturating_add(offset as usize)])?;
        Ok(memory.strided(offset as usize, &shape, &Vec::from_iter((1..=shape.len()).map(bytes_from)))?)
    }
}
