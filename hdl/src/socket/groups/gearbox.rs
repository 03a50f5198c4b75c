//! Between a buffer's words and groups of lanes, whose sizes need not divide each other.

use tilewright_rtl::{Flow, Interface, Signal, bundle, concat, module, select};

use super::geometry::{Geometry, REQUEST_LATENCY};
use super::sweep::Beat;
use crate::realign::{Shift, funnel};
use crate::scratchpad::{KernelPort, READ_LATENCY};

bundle! {
    struct Request {
        address: Signal,
        /// Where the group ends in its last word.
        end_lane: Signal,
    }
}

/// Returns the groups of `track`, each valid if the beat that it follows was. A group is whole after its last beat.
///
/// The beats of a group read the words that end with its last byte. A word before those was the last of the group
/// before.
pub(crate) fn read(
    geometry: &Geometry,
    track: usize,
    read_data: Signal,
    beats: &Flow<Beat>,
) -> (KernelPort, Flow<Signal>) {
    let (word_bytes, group_bytes, beat_count) = (geometry.word_bytes, geometry.group_bytes(track), geometry.beats());
    let (lane_bits, aligned_bits) = (word_bytes.ilog2(), geometry.aligned_bits(track));
    module("gearbox", "Reads the words of a buffer, and cuts groups of elements from them.", || {
        beats.as_ports("beat");
        let end =
            beats.data.bytes[track] + u64::from(group_bytes - 1).wrapping_sub(u64::from((beat_count - 1) * word_bytes));
        let end = end.named("group_end");
        let request = Request {
            address: end.above_bit(lane_bits).plus(beats.data.number),
            end_lane: end.bits(aligned_bits..lane_bits),
        };
        let requests = beats.with(request).delay("request", REQUEST_LATENCY);
        let releases = beats.with(()).filter(|()| beats.data.ends_tile).delay("release", REQUEST_LATENCY);
        let port = KernelPort::reading(releases.valid, requests.valid, requests.data.address);
        port.as_ports("buffer");

        let arrivals = requests.delay("wait", READ_LATENCY);
        let mut words = vec![read_data];
        for age in 1..=beat_count {
            words.insert(0, words[0].held(&format!("word{age}"), arrivals.valid));
        }
        let lowest_byte = beat_count * word_bytes + (1 << aligned_bits) - group_bytes;
        let data = concat(words).above_bit(8 * lowest_byte).named("recent_words");
        let shifts = arrivals.map(|request| Shift { data, distance: request.end_lane, sideband: () });
        (port, funnel("shift", shifts, 8 << aligned_bits).map(|shift| shift.data).stage("group"))
    })
}

bundle! {
    struct Group {
        data: Signal,
        lanes: Signal,
        /// The byte of the buffer where it starts.
        start: Signal,
        ends_tile: Signal,
        is_short: Signal,
    }
}

bundle! {
    struct Destination {
        first_word: Signal,
        ends_tile: Signal,
        /// It comes a cycle early, and cuts off the last word of the group before.
        is_short: Signal,
    }
}

/// Writes each group of `track` in the cycles after its last beat, with which `data` comes. Also returns the latency,
/// in the flow of `beats`, at which its last word has been written.
///
/// What reaches past the words of a group's beats spills into the next group's first. So does the last of
/// those, if the next group is short.
pub(crate) fn write(
    name: &str,
    geometry: &Geometry,
    track: usize,
    beats: &Flow<Beat>,
    data: Signal,
) -> (KernelPort, u32) {
    let (word_bytes, beat_count) = (geometry.word_bytes, geometry.beats());
    let (lane_bits, aligned_bits) = (word_bytes.ilog2(), geometry.aligned_bits(track));
    module(name, "Packs groups of elements into words, and writes those to a buffer.", || {
        beats.as_ports("beat");
        data.as_ports("elements");
        let groups = beats.clone().filter(|beat| beat.is_last_beat).map(|beat| Group {
            data,
            lanes: (beat.yields & geometry.tracks[track].has_row(&beat.phases)).mux(beat.lanes, 0),
            start: beat.bytes[track],
            ends_tile: beat.ends_tile,
            is_short: beat.is_short,
        });
        let groups = groups.stage("group");

        // A shift up is a funnel over the group with zeros on both sides.
        let Group { data, lanes, start, ends_tile, is_short } = groups.data;
        let (distance, slack_bytes) =
            ((!start.bits(aligned_bits..lane_bits)).named("distance"), word_bytes - (1 << aligned_bits));
        let padded = |group: Signal, unit: u32| {
            concat([Signal::zero(unit * slack_bytes), group.resize(unit * (beat_count + 1) * word_bytes)])
        };
        let sideband = Destination { first_word: start.above_bit(lane_bits), ends_tile, is_short };
        let shifted =
            funnel("shift", groups.with(Shift { data: padded(data, 8), distance, sideband }), 8 << aligned_bits);
        let strobes = Shift { data: padded(geometry.strobes(track, lanes), 1), distance, sideband: () };
        let strobes = funnel("strobes", groups.with(strobes), 1 << aligned_bits).data.data;

        let (loads, Shift { data, sideband: destination, .. }) = (shifted.valid, shifted.data.clone());
        let (mut words, mut strobes) =
            (Vec::from_iter(data.chunks(8 * word_bytes)), Vec::from_iter(strobes.chunks(word_bytes)));
        let (spill, spill_strobes) = (words.remove(beat_count as usize), strobes.remove(beat_count as usize));
        let can_be_cut = !destination.is_short.is_constant();
        if geometry.straddles(track) || can_be_cut {
            let mut spill_strobes = Signal::state("spill_strobes", word_bytes, 0).when(loads, spill_strobes);
            let mut spill = spill.held("spill", loads);
            if can_be_cut {
                let last = words.len() - 1;
                spill = destination.is_short.mux(words[last].held("cut_word", loads), spill).named("left_over");
                spill_strobes = destination
                    .is_short
                    .mux(strobes[last].held("cut_strobes", loads), spill_strobes)
                    .named("left_over_strobes");
            }
            let bytes = spill.chunks(8).zip(words[0].chunks(8));
            words[0] =
                concat(spill_strobes.chunks(1).zip(bytes).map(|(is_spill, (spill, own))| is_spill.mux(spill, own)));
            strobes[0] = strobes[0] | spill_strobes;
        }
        let port = serialize(loads, &words, &strobes, &destination);
        port.as_ports("buffer");
        (port, shifted.latency() + beat_count)
    })
}

/// Writes `words` one after another, in the cycles after `loads`.
fn serialize(loads: Signal, words: &[Signal], strobes: &[Signal], destination: &Destination) -> KernelPort {
    let count = words.len() as u32;
    // A bit for each word, of which one at most is set.
    let phase = Signal::state("word_phase", count, 0);
    phase.when(loads & destination.is_short, 1).otherwise(concat([loads, phase.bits(0..count - 1)]));
    let number = Signal::register("word_number", count.next_power_of_two().ilog2());
    number.when(loads, 0).otherwise(number + 1);

    let held = |words: &[Signal], name: &str| {
        select(number, words.iter().enumerate().map(|(index, word)| word.held(&format!("{name}{index}"), loads)))
    };
    let (data, strobes) = (held(words, "word"), held(strobes, "word_strobes"));
    let address = destination.first_word.held("first_word", loads).plus(number);
    let releases = phase.top_bit() & destination.ends_tile.held("ends_tile", loads);
    KernelPort::writing(releases, phase.any().mux(strobes, 0), address, data)
}
