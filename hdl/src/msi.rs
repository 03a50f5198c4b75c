//! Between an engine's interrupt line and AMD's PCIe bridge.
//!
//! PG194 asks two things of the fabric: to enable the interrupt in a register of the bridge's that the host cannot
//! reach, and to hold a request until the bridge has sent it, however soon the host acknowledges.

use tilewright_rtl::{Interface, Signal, elaborate, reset_input, with_reset};

use crate::bus::{Axi, ReadChannels, WriteChannels};
use crate::circuit::{Circuit, HdlError};

/// The IRQ block's "user interrupt enable mask", on the bridge's control port.
const ENABLE_MASK: u64 = 0x1000_2004;

/// The module `NAME_msi`.
pub fn msi_adapter(name: &str) -> Result<Circuit, HdlError> {
    let purpose = "Unmasks the interrupt in AMD's PCIe bridge, and holds each request until the bridge has sent it.";
    let (netlist, ()) = elaborate(&format!("{name}_msi"), purpose, || {
        let reset = (!reset_input("aresetn")).delayed("reset");
        let control = Axi::lite(32, false);
        control.expose("m_axil");
        let [irq, msi_is_enabled, is_acknowledged] =
            ["irq", "msi_enable", "usr_irq_ack"].map(|name| Signal::input(name, 1));
        let is_unmasked =
            with_reset(reset, || unmask(control, msi_is_enabled & !msi_is_enabled.pulse("msi_was_enabled")));
        with_reset((reset | !msi_is_enabled).named("is_off"), || {
            let [is_due, requests, is_sent] = ["is_due", "requests", "is_sent"].map(Signal::flag);
            let starts = (is_due & is_unmasked & !requests & !is_sent).named("request_starts");
            is_due.when(irq & !irq.pulse("was_raised"), 1).when(starts, 0);
            // `is_sent` outlasts the request by a cycle, so the bridge sees the line low for two.
            is_sent.when(requests & is_acknowledged, 1).when(!requests, 0);
            requests.when(starts, 1).when(is_sent & (!irq | is_due), 0).output("usr_irq_req");
        });
    });
    Circuit::print(&netlist)
}

/// Writes the mask after each `start`, and never reads. Returns whether that has been done.
fn unmask(control: Axi, start: Signal) -> Signal {
    let Axi { write: WriteChannels { aw, w, b }, read: ReadChannels { ar, r } } = control;
    let is_writing = Signal::flag("is_writing");
    let begins = (start & !is_writing).named("write_begins");
    aw.valid.drive(Signal::flag("aw_valid").when(begins, 1).when(aw.ready, 0));
    aw.data.addr.drive(Signal::constant(32, ENABLE_MASK));
    w.valid.drive(Signal::flag("w_valid").when(begins, 1).when(w.ready, 0));
    w.data.data.drive(Signal::constant(32, 1));
    w.data.strb.drive(Signal::ones(4));

    ar.valid.drive(Signal::low());
    ar.data.addr.drive(Signal::zero(32));
    r.into_flow();
    !is_writing.when(begins, 1).when(b.into_flow().valid, 0)
}
