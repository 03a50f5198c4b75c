//! A user's module with nothing around it, to find out what it does.

use super::{Library, Model};
use crate::{EdaError, Port, Rtl, Sources};

const WRAPPER: &str = "tilewright_kernel_alone";

/// A module of the user's, as it is instantiated.
#[derive(Clone, Copy, Debug)]
pub struct Module<'a> {
    /// What defines it.
    pub sources: &'a Sources,
    /// Its name.
    pub top: &'a str,
    /// Its parameters, each a name and a Verilog literal.
    pub parameters: &'a [(String, String)],
}

impl Module<'_> {
    /// A model whose ports are `ports`, in that order, except that the one at `clock` is driven by the model itself.
    /// After a cycle, its outputs are what a register would have taken at that cycle's edge.
    pub fn model(&self, ports: &[Port], clock: Option<usize>) -> Result<Library, EdaError> {
        // The wrapper has a clock even if the module has none, and its ports have names that C++ accepts.
        let numbered = |(index, port): (usize, &Port)| Port { name: format!("port{index}"), ..port.clone() };
        let outer = Vec::from_iter(ports.iter().enumerate().map(numbered));
        let (mut connections, mut samplers) = (Vec::new(), String::new());
        for (index, (inner, Port { name, bits, is_input })) in ports.iter().zip(&outer).enumerate() {
            let wire = if Some(index) == clock {
                "clock".into()
            } else {
                format!("{name}{}", if *is_input { "" } else { "_now" })
            };
            if !is_input {
                let top = bits - 1;
                samplers += &format!("wire [{top}:0] {wire}; always @(posedge clock) {name} <= {wire};\n");
            }
            connections.push(format!(".\\{} ({wire})", inner.name));
        }
        let overrides = self.parameters.iter().map(|(name, value)| format!(".{name}({value})"));
        let verilog = format!(
            "module {WRAPPER}(input clock, {});\n{samplers}{} #({}) kernel({});\nendmodule\n",
            Vec::from_iter(outer.iter().map(Port::declaration)).join(", "),
            self.top,
            Vec::from_iter(overrides).join(", "),
            connections.join(", "),
        );
        let rtl = Rtl { top: WRAPPER, verilog: &verilog, sources: self.sources };
        Model { rtl, clock: "clock", ports: &outer, recording: None, is_optimized: false }.build(|| ())
    }
}
