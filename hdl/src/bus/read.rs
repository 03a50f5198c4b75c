//! The AR and R channels.
//!
//! A small tile is shorter than the memory's latency, so reads run ahead of the buffers, into a FIFO. A burst is
//! requested only if that FIFO has room for all of it, which is why RREADY never falls.

use tilewright_design::Design;
use tilewright_rtl::{Flow, Signal, Stream, bundle};

use super::axi::{Address, ReadChannels, tie_off};
use super::outstanding::{Burst, ChannelStatus, Responses, Stop, admit};
use crate::costs::{BurstCosts, ReadCosts};

bundle! {
    pub(crate) struct Word {
        data: Signal,
    }
}

pub(crate) struct Reads {
    /// The words of all rows, in order.
    pub words: Stream<Word>,
    pub status: ChannelStatus,
    /// `row_to_admission` counts from the start of the stream of bursts.
    pub burst_costs: BurstCosts,
    pub costs: ReadCosts,
}

/// Reads `bursts`. The caller has room for all their words, which it gets as they come.
pub(crate) fn read_bursts(
    bursts: Stream<Burst<()>>,
    port: ReadChannels,
    stop: Stop,
    design: &Design,
) -> (Flow<Word>, ChannelStatus, BurstCosts) {
    let responses = Responses::register("r", port.r);
    let (bursts, status) = admit(bursts, &responses, stop, design);
    let admission = bursts.depth();
    let addresses = bursts.skid("next_ar").stage("ar");
    let burst_costs = BurstCosts {
        row_to_admission: admission,
        admission_to_address: addresses.depth() - admission,
        response_to_admission: responses.to_admission(),
    };
    addresses.map(|burst| Address::burst(burst.word, burst.extra_words, design)).connect_to(port.ar);
    (responses.flow.map(|response| Word { data: response.data }), status, burst_costs)
}

/// Reads `bursts` into a FIFO, as far ahead as that has room.
pub(crate) fn read_ahead(bursts: Stream<Burst<()>>, port: ReadChannels, stop: Stop, design: &Design) -> Reads {
    let has_credit = Signal::flag("has_credit");
    let bursts = bursts.stage("request").gate("credited", has_credit);
    let requests = Flow::new(bursts.is_taken(), bursts.data.extra_words);
    let (words, status, burst_costs) = read_bursts(bursts, port, stop, design);

    let (depth, purpose) = (design.bus.read_ahead, "Holds the words that have been read until their buffer is free.");
    let words = words.fifo("read_ahead", purpose, depth);

    // Subtracting the complement adds the extra words and the first in one carry chain.
    let requested = Signal::state("words_requested", depth.ilog2() + 1, 0);
    requested.when(requests.valid, requested - !requests.data.resize(requested.width()));
    let takes = Flow::new(words.is_taken(), ()).stage("word_used");
    let used = Signal::counter("words_used", requested.width(), takes.valid);
    // The flag is a cycle old, so two bursts can pass on it.
    let credit_words = depth - 2 * design.bus.max_burst;
    has_credit.otherwise((requested - used).named("words_on_credit").under(credit_words.into()));

    // After `takes` come the counter and the flag.
    let costs = ReadCosts { beat_to_uop: words.depth().latency, credit_words, credit_return: takes.latency() + 2 };
    Reads { words, status, burst_costs, costs }
}

/// A design without inputs has the whole port all the same.
pub(crate) fn idle_reads(port: ReadChannels, design: &Design) -> ChannelStatus {
    tie_off(port.ar, Address::burst(Signal::empty(), Signal::empty(), design));
    port.r.into_flow();
    ChannelStatus::idle()
}
