//! The RAMs of one column of a bank, in the cheapest form that serves the function's ports.

use tilewright_rtl::{Interface, Ram, RamPort, RamStyle, Signal, bundle, concat, dual_port_ram, module};

bundle! {
    /// A write to a slot that the function is not on.
    #[derive(Copy)]
    pub(super) struct Loading {
        writes: Signal,
        slot: Signal,
        word: Signal,
        /// Which of the word's equal parts it writes.
        lanes: Signal,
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

pub(super) struct Column {
    /// The words of one slot.
    pub depth: u64,
    /// The slot that the function is on.
    pub slot: Signal,
    /// The function's ports, each with its number.
    pub ports: Vec<(u32, RamPort)>,
    pub loading: Option<Loading>,
    pub unloading: Option<Unloading>,
}

impl Column {
    /// Returns the word that each port has read, and the one that is unloaded.
    pub fn build(&self, name: &str) -> (Vec<Signal>, Signal) {
        module(name, "The items of a bank that share an address, in both slots.", || {
            self.loading.iter().for_each(|loading| loading.as_ports("load"));
            self.unloading.iter().for_each(|unloading| unloading.as_ports("unload"));
            self.slot.as_ports("function_slot");
            for (number, RamPort { address, write_lanes, write_data, read }) in &self.ports {
                let pins =
                    [("address", address), ("write_lanes", write_lanes), ("write_data", write_data), ("read", read)];
                pins.iter().for_each(|(name, pin)| pin.as_ports(&format!("port{number}_{name}")));
            }
            self.unloading.map_or_else(|| (self.read_only(), Signal::empty()), |unloading| self.writable(unloading))
        })
    }

    /// One RAM holds both slots, and each port that reads has a copy of it.
    fn read_only(&self) -> Vec<Signal> {
        let Loading { writes, slot, word, lanes, data } = self.loading.expect("an input is loaded");
        let copy = |(number, port): &(u32, RamPort)| {
            let ram = Ram {
                depth: 2 * self.depth,
                style: RamStyle::Any,
                write_lanes: writes.replicate(lanes.width()) & lanes,
                write_address: concat([slot, word]),
                write_data: data,
                read: port.read,
                read_address: concat([self.slot, port.address]),
                scramble: Signal::low(),
            };
            ram.build(&format!("port{number}"), "Both slots, for one of the function's ports to read.")
        };
        self.ports.iter().map(copy).collect()
    }

    fn writable(&self, unloading: Unloading) -> (Vec<Signal>, Signal) {
        let [first, second] = [0, 1].map(|slot| self.writable_slot(slot, unloading));
        let answers = self.ports.iter().enumerate().map(|(index, (number, port))| {
            let slot = self.slot.held(&format!("port{number}_slot"), port.read);
            slot.mux(second[index], first[index]).named(&format!("port{number}_word"))
        });
        (answers.collect(), unloading.slot.delayed("unloaded_slot").mux(second[0], first[0]).named("unloaded"))
    }

    /// Each slot has its own RAM, whose first port the function shares with the loader and the unloader.
    fn writable_slot(&self, slot: u64, unloading: Unloading) -> Vec<Signal> {
        let (depth, is_ours) = (self.depth, self.slot.is(slot));
        let ours = |&(_, port): &(u32, RamPort)| RamPort {
            write_lanes: is_ours.replicate(port.write_lanes.width()) & port.write_lanes,
            read: is_ours & port.read,
            ..port
        };
        let ports = Vec::from_iter(self.ports.iter().map(ours));
        let with_loading = |port: RamPort| {
            let Some(Loading { writes, slot: loaded, word, lanes, data }) = self.loading else { return port };
            let loads = (writes & loaded.is(slot)).named(&format!("loads_slot{slot}"));
            let lanes = lanes.chunks(1).map(|lane| (loads & lane).replicate(port.write_lanes.width() / lanes.width()));
            RamPort {
                address: loads.mux(word, port.address),
                write_lanes: port.write_lanes | concat(lanes),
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
            let ports = [with_unloading(with_loading(ports[0])), ports[1]];
            return dual_port_ram(&name, "One slot, which both of the function's ports write.", depth, ports, scramble);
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
    }
}
