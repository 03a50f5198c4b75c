//! What a `window` module goes through, as a whole kernel and as a stage among formulas.

use tilewright_eda::Port;
use tilewright_model::{Card, Operand};

use super::interface::Interface;
use super::sources::VerilogKernel;
use super::wiring::Matcher;
use super::{latency, ports};
use crate::Attachment;
use crate::error::Invalid;

/// Verilog promises vectors of this width, and no more.
const MAX_WINDOW_BITS: u64 = 1 << 16;

pub(super) fn check_width(key: &str, operand: &Operand, lanes: u32) -> Result<(), Invalid> {
    let bits = ports::window_bits(operand, operand.format.element_bytes().unwrap_or(0), lanes);
    if bits > MAX_WINDOW_BITS {
        let problem = format!(
            "its window of {lanes} lanes is {bits} bits wide, and the limit is {MAX_WINDOW_BITS}; use fewer lanes, or the memory interface"
        );
        return Err(Invalid::new(key, problem));
    }
    Ok(())
}

/// Gives each of `ports` its role.
pub(super) fn connect(
    kernel: &mut VerilogKernel,
    ports: Vec<Port>,
    card: &mut Card,
    attachments: &[Attachment],
    lanes: u32,
) -> Result<(), Invalid> {
    let mut matcher = Matcher::new(&kernel.top, ports);
    ports::common(&mut matcher, card)?;
    ports::window(&mut matcher, card, attachments, lanes)?;
    kernel.wire(matcher, card, lanes)
}

/// Measures the latency, or holds the one that is `stated` against the module.
pub(super) fn settle_latency(
    kernel: &mut VerilogKernel,
    card: &Card,
    lanes: u32,
    stated: Option<u32>,
) -> Result<u32, Invalid> {
    let (latency, warning) = latency::check(kernel, card, lanes, stated)?;
    kernel.interface = Interface::Window { lanes, latency };
    kernel.warnings.extend(warning);
    Ok(latency)
}
