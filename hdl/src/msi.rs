//! Between an engine's interrupt line and AMD's PCIe bridge.
//!
//! PG194 asks two things of the fabric: to enable the interrupt in a register of the bridge's that the host cannot
//! reach, and to hold a request until the bridge has sent it, however soon the host acknowledges.

use crate::HdlError;
use crate::rtl::{Circuit, Signal, elaborate, with_reset};

/// The IRQ block's "user interrupt enable mask", on the bridge's control port.
const ENABLE_MASK: u64 = 0x1000_2004;

/// The module `NAME_msi`.
pub fn msi_adapter(name: &str) -> Result<Circuit, HdlError> {
    elaborate(&format!("{name}_msi"), || {
        let is_off = (!Signal::input("aresetn", 1)).delayed("reset");
        let [irq, msi_is_enabled, is_acknowledged] =
            ["irq", "msi_enable", "usr_irq_ack"].map(|name| Signal::input(name, 1));
        let is_unmasked = with_reset(is_off, || unmask(msi_is_enabled & !msi_is_enabled.pulse("msi_was_enabled")));
        with_reset(is_off | !msi_is_enabled, || {
            let [is_due, requests, is_sent] = ["is_due", "requests", "is_sent"].map(Signal::flag);
            let starts = is_due & is_unmasked & !requests & !is_sent;
            is_due.when(irq & !irq.pulse("was_raised"), 1).when(starts, 0);
            // `is_sent` outlasts the request by a cycle, so the bridge sees the line low for two.
            is_sent.when(requests & is_acknowledged, 1).when(!requests, 0);
            requests.when(starts, 1).when(is_sent & (!irq | is_due), 0).output("usr_irq_req");
        });
    })
}

/// Writes the mask after each `start`, on an AXI4-Lite port that never reads. Returns whether that has been done.
fn unmask(start: Signal) -> Signal {
    let input = |name: &str, width| Signal::input(&format!("m_axil_{name}"), width);
    let output = |name: &str, value: Signal| value.output(&format!("m_axil_{name}"));
    let (is_writing, is_answered) = (Signal::flag("is_writing"), input("bvalid", 1));
    let begins = start & !is_writing;
    for channel in ["aw", "w"] {
        let valid =
            Signal::flag(&format!("{channel}_valid")).when(begins, 1).when(input(&format!("{channel}ready"), 1), 0);
        output(&format!("{channel}valid"), valid);
    }
    let constants = [("awaddr", 32, ENABLE_MASK), ("wdata", 32, 1), ("wstrb", 4, 0xf), ("bready", 1, 1)];
    for (name, width, value) in constants.into_iter().chain([("araddr", 32, 0), ("arvalid", 1, 0), ("rready", 1, 1)]) {
        output(name, Signal::constant(width, value));
    }
    for (name, width) in [("bresp", 2), ("arready", 1), ("rdata", 32), ("rresp", 2), ("rvalid", 1)] {
        input(name, width);
    }
    !is_writing.when(begins, 1).when(is_answered, 0)
}
