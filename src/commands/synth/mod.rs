//! `tilewright synth`.

mod arguments;
mod hardware;
mod outcome;
mod vivado;

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tilewright_design::Design;
use tilewright_eda::{Part, Rtl, Soc, Synthesis, Tool};

pub use self::arguments::Arguments;
use self::hardware::Hardware;
use self::outcome::{Outcome, Shortage, bitstream_name, timing_lines};
use super::Report;
use crate::board::{Board, Litex};
use crate::hardware_files::hardware;
use crate::progress::spinning;
use crate::target::Choices;

/// What the open tools leave in a board's folder, beside the bitstream and the contents of LiteX's ROMs.
const OPEN_TOOLS_WRITE: [&str; 5] = ["yosys.log", "system/soc.py", "system/soc.json", "system/soc.v", "system/soc.lpf"];

pub fn synth(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load()?;
    let Some(name) = &arguments.board else {
        return for_part(&design, arguments.part.expect("clap asks for a part or a board"), arguments);
    };
    let board = Board::load(name)?;
    let mut choices = Choices::on(&board, design, board.memory())?;
    loop {
        let design = choices.current();
        let hardware = Hardware::new(design, tilewright_hdl::generate(design)?)?;
        let outcome = match (&board.facts.litex, &board.facts.vivado) {
            (Some(litex), _) => with_open_tools(&choices, &board, litex, &hardware, arguments)?,
            (_, vivado) => {
                vivado::project(design, &board, vivado.as_ref().expect("a board has a flow"), &hardware, arguments)?
            }
        };
        // Only now are the kernel's RAM and the logic known.
        match outcome.shortage.filter(|_| choices.can_shrink()) {
            Some(Shortage::BlockRams(excess)) => choices.save_block_rams(excess)?,
            Some(Shortage::Logic) => choices.save_logic()?,
            None => return Ok(outcome.report(&choices, &board, hardware.note, arguments)),
        }
    }
}

fn for_part(design: &Design, part: Part, arguments: &Arguments) -> Result<Report> {
    let routes = part == Part::Ecp5_85f && !arguments.area_only;
    if routes {
        // Better known now than after a minute of synthesis.
        Tool::Nextpnr.find()?;
    }
    let hardware = Hardware::new(design, tilewright_hdl::generate_for_measurement(design)?)?;
    let harness = tilewright_hdl::timing_harness(&hardware.circuit)?;
    let harness = Rtl { top: &harness.top, verilog: &harness.verilog, ..hardware.rtl() };
    let synthesis = spinning("Synthesizing", || Synthesis::run(hardware.rtl(), harness, part))?;
    let timing = if routes { spinning("Placing and routing", || synthesis.route(arguments.seed))? } else { None };

    let mut lines = Vec::from_iter(synthesis.area.figures().map(|(name, count)| format!("{name:<13} {count}")));
    lines.extend(timing_lines(timing.as_ref()).into_iter().chain(hardware.note));
    let mut json = json!(synthesis.area);
    json["fmax_mhz"] = timing.as_ref().map(|timing| timing.fmax_mhz).into();
    json["critical_path"] = timing.as_ref().map(|timing| timing.critical_path.clone()).into();
    json["log"] = timing.map(|timing| timing.log.display().to_string()).into();
    Ok(Report::new(lines, json))
}

fn with_open_tools(
    choices: &Choices,
    board: &Board,
    litex: &Litex,
    built: &Hardware,
    arguments: &Arguments,
) -> Result<Outcome> {
    let design = choices.current();
    for tool in [Tool::Nextpnr, Tool::Ecppack].into_iter().filter(|_| !arguments.area_only) {
        tool.find()?;
    }
    let (folder, sources, bitstream) = (arguments.folder(design)?, hardware(design)?, bitstream_name(design));
    let of_routing = if arguments.area_only { Vec::new() } else { vec!["nextpnr.log".into(), bitstream.clone()] };
    folder.check(&sources, &[&OPEN_TOOLS_WRITE.map(String::from), &of_routing[..]].concat())?;

    let mut config = json!(litex);
    let ports = Vec::from_iter(built.circuit.ports.iter().map(|port| json!([port.name, port.bits, port.is_input])));
    (config["top"], config["ports"], config["part"]) = (json!(design.card.name), json!(ports), json!(board.facts.part));
    (config["data_width"], config["clock_mhz"]) = (json!(8 * design.card.word_bytes), json!(design.bus.clock_mhz));
    let soc = spinning("Synthesizing", || Soc::synthesize(built.rtl(), &board.facts.part, &format!("{config:#}")))?;

    let mut outcome = Outcome::new(soc.shares.clone(), board);
    if outcome.shortage.is_some() && choices.can_shrink() {
        return Ok(outcome);
    }
    let texts =
        sources.into_iter().chain(soc.files.iter().map(|(name, text)| (format!("system/{name}"), text.clone())));
    let mut files = Vec::from_iter(texts.map(|(name, text)| (name, text.into_bytes())));
    let sources_change = !folder.holds(&files);
    files.push(log(&soc.shares.log)?);
    folder.check(&files, &of_routing)?;
    if outcome.failure.is_none() && !arguments.area_only {
        let routed = spinning("Placing and routing", || soc.route(arguments.seed))?;
        files.push(log(&routed.timing.log)?);
        outcome.check_timing(routed.timing.clone(), design);
        if outcome.failure.is_none() {
            outcome.bitstream = Some(arguments.output.join(&bitstream));
            files.push((bitstream.clone(), spinning("Packing", || routed.pack())?));
        }
    }
    // An earlier bitstream would be taken for that of these sources.
    if outcome.bitstream.is_none() && (sources_change || outcome.failure.is_some()) {
        folder.remove(&bitstream)?;
    }
    folder.write(&files)?;
    Ok(outcome)
}

fn log(path: &Path) -> Result<(String, Vec<u8>)> {
    Ok((path.file_name().unwrap_or_default().display().to_string(), std::fs::read(path)?))
}
