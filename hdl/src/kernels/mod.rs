//! Puts a design's kernel in the socket.

mod arithmetic;
mod copy;

use tilewright_design::{Builtin, Design, Interface, Kernel};

use crate::rtl::{Instance, Pins, Signal, all, clock, module};
use crate::socket::{Access, Attached, Context, Offer, host, memory, window};

pub(crate) fn attach(design: &Design, offers: &[Offer], context: &Context) -> Attached {
    let card = &design.card;
    let accesses = match &design.kernel {
        Kernel::Host => return host::attach(card, offers, context),
        Kernel::Builtin(Builtin::Instant) => instant(offers, card.word_bytes),
        Kernel::Builtin(Builtin::Copy) => copy::copy(&offers[0], &offers[1], card.word_bytes),
        Kernel::Builtin(Builtin::Square) => {
            window::attach(card, offers, arithmetic::SQUARE_LATENCY, |windows| arithmetic::square(card, windows))
        }
        Kernel::Builtin(Builtin::Cross) => {
            window::attach(card, offers, arithmetic::CROSS_LATENCY, |windows| arithmetic::cross(card, windows))
        }
        Kernel::Verilog(kernel) => {
            let pins = Instance::new("kernel", &kernel.top);
            pins.send("clk", clock());
            match kernel.interface {
                Interface::Memory => memory::connect(&pins, card, offers, context),
                Interface::Window { latency } => {
                    pins.send("rst", context.reset);
                    window::attach(card, offers, latency, |windows| window::connect(&pins, card, windows))
                }
            }
        }
    };
    accesses.into()
}

/// Holds a tile of every operand for one cycle, so that no output leaves before its input has come.
fn instant(offers: &[Offer], word_bytes: u32) -> Vec<Access> {
    module("kernel", || {
        let acquire = all(offers.iter().map(|offer| offer.available)).named("acquire");
        let (release, never) = (acquire.pulse("releases"), Signal::low());
        let access = Access {
            acquire,
            release,
            word: Signal::zero(0),
            read: never,
            write_lanes: never,
            write_data: Signal::zero(8 * word_bytes),
        };
        vec![access; offers.len()]
    })
}
