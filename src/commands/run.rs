//! `tilewright run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tilewright_design::{Design, ExpectedCard};
use tilewright_host::Device;
use tilewright_model::{Card, Direction, Operand};
use tilewright_sim::{Array, Header, Options, Profile, Simulator};

use super::Report;
use crate::arguments::{DesignArguments, Named, SimArguments};
use crate::job_files::{JobArguments, JobFiles, paths};
use crate::measured::Measured;
use crate::output_file::OutputFile;
use crate::own_files::OwnFiles;
use crate::run_report::{Picture, RunReport};
use crate::target::TargetArguments;
use crate::{progress, tensor_file};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    #[command(flatten)]
    job: JobArguments,
    /// The file to write an output to, or in the simulator a stage of formulas
    #[arg(long = "out", value_name = "NAME=FILE")]
    outputs: Vec<Named<PathBuf>>,
    /// Where to run: sim, vfio:ADDRESS, uio:NAME or serial:PORT
    #[arg(long, default_value = SIMULATOR)]
    device: String,
    /// On a card, the seconds that one tile may take
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    timeout: u64,
    #[command(flatten)]
    target: TargetArguments,
    /// Write the job's timeline to this file, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write a page that shows where the cycles went to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    sim: SimArguments,
}

const SIMULATOR: &str = "sim";

/// An open device, and what only a simulated one has.
struct Target {
    device: Device,
    simulator: Option<Simulator>,
    wave: Option<OutputFile>,
    /// In words, as in "near memory".
    place: String,
}

pub fn run(arguments: &Arguments) -> Result<Report> {
    let expected = (arguments.device != SIMULATOR).then(|| arguments.design.load_expected_card()).transpose()?;
    let (design, memory, notes) = match &expected {
        Some(expected) => (expected.design.clone(), Options::default().memory, Vec::new()),
        None => {
            let target = arguments.target.suit(arguments.design.load_with_kernel()?)?;
            (showing_stages(target.design, &arguments.outputs)?, target.memory, target.notes)
        }
    };
    check_destinations(&design, arguments)?;
    let (card, mut files) = (&design.card, JobFiles::read(&design.card, &arguments.job)?);
    let output_paths = plan_outputs(card, &mut files, arguments)?;
    let tile = files.job()?.plan(card)?.tile;
    // Each tensor is on the device, and an output is then copied from there.
    let (headers, outputs) = (files.headers()?, output_paths.iter().map(|&(output, _)| output));
    Header::ensure_memory(headers.iter().chain(outputs.map(|output| &headers[output])), 1)?;
    let arrays = Vec::from_iter(files.arrays.into_iter().flatten());
    let [trace, page] =
        [&arguments.trace, &arguments.report].map(|path| path.as_deref().map(OutputFile::create).transpose());
    let (trace, page) = (trace?, page?);

    let Target { device, simulator, wave, place } = match &expected {
        Some(expected) => open_card(expected, arguments)?,
        None => open_simulator(&design, memory, arguments)?,
    };
    let card = &device.card().clone();
    let (job, outputs) = Array::job(&device, &arrays, files.params, None)?;
    let inputs = card.operands_going(Direction::Input).zip(arrays).filter(|_| page.is_some());
    let mut pictures: Vec<_> = inputs.map(|((_, input), array)| Picture::of(input, &array)).collect::<Result<_>>()?;
    let timeout = if simulator.is_some() { Duration::MAX } else { Duration::from_secs(arguments.timeout) };
    let measured = Measured::run(&device, job.tile(tile), timeout);
    let timeline = simulator.and_then(|simulator| simulator.timeline());
    // The waveform of a job that failed is the one most wanted.
    drop(device);
    wave.map(OutputFile::commit).transpose()?;
    let measured = measured?;

    let mut drafts = Vec::new();
    for ((output, path), tensor) in output_paths.into_iter().zip(outputs) {
        let array = tensor.download()?;
        drafts.push(tensor_file::draft(path, &array)?);
        pictures.extend(page.is_some().then(|| Picture::of(&card.operands[output], &array)).transpose()?);
    }
    let clock_mhz = card.clock_khz.map_or(design.bus.clock_mhz, |khz| f64::from(khz) / 1000.0);
    let report = RunReport { card, clock_mhz, place: &place, measured, timeline: timeline.as_ref() };
    drafts.extend(trace.map(|file| file.filled(|writer| report.write_trace(writer))).transpose()?);
    drafts.extend(page.map(|file| file.filled(|writer| report.write_page(writer, &pictures))).transpose()?);
    drafts.into_iter().try_for_each(OutputFile::commit)?;
    Ok(Report::new([report.lines(), notes].concat(), measured.json()))
}

/// A stage of formulas that `--out` names becomes an output.
fn showing_stages(mut design: Design, outputs: &[Named<PathBuf>]) -> Result<Design> {
    for Named { name, .. } in outputs {
        if design.kernel.formulas().is_some() && design.card.operands.iter().all(|operand| operand.name != *name) {
            design = design.showing(name).with_context(|| format!("--out {name}"))?;
        }
    }
    Ok(design)
}

fn open_simulator(design: &Design, memory: Profile, arguments: &Arguments) -> Result<Target> {
    let (options, wave) = arguments.sim.options(memory)?;
    let records_timeline = arguments.trace.is_some() || arguments.report.is_some();
    let simulator = Simulator::new(design, &Options { records_timeline, ..options })?;
    let device = Device::new(simulator.clone())?;
    Ok(Target { device, simulator: Some(simulator), wave, place: memory.description() })
}

fn open_card(expected: &ExpectedCard, arguments: &Arguments) -> Result<Target> {
    let flags = [
        ("--memory", arguments.target.memory.is_some()),
        ("--board", arguments.target.board.is_some()),
        ("--trace", arguments.trace.is_some()),
        ("--wave", arguments.sim.wave.is_some()),
    ];
    if let Some((flag, _)) = flags.into_iter().find(|&(_, is_given)| is_given) {
        anyhow::bail!("{flag} needs the simulator, and --device is {}", arguments.device);
    }
    let device = Device::open(&arguments.device)?;
    let warning = expected.check(device.card()).map_err(|mismatch| anyhow!("{} {mismatch}", arguments.device))?;
    warning.iter().for_each(|warning| progress::warn(warning));
    if device.card().clock_khz.is_none() {
        progress::warn("the card is too old to tell its clock rate, so times are at the design file's");
    }
    Ok(Target { device, simulator: None, wave: None, place: arguments.device.clone() })
}

fn needs_a_file(operand: &Operand, flag: &str) -> String {
    format!("the {} `{name}` needs a file: {flag} {name}=FILE", operand.direction.name(), name = operand.name)
}

/// Gives each output its header, and returns its index and its file, which can hold it.
fn plan_outputs<'a>(card: &Card, files: &mut JobFiles, arguments: &'a Arguments) -> Result<Vec<(usize, &'a Path)>> {
    if let Some((_, input)) = card.operands_going(Direction::Input).find(|(input, _)| files.arrays[*input].is_none()) {
        anyhow::bail!(needs_a_file(input, "--in"));
    }
    let mut outputs = Vec::new();
    for (output, path) in paths(card, Direction::Output, "--out", &arguments.outputs)? {
        let path = path.with_context(|| needs_a_file(&card.operands[output], "--out"))?;
        let header = files.header(&card.operands[output])?;
        tensor_file::check_writable(path, &header)?;
        outputs.push((output, path));
        files.arrays[output] = Some(header.blank());
    }
    Ok(outputs)
}

/// An output may replace an input, as in a job that works in place. No other two files may be one.
fn check_destinations(design: &Design, arguments: &Arguments) -> Result<()> {
    let own = OwnFiles::of_design(&arguments.design.design, design)?;
    let own = arguments.outputs.iter().try_fold(own, |own, output| own.writing("--out", Some(&output.value)))?;
    own.reading("--in", &arguments.job.inputs)?
        .writing("--trace", arguments.trace.as_deref())?
        .writing("--report", arguments.report.as_deref())?
        .writing("--wave", arguments.sim.wave.as_deref())
        .map(drop)
}
