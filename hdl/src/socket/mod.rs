//! The one contract between engine and kernel: for each operand, a tile handshake and a RAM port.
//! Every interface is an adapter on it.

mod groups;
pub(crate) mod hls;
pub(crate) mod host;
pub(crate) mod memory;
mod pins;
pub(crate) mod stream;
pub(crate) mod window;

pub(crate) use pins::KernelPins;
use tilewright_model::Direction;
use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_model::registers::Fault;

use crate::bus::lite::RegisterBus;
use crate::control::Descriptor;
use crate::rtl::{Signal, all, any, module, select};
use crate::scratchpad::Scratchpad;
use crate::stream::{Ring, Stream};
use crate::walk::{Stay, Steps, TURN_BITS, TileAxis};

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
    pub is_held: Signal,
    pub address_bits: u32,
    /// A word, [`READ_LATENCY`](crate::scratchpad::READ_LATENCY) cycles after its address.
    pub read_data: Signal,
    direction: Direction,
    handshake: Handshake,
}

/// What the kernel does with one operand. The RAM port reaches the oldest tile that it holds.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub acquire: Signal,
    /// Gives back the oldest tile, after this cycle's read or write.
    pub release: Signal,
    pub read: Signal,
    pub read_word: Signal,
    pub write_lanes: Signal,
    pub write_word: Signal,
    pub write_data: Signal,
}

/// How often a kernel acquires an operand that stays put.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// In every step, as if the tile were new.
    EachStep,
    EachTile,
}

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

/// A kernel in its socket.
pub(crate) struct Attached {
    /// For each operand. `release` is high only where its buffer changes hands.
    pub accesses: Vec<Access>,
    /// Whether an output that has a fill must hold it when it is acquired.
    pub needs_initializer: bool,
    /// Whether the buffers are to forget each tile, since the kernel could read what it was not given or leave holes.
    pub has_unknowns: bool,
    /// For each operand, the kernel holds a tile.
    pub holds: Vec<Signal>,
    /// The kernel holds a tile of every operand.
    pub is_busy: Signal,
    /// An input has no tile for the kernel, and the job has more.
    pub lacks_input: Signal,
    /// An output has no buffer for the kernel, or the job has no more tiles.
    pub lacks_output: Signal,
    pub ends_step: Signal,
    /// The kernel has released every tile of the job.
    pub is_finished: Signal,
    pub misdeeds: Vec<Misdeed>,
    /// A host kernel has tiles to work on.
    pub window_is_open: Signal,
    pub window_data: Signal,
}

/// A way in which the kernel can break the rules of one operand.
pub(crate) struct Misdeed {
    pub operand: usize,
    pub fault: Fault,
    pub happens: Signal,
}

struct Handshake {
    held: Ring,
    acquire: Signal,
    /// The oldest tile that is held gives up its buffer when it is released.
    leaves_buffer: Signal,
    has_offered_all: Signal,
}

impl Socket<'_> {
    /// An offer of every operand, in every step.
    pub fn offers(&self) -> Vec<Offer> {
        (0..self.job.card.operands.len()).map(|operand| self.offer(operand, Pace::EachStep)).collect()
    }

    pub fn offer(&self, operand: usize, pace: Pace) -> Offer {
        let (job, named) = (self.job, &self.job.card.operands[operand]);
        module(&format!("{}_socket", named.name), || {
            let steps = Steps::new(job);
            let stay = steps.data.stay(named);
            let span = job.walk(operand, 0, WalkField::Span);
            let last_span = match named.direction {
                Direction::Input => job.walk(operand, 0, WalkField::LastSpan),
                Direction::Output => job.operand(operand, OperandField::LastRowSpan).resize(span.width()),
            };
            let (axes, row_span) =
                (steps.data.tile(job), steps.data.ragged(named.axes.first().map(|own| own.axis), span, last_span));
            let (available, handshake) = Handshake::new(steps, stay, pace, self.scratchpad.kernel_limits[operand]);
            Offer {
                available,
                axes,
                row_span: row_span.named("row_span"),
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

/// Whether the step's tile of an operand has a buffer, given the turn of the first that has none.
/// The answer is a cycle old, which is safe: the turn moves on before the walker offers its next step.
fn has_buffer(stay: Stay, limit: Signal) -> Signal {
    (!stay.turn.equals(limit)).pulse("has_buffer")
}

impl Handshake {
    fn new(steps: Stream<Steps>, stay: Stay, pace: Pace, limit: Signal) -> (Signal, Self) {
        let (held, acquire) = (Ring::new("held", 1 << TURN_BITS), Signal::wire("acquire", 1));
        let is_offered = if pace == Pace::EachStep { Signal::high() } else { stay.begins };
        let available = (steps.valid & is_offered & has_buffer(stay, limit) & held.has_room).named("available");
        let (_, steps) = steps.take_when(held.push | !is_offered);
        held.push.drive(acquire & available);
        let ends = (0..1 << TURN_BITS)
            .map(|slot| stay.ends.held(&format!("leaves_buffer{slot}"), held.push & held.tail.is(slot)));
        let leaves_buffer =
            if pace == Pace::EachStep { select(held.head, &Vec::from_iter(ends)) } else { Signal::high() };
        (available, Self { held, acquire, leaves_buffer, has_offered_all: steps.is_finished })
    }

    /// Returns what is left of `access` once all that is out of turn is ignored, so that no kernel can harm another tile.
    fn follow(&self, access: Access) -> Access {
        let is_holding = self.held.has_item;
        self.acquire.drive(access.acquire);
        self.held.pop.drive(access.release & is_holding);
        Access {
            release: self.held.pop & self.leaves_buffer,
            read: access.read & is_holding,
            write_lanes: is_holding.mux(access.write_lanes, 0),
            ..access
        }
    }
}

impl Attached {
    /// A kernel that does `accesses` with `offers`.
    pub fn new(offers: &[Offer], accesses: Vec<Access>) -> Self {
        let handshakes = offers.iter().map(|offer| &offer.handshake);
        let going = |direction| offers.iter().filter(move |offer| offer.direction == direction);
        let lacks_tile = |offer: &Offer| !offer.is_held & !offer.available;
        Self {
            lacks_input: any(going(Direction::Input).map(|input| lacks_tile(input) & !input.handshake.has_offered_all)),
            lacks_output: any(going(Direction::Output).map(lacks_tile)),
            accesses: handshakes
                .clone()
                .zip(accesses)
                .map(|(handshake, access)| handshake.acquire.beside(|| handshake.follow(access)))
                .collect(),
            needs_initializer: false,
            has_unknowns: false,
            holds: offers.iter().map(|offer| offer.is_held).collect(),
            is_busy: all(offers.iter().map(|offer| offer.is_held)),
            ends_step: handshakes.clone().next_back().expect("a design has an operand").held.pop,
            is_finished: all(handshakes.map(|handshake| handshake.has_offered_all & !handshake.held.has_item)),
            misdeeds: Vec::new(),
            window_is_open: Signal::low(),
            window_data: Signal::zero(32),
        }
    }
}

impl Access {
    pub fn reading(acquire: Signal, release: Signal, read: Signal, read_word: Signal) -> Self {
        let none = Signal::zero(0);
        Self { acquire, release, read, read_word, write_lanes: none, write_word: none, write_data: none }
    }

    pub fn writing(
        acquire: Signal,
        release: Signal,
        write_lanes: Signal,
        write_word: Signal,
        write_data: Signal,
    ) -> Self {
        Self { write_lanes, write_word, write_data, ..Self::reading(acquire, release, Signal::low(), Signal::zero(0)) }
    }
}
