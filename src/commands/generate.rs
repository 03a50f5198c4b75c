//! `tilewright generate`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tilewright_design::Kernel;
use tilewright_hdl::files;

use super::Report;
use crate::arguments::DesignArguments;
use crate::hardware_files::hardware;
use crate::output_folder::OutputFolder;
use crate::target::{Target, TargetArguments};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    #[command(flatten)]
    target: TargetArguments,
    /// The folder to write the files in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn generate(arguments: &Arguments) -> Result<Report> {
    let Target { design, notes: of_board, .. } = arguments.target.suit(arguments.design.load()?)?;
    let mut texts = if design.kernel == Kernel::Unwritten { Vec::new() } else { hardware(&design)? };
    let (folder, mut kept) = (OutputFolder::new(&arguments.output, &arguments.design.design, &design)?, Vec::new());
    if let Some(text) = files::hls_skeleton(&design) {
        // The skeleton is there to be edited, so that is no reason to hold back the other files.
        let name = format!("{}_skeleton.cpp", design.card.name);
        if folder.is_free(&name)? || folder.holds(&[(name.clone(), &text)]) {
            texts.push((name, text));
        } else {
            kept.push(arguments.output.join(name).display().to_string());
        }
    }

    let paths = folder.write(&texts)?;
    let notes =
        kept.iter().map(|path| format!("kept {path}, which has been edited; move it away to get a new skeleton"));
    Ok(Report::new(
        paths.iter().map(|path| format!("wrote {path}")).chain(notes).chain(of_board).collect(),
        json!({ "top": design.card.name, "files": paths, "kept": kept }),
    ))
}
