//! A Vivado project for a board, and its build where Vivado is at hand.

use anyhow::{Result, ensure};
use tilewright_design::Design;
use tilewright_eda::{Shares, Tool};
use tilewright_host::transport::{PCI_DEVICE, PCI_VENDOR};

use super::Arguments;
use super::hardware::Hardware;
use super::outcome::{Outcome, bitstream_name};
use crate::board::{Board, Vivado};
use crate::hardware_files::hardware;
use crate::progress::spinning;

const PROJECT: &str = include_str!("project.tcl");
const VIVADO_FLAGS: [&str; 6] = ["-mode", "batch", "-nojournal", "-notrace", "-source", "project.tcl"];
/// What Vivado replaces when it runs the script, beside the bitstream.
const VIVADO_WRITES: [&str; 4] = ["vivado", "vivado.log", "utilization.txt", "timing.txt"];

pub(super) fn project(
    design: &Design,
    board: &Board,
    vivado: &Vivado,
    built: &Hardware,
    arguments: &Arguments,
) -> Result<Outcome> {
    ensure!(
        board.files.contains_key("system.tcl"),
        "{}: a board for Vivado needs a system.tcl beside it",
        board.path.display()
    );
    let (folder, files) = (arguments.folder(design)?, project_files(design, board, vivado)?);
    let bitstream = bitstream_name(design);
    // Also if it is the user who will run Vivado, since the script asks nobody.
    let products = Vec::from_iter(VIVADO_WRITES.map(String::from).into_iter().chain([bitstream.clone()]));
    folder.check(&files, &products)?;

    let family = vivado.family.to_string();
    let mut outcome = Outcome::new(spinning("Synthesizing", || Shares::for_amd(built.rtl(), &family))?, board);
    if outcome.failure.is_some() {
        return Ok(outcome);
    }

    folder.check(&files, &products)?;
    // An earlier bitstream would be taken for that of these sources.
    if !folder.holds(&files) {
        folder.remove(&bitstream)?;
    }
    folder.write(&files)?;

    let Some(mut command) = Tool::Vivado.command().ok().filter(|_| !arguments.area_only) else {
        outcome.next_step = Some(format!("vivado {}", VIVADO_FLAGS.join(" ")));
        return Ok(outcome);
    };
    match spinning("Running Vivado", || Tool::Vivado.run(command.current_dir(&arguments.output).args(VIVADO_FLAGS))) {
        Ok(_) => outcome.bitstream = Some(arguments.output.join(&bitstream)),
        Err(error) => {
            folder.remove(&bitstream)?;
            outcome.failure = Some(format!("{error}\nIts log is {}.", arguments.output.join("vivado.log").display()));
        }
    }
    folder.adopt(&products)?;
    Ok(outcome)
}

/// The name and text of each file that Vivado needs.
fn project_files(design: &Design, board: &Board, vivado: &Vivado) -> Result<Vec<(String, String)>> {
    let (name, mut files) = (&design.card.name, hardware(design)?);
    if vivado.has_pcie_bridge {
        files.push((format!("{name}_msi.v"), tilewright_hdl::msi_adapter(name)?.verilog));
    }
    files.extend(board.files.iter().map(|(file, text)| (file.clone(), Board::fill(text, design))));
    let is_source = |file: &&String| [".v", ".sv", ".mem"].iter().any(|ending| file.ends_with(ending));
    let list =
        |files: Vec<&String>| format!("[list {}]", Vec::from_iter(files.into_iter().map(|file| word(file))).join(" "));
    let names = files.iter().map(|(file, _)| file);
    let variables = [
        ("name", word(name)),
        ("part", word(&board.facts.part)),
        ("board_part", word(vivado.board_part.as_deref().unwrap_or_default())),
        ("clock_mhz", design.bus.clock_mhz.to_string()),
        ("address_width", design.card.address_bits.to_string()),
        ("pci_vendor", format!("{PCI_VENDOR:04X}")),
        ("pci_device", format!("{PCI_DEVICE:04X}")),
        ("sources", list(names.clone().filter(is_source).collect())),
        ("constraints", list(names.filter(|file| file.ends_with(".xdc")).collect())),
    ];
    let variables = String::from_iter(variables.map(|(variable, value)| format!("set {variable} {value}\n")));
    files.push(("project.tcl".into(), PROJECT.replacen("# VARIABLES\n", &variables, 1)));
    Ok(files)
}

/// One word of Tcl, in which nothing is substituted.
fn word(text: &str) -> String {
    let escaped = text.encode_utf16().map(|unit| match u8::try_from(unit).map(char::from) {
        Ok(letter) if letter.is_ascii_alphanumeric() || "_.:-".contains(letter) => letter.to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}
