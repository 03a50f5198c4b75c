//! The attributes from which Vivado's block designs learn a module's interfaces (UG994).

use tilewright_design::{Bus, Design};

use crate::Circuit;

pub(crate) fn with_vivado_attributes(circuit: &Circuit, design: &Design) -> String {
    // The top module comes first, and declares its ports in order.
    let mut ports = circuit.ports.iter().peekable();
    let lines = circuit.verilog.split_inclusive('\n').map(|line| {
        let is_declaration = line.trim_start().starts_with("input ") || line.trim_start().starts_with("output ");
        let port = ports.next_if(|port| is_declaration && line.ends_with(&format!(" {};\n", port.name)));
        let Some((info, parameters)) = port.and_then(|port| attributes(&port.name, &design.bus)) else {
            return line.into();
        };
        let parameters =
            parameters.map(|parameters| format!(", X_INTERFACE_PARAMETER = \"{parameters}\"")).unwrap_or_default();
        format!("    (* X_INTERFACE_INFO = \"xilinx.com:{info}\"{parameters} *)\n{line}")
    });
    lines.collect()
}

fn attributes(port: &str, bus: &Bus) -> Option<(String, Option<String>)> {
    let Bus { max_burst, outstanding, .. } = bus;
    let parameters = match port {
        "aclk" => Some("ASSOCIATED_BUSIF m_axi:s_axil, ASSOCIATED_RESET aresetn".into()),
        "aresetn" => Some("POLARITY ACTIVE_LOW".into()),
        "irq" => Some("SENSITIVITY LEVEL_HIGH".into()),
        "s_axil_awaddr" => Some("PROTOCOL AXI4LITE".into()),
        "m_axi_araddr" => Some(format!(
            "PROTOCOL AXI4, SUPPORTS_NARROW_BURST 0, MAX_BURST_LENGTH {max_burst}, NUM_READ_OUTSTANDING {outstanding}, NUM_WRITE_OUTSTANDING {outstanding}"
        )),
        _ => None,
    };
    let info = match port.rsplit_once('_') {
        Some((interface @ ("m_axi" | "s_axil"), signal)) => {
            format!("interface:aximm:1.0 {interface} {}", signal.to_uppercase())
        }
        _ => [
            ("aclk", "signal:clock:1.0 aclk CLK"),
            ("aresetn", "signal:reset:1.0 aresetn RST"),
            ("irq", "signal:interrupt:1.0 irq INTERRUPT"),
        ]
        .into_iter()
        .find(|(name, _)| *name == port)?
        .1
        .into(),
    };
    Some((info, parameters))
}
