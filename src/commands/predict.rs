//! `tilewright predict`.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tilewright_explore::predict::{Memory, Predictor, kernel_cycles};
use tilewright_hdl::costs::Logic;

use super::Report;
use crate::arguments::{DesignArguments, options};
use crate::job_files::{JobArguments, JobFiles};
use crate::measured::percent;
use crate::target::{Target, TargetArguments, block_json, describe_block};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub design: DesignArguments,
    #[command(flatten)]
    pub job: JobArguments,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    /// The design as `run` would simulate it.
    pub fn target(&self) -> Result<Target> {
        let target = self.target.suit(self.design.load_with_kernel()?)?;
        Ok(Target { design: target.memory.suit(target.design), ..target })
    }
}

/// Also returns a note, if the kernel had to be measured.
pub fn predictor(Target { design, memory, .. }: &Target) -> Result<(Predictor<'_>, Option<String>)> {
    let predicted =
        Memory::of(*memory).with_context(|| format!("--memory {memory}: its timing is random; `run` simulates it"))?;
    let (kernel, is_measured) = kernel_cycles(design, &options(*memory)).context("cannot time the kernel")?;
    let note = format!("The kernel was timed in simulation. To save that, add to [kernel]: cycles = {kernel}");
    Ok((Predictor::new(design, kernel, predicted)?, is_measured.then_some(note)))
}

pub fn predict(arguments: &Arguments) -> Result<Report> {
    let target = arguments.target()?;
    let (design, card) = (&target.design, &target.design.card);
    let plan = JobFiles::read(card, &arguments.job)?.with_any_params().job()?.plan(card)?;
    let (predictor, note) = predictor(&target)?;
    let (prediction, bottleneck, block_rams) =
        (predictor.predict(&plan), predictor.bottleneck(&plan), predictor.block_rams());
    let (cycles, tiles, clock_mhz) = (prediction.cycles, plan.tiler.count(), design.bus.clock_mhz);
    ensure!(cycles < u64::MAX, "the job is too large: its cycles do not fit in 64 bits; take a smaller shape");
    let jobs_a_second = 1e6 * clock_mhz / cycles.max(1) as f64;

    let traffic = |beats: u64| format!("{beats} beats, {} of the bus", percent(beats, cycles));
    let turns = if plan.takes_turns { "; reads and writes take turns" } else { "" };
    let lines = [
        format!("{}: {tiles} tiles, {}, {}", card.name, card.scheme, target.memory.description()),
        format!("bus         {}{turns}", describe_block(card)),
        format!("cycles      {cycles}, {jobs_a_second:.1} jobs a second at {clock_mhz} MHz"),
        format!("read        {}", traffic(prediction.read_beats)),
        format!("written     {}", traffic(prediction.write_beats)),
        format!("kernel      at work in {} of cycles", percent(prediction.kernel_cycles, cycles)),
        format!("block RAMs  {block_rams} of 18 kbit"),
        format!("bottleneck  {bottleneck}"),
    ];
    let Logic { luts, multipliers } = predictor.logic();
    let logic = design.kernel.formulas().map(|kernel| {
        format!("formulas    about {luts} LUTs and {multipliers} multipliers, with lanes = {}", kernel.lanes)
    });
    let json = json!({
        "cycles": cycles,
        "read_beats": prediction.read_beats,
        "write_beats": prediction.write_beats,
        "tiles": tiles,
        "jobs_per_second": jobs_a_second,
        "bram": block_rams,
        "formula_luts": luts,
        "formula_multipliers": multipliers,
        "bottleneck": bottleneck.to_string(),
        "block": block_json(card),
        "block_tiles": plan.blocks.as_ref().map_or(1, |blocks| blocks.tiles),
        "block_is_shrunk": target.is_shrunk,
        "takes_turns": plan.takes_turns,
        "memory": target.memory.to_string(),
    });
    Ok(Report::new(lines.into_iter().chain(logic).chain(target.notes.clone()).chain(note).collect(), json))
}
