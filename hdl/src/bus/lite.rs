//! The AXI4-Lite port: one write and one read at a time, and every output a register.

use tilewright_rtl::{Interface, Signal, bundle, concat, module};

use super::axi::{Axi, ReadChannels, WriteChannels};

bundle! {
    /// A register access. A write lasts one cycle. A read's address holds from then until its data is taken.
    #[derive(Copy)]
    pub(crate) struct Access {
        valid: Signal,
        /// The offset in bytes.
        offset: Signal,
    }
}

impl Access {
    /// Whether the offset lies in the aligned block of `bytes` at `start`.
    pub fn is_within(self, start: u32, bytes: u32) -> Signal {
        self.offset.above_bit(bytes.ilog2()).is((start / bytes).into())
    }

    /// Whether this cycle accesses the register at `offset`.
    pub fn hits(self, offset: u32) -> Signal {
        self.valid & self.is_within(offset, 4)
    }
}

bundle! {
    pub(crate) struct RegisterBus {
        write: Access,
        write_data: Signal,
        read: Access,
        /// A wire, to be driven with a read's value one cycle after the read.
        read_data: Signal,
    }
}

/// The subordinate's end of `port`.
pub(crate) fn register_port(port: Axi) -> RegisterBus {
    let read_data = Signal::wire("register_read_data", 32);
    module("register_port", "Turns AXI4-Lite into register accesses, one write and one read at a time.", || {
        port.as_ports("s_axil");
        let (write, write_data) = writes(port.write);
        let bus = RegisterBus { write, write_data, read: reads(port.read, read_data), read_data };
        bus.as_ports("bus");
        bus
    })
}

fn writes(WriteChannels { aw, w, b }: WriteChannels) -> (Access, Signal) {
    let [takes_write, responds] = ["takes_write", "has_write_response"].map(Signal::flag);
    takes_write.otherwise(aw.valid & w.valid & !takes_write & !responds);
    responds.when(takes_write, 1).when(b.ready, 0);
    aw.ready.drive(takes_write);
    w.ready.drive(takes_write);
    b.valid.drive(responds);
    // Half a register is never meant, so it is refused with SLVERR.
    let is_whole = w.data.strb.equals(Signal::ones(4)).named("is_whole_word");
    b.data.resp.drive(concat([Signal::low(), (!is_whole).held("write_is_refused", takes_write)]));
    let write = Access {
        valid: (takes_write & is_whole).pulse("write_valid"),
        offset: aw.data.addr.held("write_offset", takes_write),
    };
    (write, w.data.data.held("write_data", takes_write))
}

fn reads(ReadChannels { ar, r }: ReadChannels, data: Signal) -> Access {
    let [is_idle, responds] = [Signal::state("read_is_idle", 1, 1), Signal::flag("has_read_response")];
    let takes_read = (ar.valid & is_idle).pulse("takes_read");
    let read = Access { valid: takes_read.pulse("read_valid"), offset: ar.data.addr.held("read_offset", takes_read) };
    let has_data = read.valid.pulse("has_read_data");
    is_idle.when(r.is_taken(), 1).when(ar.valid, 0);
    responds.when(has_data, 1).when(r.is_taken(), 0);
    ar.ready.drive(takes_read);
    r.valid.drive(responds);
    r.data.data.drive(data.held("read_data", has_data));
    r.data.resp.drive(Signal::zero(2));
    read
}
