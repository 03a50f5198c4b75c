//! `tilewright synth`.

use anyhow::Result;
use serde_json::json;
use tilewright_eda::{Area, Part, Rtl, Synthesis, Tool};

use super::Report;
use crate::arguments::DesignArguments;
use crate::progress::spinning;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    design: DesignArguments,
    /// ecp5-85f for area and clock rate, or xc7 for area
    #[arg(long)]
    part: Part,
    /// The seed of place-and-route
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Skip place-and-route
    #[arg(long)]
    area_only: bool,
}

pub fn synth(arguments: &Arguments) -> Result<Report> {
    let design = arguments.design.load()?;
    let routes = arguments.part == Part::Ecp5_85f && !arguments.area_only;
    if routes {
        // Better known now than after a minute of synthesis.
        Tool::Nextpnr.find()?;
    }
    let circuit = tilewright_hdl::generate_for_measurement(&design)?;
    let harness = tilewright_hdl::timing_harness(&circuit)?;
    let mut sources = design.kernel.verilog().map(|kernel| kernel.synthesized()).transpose()?.unwrap_or_default();
    let models = tilewright_hdl::core_models(&design)?;
    sources.append(&models);
    let rtl = Rtl { top: &circuit.top, verilog: &circuit.verilog, sources: &sources };
    let harness = Rtl { top: &harness.top, verilog: &harness.verilog, ..rtl };
    let synthesis = spinning("Synthesizing", || Synthesis::run(rtl, harness, arguments.part))?;
    let timing = if routes { spinning("Placing and routing", || synthesis.route(arguments.seed))? } else { None };

    let Area { lut, ff, bram, dsp } = synthesis.area;
    let mut lines = vec![
        format!("LUTs         {lut}"),
        format!("flip-flops   {ff}"),
        format!("block RAMs   {bram} of 18 kbit"),
        format!("multipliers  {dsp}"),
    ];
    lines.push(match &timing {
        Some(timing) => {
            format!("clock rate   {:.1} MHz; the critical path is in {}", timing.fmax_mhz, timing.log.display())
        }
        None => "clock rate   not measured, since nothing was placed and routed".into(),
    });
    lines.extend(
        (!models.is_empty())
            .then(|| "These figures are with Tilewright's models in place of AMD's floating-point cores.".into()),
    );
    let (fmax_mhz, log) = timing.map(|timing| (timing.fmax_mhz, timing.log.display().to_string())).unzip();
    Ok(Report::new(lines, json!({ "lut": lut, "ff": ff, "bram": bram, "dsp": dsp, "fmax_mhz": fmax_mhz, "log": log })))
}
