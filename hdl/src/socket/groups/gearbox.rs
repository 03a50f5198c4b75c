//! Between a buffer's words and groups of lanes, whose sizes need not divide each other.

use tilewright_model::bits_for;

use super::{Geometry, Slot};
use crate::realign::{funnel, funnel_latency};
use crate::rtl::{Signal, concat, module, select};
use crate::scratchpad::READ_LATENCY;
use crate::socket::Access;

/// The low bits that are zero in the start of every group, since rows start on a word.
fn aligned_bits(geometry: &Geometry, track: usize) -> u32 {
    geometry.group_bytes(track).trailing_zeros().min(geometry.word_bytes.ilog2())
}

fn shift_latency(geometry: &Geometry, track: usize) -> u32 {
    funnel_latency(geometry.word_bytes.ilog2() - aligned_bits(geometry, track))
}

/// The cycles from a group's last beat to the group, for every input alike.
pub(crate) fn read_latency(geometry: &Geometry) -> u32 {
    let inputs = (0..geometry.tracks.len()).filter(|&track| !geometry.tracks[track].is_output);
    1 + READ_LATENCY + 1 + inputs.map(|track| shift_latency(geometry, track)).max().unwrap_or(0)
}

/// The cycles from a group to its last word, for the slowest output.
pub(crate) fn write_latency(geometry: &Geometry) -> u32 {
    let outputs = (0..geometry.tracks.len()).filter(|&track| geometry.tracks[track].is_output);
    1 + geometry.beats() + outputs.map(|track| shift_latency(geometry, track)).max().unwrap_or(0)
}

/// Reads the words of a group's beats, which end with its last byte. A word before those was the last of the group before.
pub(crate) fn read(
    geometry: &Geometry,
    track: usize,
    read_data: Signal,
    acquire: Signal,
    slot: &Slot,
) -> (Access, Signal) {
    let (word_bytes, group_bytes, beats) = (geometry.word_bytes, geometry.group_bytes(track), geometry.beats());
    let (lane_bits, aligned_bits) = (word_bytes.ilog2(), aligned_bits(geometry, track));
    module("gearbox", || {
        let end = slot.beat.bytes[track] + u64::from(group_bytes - 1).wrapping_sub(u64::from((beats - 1) * word_bytes));
        let word = end.above_bit(lane_bits).plus(slot.beat.number).delayed("address");
        let access = Access::reading(
            acquire,
            (slot.valid & slot.beat.ends_tile).pulse("releases"),
            slot.valid.pulse("reads"),
            word,
        );

        let arrives = (0..READ_LATENCY).fold(access.read, |read, _| read.pulse("arrives"));
        let mut words = vec![read_data];
        for age in 1..=beats {
            words.insert(0, words[0].held(&format!("word{age}"), arrives));
        }
        let distance =
            (0..=READ_LATENCY).fold(end.bits(aligned_bits..lane_bits), |distance, _| distance.delayed("end_lane"));
        let lowest_byte = beats * word_bytes + (1 << aligned_bits) - group_bytes;
        let (_, group, ()) =
            funnel(Signal::low(), concat(words).above_bit(8 * lowest_byte), distance, 8 << aligned_bits, ());
        let cycles = read_latency(geometry) - (1 + READ_LATENCY + shift_latency(geometry, track));
        (access, (0..cycles).fold(group, |group, _| group.delayed("group")))
    })
}

/// Writes a group in the cycles after its last beat. What reaches past its beats' words joins the next group's first.
pub(crate) fn write(geometry: &Geometry, track: usize, acquire: Signal, slot: &Slot, group: Signal) -> Access {
    let (word_bytes, beats) = (geometry.word_bytes, geometry.beats());
    let (lane_bits, aligned_bits) = (word_bytes.ilog2(), aligned_bits(geometry, track));
    module("gearbox", || {
        let strobes = geometry.strobes(track, slot.beat.yields.mux(slot.beat.lanes, 0).delayed("lanes"));
        let start = slot.beat.bytes[track].delayed("start");

        // A shift up is a funnel over the group with zeros on both sides.
        let (distance, slack_bytes) = (!start.bits(aligned_bits..lane_bits), word_bytes - (1 << aligned_bits));
        let padded = |group: Signal, unit: u32| {
            concat([Signal::zero(unit * slack_bytes), group.resize(unit * (beats + 1) * word_bytes)])
        };
        let passenger = (start.above_bit(lane_bits), slot.beat.ends_tile.delayed("ends_tile"));
        let (loads, data, (first_word, ends_tile)) = funnel(
            slot.has_group().pulse("has_group"),
            padded(group.delayed("group"), 8),
            distance,
            8 << aligned_bits,
            passenger,
        );
        let (_, strobes, ()) = funnel(Signal::low(), padded(strobes, 1), distance, 1 << aligned_bits, ());
        let (mut data, mut strobes): (Vec<_>, Vec<_>) =
            (data.chunks(8 * word_bytes).collect(), strobes.chunks(word_bytes).collect());

        let (spill_data, spill_strobes) = (data.remove(beats as usize), strobes.remove(beats as usize));
        if geometry.straddles(track) {
            let spill_strobes = Signal::state("spill_strobes", word_bytes, 0).when(loads, spill_strobes);
            let bytes = spill_data.held("spill", loads).chunks(8).zip(data[0].chunks(8));
            data[0] =
                concat(spill_strobes.chunks(1).zip(bytes).map(|(is_spill, (spill, own))| is_spill.mux(spill, own)));
            strobes[0] = strobes[0] | spill_strobes;
        }

        // A bit for each beat, of which one at most is set.
        let beat = Signal::state("beat", beats, 0);
        beat.otherwise(concat([loads, beat.bits(0..beats - 1)]));
        let number = Signal::register("number", bits_for((beats - 1).into()));
        number.when(loads, 0).otherwise(number + 1);
        let held = |words: Vec<Signal>, name: &str| {
            select(number, &words.iter().map(|word| word.held(name, loads)).collect::<Vec<_>>())
        };
        let (release, word) =
            (beat.top_bit() & ends_tile.held("is_final", loads), first_word.held("first_word", loads).plus(number));
        Access::writing(acquire, release, beat.any().mux(held(strobes, "word_strobes"), 0), word, held(data, "word"))
    })
}
