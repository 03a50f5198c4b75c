//! RAMs, in the forms from which synthesis infers its primitives. A read takes one cycle.

use crate::bundle::field_name;
use crate::graph::{LaneWrite, Memory, Op, RamShape, RamStyle, Read, Signal};
use crate::hierarchy::module;

/// A simple dual-port RAM: one port writes and one reads.
pub struct Ram {
    /// Its words.
    pub depth: u64,
    /// What it asks synthesis for.
    pub style: RamStyle,
    /// A write enable for each of the word's equal lanes.
    pub write_lanes: Signal,
    /// Of any width. It is cut or widened to suit `depth`.
    pub write_address: Signal,
    /// As wide as a word.
    pub write_data: Signal,
    /// The read enable. The read data holds while it is low.
    pub read: Signal,
    /// Of any width.
    pub read_address: Signal,
    /// Turns every word into noise after this cycle's read, so that a test shows up a use of stale data. A block RAM
    /// that has this also gives noise where a read collides with a write. Tie it low for synthesis.
    pub scramble: Signal,
}

/// A port that both reads and writes.
#[derive(Clone, Copy)]
pub struct RamPort {
    /// Of any width.
    pub address: Signal,
    /// A write enable for each of the word's equal lanes.
    pub write_lanes: Signal,
    /// As wide as a word.
    pub write_data: Signal,
    /// The read enable.
    pub read: Signal,
}

impl Ram {
    /// Makes it the module `name`. Returns the word that the last cycle with `read` asked for.
    pub fn build(self, name: &str, purpose: &str) -> Signal {
        if self.write_data.width() == 0 {
            return self.write_data;
        }
        module(name, purpose, || {
            let mut memory = Memory::new(self.depth, self.write_data.width(), self.style, self.scramble);
            let write_address = port("write", "address", memory.address(self.write_address));
            memory.add_write(
                port("write", "lanes", self.write_lanes),
                write_address,
                port("write", "data", self.write_data),
            );
            let read = Read {
                enable: port("read", "enable", self.read),
                address: port("read", "address", memory.address(self.read_address)),
            };
            memory.reads.push(read);
            if self.style == RamStyle::Block && !self.scramble.is_constant() {
                memory.collision = read.enable & self.write_lanes.any() & write_address.equals(read.address);
            }
            memory.into_read_data()
        })
    }
}

/// A true dual-port RAM, as the module `name`. Returns what each port last read. A word that one cycle both reads and
/// writes reads as anything. `scramble` is as for a [`Ram`].
pub fn dual_port_ram(name: &str, purpose: &str, depth: u64, ports: [RamPort; 2], scramble: Signal) -> Vec<Signal> {
    let width = ports[0].write_data.width();
    module(name, purpose, || {
        let mut memory = Memory::new(depth, width, RamStyle::Any, scramble);
        memory.shape.is_dual_port = true;
        for (name, RamPort { address, write_lanes, write_data, read }) in ["a", "b"].into_iter().zip(ports) {
            let address = port(name, "address", memory.address(address));
            memory.add_write(port(name, "write_lanes", write_lanes), address, port(name, "write_data", write_data));
            memory.reads.push(Read { enable: port(name, "read", read), address });
        }
        memory.into_read_data().chunks(width).collect()
    })
}

fn port(interface: &str, name: &str, signal: Signal) -> Signal {
    signal.label(&field_name(interface, name), Some(interface));
    // Behind a wire, the slices of each lane stay slices of the port, and do not fold into what it is made of.
    let wire = Signal::new(signal.width(), Op::Wire(Some(signal)), None);
    if signal.is_constant() { signal } else { wire }
}

impl Memory {
    fn new(depth: u64, bits: u32, style: RamStyle, scramble: Signal) -> Self {
        scramble.label("scramble", None);
        let shape = RamShape { words: depth.max(2), bits, lanes: 1, is_dual_port: false, style };
        Self { shape, writes: Vec::new(), reads: Vec::new(), scramble, collision: Signal::low() }
    }

    fn address(&self, address: Signal) -> Signal {
        address.resize(self.shape.words.next_power_of_two().ilog2())
    }

    fn add_write(&mut self, lanes: Signal, address: Signal, data: Signal) {
        let lane_bits = data.width() / lanes.width();
        assert_eq!(lane_bits * lanes.width(), self.shape.bits, "the lanes of a RAM are equal, and make a word");
        self.shape.lanes = self.shape.lanes.max(lanes.width());
        let lanes = (0..).zip(lanes.chunks(1).zip(data.chunks(lane_bits)));
        self.writes.extend(lanes.map(|(lane, (enable, data))| LaneWrite {
            enable,
            address,
            lowest_bit: lane * lane_bits,
            data,
        }));
    }

    fn into_read_data(self) -> Signal {
        let width = self.shape.bits * self.reads.len() as u32;
        let interface = (!self.shape.is_dual_port).then_some("read");
        let data = Signal::new(width, Op::Memory(Box::new(self)), Some("read_data"));
        data.label("read_data", interface);
        data
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use tilewright_testbench::{Testbench, simulate};

    use super::*;
    use crate::{elaborate, reset_input, with_reset};

    const DEPTH: usize = 6;

    fn input_port(name: &str) -> RamPort {
        let input = |field: &str, width| Signal::input(&format!("{name}_{field}"), width);
        RamPort {
            address: input("address", 3),
            write_lanes: input("lanes", 3),
            write_data: input("data", 24),
            read: input("read", 1),
        }
    }

    /// Random accesses of the ports `a` and `b` against an array of bytes. `a` alone writes unless `is_dual_port`.
    fn assert_follows_array(mut bench: Testbench, is_dual_port: bool) {
        let (mut rng, mut words, mut last_read) = (Rng::with_seed(1), [[0u8; 3]; DEPTH], [None; 2]);
        for cycle in 0..1000 {
            let (before, a) = (words, if cycle < DEPTH { cycle } else { rng.usize(..DEPTH) });
            let b = if is_dual_port { (a + rng.usize(1..DEPTH)) % DEPTH } else { rng.usize(..DEPTH) };
            let mut reads = last_read;
            for (port, (name, address)) in [("a", a), ("b", b)].into_iter().enumerate() {
                let lanes = if cycle < DEPTH { 7 } else { rng.u8(..8) * u8::from(rng.bool()) };
                let read = cycle >= DEPTH && rng.bool() && (!is_dual_port || lanes == 0);
                let data = rng.u32(..1 << 24);
                for lane in (0..3).filter(|lane| lanes >> lane & 1 == 1 && (port == 0 || is_dual_port)) {
                    words[address][lane] = data.to_le_bytes()[lane];
                }
                reads[port] = if read { Some(before[address]) } else { reads[port] };
                for (field, value) in
                    [("address", address as u32), ("lanes", lanes.into()), ("data", data), ("read", read.into())]
                {
                    bench.set(&format!("{name}_{field}"), value.into());
                }
            }
            bench.cycle();
            for (name, word) in ["a_word", "b_word"].into_iter().zip(last_read).skip(usize::from(!is_dual_port)) {
                word.inspect(|word| assert_eq!(bench.get(name).to_le_bytes()[..3], *word, "{name} in cycle {cycle}"));
            }
            last_read = reads;
        }
    }

    #[test]
    fn a_ram_writes_lanes_and_can_read_first() {
        let (bench, ()) = simulate!(|| {
            let (RamPort { address, write_lanes, write_data, .. }, b) = (input_port("a"), input_port("b"));
            let (depth, style, scramble) = (DEPTH as u64, RamStyle::ReadFirst, Signal::low());
            Ram {
                depth,
                style,
                write_lanes,
                write_address: address,
                write_data,
                read: b.read,
                read_address: b.address,
                scramble,
            }
            .build("ram", "A RAM.")
            .output("b_word");
        });
        assert_follows_array(bench, false);
    }

    #[test]
    fn both_ports_of_a_dual_port_ram_reach_the_same_words() {
        let (bench, ()) = simulate!(|| {
            let words = dual_port_ram("ram", "A RAM.", DEPTH as u64, ["a", "b"].map(input_port), Signal::low());
            words.into_iter().zip(["a_word", "b_word"]).for_each(|(word, name)| word.output(name));
        });
        assert_follows_array(bench, true);
    }
}
