//! An engine with what surrounds it on a board: to a bitstream with open tools, or to an estimate of its area.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::error::At;
use crate::synth::yosys;
use crate::{Area, EdaError, Rtl, Timing, Tool, cache, route};

const SOC_SCRIPT: &str = include_str!("soc.py");

/// Whose each part of an area is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shares {
    /// All of it.
    pub whole: Area,
    /// The engine's, without its kernel.
    pub engine: Area,
    /// The kernel's.
    pub kernel: Area,
    /// Yosys's log.
    pub log: PathBuf,
}

impl Shares {
    /// Synthesizes the engine `rtl` alone, for one of the families of Yosys's `synth_xilinx`.
    pub fn for_amd(rtl: Rtl, family: &str) -> Result<Self, EdaError> {
        // Only cells with public names keep their owner's name when they are flattened.
        let synthesis = format!("synth_xilinx -family {family} -flatten -noiopad -top {}; rename -enumerate", rtl.top);
        Self::read(&yosys(rtl, &[], &Self::script(rtl.top, rtl.top, "", &synthesis))?)
    }

    /// Keeps the engine and its kernel whole through `synthesis`, so that each cell has an owner.
    fn script(top: &str, engine: &str, prefix: &str, synthesis: &str) -> String {
        let count = |name: &str, cells: &str| {
            format!("design -load flat; delete t:* c:{cells} %d; tee -q -o {name}.json stat -json -top {top}")
        };
        format!(
            "hierarchy -top {top}; setattr -set keep_hierarchy 1 t:{engine} {engine}/c:kernel; {synthesis}; \
            setattr -unset keep_hierarchy; flatten; rename -enumerate; opt_clean; design -save flat; {}; {}; {}; \
            design -load flat",
            count("kernel", &format!("{prefix}kernel.*")),
            count("engine", &format!("{prefix}*")),
            count("whole", "*"),
        )
    }

    fn read(folder: &Path) -> Result<Self, EdaError> {
        let [whole, engine, kernel] =
            ["whole", "engine", "kernel"].map(|name| Area::read(&folder.join(format!("{name}.json"))));
        let kernel = kernel?;
        Ok(Self { whole: whole?, engine: engine? - kernel, kernel, log: folder.join("yosys.log") })
    }
}

/// An engine in a LiteX system on an ECP5, synthesized.
pub struct Soc {
    /// Its area.
    pub shares: Shares,
    /// What it was made of, each with its name.
    pub files: Vec<(String, String)>,
    netlist: PathBuf,
    part_flags: String,
}

/// A routed [`Soc`].
pub struct Routed {
    /// How fast it runs.
    pub timing: Timing,
    folder: PathBuf,
}

impl Soc {
    /// `config` is the JSON that `soc.py` reads, and `part` is named as Lattice orders it.
    pub fn synthesize(rtl: Rtl, part: &str, config: &str) -> Result<Self, EdaError> {
        let part_flags = nextpnr_flags(part).ok_or_else(|| EdaError::UnknownPart(part.into()))?;
        let folder = cache::entry("systems", &[&Tool::Litex.version()?, SOC_SCRIPT, config], |folder| {
            cache::write(folder, "soc.py", SOC_SCRIPT)?;
            cache::write(folder, "soc.json", config)?;
            Tool::Litex.run(Tool::Litex.command()?.current_dir(folder).arg("soc.py")).map(drop)
        })?;
        let paths = fs::read_dir(&folder).at(&folder)?.flatten().map(|entry| entry.path());
        let is_source = |path: &PathBuf| {
            ["v", "lpf", "init", "py", "json"].iter().any(|ending| path.extension() == Some(ending.as_ref()))
        };
        let read = |path: PathBuf| {
            Ok((path.file_name().unwrap_or_default().display().to_string(), fs::read_to_string(&path).at(&path)?))
        };
        let mut files = paths.filter(is_source).map(read).collect::<Result<Vec<_>, EdaError>>()?;
        files.sort();

        let script = Shares::script("soc", rtl.top, "engine.", "synth_ecp5 -top soc");
        let script = format!(
            "read_verilog soc.v; read_verilog -lib +/lattice/cells_bb_ecp5.v; {script}; write_json netlist.json"
        );
        let netlist = yosys(rtl, &Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))), &script)?;
        Ok(Self { shares: Shares::read(&netlist)?, files, netlist, part_flags })
    }

    /// Places and routes it, whether or not it meets its timing.
    pub fn route(&self, seed: u32) -> Result<Routed, EdaError> {
        let flags = format!("{} --lpf soc.lpf --textcfg soc.config --timing-allow-fail", self.part_flags);
        let pins = self.files.iter().filter(|(name, _)| name == "soc.lpf").map(|(name, text)| (&**name, &**text));
        let (timing, folder) = route::route(&self.netlist, &flags, seed, &Vec::from_iter(pins))?;
        Ok(Routed { timing, folder })
    }
}

impl Routed {
    /// Its bitstream.
    pub fn pack(&self) -> Result<Vec<u8>, EdaError> {
        let folder = cache::entry("bitstreams", &[&self.folder.display().to_string()], |folder| {
            let copy = folder.join("soc.config");
            fs::copy(self.folder.join("soc.config"), &copy).at(&copy)?;
            Tool::Ecppack.run(Tool::Ecppack.command()?.current_dir(folder).args([
                "--compress",
                "soc.config",
                "soc.bit",
            ]))?;
            fs::remove_file(&copy).at(&copy)
        })?;
        let path = folder.join("soc.bit");
        fs::read(&path).at(&path)
    }
}

fn nextpnr_flags(part: &str) -> Option<String> {
    let pattern = Regex::new(r"^LFE5U(M|M5G)?-(\d\d)F-(\d)BG(\d{3})[CI]$").expect("the pattern is valid");
    let fields = pattern.captures(part)?;
    let kind = fields.get(1).map(|kind| format!("u{}-", kind.as_str().to_lowercase())).unwrap_or_default();
    Some(format!("--{kind}{}k --package CABGA{} --speed {}", &fields[2], &fields[4], &fields[3]))
}
