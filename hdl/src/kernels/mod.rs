//! Puts a design's kernel in the socket.

mod arithmetic;
mod copy;
pub(crate) mod float;

use tilewright_design::{Builtin, FormulaKernel, Interface, VerilogKernel};
use tilewright_model::Direction;
use tilewright_rtl::{Instance, Signal, all, module};

use crate::costs::Logic;
use crate::pipeline::pipeline;
use crate::scratchpad::KernelPort;
use crate::socket::{Access, AttachedKernel, KernelPins, Socket, hls, memory, stream, window};

/// The name of the instance of a user's kernel.
pub(crate) const INSTANCE: &str = "kernel";

pub(crate) fn builtin(socket: &Socket, builtin: Builtin, lanes: u32) -> AttachedKernel {
    let card = socket.job.card;
    match builtin {
        Builtin::Instant => instant(socket),
        Builtin::Copy => copy::copy(socket),
        Builtin::Square => window::attach(socket, lanes, |windows| arithmetic::square(card, windows)),
        Builtin::Cross => window::attach(socket, lanes, |windows| arithmetic::cross(card, windows)),
    }
}

pub(crate) fn formulas(socket: &Socket, kernel: &FormulaKernel) -> AttachedKernel {
    let mut logic = Logic::default();
    let mut attached = window::attach_to_groups(socket, kernel.lanes, |geometry, groups| {
        let (beats, results);
        (beats, results, logic) = pipeline(socket, kernel, geometry, groups);
        (beats, results)
    });
    attached.costs.logic = logic;
    attached
}

pub(crate) fn verilog(socket: &Socket, kernel: &VerilogKernel) -> AttachedKernel {
    let instance = Instance::new(INSTANCE, &kernel.top, &kernel.parameters);
    let pins = KernelPins::new(&instance, &kernel.wiring, socket);
    match &kernel.interface {
        Interface::Memory => memory::attach(socket, &pins),
        Interface::Window { lanes, latency } => window::attach(socket, *lanes, |windows| {
            let results =
                window::connect(&pins, &windows.data, socket.job.card.operands_going(Direction::Output).count());
            windows.with(()).delay("in_kernel", *latency).with(results)
        }),
        Interface::Stream => stream::attach(socket, &pins),
        Interface::Hls { arrays, allows_stray_reads } => hls::attach(socket, &pins, arrays, *allows_stray_reads),
    }
}

/// Holds a tile of every operand for one cycle, so that no output leaves before its input has come.
fn instant(socket: &Socket) -> AttachedKernel {
    let offers = socket.offers();
    let access =
        module("kernel", "The built-in `instant`: it takes each step's tiles, and gives them straight back.", || {
            let acquire = all(offers.iter().map(|offer| offer.available)).named("acquire");
            let zeros = Signal::zero(8 * socket.job.card.word_bytes);
            Access {
                acquire,
                port: KernelPort::writing(acquire.pulse("releases"), Signal::low(), Signal::empty(), zeros),
            }
        });
    AttachedKernel::new(&offers, vec![access; offers.len()], Vec::new()).with_initializer()
}
