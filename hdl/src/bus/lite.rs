//! The AXI4-Lite port: one write and one read at a time, and every output a register.

use tilewright_model::registers::ADDRESS_BITS;

use crate::rtl::{Signal, concat, module};

/// A register access. A write lasts one cycle. A read's address holds from then until its data is taken.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub valid: Signal,
    /// The offset in bytes.
    pub offset: Signal,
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

pub(crate) struct RegisterBus {
    pub write: Access,
    pub write_data: Signal,
    pub read: Access,
    /// To be driven with a read's value, one cycle after the read.
    pub read_data: Signal,
}

pub(crate) fn register_bus() -> RegisterBus {
    let input = |name: &str, width| Signal::input(&format!("s_axil_{name}"), width);
    let output = |name: &str, value: Signal| value.output(&format!("s_axil_{name}"));
    let read_data = Signal::wire("read_data", 32);
    module("register_port", || {
        let (address, _, address_valid) = (input("awaddr", ADDRESS_BITS), input("awprot", 3), input("awvalid", 1));
        let (data, strobes, data_valid) = (input("wdata", 32), input("wstrb", 4), input("wvalid", 1));
        let [takes_write, answers_write] = ["takes_write", "answers_write"].map(Signal::flag);
        takes_write.otherwise(address_valid & data_valid & !takes_write & !answers_write);
        answers_write.when(takes_write, 1).when(input("bready", 1), 0);
        // Half a register is never meant, so it is refused with SLVERR.
        let is_whole = strobes.equals(Signal::ones(4));
        let write = Access {
            valid: (takes_write & is_whole).pulse("writes"),
            offset: address.held("write_offset", takes_write),
        };
        output("awready", takes_write);
        output("wready", takes_write);
        output("bresp", concat([Signal::low(), (!is_whole).held("write_refused", takes_write)]));
        output("bvalid", answers_write);

        let (address, _, address_valid) = (input("araddr", ADDRESS_BITS), input("arprot", 3), input("arvalid", 1));
        let [is_idle, answers_read] = [Signal::state("read_idle", 1, 1), Signal::flag("answers_read")];
        let takes_read = (address_valid & is_idle).pulse("takes_read");
        let read = Access { valid: takes_read.pulse("reads"), offset: address.held("read_offset", takes_read) };
        let has_data = read.valid.pulse("has_read_data");
        let is_answered = answers_read & input("rready", 1);
        is_idle.when(is_answered, 1).when(address_valid, 0);
        answers_read.when(has_data, 1).when(is_answered, 0);
        output("arready", takes_read);
        output("rdata", read_data.held("answer", has_data));
        output("rresp", Signal::zero(2));
        output("rvalid", answers_read);
        RegisterBus { write, write_data: data.held("write_data", takes_write), read, read_data }
    })
}
