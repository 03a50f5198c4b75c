//! Area and clock rate, by configuration and by example.

use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::Result;

use crate::kernels::{EXAMPLES, label};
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

/// Only these are placed and routed, which takes minutes each.
const ROUTED: [&str; 4] = ["`engine.toml`", "simplex", "256-bit bus", "512-bit bus"];
const ECP5: &str = "--part=ecp5-85f";

fn row(name: &str, design: &Path, flags: &[&str]) -> Result<String> {
    let report = json_of(tilewright().arg("synth").arg(design).args(flags))?;
    let area = ["lut", "ff", "bram", "dsp"].map(|key| number(&report, key).to_string()).join(" | ");
    Ok(format!("{name} | {area} | {}", report["fmax_mhz"].as_f64().map_or(String::new(), |mhz| format!("{mhz:.1}"))))
}

pub fn area() -> Result<String> {
    let (folder, engine) = (tempfile::tempdir()?, fs::read_to_string(in_project("benches/engine.toml"))?);
    let mut designs = Vec::new();
    for (index, (name, from, to)) in CONFIGURATIONS.into_iter().enumerate() {
        anyhow::ensure!(engine.contains(from), "engine.toml has no {from:?}");
        let path = folder.path().join(format!("{index}.toml"));
        fs::write(&path, engine.replacen(from, to, 1))?;
        designs.push((
            name.to_owned(),
            path,
            if ROUTED.contains(&name) { vec![ECP5] } else { vec![ECP5, "--area-only"] },
        ));
    }
    designs.push((
        "`engine.toml` on AMD 7 series, in LUT6".into(),
        in_project("benches/engine.toml"),
        vec!["--part=xc7"],
    ));
    designs.extend(
        EXAMPLES.map(|(example, ..)| (label(example), in_project(&format!("examples/{example}.toml")), vec![ECP5])),
    );

    // The tools use one core each.
    let mut rows = Vec::from_iter(designs.iter().map(|_| Ok(String::new())));
    let queue = Mutex::new(designs.iter().zip(&mut rows));
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                std::iter::from_fn(next).for_each(|((name, path, flags), result)| *result = row(name, path, flags))
            });
        }
    });
    let rows: Vec<_> = rows.into_iter().collect::<Result<_>>()?;
    let (configurations, examples) = rows.split_at(CONFIGURATIONS.len() + 1);
    let columns = "LUT4 | Flip-flops | Block RAMs | Multipliers | MHz";
    Ok(table(&format!("Engine | {columns}"), configurations.to_vec())
        + "\n"
        + &table(&format!("Example, with its kernel | {columns}"), examples.to_vec()))
}
