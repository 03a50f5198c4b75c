//! What this crate makes, and why it may not.

use tilewright_design::Port;
use tilewright_rtl::{NameClash, Netlist};

/// Verilog, with the ports of its top module.
#[derive(Clone, Debug)]
pub struct Circuit {
    /// The top module's name.
    pub top: String,
    /// The top module's ports, the clock first.
    pub ports: Vec<Port>,
    /// Every module.
    pub verilog: String,
}

/// Why a design has no Verilog.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum HdlError {
    #[error(
        "the design's names make `{0}` stand for two things in one module; rename the design, an operand or an axis"
    )]
    NameClash(String),
    #[error(
        "kernel.sources is missing; `tilewright generate` writes a C++ function from which Vitis HLS can make them"
    )]
    Unwritten,
}

impl Circuit {
    pub(crate) fn print(netlist: &Netlist) -> Result<Self, HdlError> {
        let verilog = netlist.verilog().map_err(|NameClash(name)| HdlError::NameClash(name))?;
        let ports = netlist.ports().iter().map(|port| Port {
            name: port.name.clone(),
            bits: port.bits,
            is_input: port.is_input,
        });
        Ok(Self { top: netlist.top().into(), ports: ports.collect(), verilog })
    }
}
