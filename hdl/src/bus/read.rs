//! The AR and R channels. Reads run ahead of the buffers, against room in one FIFO, so RREADY never falls.

use tilewright_design::Design;

use super::port::read_answers;
use super::requests::{admit, issue};
use super::{Run, Stop, Traffic};
use crate::rtl::Signal;
use crate::stream::Stream;

/// Returns the words of `bursts`, in order.
pub(crate) fn read_channels(bursts: Stream<Run>, stop: Stop, design: &Design) -> (Stream<Signal>, Traffic) {
    let depth = design.bus.read_ahead;
    let has_credit = Signal::flag("has_credit");
    let bursts = bursts.stage("request").gate("credited", has_credit);
    let (is_requested, extra_words) = (bursts.is_taken(), bursts.data.extra_words);

    let (answers, data) = read_answers(design);
    let (bursts, traffic) = admit(bursts, &answers, stop, design);
    issue("ar", bursts.skid("next_ar").stage("ar"), design);
    let words = Stream::new("r", answers.valid, data).fifo("read_ahead", depth);

    let requested = Signal::state("words_requested", depth.ilog2() + 1, 0);
    requested.when(is_requested, requested - !extra_words.resize(requested.width()));
    let used = Signal::counter("words_used", requested.width(), words.is_taken().pulse("word_used"));
    // The flag is a cycle old, so two bursts can pass on it.
    has_credit.otherwise((requested - used).under((depth - 2 * design.bus.max_burst).into()));
    (words, traffic)
}
