//! What the sections share.

use std::iter;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::Value;
use tilewright_design::Design;
use tilewright_host::{Activity, Counters, Device, Shape};
use tilewright_model::Direction;
use tilewright_sim::{Array, Header, Options, Profile};

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn tilewright() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tilewright"));
    command.current_dir(in_project("")).arg("--json");
    command
}

pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn json_of(command: &mut Command) -> Result<Value> {
    Ok(serde_json::from_str(&output_of(command)?)?)
}

pub fn number(value: &Value, key: &str) -> f64 {
    value[key].as_f64().unwrap_or_else(|| panic!("no {key} in {value}"))
}

/// The median of three runs, in seconds.
pub fn seconds(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64())
    };
    Ok(median((0..3).map(time).collect::<Result<_>>()?))
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn open(design: &Design, memory: Profile) -> Result<Device> {
    Ok(tilewright_sim::open_with(design, &Options { memory, ..Options::default() })?)
}

/// The arrays of a job of `extent`, with noise in the inputs.
pub fn arrays(design: &Design, extent: Shape) -> Result<Vec<Array>> {
    let arrays = design.card.operands.iter().map(|operand| {
        let header = Header::of_operand(&design.card, operand, operand.tensor_shape(extent), None)?;
        Ok(if operand.direction == Direction::Input { header.random(&mut Rng::with_seed(1))? } else { header.blank() })
    });
    arrays.collect()
}

/// Runs a job on `arrays` through the library, with 1 for every parameter.
pub fn run_job(device: &Device, arrays: &[Array]) -> Result<(Counters, Activity)> {
    let (job, _) = Array::job(device, arrays, iter::repeat(Some(1.into())), None)?;
    let counters = job.count_activity().submit()?.wait(Duration::MAX)?;
    Ok((counters, counters.activity.context("the job asked for its activity")?))
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", 100.0 * part / whole)
}

/// A Markdown table. Its head and each of its rows have `|` between their cells.
pub fn table(head: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = "|---".repeat(head.split('|').count());
    format!("| {head} |\n{rule}|\n{}", String::from_iter(rows.into_iter().map(|row| format!("| {row} |\n"))))
}
