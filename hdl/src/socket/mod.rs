//! The one contract between engine and kernel: for each operand, a tile handshake and a RAM port.
//! Every interface is an adapter on it.

pub(crate) mod host;
pub(crate) mod memory;
pub(crate) mod window;

use tilewright_model::Direction;
use tilewright_model::descriptor::{AxisField, OperandField, WalkField};

use crate::bus::lite::RegisterBus;
use crate::control::Descriptor;
use crate::rtl::{Signal, all, bundle, module};
use crate::scratchpad::Scratchpad;
use crate::stream::Ring;
use crate::walk::{Steps, TURN_BITS};

/// What the engine gives the kernel for one operand.
pub(crate) struct Offer {
    /// The next tile can be acquired. `axes` and `row_bytes` describe it.
    pub available: Signal,
    pub axes: Vec<TileAxis>,
    /// The bytes in a row of the tile, halo included, less one.
    pub row_span: Signal,
    /// For each axis past the first, the words between neighbours.
    pub pitches: Vec<Signal>,
    pub address_bits: u32,
    /// An input's word, [`READ_LATENCY`](crate::scratchpad::READ_LATENCY) cycles after its address.
    pub read_data: Signal,
}

bundle! {
    /// A tile on one axis, in elements and without halo.
    pub(crate) struct TileAxis {
        origin: Signal,
        size: Signal,
        is_first: Signal,
        is_last: Signal,
    }
}

/// What the kernel does with one operand. The RAM port reaches the oldest tile that it holds.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub acquire: Signal,
    /// Gives back the oldest tile, after this cycle's read or write.
    pub release: Signal,
    pub word: Signal,
    pub read: Signal,
    pub write_lanes: Signal,
    pub write_data: Signal,
}

/// What else a kernel may use.
pub(crate) struct Context<'a> {
    /// High during the engine's reset, and from the end of a failed job until the host recovers.
    pub reset: Signal,
    pub registers: &'a RegisterBus,
}

pub(crate) struct Attached {
    pub accesses: Vec<Access>,
    /// A host kernel has tiles to work on.
    pub window_is_open: Signal,
    pub window_data: Signal,
}

impl From<Vec<Access>> for Attached {
    fn from(accesses: Vec<Access>) -> Self {
        Self { accesses, window_is_open: Signal::low(), window_data: Signal::zero(32) }
    }
}

pub(crate) trait Kernel: FnOnce(&[Offer], &Context) -> Attached {}
impl<F: FnOnce(&[Offer], &Context) -> Attached> Kernel for F {}

pub(crate) struct Socket {
    pub attached: Attached,
    /// The kernel holds a tile of every operand.
    pub is_busy: Signal,
    /// The kernel has ended a step.
    pub ends_step: Signal,
    /// The kernel has released every tile of the job.
    pub is_finished: Signal,
}

pub(crate) fn socket(job: &Descriptor, scratchpad: &Scratchpad, context: &Context, kernel: impl Kernel) -> Socket {
    let operands = job.card.operands.iter().enumerate();
    let (offers, handshakes): (Vec<_>, Vec<_>) = operands
        .map(|(operand, named)| module(&format!("{}_socket", named.name), || offer(job, scratchpad, operand)))
        .unzip();
    let mut attached = kernel(&offers, context);
    for ((access, offer), handshake) in attached.accesses.iter_mut().zip(&offers).zip(&handshakes) {
        *access = handshake.held.has_item.beside(|| handshake.follow(offer, *access));
    }
    Socket {
        is_busy: all(handshakes.iter().map(|handshake| handshake.held.has_item)).pulse("kernel_is_busy"),
        ends_step: attached.accesses.last().expect("a design has an operand").release.pulse("step_ended"),
        is_finished: all(handshakes.iter().map(|handshake| handshake.has_offered_all & !handshake.held.has_item)),
        attached,
    }
}

struct Handshake {
    held: Ring,
    next_step: Signal,
    has_offered_all: Signal,
}

fn offer(job: &Descriptor, scratchpad: &Scratchpad, operand: usize) -> (Offer, Handshake) {
    let steps = Steps::new(job);
    let held = Ring::new("held", 1 << TURN_BITS);
    // A cycle old, which is safe: the walker offers no step in the cycles after an acquire.
    let has_buffer = (!held.tail.equals(scratchpad.kernel_limits[operand].turn)).pulse("has_buffer");
    let axes = job.card.axes.iter().enumerate().map(|(axis, named)| {
        let field = |field| job.axis(axis, field);
        TileAxis {
            origin: steps.data.position(
                &format!("origin_{}", named.name),
                axis,
                field(AxisField::Origin),
                field(AxisField::Size),
            ),
            size: steps
                .data
                .ragged(axis, field(AxisField::Size), field(AxisField::LastSize))
                .named(&format!("size_{}", named.name)),
            is_first: steps.data.axes[axis].is_first,
            is_last: steps.data.axes[axis].is_last,
        }
    });
    let span = job.walk(operand, 0, WalkField::Span);
    let last_span = match job.card.operands[operand].direction {
        Direction::Input => job.walk(operand, 0, WalkField::LastSpan),
        Direction::Output => job.operand(operand, OperandField::LastRowSpan).resize(span.width()),
    };
    let offer = Offer {
        available: (steps.valid & has_buffer).named("available"),
        axes: axes.collect(),
        row_span: steps.data.ragged(0, span, last_span).named("row_span"),
        pitches: (1..job.card.rank()).map(|axis| job.buffer_pitch(operand, axis)).collect(),
        address_bits: job.buffer_address_bits(operand),
        read_data: scratchpad.kernel_data.get(operand).copied().unwrap_or_else(|| Signal::zero(0)),
    };
    (offer, Handshake { held, next_step: steps.ready, has_offered_all: steps.data.is_finished })
}

impl Handshake {
    /// Returns what is left of `access` once all that is out of turn is ignored, so that no kernel can harm another tile.
    fn follow(&self, offer: &Offer, access: Access) -> Access {
        let is_holding = self.held.has_item;
        self.held.push.drive(access.acquire & offer.available);
        self.held.pop.drive(access.release & is_holding);
        self.next_step.drive(self.held.push);
        Access {
            acquire: self.held.push,
            release: self.held.pop,
            write_lanes: is_holding.mux(access.write_lanes, 0),
            ..access
        }
    }
}
