//! The RAM primitive: the only Verilog that is written by hand, since rust-hdl has no syntax for arrays.

use std::fmt::Write;

use tilewright_model::bits_for;

use super::netlist::Op;
use super::{Signal, module};

/// What a RAM is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RamStyle {
    Block,
    /// Whatever synthesis finds cheapest.
    Any,
}

/// One write port and one read port. A word that is read in the cycle that writes it is undefined.
#[derive(Clone, Debug)]
pub(crate) struct Ram {
    pub depth: u64,
    pub style: RamStyle,
    /// A bit for each of the word's equal lanes.
    pub write_lanes: Signal,
    pub write_address: Signal,
    pub write_data: Signal,
    pub read: Signal,
    pub read_address: Signal,
}

impl Ram {
    /// The word that the last cycle with `read` asked for.
    pub fn build(self, name: &str) -> Signal {
        let depth = self.depth.max(2);
        let address_bits = bits_for(depth - 1);
        let write_address = self.write_address.resize(address_bits).named(&format!("{name}_write_address"));
        let read_address = self.read_address.resize(address_bits).named(&format!("{name}_read_address"));
        let port = |signal: Signal, port| Signal::new(signal.width(), Op::Wire(Some(signal)), Some(port));
        module(name, || {
            let ram = Self {
                depth,
                style: self.style,
                write_lanes: port(self.write_lanes, "write_lanes"),
                write_address: port(write_address, "write_address"),
                write_data: port(self.write_data, "write_data"),
                read: port(self.read, "read"),
                read_address: port(read_address, "read_address"),
            };
            Signal::new(self.write_data.width(), Op::RamOutput(ram), Some("read_data"))
        })
    }

    pub(super) fn inputs(&self) -> [Signal; 5] {
        [self.write_lanes, self.write_address, self.write_data, self.read, self.read_address]
    }

    /// The array and its process, given the names of the clock, of [`Ram::inputs`] and of the output.
    pub(super) fn verilog(&self, clock: &str, inputs: [String; 5], read_data: &str) -> String {
        let [write_lanes, write_address, write_data, read, read_address] = inputs;
        let (width, lanes) = (self.write_data.width(), self.write_lanes.width());
        let style = match self.style {
            RamStyle::Block => ", ram_style = \"block\"",
            RamStyle::Any => "",
        };
        let mut text = format!("(* no_rw_check{style} *) reg [{}:0] words [0:{}];\n", width - 1, self.depth - 1);
        writeln!(text, "always @(posedge {clock}) begin").ok();
        for lane in 0..lanes {
            let (enable, bits) = match lanes {
                1 => (String::new(), String::new()),
                _ => (format!("[{lane}]"), format!("[{}+:{}]", lane * width / lanes, width / lanes)),
            };
            writeln!(text, "    if ({write_lanes}{enable}) words[{write_address}]{bits} <= {write_data}{bits};").ok();
        }
        text + &format!("    if ({read}) {read_data} <= words[{read_address}];\nend\n")
    }
}
