//! Puts a design's kernel in the socket.

mod arithmetic;
mod copy;
pub(crate) mod float;

use tilewright_design::{Builtin, Interface, VerilogKernel};
use tilewright_model::Card;

use crate::Sweep;
use crate::rtl::{Instance, Signal, all, module};
use crate::socket::{Access, Attached, KernelPins, Socket, hls, memory, stream, window};

/// The name of the instance of a user's kernel.
pub(crate) const INSTANCE: &str = "kernel";

pub(crate) fn builtin(socket: &Socket, builtin: Builtin, lanes: u32) -> Attached {
    let card = socket.job.card;
    match builtin {
        Builtin::Instant => instant(socket),
        Builtin::Copy => copy::copy(socket),
        Builtin::Square => {
            window::attach(socket, lanes, arithmetic::SQUARE_LATENCY, |windows| arithmetic::square(card, windows))
        }
        Builtin::Cross => {
            window::attach(socket, lanes, arithmetic::CROSS_LATENCY, |windows| arithmetic::cross(card, windows))
        }
    }
}

pub(crate) fn pace(card: &Card, builtin: Builtin, lanes: u32) -> Option<Sweep> {
    match builtin {
        Builtin::Instant => None,
        Builtin::Copy => Some(copy::pace(card)),
        Builtin::Square => Some(window::pace(card, lanes, arithmetic::SQUARE_LATENCY)),
        Builtin::Cross => Some(window::pace(card, lanes, arithmetic::CROSS_LATENCY)),
    }
}

pub(crate) fn verilog(socket: &Socket, kernel: &VerilogKernel) -> Attached {
    let overrides = Vec::from_iter(kernel.parameters.iter().map(|(name, value)| format!(".{name}({value})")));
    let module =
        if overrides.is_empty() { kernel.top.clone() } else { format!("{} #({})", kernel.top, overrides.join(", ")) };
    let instance = Instance::new(INSTANCE, &module);
    let pins = KernelPins::new(&instance, &kernel.wiring, socket);
    match &kernel.interface {
        Interface::Memory => memory::attach(socket, &pins),
        Interface::Window { lanes, latency } => {
            window::attach(socket, *lanes, *latency, |windows| window::connect(&pins, socket.job.card, windows))
        }
        Interface::Stream => stream::attach(socket, &pins),
        Interface::Hls { arrays, allows_stray_reads } => hls::attach(socket, &pins, arrays, *allows_stray_reads),
    }
}

/// Holds a tile of every operand for one cycle, so that no output leaves before its input has come.
fn instant(socket: &Socket) -> Attached {
    let offers = socket.offers();
    let access = module("kernel", || {
        let acquire = all(offers.iter().map(|offer| offer.available)).named("acquire");
        Access::writing(
            acquire,
            acquire.pulse("releases"),
            Signal::low(),
            Signal::zero(0),
            Signal::zero(8 * socket.job.card.word_bytes),
        )
    });
    Attached { needs_initializer: true, ..Attached::new(&offers, vec![access; offers.len()]) }
}
