//! Area and clock rate, by configuration and by example.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::kernels::{EXAMPLES, FORMULAS, label};
use crate::support::{in_project, json_of, number, table, tilewright};

/// A name, and the change to `benches/engine.toml`.
const CONFIGURATIONS: [(&str, &str, &str); 9] = [
    ("`engine.toml`", "", ""),
    ("simplex", "\"double\"", "\"simplex\""),
    ("duplex", "\"double\"", "\"duplex\""),
    ("no halo reuse", "[tiling]", "[tiling]\nreuse_halos = false"),
    ("reflect padding", "[input.src]", "[input.src]\npadding = \"reflect\""),
    ("32-bit sizes, 64-bit addresses", "32\n\n[limits]\nsize_bits = 16", "64\n\n[limits]\nsize_bits = 32"),
    ("32-bit bus", "data_width = 64", "data_width = 32"),
    ("256-bit bus", "data_width = 64", "data_width = 256"),
    ("512-bit bus", "data_width = 64", "data_width = 512"),
];

/// Of those and of the formulas, only these are placed and routed, which takes minutes each.
const ROUTED: [&str; 6] = ["`engine.toml`", "simplex", "256-bit bus", "512-bit bus", "`harris`", "`camera`"];
const ECP5: &str = "--part=ecp5-85f";

fn row(name: &str, design: &Path, flags: &[&str]) -> Result<String> {
    let report = json_of(tilewright().arg("synth").arg(design).args(flags))?;
    let area = ["lut", "ff", "bram", "dsp"].map(|key| number(&report, key).to_string()).join(" | ");
    Ok(format!("{name} | {area} | {}", report["fmax_mhz"].as_f64().map_or(String::new(), |mhz| format!("{mhz:.1}"))))
}

/// Each with its name, and whether it is routed. Those that are not files of the project are put in `folder`.
pub fn designs_for_ecp5(folder: &Path) -> Result<Vec<(String, PathBuf, bool)>> {
    let (engine, mut designs) = (fs::read_to_string(in_project("benches/engine.toml"))?, Vec::new());
    for (index, (name, from, to)) in CONFIGURATIONS.into_iter().enumerate() {
        anyhow::ensure!(engine.contains(from), "engine.toml has no {from:?}");
        let path = folder.join(format!("{index}.toml"));
        fs::write(&path, engine.replacen(from, to, 1))?;
        designs.push((name.to_owned(), path, ROUTED.contains(&name)));
    }
    let example = |name: &str, is_routed| (label(name), in_project(&format!("examples/{name}.toml")), is_routed);
    designs.extend(EXAMPLES.map(|(name, ..)| example(name, true)));
    designs.extend(FORMULAS.map(|(name, ..)| example(name, ROUTED.contains(&label(name).as_str()))));
    Ok(designs)
}

pub fn area() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let rows = designs_for_ecp5(folder.path())?
        .into_par_iter()
        .with_max_len(1)
        .map(|(name, path, is_routed)| row(&name, &path, if is_routed { &[ECP5] } else { &[ECP5, "--area-only"] }));
    let mut rows: Vec<_> = rows.collect::<Result<_>>()?;
    let on_amd = row("`engine.toml` on AMD 7 series, in LUT6", &in_project("benches/engine.toml"), &["--part=xc7"])?;
    rows.insert(CONFIGURATIONS.len(), on_amd);
    let (configurations, examples) = rows.split_at(CONFIGURATIONS.len() + 1);
    let columns = "LUT4 | Flip-flops | Block RAMs | Multipliers | MHz";
    Ok(table(&format!("Engine | {columns}"), configurations.to_vec())
        + "\n"
        + &table(&format!("Example, with its kernel | {columns}"), examples.to_vec()))
}
