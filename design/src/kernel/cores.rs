//! AMD's floating-point cores. They are encrypted, but Vitis describes each in a `*_ip.tcl` beside its Verilog.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use tilewright_eda::Port;

use super::files::files_in;
use crate::error::Invalid;
use crate::names;

/// A core that Tilewright has a model of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FloatCore {
    /// The module's name.
    pub module: String,
    /// What it computes.
    pub operation: FloatOperation,
    /// The width of an operand: 16, 32 or 64.
    pub bits: u32,
    /// The enabled cycles from operands to result.
    pub latency: u32,
}

/// What a [`FloatCore`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperation {
    /// `a + b`.
    Add,
    /// `a - b`.
    Subtract,
    /// Either, as its operation input says.
    AddOrSubtract,
    /// `a * b`.
    Multiply,
    /// The comparison that its operation input names.
    Compare,
}

impl FloatCore {
    /// Every port that it may have.
    pub(super) fn ports(&self) -> Vec<Port> {
        let result_bits = if self.operation == FloatOperation::Compare { 8 } else { self.bits };
        let channels =
            [("s_axis_a", self.bits), ("s_axis_b", self.bits), ("s_axis_operation", 8), ("m_axis_result", result_bits)];
        let signals = channels
            .into_iter()
            .flat_map(|(channel, bits)| [(format!("{channel}_tvalid"), 1), (format!("{channel}_tdata"), bits)]);
        let ports = signals.chain(["aclk", "aclken"].map(|name| (name.into(), 1)));
        ports.map(|(name, bits)| Port { is_input: !name.starts_with('m'), name, bits }).collect()
    }
}

pub(super) fn described_beside(sources: &[PathBuf]) -> Result<Vec<FloatCore>, Invalid> {
    let mut cores: Vec<FloatCore> = Vec::new();
    for folder in BTreeSet::from_iter(sources.iter().filter_map(|source| source.parent())) {
        for script in files_in(folder, &["_ip.tcl"])? {
            let text = fs::read_to_string(&script)
                .map_err(|error| Invalid::new("kernel.sources", format!("{}: {error}", script.display())))?;
            cores.extend(described_in(&text).filter(|core| cores.iter().all(|known| known.module != core.module)));
        }
    }
    Ok(cores)
}

fn described_in(script: &str) -> Option<FloatCore> {
    let setting = |key: &str| {
        script
            .split_whitespace()
            .skip_while(|word| !word.eq_ignore_ascii_case(key))
            .nth(1)
            .map(|word| word.trim_matches(['{', '}', '"']))
    };
    let operation = match (
        setting("CONFIG.operation_type")?,
        setting("CONFIG.add_sub_value"),
        setting("CONFIG.c_compare_operation"),
    ) {
        ("Add_Subtract", Some("Add"), _) => FloatOperation::Add,
        ("Add_Subtract", Some("Subtract"), _) => FloatOperation::Subtract,
        ("Add_Subtract", Some("Both"), _) => FloatOperation::AddOrSubtract,
        ("Multiply", ..) => FloatOperation::Multiply,
        ("Compare", _, Some("Programmable")) => FloatOperation::Compare,
        _ => return None,
    };
    let (_, bits) = [("Half", 16), ("Single", 32), ("Double", 64)]
        .into_iter()
        .find(|(name, _)| setting("CONFIG.a_precision_type") == Some(name))?;
    let module = setting("-module_name").filter(|module| names::is_plain(module))?;
    Some(FloatCore {
        module: module.into(),
        operation,
        bits,
        latency: setting("CONFIG.c_latency")?.parse::<u8>().ok()?.into(),
    })
}

pub(super) fn explain_missing(module: &str) -> String {
    let hint = if module.ends_with("_ip") || module.contains("_dsp_") {
        "; it looks like an AMD core. Those for floating-point add, subtract, multiply and compare are modelled when their \
        *_ip.tcl lies beside the sources. Any other needs a model in kernel.simulation_sources"
    } else {
        ""
    };
    format!("no source defines the module `{module}`{hint}")
}
