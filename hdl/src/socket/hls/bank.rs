//! The storage of one bank of an array, in the cheapest form that serves the function's ports.

use tilewright_design::{ArrayPin, Role};
use tilewright_model::bits_for;
use tilewright_rtl::{Interface, Ram, RamPort, RamStyle, Signal, any, bundle, concat, dual_port_ram, module, select};

use super::layout::Layout;
use crate::socket::pins::KernelPins;

/// In simulation, the register that a read outside an array gets.
pub(crate) const STRAY_READ: &str = "stray_read";

/// The function, as its arrays see it.
#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    pub pins: &'a KernelPins<'a>,
    pub is_running: Signal,
    pub returns: Signal,
    pub allows_stray_reads: bool,
    /// See [`Instruments::unknowns`](crate::Instruments::unknowns).
    pub has_unknowns: bool,
}

bundle! {
    /// A write of a whole word, to a slot that the function is not on.
    #[derive(Copy)]
    pub(super) struct Loading {
        writes: Signal,
        slot: Signal,
        word: Signal,
        data: Signal,
    }
}

bundle! {
    /// A read from such a slot.
    #[derive(Copy)]
    pub(super) struct Unloading {
        reads: Signal,
        slot: Signal,
        word: Signal,
        /// The slot turns into noise after this read. Only a simulation has it other than tied low.
        scrambles: Signal,
    }
}

pub(super) struct Bank<'a> {
    pub function: &'a Function<'a>,
    pub layout: &'a Layout<'a>,
    pub bank: u32,
    /// The slot that the function is on.
    pub slot: Signal,
    pub loading: Option<Loading>,
    pub unloading: Option<Unloading>,
}

/// One of the function's ports, in words of the bank.
struct Port {
    number: u32,
    ram: RamPort,
    /// Which item of the word.
    item: Signal,
    is_outside: Signal,
    is_stray: Signal,
}

impl Bank<'_> {
    /// Returns the word that is unloaded, and whether the function strays from the bank.
    pub fn build(&self) -> (Signal, Signal) {
        module(&format!("bank{}", self.bank), "One bank of an array, with both its slots.", || {
            self.loading.iter().for_each(|loading| loading.as_ports("load"));
            self.unloading.iter().for_each(|unloading| unloading.as_ports("unload"));
            self.slot.as_ports("function_slot");
            if self.layout.array.is_scalar {
                return (self.registers(), Signal::low());
            }
            let ports = Vec::from_iter((0..2).filter_map(|number| self.port(number)));
            let (answers, unloaded) = match self.unloading {
                None => (self.read_only(&ports), Signal::empty()),
                Some(unloading) => self.writable(&ports, unloading),
            };
            let stray_read = Signal::unknown(STRAY_READ, 8 * self.layout.array.item_bytes);
            for (port, word) in ports.iter().zip(answers).filter(|(port, _)| !port.ram.read.is_constant()) {
                let name = |what| format!("port{}_{what}", port.number);
                let items = word.named(&name("word")).chunks(8 * self.layout.array.item_bytes);
                let mut item = select(port.item.held(&name("item"), port.ram.read), items);
                if self.function.has_unknowns && self.function.allows_stray_reads {
                    item = port.is_outside.held(&name("was_outside"), port.ram.read).mux(stray_read, item);
                }
                self.function.pins.send(self.role(port.number, ArrayPin::ReadData), item.named(&name("data")));
            }
            (unloaded.named("unloaded"), any(ports.iter().map(|port| port.is_stray)).named("strays"))
        })
    }

    fn role(&self, port: u32, pin: ArrayPin) -> Role {
        Role::Array { operand: self.layout.array.operand(), bank: self.bank, port, pin }
    }

    fn port(&self, number: u32) -> Option<Port> {
        let (Function { pins, is_running, allows_stray_reads, .. }, array) = (*self.function, self.layout.array);
        let name = |what| format!("port{number}_{what}");
        let receive = |pin| pins.receive(self.role(number, pin));
        let address = receive(ArrayPin::Address)
            .or_else(|| Some(receive(ArrayPin::ByteAddress)?.above_bit(array.item_bytes.ilog2())))?;
        let enable = (receive(ArrayPin::Enable)? & is_running).named(&name("enable"));
        let write = enable.mux(receive(ArrayPin::Write).unwrap_or_else(Signal::low), 0).named(&name("write"));
        let data = receive(ArrayPin::WriteData).unwrap_or_else(|| Signal::zero(8 * array.item_bytes));
        let read = if pins.bits(self.role(number, ArrayPin::ReadData)).is_some() { enable } else { Signal::low() };

        let (items, is_outside) =
            (self.layout.items_a_word(), (!address.under(array.bank_items().into())).named(&name("is_outside")));
        let is_stray_read = if allows_stray_reads { Signal::low() } else { read & is_outside };
        let is_stray_write = write.any() & if array.output.is_some() { is_outside } else { Signal::high() };
        let item = address.resize(items.ilog2());
        let ram = RamPort {
            address: address.above_bit(items.ilog2()).resize(bits_for(self.layout.bank_words() - 1)),
            write_lanes: concat((0..items).map(|own| item.is(own.into()).replicate(write.width()) & write))
                .named(&name("write_lanes")),
            write_data: data.replicate(items),
            read,
        };
        Some(Port { number, ram, item, is_outside, is_stray: is_stray_read | is_stray_write })
    }

    /// One RAM holds both slots, and each port that reads has a copy of it.
    fn read_only(&self, ports: &[Port]) -> Vec<Signal> {
        let Loading { writes, slot, word, data } = self.loading.expect("an input is loaded");
        let copy = |port: &Port| {
            let (write_address, read_address) = (concat([slot, word]), concat([self.slot, port.ram.address]));
            let depth = 2 * self.layout.bank_words();
            let ram = Ram {
                depth,
                style: RamStyle::Any,
                write_lanes: writes,
                write_address,
                write_data: data,
                read: port.ram.read,
                read_address,
                scramble: Signal::low(),
            };
            ram.build(&format!("port{}", port.number), "Both slots, for one of the function's ports to read.")
        };
        ports.iter().map(copy).collect()
    }

    /// Each slot has its own RAM, whose first port the function shares with the loader and the unloader.
    fn writable(&self, ports: &[Port], unloading: Unloading) -> (Vec<Signal>, Signal) {
        let depth = self.layout.bank_words();
        let [first, second] = [0, 1].map(|slot: u64| {
            let is_ours = self.slot.is(slot);
            let ours = |port: &Port| RamPort {
                write_lanes: is_ours.replicate(port.ram.write_lanes.width()) & port.ram.write_lanes,
                read: is_ours & port.ram.read,
                ..port.ram
            };
            let ports = Vec::from_iter(ports.iter().map(ours));
            let with_loading = |port: RamPort| {
                let Some(Loading { writes, slot: loaded, word, data }) = self.loading else { return port };
                let loads = (writes & loaded.is(slot)).named(&format!("loads_slot{slot}"));
                let write_lanes = port.write_lanes | loads.replicate(port.write_lanes.width());
                RamPort {
                    address: loads.mux(word, port.address),
                    write_lanes,
                    write_data: loads.mux(data, port.write_data),
                    ..port
                }
            };
            let unloads = (unloading.reads & unloading.slot.is(slot)).named(&format!("unloads_slot{slot}"));
            let with_unloading = |port: RamPort| RamPort {
                address: unloads.mux(unloading.word, port.address),
                read: port.read | unloads,
                ..port
            };

            let (name, scramble) = (format!("slot{slot}"), unloading.scrambles & unloading.slot.is(slot));
            let [writer] = Vec::from_iter(ports.iter().filter(|port| !port.write_lanes.is_constant()))[..] else {
                return dual_port_ram(
                    &name,
                    "One slot, which both of the function's ports write.",
                    depth,
                    [with_unloading(with_loading(ports[0])), ports[1]],
                    scramble,
                );
            };
            let RamPort { address: write_address, write_lanes, write_data, .. } = with_loading(*writer);
            let copy = |(number, &port): (usize, &RamPort)| {
                let RamPort { read, address: read_address, .. } = if number == 0 { with_unloading(port) } else { port };
                // Vitis may read a word in the cycle that writes it, and counts on the old value.
                let style = if port.read.is_constant() { RamStyle::Any } else { RamStyle::ReadFirst };
                Ram { depth, style, write_lanes, write_address, write_data, read, read_address, scramble }
                    .build(&format!("{name}_port{number}"), "One slot, with a copy for each port that reads.")
            };
            ports.iter().enumerate().map(copy).collect()
        });
        let answers = ports.iter().enumerate().map(|(number, port)| {
            self.slot.held(&format!("port{}_slot", port.number), port.ram.read).mux(second[number], first[number])
        });
        (answers.collect(), unloading.slot.delayed("unloaded_slot").mux(second[0], first[0]))
    }

    /// A scalar's port has no latency, so its slots are registers.
    fn registers(&self) -> Signal {
        let (Function { pins, is_running, returns, .. }, array) = (*self.function, self.layout.array);
        let result = pins.receive(self.role(0, ArrayPin::WriteData));
        let writes = pins.receive(self.role(0, ArrayPin::Write)).map_or(returns, |is_valid| is_valid & is_running);
        let slots = [0, 1].map(|slot: u64| {
            let value = Signal::register(&format!("slot{slot}"), 8 * array.item_bytes);
            self.loading.inspect(|loading| _ = value.when(loading.writes & loading.slot.is(slot), loading.data));
            let scrambles =
                self.unloading.map_or(Signal::low(), |unloading| unloading.scrambles & unloading.slot.is(slot));
            if !scrambles.is_constant() {
                value.when(scrambles, Signal::unknown(&format!("slot{slot}_noise"), value.width()));
            }
            result.map_or(value, |result| value.when(writes & self.slot.is(slot), result))
        });
        pins.send(self.role(0, ArrayPin::ReadData), select(self.slot, slots));
        self.unloading.map_or(Signal::empty(), |unloading| select(unloading.slot, slots).delayed("unloaded"))
    }
}
