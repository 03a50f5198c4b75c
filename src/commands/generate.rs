//! `tilewright generate`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Report;
use crate::arguments::DesignArguments;
use crate::output_file::OutputFile;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    /// The folder to write NAME.v in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn generate(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load()?;
    let circuit = tilewright_hdl::generate(&design)?;
    let path = arguments.output.join(format!("{}.v", circuit.top));
    let is_source = |source: &PathBuf| {
        source.canonicalize().is_ok_and(|source| path.canonicalize().is_ok_and(|path| path == source))
    };
    ensure!(
        !design.kernel.sources().iter().any(is_source),
        "{} is one of the kernel's sources; generate into another folder",
        path.display()
    );

    fs::create_dir_all(&arguments.output)
        .with_context(|| format!("{}: cannot make the folder", arguments.output.display()))?;
    let mut file = OutputFile::create(&path)?;
    file.draft.write_all(circuit.verilog.as_bytes()).with_context(|| path.display().to_string())?;
    file.commit()?;
    Ok(Report::new(
        vec![format!("wrote {}", path.display())],
        json!({ "top": circuit.top, "files": [path.to_string_lossy()] }),
    ))
}
