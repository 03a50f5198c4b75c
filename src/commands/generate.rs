//! `tilewright generate`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tilewright_design::Kernel;
use tilewright_hdl::files;

use super::Report;
use crate::arguments::DesignArguments;
use crate::hardware_files::{self, hardware};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    /// The folder to write the files in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn generate(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load()?;
    let mut texts = if design.kernel == Kernel::Unwritten { Vec::new() } else { hardware(&design)? };
    texts.extend(files::hls_skeleton(&design).map(|text| (format!("{}_skeleton.cpp", design.card.name), text)));

    let paths = hardware_files::write(&design, &arguments.output, &texts)?;
    Ok(Report::new(
        paths.iter().map(|path| format!("wrote {path}")).collect(),
        json!({ "top": design.card.name, "files": paths }),
    ))
}
