//! The engine against the open DMA engines whose figures are in `benches/peers`.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::chart;
use crate::support::{in_project, json_of, median, number, percent, table, tilewright};

const IDMA: &str = "idma_axi_64";

type Row = HashMap<String, String>;

fn csv(name: &str) -> Result<Vec<Row>> {
    let text = fs::read_to_string(in_project(&format!("benches/peers/{name}.csv")))?;
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let head = lines.next().context("an empty file")?;
    Ok(lines.map(|cells| head.clone().zip(cells).collect()).collect())
}

/// The engine's synthesis reports for seeds 1 to 3, and their median clock rate.
fn routed_engine() -> Result<(Vec<Value>, f64)> {
    let synth =
        |seed| json_of(tilewright().args(["synth", "benches/engine.toml", "--part", "ecp5-85f", "--seed", seed]));
    let reports: Vec<_> = ["1", "2", "3"].into_iter().map(synth).collect::<Result<_>>()?;
    let clock_mhz = median(reports.iter().map(|report| number(report, "fmax_mhz")).collect());
    Ok((reports, clock_mhz))
}

fn bench(workloads: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(json_of(tilewright().args(["bench", workloads]))?)?)
}

/// A peer's cycles for a job, if it can do it. Only a job of one tile cannot import while it exports.
fn cycles(row: &Row) -> Option<f64> {
    let (import, export) = (row["import_cycles"].parse::<f64>().ok()?, row["export_cycles"].parse::<f64>().ok()?);
    Some(if row["workload"] == "one_tile" { import + export } else { import.max(export) })
}

pub fn against_the_peers() -> Result<String> {
    let ((reports, clock_mhz), runs, areas) = (routed_engine()?, csv("cycles")?, csv("area")?);
    let peer_mhz = |peer: &str| areas.iter().find(|row| row["peer"] == peer)?["ecp5_fmax_mhz"].parse::<f64>().ok();
    let (mut rows, mut leads) = (Vec::new(), Vec::new());
    for ours in bench("benches/workloads.toml")? {
        let [workload, memory] = ["workload", "memory"].map(|key| ours[key].as_str().unwrap_or_default().to_owned());
        let same_cell = runs.iter().filter(|row| (&row["workload"], &row["profile"]) == (&workload, &memory));
        let times = same_cell.clone().filter_map(|row| Some((cycles(row)? / peer_mhz(&row["peer"])?, &row["peer"])));
        let (best_us, best) = times.min_by(|a, b| a.0.total_cmp(&b.0)).context("no peer")?;
        let idma = same_cell.clone().find(|row| row["peer"] == IDMA).context("no iDMA")?;
        let (our_cycles, idma_cycles) = (number(&ours, "cycles"), cycles(idma).context("no cycles")?);
        let (our_us, reads, their_reads) = (our_cycles / clock_mhz, number(&ours, "read_beats"), &idma["read_beats"]);
        let (ratio, lead) = (our_cycles / idma_cycles, best_us / our_us);
        rows.push(format!("`{workload}` | {memory} | {our_cycles} | {ratio:.3} | {reads} | {their_reads} | {our_us:.2} | {best_us:.2}, `{best}` | {lead:.2}"));
        leads.extend((workload != "one_tile").then_some((workload, memory, lead)));
    }
    fs::write(in_project("docs/peers.svg"), chart::leads(&leads))?;

    let mean = (leads.iter().map(|(.., lead)| lead.ln()).sum::<f64>() / leads.len() as f64).exp();
    let least = leads.iter().map(|(.., lead)| *lead).fold(f64::MAX, f64::min);
    let seeds = Vec::from_iter(reports.iter().map(|report| format!("{:.1}", number(report, "fmax_mhz")))).join(", ");
    let [lut, ff, bram] = ["lut", "ff", "bram"].map(|key| number(&reports[0], key));
    let engines = areas.iter().map(|row| {
        ["peer", "ecp5_fmax_mhz", "ecp5_lut4_total", "ecp5_ff", "ecp5_dp16kd"].map(|key| row[key].as_str()).join(" | ")
    });
    Ok(format!(
        "A job is **{mean:.2} times as fast** as on the best peer, as the geometric mean of the {} cells of the chart. The least lead is {least:.2}.\n\n{}\n{}",
        leads.len(),
        table(
            "Engine | MHz | LUT4 | Flip-flops | Block RAMs",
            [format!("**Tilewright** | **{clock_mhz:.1}** (seeds: {seeds}) | **{lut}** | {ff} | {bram}")]
                .into_iter()
                .chain(engines)
        ),
        table("Workload | Memory | Cycles | ÷ iDMA's | Words read | Peers read | µs | Best peer's µs | Lead", rows),
    ))
}

/// No peer was run on these. The bound is the words that any engine without halo reuse must move, at iDMA's clock rate.
pub fn other_shapes() -> Result<String> {
    let ((_, clock_mhz), areas) = (routed_engine()?, csv("area")?);
    let idma_mhz: f64 = areas.iter().find(|row| row["peer"] == IDMA).context("no iDMA")?["ecp5_fmax_mhz"].parse()?;
    let plain = tempfile::NamedTempFile::new()?;
    fs::write(
        &plain,
        fs::read_to_string(in_project("benches/engine.toml"))?.replace("[tiling]", "[tiling]\nreuse_halos = false"),
    )?;
    let without_reuse =
        json_of(tilewright().args(["bench", "benches/shapes.toml", "--memory", "near", "--design"]).arg(plain.path()))?;

    let cells = bench("benches/shapes.toml")?;
    let rows = cells.chunks(3).enumerate().map(|(index, cells)| {
        let (plain, ddr) = (&without_reuse[index], &cells[1]);
        let bound = number(plain, "read_beats").max(number(plain, "write_beats"));
        let cycles = Vec::from_iter(cells.iter().map(|cell| number(cell, "cycles").to_string())).join(" | ");
        let lead = (bound / idma_mhz) / (number(ddr, "cycles") / clock_mhz);
        format!(
            "`{}` | {cycles} | {} | {bound} | {lead:.2}",
            ddr["workload"].as_str().unwrap_or_default(),
            percent(number(ddr, "read_beats"), number(plain, "read_beats"))
        )
    });
    Ok(table(
        "Workload | Cycles, near | ddr | pcie | Words read, of those without reuse | Bound | Lead over the bound, ddr",
        rows,
    ))
}

pub fn on_litedram() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let (engine, path) = (fs::read_to_string(in_project("benches/engine.toml"))?, folder.path().join("engine.toml"));
    fs::write(&path, engine.replacen("data_width = 64", "data_width = 128", 1))?;
    let runs =
        json_of(tilewright().args(["bench", "benches/workloads.toml", "--memory=litedram", "--design"]).arg(path))?;
    let rows = csv("litedram")?.into_iter().map(|row| {
        let workload = &row["workload"];
        let run = runs
            .as_array()
            .into_iter()
            .flatten()
            .find(|run| run["workload"] == **workload)
            .context("it was not run")?;
        let (cycles, limit, ideal) =
            (number(run, "cycles"), row["limit_cycles"].parse::<f64>()?, row["tile_by_tile_cycles"].parse::<f64>()?);
        Ok(format!("`{workload}` | {cycles} | {limit} | {:.1} | {ideal} | {:.2}", cycles / limit, ideal / cycles))
    });
    Ok(table("Workload | Cycles | Limit | ÷ limit | Tile by tile | Lead in cycles", rows.collect::<Result<Vec<_>>>()?))
}
