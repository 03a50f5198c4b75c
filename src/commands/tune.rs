//! `tilewright tune`.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tilewright_design::{Block, Design, Tiling};
use tilewright_explore::predict::block_rams;
use tilewright_explore::tune::{Candidate, Space, Trial, frontier};
use tilewright_hdl::costs::Logic;
use tilewright_model::{Card, Job};

use super::{Report, predict};
use crate::arguments::options;
use crate::job_files::JobFiles;
use crate::output_file::OutputFile;
use crate::progress;
use crate::target::{block_json, describe_block};

#[derive(clap::Args)]
#[group(id = "tuning")]
pub struct Arguments {
    #[command(flatten)]
    job: predict::Arguments,
    /// The most block RAMs of 18 kbit that the engine may take; by default as many as it takes now
    #[arg(long, value_name = "N")]
    brams: Option<u64>,
    /// The most LUTs that formulas may take, by an estimate; by default those that the board leaves them, or any
    #[arg(long, value_name = "N")]
    luts: Option<u64>,
    /// The same for multipliers
    #[arg(long, value_name = "N")]
    multipliers: Option<u64>,
    /// Give formulas so many lanes, and try no others
    #[arg(long, value_name = "N")]
    lanes: Option<u32>,
    /// Confirm this many of the best in simulation
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    confirm: u16,
    /// Write the winner into the design file
    #[arg(long)]
    write: bool,
}

pub fn tune(arguments: &Arguments) -> Result<Report> {
    let (path, target) = (&arguments.job.design.design, arguments.job.target()?);
    let design = &target.design;
    let draft = arguments.write.then(|| OutputFile::create(path)).transpose()?;
    let (card, files) = (&design.card, JobFiles::read(&design.card, &arguments.job.job)?.with_any_params());
    let job = Job { tile: None, ..files.job()? };
    let (plan, budget) = (job.plan(card)?, arguments.brams.map_or_else(|| block_rams(design), Ok)?);
    let budget = budget.min(target.block_rams.unwrap_or(u64::MAX));
    ensure!(plan.tiler.count() > 0, "the job is empty");
    Trial::ensure_memory(&files.headers()?)?;

    let mut space = Space::of(design, plan.region.shape);
    for (sizes, given) in space.sizes.iter_mut().zip(files.tile) {
        *sizes = given.map_or(sizes.clone(), |size| vec![size]);
    }
    space.schemes.retain(|&scheme| arguments.job.design.scheme.is_none_or(|given| given == scheme));
    if let Some(lanes) = arguments.lanes {
        ensure!(design.kernel.formulas().is_some(), "--lanes needs a kernel with formulas");
        space.lanes =
            design.with_tiling(Tiling { lanes: Some(lanes), ..design.tiling() })?.tiling().lanes.into_iter().collect();
    }
    let most = target.logic.unwrap_or(space.most_logic);
    space.most_logic = Logic {
        luts: arguments.luts.unwrap_or(most.luts),
        multipliers: arguments.multipliers.unwrap_or(most.multipliers),
    };
    let (predictor, note) = predict::predictor(&target)?;
    let candidates = space.search(&predictor, &job, budget)?;
    let others = if design.kernel.formulas().is_some() { ", or more logic with --luts and --multipliers" } else { "" };
    ensure!(!candidates.is_empty(), "no legal tiling fits in {budget} block RAMs; allow more with --brams{others}");

    let trial = Trial::new(design, files.headers()?, &files.arrays, &files.params, &options(target.memory))?;
    let bar = progress::bar(arguments.confirm.into(), "confirmed");
    let confirmed = trial.confirm(&candidates, arguments.confirm.into(), || bar.inc(1));
    bar.finish_and_clear();
    let simulated = |candidate: &Candidate| {
        confirmed.iter().find(|(tried, _)| tried.tiling == candidate.tiling).map(|(_, cycles)| cycles)
    };
    let passed = confirmed.iter().filter_map(|(candidate, cycles)| Some((*cycles.as_ref().ok()?, candidate)));
    let best = passed.clone().map(|(cycles, _)| cycles).min();
    let winner = passed.into_iter().find(|(cycles, _)| best.is_some_and(|best| *cycles <= best + best / 1000));

    let mut shown = frontier(&candidates);
    shown.extend(confirmed.iter().map(|(candidate, _)| *candidate));
    shown.sort_by_cached_key(|candidate| {
        (candidate.tiling.lanes, candidate.block_rams, !candidate.prediction.cycles, describe(design, candidate.tiling))
    });
    shown.dedup_by_key(|candidate| candidate.tiling);
    let mut lines = vec![
        format!("{} tilings fit in {budget} block RAMs, on {}.", candidates.len(), target.memory.description()),
        format!("{:>10} {:>12} {:>12}  tiling", "block RAMs", "predicted", "simulated"),
    ];
    lines.extend(shown.iter().map(|candidate| {
        let (Candidate { block_rams, prediction, tiling, .. }, simulated) = (candidate, simulated(candidate));
        let (cycles, problem) = match simulated {
            Some(Ok(cycles)) => (cycles.to_string(), String::new()),
            Some(Err(problem)) => ("failed".into(), format!(": {problem}")),
            None => Default::default(),
        };
        format!("{block_rams:>10} {:>12} {cycles:>12}  {}{problem}", prediction.cycles, describe(design, *tiling))
    }));
    lines.push(format!(
        "Now:  {} cycles in {} block RAMs, {}",
        trial.cycles,
        block_rams(design)?,
        describe(design, design.tiling())
    ));
    let rows = Vec::from_iter(
        shown.iter().map(|row| to_json(design, row, simulated(row).and_then(|cycles| cycles.clone().ok()))),
    );

    let Some((cycles, winner)) = winner else {
        let failure = Some("none of the best tilings gave the design's own results; pin an axis with --tile".into());
        return Ok(Report { lines, json: json!({ "candidates": rows }), failure });
    };
    lines.push(format!(
        "Best: {cycles} cycles in {} block RAMs, {}",
        winner.block_rams,
        describe(design, winner.tiling)
    ));
    lines.extend(target.notes.iter().cloned().chain(note));
    if let Some(draft) = draft {
        let text =
            winner.tiling.written_into(&fs::read_to_string(path)?, card).with_context(|| path.display().to_string())?;
        Design::parse(&text, path).context("the winner was not written")?;
        draft.filled(|file| Ok(file.write_all(text.as_bytes())?))?.commit()?;
        lines.push(format!("Wrote it into {}.", path.display()));
    }
    let json = json!({ "best": to_json(design, winner, Some(cycles)), "cycles_now": trial.cycles, "candidates": rows });
    Ok(Report::new(lines, json))
}

fn order(card: &Card, tiling: Tiling) -> Vec<&str> {
    tiling.order.axes().take(card.rank()).map(|axis| card.axes[axis].name.as_str()).collect()
}

/// The card that `design` would have with a `tiling` that the search has found legal.
fn tiled(design: &Design, tiling: Tiling) -> Card {
    design.with_tiling(tiling).expect("the tiling is legal").card
}

fn describe(design: &Design, tiling: Tiling) -> String {
    let card = &tiled(design, tiling);
    let (order, block) = (order(card, tiling).join(","), describe_block(card));
    let lanes = tiling.lanes.map(|lanes| format!(", lanes = {lanes}")).unwrap_or_default();
    if card.sweeps_strips {
        return format!("{block}, order {order}{lanes}");
    }
    let sizes = Vec::from_iter(card.axes.iter().map(|axis| format!("{}={}", axis.name, axis.tile)));
    format!("{} {}, order {order}, {block}{lanes}", tiling.scheme, sizes.join(","))
}

fn to_json(design: &Design, candidate: &Candidate, simulated: Option<u64>) -> Value {
    let card = &tiled(design, candidate.tiling);
    let sizes = card.axes.iter().zip(*candidate.tiling.tile).map(|(axis, size)| (axis.name.clone(), Value::from(size)));
    json!({
        "tile": Value::from_iter(sizes),
        "scheme": candidate.tiling.scheme.name(),
        "order": order(card, candidate.tiling),
        "block": block_json(card),
        "block_is_chosen": candidate.tiling.block == Block::Chosen,
        "bram": candidate.block_rams,
        "lanes": candidate.tiling.lanes,
        "formula_luts": candidate.logic.luts,
        "formula_multipliers": candidate.logic.multipliers,
        "predicted_cycles": candidate.prediction.cycles,
        "cycles": simulated,
    })
}
