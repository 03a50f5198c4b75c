//! The AW, W and B channels. Neither AW nor W waits for the other.
//!
//! ```text
//! bursts ─ admit ─┬─ FIFO ─▶ AW
//!                 └─ a credit for each beat ─▶ (the caller makes the beat) ─▶ FIFO ─▶ W
//! ```
//!
//! A credit is a slot in the FIFO before W, so the path that makes the data need never stall.

use tilewright_design::Design;
use tilewright_rtl::{Bundle, Flow, Ring, Signal, Stream, bundle};

use super::axi::{Address, WriteChannels, WriteData, tie_off};
use super::outstanding::{Burst, ChannelStatus, Responses, Stop, admit};
use crate::costs::{BurstCosts, WriteCosts};

/// The depth at which a FIFO is one rank of LUT RAM.
pub(crate) const SHALLOW: u32 = 16;

bundle! {
    /// Leave to send one beat.
    pub(crate) struct Credit<S> {
        /// That of its burst.
        sideband: S as "",
        starts_burst: Signal,
        ends_burst: Signal,
    }
}

bundle! {
    struct Length<S> {
        sideband: S as "",
        extra_beats: Signal,
    }
}

/// The half of [`write_bursts`] that waits for the data.
pub(crate) struct DataChannel {
    port: Stream<WriteData>,
    reserved: Ring,
    status: ChannelStatus,
    costs: WriteCosts,
}

/// The exporter's FIFOs need hold no more than the beats that can be outstanding.
pub(crate) fn write_depth(design: &Design) -> u32 {
    (design.bus.outstanding * design.bus.max_burst).min(SHALLOW)
}

/// Issues `bursts`, whose data must be at hand: a burst, once issued, waits for nothing but the bus.
/// The costs' `row_to_admission` counts from the start of `bursts`.
///
/// The caller answers each credit that it takes with one beat, any fixed number of cycles later.
pub(crate) fn write_bursts<S: Bundle>(
    bursts: Stream<Burst<S>>,
    port: WriteChannels,
    stop: Stop,
    design: &Design,
) -> (Stream<Credit<S>>, DataChannel, BurstCosts) {
    let (responses, depth) = (Responses::register("b", port.b), write_depth(design));
    let (bursts, status) = admit(bursts, &responses, stop, design);
    let admission = bursts.depth();
    let [addresses, lengths] = bursts.fork(["to_addresses", "to_lengths"]);

    // W may run ahead by this FIFO's depth, so a burst that waited for the memory's limit ends soon after it is taken.
    let purpose = "Holds the bursts that AW has yet to take.";
    let addresses = addresses.map(|burst| burst.map_tag(|_| ())).fifo("addresses", purpose, depth);
    let burst_costs = BurstCosts {
        row_to_admission: admission,
        admission_to_address: addresses.depth() - admission,
        response_to_admission: responses.to_admission(),
    };
    addresses.map(|burst| Address::burst(burst.word, burst.extra_words, design)).connect_to(port.aw);

    let lengths =
        lengths.map(|burst| Length { sideband: burst.tag.sideband, extra_beats: burst.extra_words }).skid("length");
    let (extra_beats, reserved) = (lengths.data.extra_beats, Ring::new("reserved", depth));
    let beats = lengths.repeat("beat", extra_beats, Signal::high(), |_, _| Signal::low());
    let credits = beats
        .map(|beat| Credit { sideband: beat.item.sideband, starts_burst: beat.cursor, ends_burst: beat.is_last })
        .gate("credit", reserved.has_room);
    reserved.push.drive(credits.is_taken());

    let costs =
        WriteCosts { admission_to_credit: credits.depth() - admission, credits: depth, ..WriteCosts::default() };
    (credits, DataChannel { port: port.w, reserved, status, costs }, burst_costs)
}

impl DataChannel {
    /// Sends `beats`, whose latency counts from their credits.
    pub fn send(self, beats: Flow<WriteData>) -> (ChannelStatus, WriteCosts) {
        let beats = beats.fifo("write_behind", "Holds the beats that W has yet to take.", self.costs.credits);
        let (credit_to_beat, sent) = (beats.depth().latency, Flow::new(beats.is_taken(), ()).stage("sent"));
        beats.connect_to(self.port);
        self.reserved.pop.drive(sent.valid);
        let costs = WriteCosts { credit_to_beat, credit_return: sent.latency() + Ring::FLAG_LATENCY, ..self.costs };
        (ChannelStatus { beat: sent.valid, ..self.status }, costs)
    }
}

/// A design without outputs has the whole port all the same.
pub(crate) fn idle_writes(port: WriteChannels, design: &Design) -> ChannelStatus {
    let zeros = port.w.data.map("", &mut |_, wire| Signal::zero(wire.width()));
    tie_off(port.aw, Address::burst(Signal::empty(), Signal::empty(), design));
    tie_off(port.w, zeros);
    port.b.into_flow();
    ChannelStatus::idle()
}
