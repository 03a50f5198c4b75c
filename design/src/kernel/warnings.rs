//! What becomes of Verilator's warnings on a kernel.

use tilewright_eda::Warning;

use super::literal::Literals;
use super::{FloatCore, KernelTable};
use crate::error::Invalid;

/// More than this hide the first, which is often the cause of the rest.
const MOST_SHOWN: usize = 10;

/// Refuses a value of the design file that the kernel would not get.
pub(super) fn check_values_hold(table: &KernelTable, warning: &Warning) -> Result<(), Invalid> {
    let named = |values: &Literals, quoted: fn(&str) -> String| {
        values.iter().flatten().map(|(name, _)| name).find(|name| warning.message.starts_with(&quoted(name))).cloned()
    };
    let place = format!("{}:{}", warning.file, warning.line);
    if let Some(name) = named(&table.parameters, |name| format!("Operator VAR '{name}' expects")) {
        return Err(Invalid::new(
            format!("kernel.parameters.{name}"),
            format!("the value does not fit the parameter at {place}"),
        ));
    }
    // Verilator 5.006 lets the source's value win. Later versions keep ours, and warn in other words.
    match named(&table.defines, |name| format!("Redefining existing define: '{name}'")) {
        Some(name) => Err(Invalid::new(
            format!("kernel.defines.{name}"),
            format!("it would have no effect, since {place} defines it again; put that inside `ifndef {name}"),
        )),
        None => Ok(()),
    }
}

/// Whether it is about a pin that one of `cores` may well lack. Its stub has every pin that such a core can have.
pub(super) fn is_about_a_core(warning: &Warning, cores: &[FloatCore]) -> bool {
    let mut pins = cores.iter().flat_map(FloatCore::ports);
    warning.code == "PINMISSING" && pins.any(|pin| warning.message.ends_with(&format!("'{}'", pin.name)))
}

/// The lines to show. A tool that writes Verilog, such as Vitis or Rust-HDL, cuts off bits on purpose all the time.
pub(super) fn shown(mut warnings: Vec<Warning>, is_generated: bool) -> Vec<String> {
    warnings.retain(|warning| !(is_generated && warning.is_about_width()));
    warnings.sort_by_key(Warning::is_about_width);
    let rest = warnings.len().checked_sub(MOST_SHOWN + 1).map(|more| format!("and {} more", more + 1));
    warnings.iter().take(MOST_SHOWN).map(Warning::to_string).chain(rest).collect()
}
