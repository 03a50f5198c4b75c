//! A FuseSoC core description.

use tilewright_design::Design;

use super::banner::banner;

/// A core of the files `verilog`, which read the files `data`. Its `lint` target adds `models` of AMD's cores.
/// Every file name is made of a design's names, so none needs quoting.
pub fn fusesoc_core(design: &Design, verilog: &[&str], data: &[&str], models: Option<&str>) -> String {
    let name = &design.card.name;
    let source = |file: &&str| {
        format!(
            "      - {file}: {{file_type: {}}}\n",
            if file.ends_with(".sv") { "systemVerilogSource" } else { "verilogSource" }
        )
    };
    let sources: String = verilog
        .iter()
        .map(source)
        .chain(data.iter().map(|file| format!("      - {file}: {{file_type: user, copyto: {file}}}\n")))
        .collect();
    let (model_set, lint_sets) = models
        .map_or((String::new(), "rtl"), |file| (format!("  models:\n    files:\n{}", source(&file)), "rtl, models"));
    // A user's kernel is not held to our lint.
    let options =
        if design.kernel.modules().next().is_some() { "--no-timing, -Wno-fatal" } else { "-Wall, -Wno-DECLFILENAME" };
    format!(
        "CAPI=2:
# {}

name: \"::{name}:0\"
description: A tiling DMA engine with its kernel

filesets:
  rtl:
    files:
{sources}{model_set}
targets:
  default:
    filesets: [rtl]
    toplevel: \"{name}\"
  lint:
    filesets: [{lint_sets}]
    toplevel: \"{name}\"
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [{options}]
",
        banner(design)
    )
}
