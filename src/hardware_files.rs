//! The files that stand for a design in somebody else's project.

use std::path::Path;

use anyhow::{Result, ensure};
use tilewright_design::Design;
use tilewright_hdl::files;

use crate::output_file::write_all;

/// The name and text of each file. Together they need nothing outside their folder.
pub fn hardware(design: &Design) -> Result<Vec<(String, String)>> {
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

/// Writes all or none of `files` into `folder`, and never over a source of the kernel. Returns their paths.
pub fn write<T: AsRef<[u8]>>(design: &Design, folder: &Path, files: &[(String, T)]) -> Result<Vec<String>> {
    let is_source = |path: &Path| {
        let sources = design.kernel.verilog().into_iter().flat_map(|kernel| &kernel.files.files);
        path.canonicalize()
            .is_ok_and(|path| sources.flat_map(|source| source.canonicalize()).any(|source| source == path))
    };
    for path in files.iter().map(|(name, _)| folder.join(name)) {
        ensure!(!is_source(&path), "{} is one of the kernel's sources; name another folder", path.display());
    }
    write_all(folder, files)
}
