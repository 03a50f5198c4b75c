//! The files that stand for a design in somebody else's project.

use anyhow::Result;
use tilewright_design::Design;
use tilewright_hdl::files;

/// The name and text of each file. Together they need nothing outside their folder.
pub fn hardware(design: &Design) -> Result<Vec<(String, String)>> {
    let name = &design.card.name;
    let kernel = design.kernel.synthesized()?;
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
