//! The attributes from which Vivado's block designs learn a module's interfaces (UG994).

use tilewright_design::Bus;
use tilewright_rtl::Port;

pub(crate) fn vivado_attributes(port: &Port, bus: &Bus) -> Option<String> {
    let info = match (port.name.as_str(), &port.interface) {
        (name, Some(axi)) => format!("interface:aximm:1.0 {axi} {}", name[axi.len() + 1..].to_uppercase()),
        ("aclk", _) => "signal:clock:1.0 aclk CLK".into(),
        ("aresetn", _) => "signal:reset:1.0 aresetn RST".into(),
        ("irq", _) => "signal:interrupt:1.0 irq INTERRUPT".into(),
        _ => return None,
    };
    let parameters = parameters(&port.name, bus).map(|text| format!(", X_INTERFACE_PARAMETER = \"{text}\""));
    Some(format!("X_INTERFACE_INFO = \"xilinx.com:{info}\"{}", parameters.unwrap_or_default()))
}

/// Those of an interface stand at its first port.
fn parameters(port: &str, Bus { max_burst, outstanding, .. }: &Bus) -> Option<String> {
    Some(match port {
        "aclk" => "ASSOCIATED_BUSIF m_axi:s_axil, ASSOCIATED_RESET aresetn".into(),
        "aresetn" => "POLARITY ACTIVE_LOW".into(),
        "irq" => "SENSITIVITY LEVEL_HIGH".into(),
        "s_axil_awaddr" => "PROTOCOL AXI4LITE".into(),
        "m_axi_awid" => format!(
            "PROTOCOL AXI4, SUPPORTS_NARROW_BURST 0, MAX_BURST_LENGTH {max_burst}, NUM_READ_OUTSTANDING {outstanding}, NUM_WRITE_OUTSTANDING {outstanding}"
        ),
        _ => return None,
    })
}
