//! Place-and-route for ECP5, and what it says of timing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::Deserialize;

use crate::error::{At, read_report};
use crate::{EdaError, Tool, cache};

/// How fast a routed circuit runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    /// The highest clock rate.
    pub fmax_mhz: f64,
    /// The signals along the slowest path, by their names in the Verilog.
    pub critical_path: Vec<String>,
    /// nextpnr's log.
    pub log: PathBuf,
}

#[derive(Deserialize)]
struct Report {
    fmax: BTreeMap<String, Clock>,
    critical_paths: Vec<CriticalPath>,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

#[derive(Deserialize)]
struct CriticalPath {
    from: String,
    to: String,
    path: Vec<Hop>,
}

#[derive(Deserialize)]
struct Hop {
    net: Option<String>,
    to: End,
}

#[derive(Deserialize)]
struct End {
    cell: String,
}

/// Routes `netlist.json` of the cached folder `netlist`, with `files` beside it. Returns the folder of the result too.
pub(crate) fn route(
    netlist: &Path,
    flags: &str,
    seed: u32,
    files: &[(&str, &str)],
) -> Result<(Timing, PathBuf), EdaError> {
    let flags = format!("{flags} --seed {seed} --json netlist.json --report timing.json --log nextpnr.log --quiet");
    let (version, source) = (Tool::Nextpnr.version()?, netlist.display().to_string());
    let inputs = Vec::from_iter([&*version, &flags, &source].into_iter().chain(files.iter().map(|(_, text)| *text)));
    let folder = cache::entry("routes", &inputs, |folder| {
        let copy = folder.join("netlist.json");
        fs::copy(netlist.join("netlist.json"), &copy).at(&copy)?;
        files.iter().try_for_each(|(name, text)| cache::write(folder, name, text))?;
        Tool::Nextpnr.run(Tool::Nextpnr.command()?.current_dir(folder).args(flags.split(' ')))?;
        fs::remove_file(&copy).at(&copy)
    })?;

    let path = folder.join("timing.json");
    let report: Report = read_report(Tool::Nextpnr, &path)?;
    let slowest = report.fmax.iter().min_by(|(_, a), (_, b)| a.achieved.total_cmp(&b.achieved));
    let (clock, Clock { achieved }) = slowest.ok_or(EdaError::Report { tool: Tool::Nextpnr, path })?;
    let within_clock = report.critical_paths.iter().find(|path| path.from.ends_with(clock) && path.to.ends_with(clock));
    let critical_path = within_clock.map(|path| signal_names(&path.path)).unwrap_or_default();
    Ok((Timing { fmax_mhz: *achieved, critical_path, log: folder.join("nextpnr.log") }, folder))
}

/// Yosys names what it makes after a signal near it, and adds the types and ports of the cells in between.
fn signal_names(hops: &[Hop]) -> Vec<String> {
    let additions =
        Regex::new(r"^circuit\.|(_TRELLIS|_LUT4|_CCU2C|_PFUMX|_L6MUX21|_DP16KD|_MULT18X18D|\.\d+\.\d+|\[).*")
            .expect("the pattern is valid");
    let ends = [hops.first(), hops.last()].map(|hop| hop.map(|hop| &hop.to.cell));
    let nets = hops.iter().filter_map(|hop| hop.net.as_ref());
    let names = ends[0].into_iter().chain(nets).chain(ends[1]).filter(|name| !name.starts_with('$'));
    let mut names = Vec::from_iter(names.map(|name| additions.replace_all(name, "").replace('$', ".")));
    names.dedup();
    names
}
