//! What reads and writes have in common: the log of bursts that await their answer.

use tilewright_design::Design;

use super::Run;
use super::port::{Answers, address_channel, byte_address};
use crate::rtl::{Signal, module};
use crate::stream::{Ring, Stream};

/// The state of one direction of the bus.
pub(crate) struct Traffic {
    /// A word crossed the bus.
    pub beat: Signal,
    /// A burst has been issued and not answered.
    pub is_open: Signal,
    /// An answer was an error.
    pub error: Signal,
    /// Once stopped, the operand and address of the burst that was being answered.
    pub failed_operand: Signal,
    pub failed_address: Signal,
}

/// Why no more bursts may be issued.
#[derive(Clone, Copy)]
pub(crate) struct Stop {
    pub has_failed: Signal,
    /// A descriptor at odds with itself can ask for more than its tiles hold, and a job's end must not cut a burst short.
    pub is_complete: Signal,
}

/// Lets bursts through while few enough are open and nothing says `stop`. One that passes will be seen to its end.
pub(super) fn admit(bursts: Stream<Run>, answers: &Answers, stop: Stop, design: &Design) -> (Stream<Run>, Traffic) {
    module("open_bursts", || {
        let open = Ring::new("open", design.bus.outstanding);
        let admitted = bursts.gate("admitted", open.has_room & !stop.has_failed & !stop.is_complete);
        open.push.drive(admitted.is_taken());
        open.pop.drive(answers.valid & answers.ends_burst);
        // The job fails as the burst in error leaves the ring, so the RAM's output keeps that burst.
        let (failed_operand, word) =
            open.store("oldest", &(admitted.data.tag.operand, admitted.data.word), !stop.has_failed);
        let failed_address = byte_address(word, design);
        (
            admitted,
            Traffic {
                beat: answers.valid,
                is_open: open.has_item,
                error: answers.error,
                failed_operand,
                failed_address,
            },
        )
    })
}

/// Puts `bursts`, which come from registers, on the address channel `channel`.
pub(super) fn issue(channel: &str, bursts: Stream<Run>, design: &Design) {
    bursts.ready.drive(address_channel(channel, bursts.valid, bursts.data.word, bursts.data.extra_words, design));
}
