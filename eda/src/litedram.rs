//! LiteDRAM's memory controller, as a model to simulate.

use std::fs;

use crate::error::At;
use crate::{EdaError, Library, Model, Port, Rtl, Sources, Tool, cache};

const SCRIPT: &str = include_str!("litedram.py");

/// The inputs of the model, each with its width. They are those of an AXI4 port's requests, after `port_`.
const INPUTS: [(&str, u32); 8] = [
    ("ar_valid", 1),
    ("ar_addr", 32),
    ("ar_len", 8),
    ("aw_valid", 1),
    ("aw_addr", 32),
    ("aw_len", 8),
    ("w_valid", 1),
    ("w_last", 1),
];
const OUTPUTS: [&str; 5] = ["ar_ready", "aw_ready", "w_ready", "r_valid", "b_valid"];

/// The timing of LiteDRAM's DDR3 controller on an AXI4 bus of `bus_bits`, whose manager is always ready for R and B.
/// `on_build` is called first if it is not in the cache.
///
/// Its reset is `sys_rst`, and its other ports are called `port_ar_valid` and so on. It has no data. After a cycle, its
/// outputs are what they were in that cycle.
pub fn litedram(bus_bits: u32, on_build: impl FnOnce()) -> Result<Library, EdaError> {
    let bits = bus_bits.to_string();
    let folder = cache::entry("controllers", &[&Tool::Litex.version()?, SCRIPT, &bits], |folder| {
        // Under its own name, the script would hide the package that it imports.
        cache::write(folder, "controller.py", SCRIPT)?;
        let verilog = Tool::Litex.run(Tool::Litex.command()?.current_dir(folder).args(["controller.py", &bits]))?;
        cache::write(folder, "litedram.v", verilog)
    })?;
    let path = folder.join("litedram.v");
    let verilog = fs::read_to_string(&path).at(&path)?;

    let port = |name: &str, bits, is_input| Port { name: format!("port_{name}"), bits, is_input };
    let mut ports = vec![Port { name: "sys_rst".into(), bits: 1, is_input: true }];
    ports.extend(INPUTS.map(|(name, bits)| port(name, bits, true)));
    ports.extend(OUTPUTS.map(|name| port(name, 1, false)));
    let rtl = Rtl { top: "litedram", verilog: &verilog, sources: &Sources::default() };
    Model { rtl, clock: "sys_clk", ports: &ports, recording: None, is_optimized: true }.build(on_build)
}
