//! The engine against the open DMA engines whose figures are in `benches/peers`.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::chart;
use crate::support::{in_project, json_of, median, number, percent, table, tilewright};

const ENGINE: &str = "benches/engine.toml";
const DRAM: &str = "benches/dram.toml";
const IDMA: &str = "idma_axi_64";

type Row = HashMap<String, String>;

fn csv(name: &str) -> Result<Vec<Row>> {
    let text = fs::read_to_string(in_project(&format!("benches/peers/{name}.csv")))?;
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let head = lines.next().context("an empty file")?;
    Ok(lines.map(|cells| head.clone().zip(cells).collect()).collect())
}

/// A design's synthesis reports for seeds 1 to 3, and their median clock rate.
fn routed(design: &str) -> Result<(Vec<Value>, f64)> {
    let synth = |seed: &&str| json_of(tilewright().args(["synth", design, "--part", "ecp5-85f", "--seed", seed]));
    let reports: Vec<_> = ["1", "2", "3"].iter().map(synth).collect::<Result<_>>()?;
    let clock_mhz = median(reports.iter().map(|report| number(report, "fmax_mhz")).collect());
    Ok((reports, clock_mhz))
}

fn each_clock(reports: &[Value]) -> String {
    Vec::from_iter(reports.iter().map(|report| format!("{:.1}", number(report, "fmax_mhz")))).join(", ")
}

/// The geometric mean of `leads`, and the least.
fn mean_and_least(leads: &[f64]) -> (f64, f64) {
    let mean = (leads.iter().map(|lead| lead.ln()).sum::<f64>() / leads.len() as f64).exp();
    (mean, leads.iter().copied().fold(f64::MAX, f64::min))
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
    let ((reports, clock_mhz), runs, areas) = (routed(ENGINE)?, csv("cycles")?, csv("area")?);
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

    let (mean, least) = mean_and_least(&Vec::from_iter(leads.iter().map(|(.., lead)| *lead)));
    let seeds = each_clock(&reports);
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
    let ((_, clock_mhz), areas) = (routed(ENGINE)?, csv("area")?);
    let idma_mhz: f64 = areas.iter().find(|row| row["peer"] == IDMA).context("no iDMA")?["ecp5_fmax_mhz"].parse()?;
    let plain = tempfile::NamedTempFile::new()?;
    fs::write(&plain, fs::read_to_string(in_project(ENGINE))?.replace("[tiling]", "[tiling]\nreuse_halos = false"))?;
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
    let without_blocks = tempfile::NamedTempFile::new()?;
    fs::write(&without_blocks, fs::read_to_string(in_project(DRAM))?.replace("[tiling]", "[tiling]\nblock = false"))?;
    let run = |workloads: &str| -> Result<Vec<(String, [f64; 2])>> {
        let [with, without] = [in_project(DRAM), without_blocks.path().into()].map(|design| {
            json_of(tilewright().args(["bench", workloads, "--memory=litedram", "--design"]).arg(design))
        });
        let [with, without]: [Vec<Value>; 2] = [serde_json::from_value(with?)?, serde_json::from_value(without?)?];
        let name = |run: &Value| run["workload"].as_str().unwrap_or_default().to_owned();
        Ok(with
            .iter()
            .zip(&without)
            .map(|(with, without)| (name(with), [with, without].map(|run| number(run, "cycles"))))
            .collect())
    };

    let (runs, mut rows, mut leads) = (run("benches/workloads.toml")?, Vec::new(), Vec::new());
    for row in csv("litedram")? {
        let workload = &row["workload"];
        let (_, [cycles, without]) = runs.iter().find(|(name, _)| name == workload).context("it was not run")?;
        let (limit, ideal) = (row["limit_cycles"].parse::<f64>()?, row["tile_by_tile_cycles"].parse::<f64>()?);
        rows.push(format!(
            "`{workload}` | {cycles} | {without} | {limit} | {:.2} | {ideal} | {:.2}",
            cycles / limit,
            ideal / cycles
        ));
        leads.push(ideal / cycles);
    }
    let shapes = run("benches/shapes.toml")?.into_iter();
    let shapes =
        shapes.map(|(name, [cycles, without])| format!("`{name}` | {cycles} | {without} | {:.2}", without / cycles));

    let ((mean, least), (reports, clock_mhz)) = (mean_and_least(&leads), routed(DRAM)?);
    let [lut, ff, bram] = ["lut", "ff", "bram"].map(|key| number(&reports[0], key));
    Ok(format!(
        "The lead in cycles is **{mean:.2}** as a geometric mean, and {least:.2} at the least. The engine takes {lut} LUT4, {ff} flip-flops \
        and {bram} block RAMs, and runs at {clock_mhz:.1} MHz (seeds: {}).\n\n{}\n{}",
        each_clock(&reports),
        table("Workload | Cycles | With `block = false` | Limit | ÷ limit | Tile by tile | Lead", rows),
        table("Other shape | Cycles | With `block = false` | Gain", shapes),
    ))
}
