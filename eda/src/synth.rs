//! A circuit alone on a part: its area from Yosys, and its clock rate from nextpnr.

use std::path::PathBuf;
use std::str::FromStr;

use crate::{Area, EdaError, Rtl, Timing, Tool, cache, route};

/// Above what any design reaches, so that the placer never stops trying.
const NEXTPNR_FLAGS: &str = "--85k --package CABGA381 --speed 8 --out-of-context --freq 200 --timing-allow-fail";

/// What to synthesize for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Lattice ECP5 LFE5U-85F, speed grade 8.
    Ecp5_85f,
    /// AMD 7 series. No open tool that we can use routes it, so it has an area and no clock rate.
    Xc7,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "ecp5-85f" => Ok(Self::Ecp5_85f),
            "xc7" => Ok(Self::Xc7),
            _ => Err("expected ecp5-85f or xc7"),
        }
    }
}

/// A synthesized circuit.
#[derive(Debug)]
pub struct Synthesis {
    /// Its area, without the harness.
    pub area: Area,
    part: Part,
    folder: PathBuf,
}

impl Synthesis {
    /// Synthesizes `rtl`, then puts that very netlist inside `harness`, the module to route.
    pub fn run(rtl: Rtl, harness: Rtl, part: Part) -> Result<Self, EdaError> {
        let (top, outer) = (rtl.top, harness.top);
        let area = "tee -q -o area.json stat -json";
        let script = match part {
            Part::Ecp5_85f => format!(
                "synth_ecp5 -top {top}; {area}; read_verilog harness.v; hierarchy -top {outer}; proc; flatten; \
                synth_ecp5 -run map_gates:map_luts; opt_clean; blackbox =A:whitebox; write_json netlist.json"
            ),
            Part::Xc7 => format!("synth_xilinx -flatten -noiopad -top {top}; {area}"),
        };
        let folder = yosys(rtl, &[("harness.v", harness.verilog)], &script)?;
        Ok(Self { area: Area::read(&folder.join("area.json"))?, part, folder })
    }

    /// Places and routes, where the part allows it.
    pub fn route(&self, seed: u32) -> Result<Option<Timing>, EdaError> {
        let routed = (self.part == Part::Ecp5_85f).then(|| route::route(&self.folder, NEXTPNR_FLAGS, seed, &[]));
        Ok(routed.transpose()?.map(|(timing, _)| timing))
    }
}

/// Reads `rtl` and runs `script`, with `files` at hand. Returns the folder, which holds `yosys.log`.
pub(crate) fn yosys(rtl: Rtl, files: &[(&str, &str)], script: &str) -> Result<PathBuf, EdaError> {
    // Without -defer, Yosys builds each module with its default parameters too, and opens the files that those name.
    let script = format!("read_verilog design.v; read_verilog -defer -sv kernel.sv; {script}");
    let (version, sources, fingerprint) =
        (Tool::Yosys.version()?, rtl.sources.portable_text(), rtl.sources.fingerprint());
    let inputs = [&*version, &script, rtl.verilog, &fingerprint].into_iter().chain(files.iter().map(|(_, text)| *text));
    cache::entry("netlists", &Vec::from_iter(inputs), |folder| {
        for (name, text) in [("design.v", rtl.verilog), ("kernel.sv", &sources)].iter().chain(files) {
            cache::write(folder, name, text)?;
        }
        rtl.sources.write_data(folder)?;
        // YoWASP sees only the working folder, so every path is relative.
        Tool::Yosys
            .run(Tool::Yosys.command()?.current_dir(folder).args(["-q", "-l", "yosys.log", "-p", &script]))
            .map(drop)
    })
}
