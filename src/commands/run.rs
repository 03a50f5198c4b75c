//! `tilewright run`.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tilewright_design::Design;
use tilewright_host::Counters;
use tilewright_model::{Card, Direction, Job, Operand, Shape};
use tilewright_sim::{Array, Header, Options, Profile};

use super::{Report, counters_json, share};
use crate::arguments::{DesignArguments, Named, SimArguments};
use crate::job_files::{JobArguments, JobFiles, paths};
use crate::output_file::OutputFile;
use crate::{progress, tensor_file};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    #[command(flatten)]
    job: JobArguments,
    /// The file to write an output to
    #[arg(long = "out", value_name = "NAME=FILE")]
    outputs: Vec<Named<PathBuf>>,
    /// Where to run
    #[arg(long, default_value = "sim", value_parser = ["sim"])]
    device: String,
    /// The simulated memory: near, ddr, pcie or hostile
    #[arg(long, default_value_t = Options::default().memory)]
    memory: Profile,
    #[command(flatten)]
    sim: SimArguments,
}

pub fn run(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load_with_kernel()?;
    let (card, mut files) = (&design.card, JobFiles::read(&design.card, &arguments.job)?);
    let output_paths = plan_outputs(card, &mut files, &arguments.outputs)?;
    let arrays = card
        .operands
        .iter()
        .zip(files.arrays)
        .map(|(operand, array)| array.with_context(|| needs_a_file(operand, "--in")));
    let arrays: Vec<_> = arrays.collect::<Result<_>>()?;
    let tile = Shape::from_fn(|axis| files.tile[axis].unwrap_or(card.tile()[axis]));
    Job {
        tile: Some(tile),
        params: files.params.clone(),
        ..Header::job(card, arrays.iter().map(|array| &array.header))?
    }
    .plan(card)?;

    let (options, wave) = arguments.sim.options(arguments.memory)?;
    let device = tilewright_sim::open_with(&design, &options)?;
    let params = card.params.iter().zip(files.params).filter_map(|(param, value)| Some((&param.name, value?)));
    let mut job = params.fold(device.job().tile(tile), |job, (name, value)| job.param(name, value));
    let mut tensors = Vec::new();
    for (operand, array) in card.operands.iter().zip(arrays) {
        let tensor = array.header.upload(&device, operand, &array.bytes, None)?;
        job = tensor.bind(job, operand);
        tensors.push(tensor);
    }
    let counters = progress::wait(&device, &job.submit()?);
    // The waveform of a job that failed is the one most wanted.
    drop(device);
    wave.map(OutputFile::commit).transpose()?;
    let counters = counters?;

    let drafts = output_paths.into_iter().map(|(output, path)| tensor_file::draft(path, &tensors[output].download()?));
    drafts.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(OutputFile::commit)?;
    Ok(report(&design, arguments.memory, &counters))
}

fn needs_a_file(operand: &Operand, flag: &str) -> String {
    format!("the {} `{name}` needs a file: {flag} {name}=FILE", operand.direction.name(), name = operand.name)
}

/// Gives each output its header, and returns its index and its file, which can hold it.
fn plan_outputs<'a>(card: &Card, files: &mut JobFiles, given: &'a [Named<PathBuf>]) -> Result<Vec<(usize, &'a Path)>> {
    if let Some((_, input)) = card.operands_going(Direction::Input).find(|(input, _)| files.arrays[*input].is_none()) {
        anyhow::bail!(needs_a_file(input, "--in"));
    }
    let (mut outputs, mut destinations) = (Vec::new(), Vec::new());
    for (output, path) in paths(card, Direction::Output, "--out", given)? {
        let path = path.with_context(|| needs_a_file(&card.operands[output], "--out"))?;
        let header = files.header(&card.operands[output])?;
        tensor_file::check_writable(path, &header)?;
        ensure!(!destinations.contains(&path::absolute(path)?), "{} is given for two outputs", path.display());
        destinations.push(path::absolute(path)?);
        outputs.push((output, path));
        files.arrays[output] = Some(Array { header, bytes: Vec::new() });
    }
    Ok(outputs)
}

fn report(design: &Design, memory: Profile, counters: &Counters) -> Report {
    let Counters { cycles, read_beats, write_beats, tiles, kernel_busy_cycles, .. } = *counters;
    let (clock_mhz, card) = (design.bus.clock_mhz, &design.card);
    let lines = vec![
        format!("tiles    {tiles}, {} buffering, {memory} memory", card.scheme),
        format!("cycles   {cycles}, or {:.3} ms at {clock_mhz} MHz", cycles as f64 / clock_mhz / 1000.0),
        format!("reads    {} of the bus, {read_beats} beats of {} bytes", share(read_beats, counters), card.word_bytes),
        format!("writes   {} of the bus, {write_beats} beats", share(write_beats, counters)),
        format!("kernel   {} busy", share(kernel_busy_cycles, counters)),
    ];
    Report::new(lines, counters_json(counters))
}
