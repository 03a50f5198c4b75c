//! The AW, W and B channels. Neither AW nor W waits for the other.

use tilewright_design::Design;

use super::port::{write_answers, write_data_channel};
use super::requests::{admit, issue};
use super::{Run, Stop, Traffic, write_depth};
use crate::rtl::{Signal, bundle};
use crate::stream::{Ring, Stream};

bundle! {
    pub(crate) struct WriteBeat {
        data: Signal,
        strobes: Signal,
        is_last: Signal,
    }
}

/// Issues `bursts`, whose data must be at hand: a burst, once issued, waits for nothing but the bus.
///
/// `supply` gets a ticket for each word of those bursts, high for a burst's last, and answers each that it takes with
/// a valid beat. Taking a ticket reserves room for the beat, so the path between them need never stall.
pub(crate) fn write_channels(
    bursts: Stream<Run>,
    stop: Stop,
    design: &Design,
    supply: impl FnOnce(Stream<Signal>) -> (Signal, WriteBeat),
) -> Traffic {
    let (bursts, traffic) = admit(bursts, &write_answers(), stop, design);
    let [addresses, lengths] = bursts.fork(["address", "length"]);
    // W may run ahead by this FIFO's depth, so a burst that waited for the memory's limit ends soon after it is taken.
    issue("aw", addresses.map(Run::untagged).fifo("addresses", write_depth(design)), design);

    let lengths = lengths.map(|burst| burst.extra_words).skid("length");
    let extra_beats = lengths.data;
    let reserved = Ring::new("reserved", write_depth(design));
    let tickets =
        lengths.repeat("beat", extra_beats, (), |_, ()| ()).map(|turn| turn.is_last).gate("ticket", reserved.has_room);
    reserved.push.drive(tickets.is_taken());

    let (valid, beat) = supply(tickets);
    let beats = Stream::new("w", valid, beat).fifo("write_behind", write_depth(design));
    beats.ready.drive(write_data_channel(beats.valid, &beats.data));
    reserved.pop.drive(beats.is_taken().pulse("was_sent"));
    Traffic { beat: reserved.pop, ..traffic }
}
