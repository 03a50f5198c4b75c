//! `tilewright verify`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tilewright_explore::verify::{Case, Failure, Pins, Tolerance, Verification};
use tilewright_model::{Card, Direction, Shape};
use tilewright_sim::Profile;

use super::Report;
use crate::arguments::{DesignArguments, Named, SimArguments};
use crate::job_files::{JobArguments, JobFiles};
use crate::output_file::OutputFile;
use crate::own_files::OwnFiles;
use crate::progress;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    #[command(flatten)]
    job: JobArguments,
    /// The result that an output must have; every input must then be given
    #[arg(long = "expect", value_name = "NAME=FILE")]
    expected: Vec<Named<PathBuf>>,
    /// How far a result may be from the right one
    #[arg(long, default_value_t = 0.0)]
    tolerance: f64,
    /// The same, as a fraction of the right one
    #[arg(long, default_value_t = 0.0)]
    relative_tolerance: f64,
    /// The number of jobs; by default 40, or 4 with --in
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// The simulated memory
    #[arg(long, default_value_t = Profile::Hostile)]
    memory: Profile,
    /// Keep tensors dense and on page boundaries
    #[arg(long)]
    aligned: bool,
    /// Run each job straight after a reset, for a kernel that is meant to remember the jobs before
    #[arg(long)]
    first_job: bool,
    #[command(flatten)]
    sim: SimArguments,
}

pub fn verify(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load_with_kernel()?;
    OwnFiles::of_design(&arguments.design.design, &design)?
        .reading("--in", &arguments.job.inputs)?
        .reading("--expect", &arguments.expected)?
        .writing("--wave", arguments.sim.wave.as_deref())?;
    let (card, mut files) = (&design.card, JobFiles::read(&design.card, &arguments.job)?);
    let has_every_input = card.operands_going(Direction::Input).all(|(input, _)| files.arrays[input].is_some());
    let has_every_param =
        card.params.iter().zip(&files.params).all(|(param, value)| param.default.is_some() || value.is_some());
    let is_known = has_every_input && has_every_param;
    anyhow::ensure!(
        is_known || arguments.expected.is_empty(),
        "--expect needs every input (--in) and parameter (--param), since the others would be random"
    );
    files.read_arrays("--expect", Direction::Output, &arguments.expected)?;

    let jobs = arguments.jobs.unwrap_or(if arguments.job.inputs.is_empty() { 40 } else { 4 });
    let verification = Verification {
        jobs,
        pins: Pins {
            extent: files.extent,
            tile: files.tile,
            memory: Some(arguments.memory),
            is_aligned: arguments.aligned,
            is_first: arguments.first_job,
        },
        arrays: files.arrays,
        params: files.params,
        tolerance: Tolerance { absolute: arguments.tolerance, relative: arguments.relative_tolerance },
    };
    let (options, wave) = arguments.sim.options(arguments.memory)?;
    let bar = progress::bar(jobs.into(), "jobs");
    let failure = verification.run(&design, &options, || bar.inc(1))?;
    drop(bar);
    wave.map(OutputFile::commit).transpose()?;

    let Some(Failure { case, problem }) = failure else {
        return Ok(Report::new(vec![format!("{jobs} jobs passed")], json!({ "passed": true, "jobs": jobs })));
    };
    let replay = replay(arguments, card, &case);
    let json = json!({ "passed": false, "problem": problem, "replay": replay });
    Ok(Report {
        lines: vec!["The smallest job found to fail:".into(), format!("  {replay}")],
        json,
        failure: Some(problem),
    })
}

fn replay(arguments: &Arguments, card: &Card, case: &Case) -> String {
    let sizes = |shape: Shape| {
        Vec::from_iter(card.axes.iter().zip(*shape).map(|(axis, size)| format!("{}={size}", axis.name))).join(",")
    };
    let file = |file: &Named<PathBuf>| format!("{}={}", file.name, file.value.display());
    let mut flags = vec![
        ("--jobs", "1".into()),
        ("--seed", case.seed.to_string()),
        ("--shape", sizes(case.extent)),
        ("--tile", sizes(case.tile)),
    ];
    flags.extend([("--memory", case.memory.to_string()), ("--scheme", card.scheme.to_string())]);
    flags.extend(arguments.job.inputs.iter().map(|input| ("--in", file(input))));
    flags.extend(arguments.expected.iter().map(|output| ("--expect", file(output))));
    flags.extend(arguments.job.params.iter().map(|param| ("--param", format!("{}={}", param.name, param.value))));
    let tolerances = [("--tolerance", arguments.tolerance), ("--relative-tolerance", arguments.relative_tolerance)];
    flags.extend(
        tolerances.into_iter().filter(|&(_, value)| value != 0.0).map(|(flag, value)| (flag, value.to_string())),
    );

    let start = ["tilewright".into(), "verify".into(), arguments.design.design.display().to_string()];
    let words = start
        .into_iter()
        .chain(flags.into_iter().flat_map(|(flag, value)| [flag.into(), value]))
        .chain(case.is_aligned.then(|| "--aligned".into()))
        .chain(case.is_first.then(|| "--first-job".into()));
    shell_words::join(words)
}
