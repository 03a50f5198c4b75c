//! The RAM primitives: the only Verilog that is written by hand, since rust-hdl has no syntax for arrays.

use tilewright_model::bits_for;

use super::netlist::Op;
use super::{Signal, module};

/// What a RAM is made of, and what a read gives in the cycle that writes its word.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RamStyle {
    /// Block RAM. Such a read is undefined.
    Block,
    /// Whatever synthesis finds cheapest. Such a read is undefined.
    Any,
    /// Whatever synthesis finds cheapest. Such a read gives the old word.
    ReadsOld,
}

/// One write port and one read port.
pub(crate) struct Ram {
    pub depth: u64,
    pub style: RamStyle,
    /// A bit for each of the word's equal lanes.
    pub write_lanes: Signal,
    pub write_address: Signal,
    pub write_data: Signal,
    pub read: Signal,
    pub read_address: Signal,
    /// Turns every word into noise, after this cycle's read. Only a simulation can have it other than tied low.
    pub forget: Signal,
}

/// A port that both reads and writes.
#[derive(Clone, Copy)]
pub(crate) struct RamPort {
    pub address: Signal,
    pub write_lanes: Signal,
    pub write_data: Signal,
    pub read: Signal,
}

/// What synthesis must know of a RAM to choose its primitives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RamShape {
    /// Its depth.
    pub words: u64,
    /// Its width.
    pub bits: u32,
    /// The equal parts of a word that are written apart.
    pub lanes: u32,
    /// It has two ports that both read and write.
    pub is_dual_port: bool,
    /// An attribute asks for block RAM.
    pub must_be_block: bool,
}

/// An array and the process that serves it. In the text, `{0}` and so on stand for `inputs`.
#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub inputs: Vec<Signal>,
    pub shape: RamShape,
    declaration: String,
    statements: String,
    address_bits: u32,
}

impl Memory {
    fn new(depth: u64, width: u32, style: RamStyle) -> Self {
        let attributes = match style {
            RamStyle::Block => "(* no_rw_check, ram_style = \"block\" *) ",
            RamStyle::Any => "(* no_rw_check *) ",
            RamStyle::ReadsOld => "",
        };
        let last = depth.max(2) - 1;
        Self {
            declaration: format!("{attributes}reg [{}:0] words [0:{last}];", width - 1),
            address_bits: bits_for(last),
            shape: RamShape {
                words: last + 1,
                bits: width,
                must_be_block: matches!(style, RamStyle::Block),
                ..RamShape::default()
            },
            ..Self::default()
        }
    }

    fn input(&mut self, name: &str, signal: Signal) -> String {
        self.inputs.push(Signal::new(signal.width(), Op::Wire(Some(signal)), Some(name)));
        format!("{{{}}}", self.inputs.len() - 1)
    }

    fn word_at(&mut self, name: &str, address: Signal) -> String {
        format!("words[{}]", self.input(name, address.resize(self.address_bits)))
    }

    fn write(&mut self, word: &str, lanes: Signal, data: Signal) {
        let (enables, value, lane_bits) =
            (self.input("write_lanes", lanes), self.input("write_data", data), data.width() / lanes.width());
        self.shape.is_dual_port = self.shape.lanes > 0;
        self.shape.lanes = self.shape.lanes.max(lanes.width());
        for lane in 0..lanes.width() {
            let (enable, bits) = match lanes.width() {
                1 => (String::new(), String::new()),
                _ => (format!("[{lane}]"), format!("[{}+:{lane_bits}]", lane * lane_bits)),
            };
            self.statements += &format!("    if ({enables}{enable}) {word}{bits} <= {value}{bits};\n");
        }
    }

    fn read(&mut self, word: &str, read: Signal, into_bits: &str) {
        let read = self.input("read", read);
        self.statements += &format!("    if ({read}) {{out}}{into_bits} <= {word};\n");
    }

    /// A RAM that can forget also gives noise for a read that `collides` with a write, as block RAM may.
    fn forget(&mut self, forget: Signal, collides: Signal) {
        if forget.is_constant() {
            return;
        }
        let (forget, RamShape { words, bits, .. }) = (self.input("forget", forget), self.shape);
        if !collides.is_constant() {
            let collides = self.input("collides", collides);
            self.statements += &format!("    if ({collides}) {{out}} <= unknown;\n");
        }
        // Verilator 5.006 takes no `<=` to an array in a loop.
        self.declaration = format!(
            "/* verilator lint_off BLKANDNBLK */\n{}\nreg [{}:0] unknown;\ninteger word;",
            self.declaration,
            bits - 1
        );
        self.statements +=
            &format!("    if ({forget}) for (word = 0; word < {words}; word = word + 1) words[word] = unknown;\n");
    }

    /// The text, given the names of the clock, of the inputs and of the output.
    pub fn verilog(&self, clock: &str, inputs: &[String], output: &str) -> String {
        let named = inputs.iter().enumerate().fold(self.statements.replace("{out}", output), |text, (index, name)| {
            text.replace(&format!("{{{index}}}"), name)
        });
        format!("{}\nalways @(posedge {clock}) begin\n{named}end\n", self.declaration)
    }
}

impl Ram {
    /// The word that the last cycle with `read` asked for.
    pub fn build(self, name: &str) -> Signal {
        if self.write_data.width() == 0 {
            return self.write_data;
        }
        module(name, || {
            let mut memory = Memory::new(self.depth, self.write_data.width(), self.style);
            let (written, read) = (
                memory.word_at("write_address", self.write_address),
                memory.word_at("read_address", self.read_address),
            );
            memory.write(&written, self.write_lanes, self.write_data);
            memory.read(&read, self.read, "");
            let collides = self.read
                & self.write_lanes.any()
                & self.write_address.resize(memory.address_bits).equals(self.read_address.resize(memory.address_bits));
            memory.forget(self.forget, if matches!(self.style, RamStyle::Block) { collides } else { Signal::low() });
            Signal::new(self.write_data.width(), Op::Memory(memory), Some("read_data"))
        })
    }
}

/// A true dual-port RAM. Returns what each port last read. A word that one cycle both reads and writes reads as anything.
pub(crate) fn dual_port_ram(name: &str, depth: u64, ports: [RamPort; 2], forget: Signal) -> Vec<Signal> {
    let width = ports[0].write_data.width();
    module(name, || {
        let mut memory = Memory::new(depth, width, RamStyle::Any);
        for (index, port) in (0..).zip(ports) {
            let word = memory.word_at("address", port.address);
            memory.write(&word, port.write_lanes, port.write_data);
            memory.read(&word, port.read, &format!("[{}+:{width}]", index * width));
        }
        memory.forget(forget, Signal::low());
        Signal::new(2 * width, Op::Memory(memory), Some("read_data")).chunks(width).collect()
    })
}
