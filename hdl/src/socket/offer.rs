//! The engine's side of the socket: it offers each operand's tiles in turn, and keeps track of those that the kernel
//! holds.

use tilewright_model::Direction;
use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_rtl::{Interface, Module, Ring, Signal, Stream, select};

use crate::bus::RegisterBus;
use crate::control::Descriptor;
use crate::scratchpad::{HANDOVER_LATENCY, KernelPort, Scratchpad};
use crate::walk::{Lifetime, SEQUENCE_BITS, Steps, TileAxis};

/// The cycles from a buffer's changing hands to the offer of its tile: those of the limit, and one for [`has_buffer`].
pub(super) const HANDOVER_TO_OFFER: u32 = HANDOVER_LATENCY + 1;

/// The engine, as an adapter sees it.
pub(crate) struct Socket<'a> {
    pub job: &'a Descriptor<'a>,
    pub scratchpad: &'a Scratchpad<'a>,
    /// The kernel's reset.
    pub reset: Signal,
    pub registers: &'a RegisterBus,
    /// See [`Instruments::unknowns`](crate::Instruments::unknowns).
    pub has_unknowns: bool,
}

/// What the engine gives the kernel for one operand.
pub(crate) struct Offer {
    /// The next tile can be acquired. `axes` and `row_span` describe it.
    pub available: Signal,
    /// One for each of the job's axes.
    pub axes: Vec<TileAxis>,
    /// The bytes in a row of the tile, halo included, less one.
    pub row_span: Signal,
    /// For each of the operand's own axes, the words between neighbours.
    pub pitches: Vec<Signal>,
    /// The kernel holds a tile.
    pub is_held: Signal,
    pub address_bits: u32,
    /// A word, [`READ_LATENCY`](crate::scratchpad::READ_LATENCY) cycles after its address.
    pub read_data: Signal,
    pub(super) direction: Direction,
    pub(super) handshake: Handshake,
}

/// What the kernel does with one operand. The port reaches the oldest tile that it holds, and gives that one back.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub acquire: Signal,
    pub port: KernelPort,
}

/// When a kernel acquires an operand that stays put.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Acquisition {
    /// In every step, as if the tile were new.
    EachStep,
    /// In the first step of each tile.
    TileStart,
    /// In the last, so that the steps before it need not be counted after the tile has been made.
    TileEnd,
}

pub(super) struct Handshake {
    module: Module,
    /// The tiles that the kernel holds.
    pub held: Ring,
    acquire: Signal,
    /// The oldest of those gives up its buffer when it is released.
    leaves_buffer: Signal,
    pub has_offered_all: Signal,
}

impl Socket<'_> {
    /// An offer of every operand, in every step.
    pub fn offers(&self) -> Vec<Offer> {
        (0..self.job.card.operands.len()).map(|operand| self.offer(operand, Acquisition::EachStep)).collect()
    }

    pub(super) fn offer(&self, operand: usize, acquisition: Acquisition) -> Offer {
        let (job, named) = (self.job, &self.job.card.operands[operand]);
        let purpose = "Offers one operand's tiles to the kernel in turn, and keeps it to those that it holds.";
        let module = Module::new(&format!("{}_socket", named.name), purpose);
        module.describe(|| {
            let steps = Steps::new(job);
            let span = job.walk(operand, 0, WalkField::Span);
            let last_span = match named.direction {
                Direction::Input => job.walk(operand, 0, WalkField::LastSpan),
                Direction::Output => job.operand(operand, OperandField::LastRowSpan).resize(span.width()),
            };
            let row_span = steps.data.ragged(named.axes.first().map(|own| own.axis), span, last_span).named("row_span");
            let (axes, lifetime) = (steps.data.tile(job), steps.data.lifetime(named));
            // A strip waits for its buffer row by row, in the adapter.
            let limit = Some(self.scratchpad.kernel_limits[operand]).filter(|_| !job.card.sweeps_strips);
            let (available, handshake) = Handshake::new(module, steps, lifetime, acquisition, limit);
            Offer {
                available,
                axes,
                row_span,
                pitches: (0..named.buffer_rank()).map(|own| job.buffer_pitch(operand, own)).collect(),
                is_held: handshake.held.has_item,
                address_bits: job.card.buffer_address_bits(named),
                read_data: self.scratchpad.kernel_data[operand],
                direction: named.direction,
                handshake,
            }
        })
    }
}

/// Whether the step's tile of an operand has a buffer, given the number of the first that has none.
/// The answer is a cycle old, which is safe: the tile's number moves on before the walker offers its next step.
pub(super) fn has_buffer(name: &str, lifetime: Lifetime, limit: Signal) -> Signal {
    (!lifetime.sequence.equals(limit)).pulse(name)
}

impl Handshake {
    /// Also returns whether a tile is available.
    fn new(
        module: Module,
        steps: Stream<Steps>,
        lifetime: Lifetime,
        acquisition: Acquisition,
        limit: Option<Signal>,
    ) -> (Signal, Self) {
        let (held, acquire) = (Ring::new("held", 1 << SEQUENCE_BITS), Signal::wire("acquire", 1));
        let (is_offered, leaves_buffer) = match acquisition {
            Acquisition::EachStep => {
                let ends =
                    |slot| lifetime.ends.held(&format!("held{slot}_leaves_buffer"), held.push & held.tail.is(slot));
                (Signal::high(), select(held.head, (0..1 << SEQUENCE_BITS).map(ends)).named("leaves_buffer"))
            }
            Acquisition::TileStart => (lifetime.begins, Signal::high()),
            Acquisition::TileEnd => (lifetime.ends, Signal::high()),
        };
        let has_buffer = limit.map_or(Signal::high(), |limit| has_buffer("has_buffer", lifetime, limit));
        let available = (steps.valid & is_offered & has_buffer & held.has_room).named("available");
        let has_offered_all = steps.take_when(held.push | !is_offered).data.is_finished;
        held.push.drive(acquire & available);
        (available, Self { module, held, acquire, leaves_buffer, has_offered_all })
    }

    /// Returns what is left of `access` once all that is out of turn is ignored, so that no kernel can harm another
    /// tile.
    /// Its `releases` is high only where the buffer changes hands.
    pub fn follow(&self, Access { acquire, port }: Access) -> KernelPort {
        self.module.describe(|| {
            port.as_ports("kernel");
            let is_holding = self.held.has_item;
            self.acquire.drive(acquire);
            self.held.pop.drive((port.releases & is_holding).named("held_pop"));
            let checked = KernelPort {
                releases: self.held.pop & self.leaves_buffer,
                read: port.read & is_holding,
                write_lanes: is_holding.mux(port.write_lanes, 0),
                ..port
            };
            checked.as_ports("buffer");
            checked
        })
    }
}
