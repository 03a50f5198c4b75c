//! Measures every figure of `docs/performance.md`, and writes it there.
//!
//! `cargo bench --bench figures -- peers simulator` measures only the sections that it names.

mod area;
mod blocks;
mod chart;
mod driver;
mod formulas;
mod kernels;
mod peers;
mod prediction;
mod simulator;
mod support;
mod wide;

use std::{env, fs};

use anyhow::{Context, Result};
use support::in_project;

type Measure = fn() -> Result<String>;

const SECTIONS: [(&str, Measure); 21] = [
    ("peers", peers::against_the_peers),
    ("shapes", peers::other_shapes),
    ("litedram", peers::on_litedram),
    ("blocks", blocks::on_each_memory),
    ("strips", blocks::strips),
    ("schemes", wide::schemes),
    ("wide", wide::wide_buses_and_small_jobs),
    ("kernels", kernels::kernels),
    ("formulas", formulas::examples),
    ("fusion", formulas::fusion),
    ("lanes", formulas::lanes),
    ("aetherling", formulas::against_aetherling),
    ("by-hand", formulas::against_hand_written),
    ("interfaces", kernels::command_and_library),
    ("simulator", simulator::simulator),
    ("noise", kernels::check_for_noise),
    ("driver", driver::driver),
    ("prediction", prediction::prediction),
    ("rams", prediction::block_rams),
    ("tuning", prediction::tuning),
    ("area", area::area),
];

fn main() -> Result<()> {
    let wanted = Vec::from_iter(env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    if let Some(unknown) = wanted.iter().find(|wanted| SECTIONS.iter().all(|(name, _)| name != wanted)) {
        anyhow::bail!("there is no section {unknown}");
    }
    for (name, measure) in
        SECTIONS.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        let figures = measure().with_context(|| format!("section {name}"))?;
        println!("{figures}");
        replace_section(name, &figures)?;
    }
    Ok(())
}

fn replace_section(name: &str, figures: &str) -> Result<()> {
    let path = in_project("docs/performance.md");
    let (page, [start, end]) = (fs::read_to_string(&path)?, ["", "/"].map(|slash| format!("<!-- {slash}{name} -->\n")));
    let missing = || format!("{} has no section {name}", path.display());
    let ((before, _), (_, after)) =
        (page.split_once(&start).with_context(missing)?, page.split_once(&end).with_context(missing)?);
    Ok(fs::write(&path, [before, &start, figures, &end, after].concat())?)
}
