//! `tilewright predict`.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tilewright_design::Design;
use tilewright_explore::predict::{Predictor, kernel_cycles};
use tilewright_sim::{Options, Profile};

use super::Report;
use crate::arguments::DesignArguments;
use crate::job_files::{JobArguments, JobFiles};
use crate::measured::percent;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub design: DesignArguments,
    #[command(flatten)]
    pub job: JobArguments,
    /// The memory: near, ddr, pcie, or latency=N,open_bursts=N,burst_cycles=N
    #[arg(long, default_value_t = Options::default().memory)]
    pub memory: Profile,
}

impl Arguments {
    pub fn options(&self) -> Options {
        crate::arguments::options(self.memory)
    }

    /// Also returns a note, if the kernel had to be measured.
    pub fn predictor<'a>(&self, design: &'a Design) -> Result<(Predictor<'a>, Option<String>)> {
        let memory = self
            .memory
            .timing()
            .with_context(|| format!("--memory {}: it has no steady timing; `run` simulates it", self.memory))?;
        let (kernel, is_measured) = kernel_cycles(design, &self.options()).context("cannot time the kernel")?;
        let note = format!("The kernel was timed in simulation. To save that, add to [kernel]: cycles = {kernel}");
        Ok((Predictor::new(design, kernel, memory)?, is_measured.then_some(note)))
    }
}

pub fn predict(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load_with_kernel()?;
    let plan = JobFiles::read(&design.card, &arguments.job)?.with_any_params().job()?.plan(&design.card)?;
    let (predictor, note) = arguments.predictor(&design)?;
    let (prediction, bottleneck, block_rams) =
        (predictor.predict(&plan), predictor.bottleneck(&plan), predictor.block_rams());
    let (cycles, tiles, clock_mhz) = (prediction.cycles, plan.tiler.count(), design.bus.clock_mhz);
    ensure!(cycles < u64::MAX, "the job is too large: its cycles do not fit in 64 bits; take a smaller shape");
    let jobs_a_second = 1e6 * clock_mhz / cycles.max(1) as f64;

    let traffic = |beats: u64| format!("{beats} beats, {} of the bus", percent(beats, cycles));
    let lines = [
        format!("{}: {tiles} tiles, {}, {}", design.card.name, design.card.scheme, arguments.memory.description()),
        format!("cycles      {cycles}, {jobs_a_second:.1} jobs a second at {clock_mhz} MHz"),
        format!("read        {}", traffic(prediction.read_beats)),
        format!("written     {}", traffic(prediction.write_beats)),
        format!("kernel      at work in {} of cycles", percent(prediction.kernel_cycles, cycles)),
        format!("block RAMs  {block_rams} of 18 kbit"),
        format!("bottleneck  {bottleneck}"),
    ];
    let json = json!({
        "cycles": cycles,
        "read_beats": prediction.read_beats,
        "write_beats": prediction.write_beats,
        "tiles": tiles,
        "jobs_per_second": jobs_a_second,
        "bram": block_rams,
        "bottleneck": bottleneck.to_string(),
    });
    Ok(Report::new(lines.into_iter().chain(note).collect(), json))
}
