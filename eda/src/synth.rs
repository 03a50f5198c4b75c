//! Area from Yosys, and clock rate from nextpnr.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::At;
use crate::{EdaError, Rtl, Tool, cache};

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

/// What a circuit takes of its part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    /// LUTs, with those that carry chains and LUT RAM take.
    pub lut: u64,
    /// Flip-flops.
    pub ff: u64,
    /// Block RAMs of 18 kbit.
    pub bram: u64,
    /// Multipliers.
    pub dsp: u64,
}

/// How fast a routed circuit runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    /// The highest clock rate.
    pub fmax_mhz: f64,
    /// nextpnr's log, which holds the critical path.
    pub log: PathBuf,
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
        let script = format!("read_verilog design.v; read_verilog -sv kernel.sv; {script}");
        let (sources, fingerprint) = (rtl.sources.portable_text(), rtl.sources.fingerprint());
        let folder = cache::entry(
            "netlists",
            &[&Tool::Yosys.version()?, &script, rtl.verilog, &fingerprint, harness.verilog],
            |folder| {
                for (name, text) in [("design.v", rtl.verilog), ("kernel.sv", &sources), ("harness.v", harness.verilog)]
                {
                    cache::write(folder, name, text)?;
                }
                rtl.sources.write_data(folder)?;
                // YoWASP sees only the working folder, so every path is relative.
                Tool::Yosys
                    .run(Tool::Yosys.command()?.current_dir(folder).args(["-q", "-l", "yosys.log", "-p", &script]))
                    .map(drop)
            },
        )?;
        let report: AreaReport = read_report(Tool::Yosys, &folder.join("area.json"))?;
        Ok(Self { area: count(&report.design.num_cells_by_type), part, folder })
    }

    /// Places and routes, where the part allows it.
    pub fn route(&self, seed: u32) -> Result<Option<Timing>, EdaError> {
        if self.part != Part::Ecp5_85f {
            return Ok(None);
        }
        let flags =
            format!("{NEXTPNR_FLAGS} --seed {seed} --json netlist.json --report timing.json --log nextpnr.log --quiet");
        let folder = cache::entry(
            "routes",
            &[&Tool::Nextpnr.version()?, &flags, &self.folder.display().to_string()],
            |folder| {
                let netlist = folder.join("netlist.json");
                fs::copy(self.folder.join("netlist.json"), &netlist).at(&netlist)?;
                Tool::Nextpnr.run(Tool::Nextpnr.command()?.current_dir(folder).args(flags.split(' ')))?;
                fs::remove_file(&netlist).at(&netlist)
            },
        )?;
        let path = folder.join("timing.json");
        let report: TimingReport = read_report(Tool::Nextpnr, &path)?;
        let fmax_mhz = report
            .fmax
            .values()
            .map(|clock| clock.achieved)
            .reduce(f64::min)
            .ok_or(EdaError::Report { tool: Tool::Nextpnr, path })?;
        Ok(Some(Timing { fmax_mhz, log: folder.join("nextpnr.log") }))
    }
}

#[derive(Deserialize)]
struct AreaReport {
    design: Cells,
}

#[derive(Deserialize)]
struct Cells {
    num_cells_by_type: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct TimingReport {
    fmax: BTreeMap<String, Clock>,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

fn read_report<T: DeserializeOwned>(tool: Tool, path: &Path) -> Result<T, EdaError> {
    serde_json::from_slice(&fs::read(path).at(path)?).map_err(|_| EdaError::Report { tool, path: path.into() })
}

fn count(cells: &BTreeMap<String, u64>) -> Area {
    let mut area = Area::default();
    for (cell, &number) in cells {
        let (total, weight) = match cell.as_str() {
            "LUT1" | "LUT2" | "LUT3" | "LUT4" | "LUT5" | "LUT6" | "SRL16E" | "SRLC32E" => (&mut area.lut, 1),
            "CCU2C" | "RAM32X1D" | "RAM64X1D" => (&mut area.lut, 2),
            "RAM32M" | "RAM64M" | "RAM128X1D" | "RAM256X1S" => (&mut area.lut, 4),
            "TRELLIS_DPR16X4" => (&mut area.lut, 6),
            "TRELLIS_FF" | "FDRE" | "FDSE" | "FDCE" | "FDPE" => (&mut area.ff, 1),
            "DP16KD" | "PDPW16KD" | "RAMB18E1" => (&mut area.bram, 1),
            "RAMB36E1" => (&mut area.bram, 2),
            "MULT18X18D" | "DSP48E1" => (&mut area.dsp, 1),
            _ => continue,
        };
        *total += weight * number;
    }
    area
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn area_is_counted_as_for_the_peers() {
        let idma = [("LUT4", 4590), ("CCU2C", 320), ("TRELLIS_FF", 3062), ("PFUMX", 7)];
        assert_eq!(
            count(&idma.map(|(cell, number)| (cell.into(), number)).into()),
            Area { lut: 5230, ff: 3062, bram: 0, dsp: 0 }
        );
    }
}
