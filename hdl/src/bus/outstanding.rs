//! What reads and writes have in common: the log of bursts that await their response.

use tilewright_design::Design;
use tilewright_rtl::{Bundle, Flow, Interface, Ring, Signal, Stream, WithSideband, bundle, module};

use super::axi::{Response, byte_address};
use super::bursts::Run;

/// Its tag is what the status reports if it fails, with a sideband of the caller's.
pub(crate) type Burst<S> = Run<WithSideband<Signal, S>>;

bundle! {
    /// The state of one direction of the bus.
    pub(crate) struct ChannelStatus {
        /// A word crossed the bus.
        beat: Signal,
        /// A burst has been admitted and has not had its response.
        is_outstanding: Signal,
        /// Another is ready to be admitted.
        is_waiting: Signal,
        /// A response was an error.
        error: Signal,
        /// Once stopped, the tag and address of the burst that was getting its response.
        failed_tag: Signal,
        failed_address: Signal,
    }
}

impl ChannelStatus {
    /// That of a direction which a design does not use.
    pub(super) fn idle() -> Self {
        let (never, none) = (Signal::low(), Signal::empty());
        Self {
            beat: never,
            is_outstanding: never,
            is_waiting: never,
            error: never,
            failed_tag: none,
            failed_address: none,
        }
    }
}

/// Why no more bursts may be issued.
#[derive(Clone, Copy)]
pub(crate) struct Stop {
    pub has_failed: Signal,
    /// A descriptor at odds with itself can ask for more than its tiles hold, and a job's end must not cut a burst
    /// short.
    pub is_complete: Signal,
    /// The other direction has the bus for now.
    pub lacks_turn: Signal,
}

/// The R or B channel, a cycle late. The engine is always ready for both.
pub(super) struct Responses {
    pub flow: Flow<Response>,
    error: Signal,
}

impl Responses {
    pub fn register(name: &str, channel: Stream<Response>) -> Self {
        let responses = channel.into_flow();
        let error = (responses.valid & responses.data.is_error()).pulse(&format!("{name}_error"));
        Self { flow: responses.stage(name), error }
    }

    /// The cycles from a burst's last response until [`admit`] has room for another.
    pub fn to_admission(&self) -> u32 {
        self.flow.latency() + Ring::FLAG_LATENCY
    }

    fn ends_burst(&self) -> Signal {
        let Flow { valid, ref data, .. } = self.flow;
        if data.last.width() == 0 { valid } else { valid & data.last }
    }
}

/// Lets bursts through while few enough are outstanding and nothing says `stop`. One that passes will be seen to its
/// end.
pub(super) fn admit<S: Bundle>(
    bursts: Stream<Burst<S>>,
    responses: &Responses,
    stop: Stop,
    design: &Design,
) -> (Stream<Burst<S>>, ChannelStatus) {
    module("outstanding", "Limits the bursts that await a response, and remembers which one failed.", || {
        bursts.as_ports("in");
        let log = Ring::new("log", design.bus.outstanding);
        let (is_waiting, may_admit) =
            (bursts.valid, log.has_room & !stop.has_failed & !stop.is_complete & !stop.lacks_turn);
        let admitted = bursts.gate("admitted", may_admit.named("may_admit"));
        admitted.as_ports("admitted");
        log.push.drive(admitted.is_taken());
        log.pop.drive(responses.ends_burst());
        // The job fails as the burst in error leaves the ring, so the RAM's output keeps that burst.
        let logged = Run { tag: admitted.data.tag.item, word: admitted.data.word, extra_words: Signal::empty() };
        let oldest = log.store("oldest", &logged, !stop.has_failed);
        let status = ChannelStatus {
            beat: responses.flow.valid,
            is_outstanding: log.has_item,
            is_waiting,
            error: responses.error,
            failed_tag: oldest.tag,
            failed_address: byte_address(oldest.word, design),
        };
        (admitted, status)
    })
}
