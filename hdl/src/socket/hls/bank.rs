//! One bank of an array: the function's ports, which take an item, on the columns of a word.

use tilewright_design::{ArrayPin, HlsArray, Role};
use tilewright_model::bits_for;
use tilewright_rtl::{Interface, RamPort, Signal, any, concat, module, select};

use super::column::{Column, Loading, Unloading};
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

impl Function<'_> {
    pub fn writes_with_both_ports(&self, array: &HlsArray) -> bool {
        let writes = |bank, port| {
            self.pins.bits(Role::Array { operand: array.operand(), bank, port, pin: ArrayPin::Write }).is_some()
        };
        array.output.is_some() && (0..array.banks()).any(|bank| writes(bank, 0) && writes(bank, 1))
    }
}

pub(super) struct Bank<'a> {
    pub function: &'a Function<'a>,
    pub layout: &'a Layout<'a>,
    pub bank: u32,
    /// The slot that the function is on.
    pub slot: Signal,
    /// Each has one for each column, or none.
    pub loadings: &'a [Loading],
    pub unloadings: &'a [Unloading],
}

/// One of the function's ports.
struct Port {
    number: u32,
    word: Signal,
    /// Which item of the word.
    item: Signal,
    read: Signal,
    /// An enable for the item, or for each of its bytes.
    write: Signal,
    data: Signal,
    is_outside: Signal,
    is_stray: Signal,
}

impl Bank<'_> {
    /// Returns the word that is unloaded, and whether the function strays from the bank.
    pub fn build(&self) -> (Signal, Signal) {
        module(&format!("bank{}", self.bank), "One bank of an array, with both its slots.", || {
            for (column, loading) in self.loadings.iter().enumerate() {
                loading.as_ports(&format!("load{column}"));
            }
            for (column, unloading) in self.unloadings.iter().enumerate() {
                unloading.as_ports(&format!("unload{column}"));
            }
            self.slot.as_ports("function_slot");
            if self.layout.array.is_scalar {
                return (self.registers(), Signal::low());
            }
            let ports = Vec::from_iter((0..2).filter_map(|number| self.port(number)));
            let (answers, unloaded): (Vec<_>, Vec<_>) =
                (0..self.layout.columns).map(|column| self.column(column, &ports)).unzip();
            let stray_read = Signal::unknown(STRAY_READ, self.layout.item_bits());
            for (index, port) in ports.iter().enumerate().filter(|(_, port)| !port.read.is_constant()) {
                let name = |what| format!("port{}_{what}", port.number);
                let word = concat(answers.iter().map(|column| column[index])).named(&name("word"));
                let mut item = select(port.item.held(&name("item"), port.read), word.chunks(self.layout.item_bits()));
                if self.function.has_unknowns && self.function.allows_stray_reads {
                    item = port.is_outside.held(&name("was_outside"), port.read).mux(stray_read, item);
                }
                self.function.pins.send(self.role(port.number, ArrayPin::ReadData), item.named(&name("data")));
            }
            (concat(unloaded).named("unloaded"), any(ports.iter().map(|port| port.is_stray)).named("strays"))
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

        let is_outside = (!address.under(array.bank_items().into())).named(&name("is_outside"));
        let is_stray_read = if allows_stray_reads { Signal::low() } else { read & is_outside };
        let is_stray_write = write.any() & if array.output.is_some() { is_outside } else { Signal::high() };
        let item_bits = self.layout.word_items().ilog2();
        Some(Port {
            number,
            word: address.above_bit(item_bits).resize(bits_for(self.layout.bank_words() - 1)),
            item: address.resize(item_bits),
            read,
            write,
            data,
            is_outside,
            is_stray: is_stray_read | is_stray_write,
        })
    }

    /// A port reaches only the column that has its item, so it leaves the others to the other port.
    fn column(&self, column: u32, ports: &[Port]) -> (Vec<Signal>, Signal) {
        let items = self.layout.column_items;
        let on_column = |port: &Port| {
            let lanes =
                |own: u32| port.item.is((column * items + own).into()).replicate(port.write.width()) & port.write;
            let ram = RamPort {
                address: port.word,
                write_lanes: concat((0..items).map(lanes)),
                write_data: port.data.replicate(items),
                read: port.read & port.item.above_bit(items.ilog2()).is(column.into()),
            };
            (port.number, ram)
        };
        Column {
            depth: self.layout.bank_words(),
            slot: self.slot,
            ports: ports.iter().map(on_column).collect(),
            loading: self.loadings.get(column as usize).copied(),
            unloading: self.unloadings.get(column as usize).copied(),
        }
        .build(&format!("column{column}"))
    }

    /// A scalar's port has no latency, so its slots are registers.
    fn registers(&self) -> Signal {
        let (Function { pins, is_running, returns, .. }, array) = (*self.function, self.layout.array);
        let result = pins.receive(self.role(0, ArrayPin::WriteData));
        let writes = pins.receive(self.role(0, ArrayPin::Write)).map_or(returns, |is_valid| is_valid & is_running);
        let (loading, unloading) = (self.loadings.first(), self.unloadings.first());
        let slots = [0, 1].map(|slot: u64| {
            let value = Signal::register(&format!("slot{slot}"), 8 * array.item_bytes);
            loading.inspect(|loading| _ = value.when(loading.writes & loading.slot.is(slot), loading.data));
            let scrambles = unloading.map_or(Signal::low(), |unloading| unloading.scrambles & unloading.slot.is(slot));
            if !scrambles.is_constant() {
                value.when(scrambles, Signal::unknown(&format!("slot{slot}_noise"), value.width()));
            }
            result.map_or(value, |result| value.when(writes & self.slot.is(slot), result))
        });
        pins.send(self.role(0, ArrayPin::ReadData), select(self.slot, slots));
        unloading.map_or(Signal::empty(), |unloading| select(unloading.slot, slots).delayed("unloaded"))
    }
}
