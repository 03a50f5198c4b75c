//! `tilewright generate`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use tilewright_design::{Design, Kernel};
use tilewright_hdl::files;

use super::Report;
use crate::arguments::DesignArguments;
use crate::output_file::write_all;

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

    let is_source = |path: &Path| {
        let sources = design.kernel.verilog().into_iter().flat_map(|kernel| &kernel.files.files);
        path.canonicalize()
            .is_ok_and(|path| sources.flat_map(|source| source.canonicalize()).any(|source| source == path))
    };
    for path in texts.iter().map(|(name, _)| arguments.output.join(name)) {
        ensure!(!is_source(&path), "{} is one of the kernel's sources; generate into another folder", path.display());
    }
    let paths = write_all(&arguments.output, &texts)?;
    Ok(Report::new(
        paths.iter().map(|path| format!("wrote {path}")).collect(),
        json!({ "top": design.card.name, "files": paths }),
    ))
}

/// The name and text of each file. Together they need nothing outside their folder.
fn hardware(design: &Design) -> Result<Vec<(String, String)>> {
    let name = &design.card.name;
    let kernel = design.kernel.verilog().map(|kernel| kernel.synthesized()).transpose()?;
    let mut verilog = vec![(format!("{name}.v"), tilewright_hdl::generate(design)?.verilog)];
    verilog.extend(kernel.as_ref().map(|sources| (format!("{name}_sources.sv"), sources.portable_text())));
    let data = Vec::from_iter(kernel.into_iter().flat_map(|sources| sources.data));
    let models =
        Some((format!("{name}_models.v"), tilewright_hdl::core_models(design)?)).filter(|(_, text)| !text.is_empty());

    let [verilog_names, data_names] =
        [&verilog, &data].map(|files| Vec::from_iter(files.iter().map(|(name, _)| name.as_str())));
    let core = files::fusesoc_core(design, &verilog_names, &data_names, models.as_ref().map(|(name, _)| name.as_str()));
    let others = [("h", files::c_header(design)), ("rdl", files::system_rdl(design)), ("core", core)];
    Ok(verilog
        .into_iter()
        .chain(data)
        .chain(models)
        .chain(others.map(|(extension, text)| (format!("{name}.{extension}"), text)))
        .collect())
}
