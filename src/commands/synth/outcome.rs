//! What a build for a board came to, and what to do about it.

use std::path::PathBuf;

use serde_json::json;
use tilewright_design::Design;
use tilewright_eda::{Shares, Timing};

use super::Arguments;
use crate::board::Board;
use crate::commands::Report;
use crate::measured::percent;
use crate::target::{Choices, block_json};

pub(super) struct Outcome {
    shares: Shares,
    timing: Option<Timing>,
    pub bitstream: Option<PathBuf>,
    /// The command that is left to run before there is a bitstream.
    pub next_step: Option<String>,
    pub failure: Option<String>,
    pub shortage: Option<Shortage>,
}

/// What the part lacks, if a smaller block could mend that.
#[derive(Clone, Copy)]
pub(super) enum Shortage {
    BlockRams(u64),
    Logic,
}

pub(super) fn bitstream_name(design: &Design) -> String {
    format!("{}.bit", design.card.name)
}

pub(super) fn timing_lines(timing: Option<&Timing>) -> Vec<String> {
    let Some(Timing { fmax_mhz, critical_path, .. }) = timing else {
        return vec!["clock rate    not measured, since nothing was placed and routed".into()];
    };
    let path = critical_path
        .iter()
        .enumerate()
        .map(|(hop, name)| format!("{:<13} {name}", if hop == 0 { "critical path" } else { "" }));
    [format!("clock rate    up to {fmax_mhz:.1} MHz")].into_iter().chain(path).collect()
}

impl Outcome {
    /// It has failed if it does not fit.
    pub fn new(shares: Shares, board: &Board) -> Self {
        let figures = [shares.whole, board.facts.capacity, shares.kernel].map(|area| area.figures());
        let failure = (0..figures[0].len()).find_map(|kind| {
            let [(name, needed), (_, capacity), (_, of_kernel)] = figures.map(|figures| figures[kind]);
            let advice = match name {
                _ if 2 * of_kernel > needed => "make the kernel smaller, perhaps with fewer lanes",
                "block RAMs" => "take a smaller tile or scheme, as `tilewright tune --brams N` finds them",
                _ => "narrow bus.data_width or limits.size_bits, or pad with a constant",
            };
            (needed > capacity).then(|| {
                format!("the design needs {needed} {name}, and the part has {capacity}; {advice}, or use a larger part")
            })
        });
        let (whole, capacity) = (shares.whole, board.facts.capacity);
        let shortage = match () {
            _ if whole.dsp > capacity.dsp => None,
            _ if whole.lut > capacity.lut || whole.ff > capacity.ff => Some(Shortage::Logic),
            _ => (whole.bram > capacity.bram).then(|| Shortage::BlockRams(whole.bram - capacity.bram)),
        };
        Self { shares, timing: None, bitstream: None, next_step: None, failure, shortage }
    }

    pub fn check_timing(&mut self, timing: Timing, design: &Design) {
        let (reached, wanted) = (timing.fmax_mhz, design.bus.clock_mhz);
        if reached < wanted {
            let is_in_kernel = timing.critical_path.iter().any(|name| name.starts_with("engine.kernel."));
            self.failure = Some(format!(
                "the design reaches {reached:.1} MHz and its clock has {wanted}, so no bitstream was made; {}try another --seed, \
                or lower bus.clock_mhz in a board of your own",
                if is_in_kernel { "add a register to the kernel's part of the critical path, " } else { "" }
            ));
        }
        self.timing = Some(timing);
    }

    pub fn report(self, choices: &Choices, board: &Board, note: Option<String>, arguments: &Arguments) -> Report {
        let design = choices.current();
        let (Shares { whole, engine, kernel, .. }, facts, bus) = (self.shares, &board.facts, design.bus);
        let mut lines = vec![format!(
            "{}, at {} MHz, with {}-bit addresses and up to {} open bursts of {} beats",
            facts.title, bus.clock_mhz, design.card.address_bits, bus.outstanding, bus.max_burst
        )];
        let row = |name: &str, cells: [String; 6]| {
            format!("{name:<13}{}", String::from_iter(cells.map(|cell| format!("{cell:>9}"))))
        };
        lines.push(row("", ["engine", "kernel", "system", "all", "part", "used"].map(String::from)));
        let columns = [engine, kernel, whole - engine - kernel, whole, facts.capacity].map(|area| area.figures());
        for (kind, (name, _)) in whole.figures().into_iter().enumerate() {
            let [engine, kernel, system, all, part] = columns.map(|figures| figures[kind].1.to_string());
            lines.push(row(name, [engine, kernel, system, all, part, percent(columns[3][kind].1, columns[4][kind].1)]));
        }
        match facts.vivado {
            Some(_) => lines.push(
                "These are Yosys's figures, without AMD's blocks. Vivado writes its own into the .txt files.".into(),
            ),
            None => lines.extend(timing_lines(self.timing.as_ref())),
        }
        lines.extend(choices.note().into_iter().chain(note));

        let quoted = |path: &std::path::Path| shell_words::quote(&path.display().to_string()).into_owned();
        let design_path = quoted(&std::path::absolute(&arguments.design.design).unwrap_or_default());
        let load = facts.load.iter().map(|command| Board::fill(command, design).replace("@DESIGN@", &design_path));
        let mut commands = Vec::new();
        if self.bitstream.is_some() || self.next_step.is_some() {
            let folder = quoted(&std::path::absolute(&arguments.output).unwrap_or_default());
            commands.extend([format!("cd {folder}")].into_iter().chain(self.next_step).chain(load));
            lines.push(if self.bitstream.is_some() { "To load it:" } else { "To build and load it:" }.into());
            lines.extend(commands.iter().map(|command| format!("  {command}")));
        }

        let mut json = json!(whole);
        (json["engine"], json["kernel"], json["capacity"]) = (json!(engine), json!(kernel), json!(facts.capacity));
        (json["clock_mhz"], json["commands"]) = (bus.clock_mhz.into(), commands.into());
        (json["block"], json["block_is_shrunk"]) = (block_json(&design.card), choices.is_shrunk().into());
        json["fmax_mhz"] = self.timing.as_ref().map(|timing| timing.fmax_mhz).into();
        json["critical_path"] = self.timing.map(|timing| timing.critical_path).into();
        json["bitstream"] = self.bitstream.map(|path| path.display().to_string()).into();
        Report { lines, json, failure: self.failure }
    }
}
