//! A board: a folder of data, either one of those in `constraints` or the user's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Deserializer, Serialize};
use tilewright_design::{BoardBus, Design};
use tilewright_eda::Area;
use tilewright_hdl::costs::Logic;
use tilewright_sim::Profile;
use toml::{Table, Value};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/constraints");
const FILE: &str = "board.toml";
/// What Yosys counts in a LiteX system around the engine.
const LITEX_BLOCK_RAMS: u64 = 2;
/// About what an engine with block buffers takes.
const ENGINE_LUTS: u64 = 8000;

pub struct Board {
    pub path: PathBuf,
    pub facts: Facts,
    /// The other files of its folder, and of the board that it is like.
    pub files: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    pub title: String,
    pub part: String,
    pub capacity: Area,
    pub bus: BoardBus,
    /// The simulated memory that stands in for its own.
    #[serde(default, deserialize_with = "profile")]
    memory: Option<Profile>,
    /// The commands that load the bitstream.
    pub load: Vec<String>,
    pub litex: Option<Litex>,
    pub vivado: Option<Vivado>,
}

fn profile<'a, D: Deserializer<'a>>(text: D) -> Result<Option<Profile>, D::Error> {
    String::deserialize(text)?.parse().map(Some).map_err(serde::de::Error::custom)
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Litex {
    oscillator_mhz: f64,
    /// As LiteDRAM names the chip.
    sdram: String,
    baud: u32,
    io_standard: String,
    pins: Pins,
    sdram_pins: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Pins {
    oscillator: String,
    tx: String,
    rx: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    high: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vivado {
    pub family: Family,
    /// Without its version.
    pub board_part: Option<String>,
    #[serde(default)]
    pub has_pcie_bridge: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Family {
    Xc7,
    Xcu,
    Xcup,
}

impl Board {
    pub fn names() -> Vec<String> {
        BUILT_IN.dirs().map(|folder| folder.path().display().to_string()).collect()
    }

    /// `name` is that of one of ours, or the path of a folder.
    pub fn load(name: &Path) -> Result<Self> {
        let (path, mut files) = (name.join(FILE), BTreeMap::new());
        let table = Self::read(name, &mut files)?;
        // A mistake is found in the board's own text if that is whole, so that its line can be named.
        let own = files.remove(FILE).filter(|text| text.parse().is_ok_and(|own: Table| own == table));
        let facts: Facts = tilewright_design::deserialize(&own.unwrap_or_else(|| table.to_string()), &path)?;
        ensure!(
            facts.litex.is_some() != facts.vivado.is_some(),
            "{}: it needs either [litex] or [vivado]",
            path.display()
        );
        if let Some(litex) = &facts.litex {
            litex.check(&facts.bus).with_context(|| path.display().to_string())?;
        }
        Ok(Self { path, facts, files })
    }

    /// The simulated memory that stands in for its own. A file that names none gets what its kind of board has.
    pub fn memory(&self) -> Profile {
        self.facts.memory.unwrap_or(match &self.facts.vivado {
            None => Profile::LiteDram,
            Some(vivado) if vivado.has_pcie_bridge => Profile::Pcie,
            Some(_) => Profile::Ddr,
        })
    }

    /// Those that its system leaves to the engine and the kernel.
    pub fn free_block_rams(&self) -> u64 {
        self.facts.capacity.bram.saturating_sub(if self.facts.litex.is_some() { LITEX_BLOCK_RAMS } else { 0 })
    }

    /// What an engine leaves of it to formulas.
    pub fn free_logic(&self) -> Logic {
        Logic { luts: self.facts.capacity.lut.saturating_sub(ENGINE_LUTS), multipliers: self.facts.capacity.dsp }
    }

    /// Returns the board's table on top of that of the built-in board that it is `like`.
    fn read(name: &Path, files: &mut BTreeMap<String, String>) -> Result<Table> {
        let own = own_files(name)?;
        let text = own.get(FILE).with_context(|| format!("{} has no {FILE}", name.display()))?;
        let mut table: Table = tilewright_design::deserialize(text, &name.join(FILE))?;
        let mut base = match table.remove("like") {
            None => Table::new(),
            Some(Value::String(like)) if Self::names().contains(&like) => Self::read(like.as_ref(), files)?,
            Some(like) => bail!("{}: like: {like} is none of {}", name.join(FILE).display(), Self::names().join(", ")),
        };
        files.extend(own);
        merge(&mut base, table);
        Ok(base)
    }

    /// `text` with the names of `design` in place of the board's placeholders. None of them needs quoting.
    pub fn fill(text: &str, design: &Design) -> String {
        text.replace("@NAME@", &design.card.name).replace("@CLOCK_HZ@", &format!("{:.0}", 1e6 * design.bus.clock_mhz))
    }
}

impl Litex {
    fn check(&self, bus: &BoardBus) -> Result<()> {
        ensure!(bus.address_width == 32, "bus.address_width: a LiteX system has addresses of 32 bits");
        for name in ["clock", "a", "ba", "dq", "ras_n", "cas_n", "we_n", "dm"] {
            ensure!(self.sdram_pins.contains_key(name), "litex.sdram_pins.{name} is missing");
        }
        let Pins { oscillator, tx, rx, reset, high } = &self.pins;
        let pins = [oscillator, tx, rx, &self.io_standard, &self.sdram].into_iter().chain(reset).chain(high);
        let is_plain =
            |text: &&String| text.chars().all(|letter| letter.is_ascii_alphanumeric() || " _".contains(letter));
        let odd = pins.chain(self.sdram_pins.iter().flat_map(|(name, pins)| [name, pins])).find(|text| !is_plain(text));
        odd.map_or(Ok(()), |odd| bail!("litex: {odd:?} is no name of a pin, a standard or a chip"))
    }
}

fn own_files(name: &Path) -> Result<BTreeMap<String, String>> {
    let file_name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    if let Some(folder) = BUILT_IN.dirs().find(|folder| folder.path().as_os_str() == name) {
        let text = |file: &include_dir::File| file.contents_utf8().unwrap_or_default().to_owned();
        return Ok(folder.files().map(|file| (file_name(file.path()), text(file))).collect());
    }
    let entries = fs::read_dir(name).with_context(|| {
        format!("{} is no folder, and none of the boards {}", name.display(), Board::names().join(", "))
    })?;
    let is_ours = |path: &PathBuf| {
        file_name(path) == FILE
            || ["tcl", "xdc", "dtso", "bif"].iter().any(|ending| path.extension() == Some(ending.as_ref()))
    };
    let read =
        |path: PathBuf| Ok((file_name(&path), fs::read_to_string(&path).with_context(|| path.display().to_string())?));
    entries.flatten().map(|entry| entry.path()).filter(is_ours).map(read).collect()
}

fn merge(base: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (base.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(changes)) => merge(inner, changes),
            (_, change) => _ = base.insert(key, change),
        }
    }
}
