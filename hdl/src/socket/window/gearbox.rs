//! Between a buffer's words and groups of lanes, whose sizes need not divide each other.

use super::{Geometry, Slot};
use crate::realign::funnel;
use crate::rtl::{Signal, concat, select};
use crate::scratchpad::READ_LATENCY;
use crate::socket::{Access, Offer};

/// The low bits that are zero in the start of every group, since rows start on a word.
fn aligned_bits(geometry: &Geometry, operand: usize) -> u32 {
    geometry.group_bytes(operand).trailing_zeros().min(geometry.card.word_bytes.ilog2())
}

fn shift_latency(geometry: &Geometry, operand: usize) -> u32 {
    crate::realign::funnel_latency(geometry.card.word_bytes.ilog2() - aligned_bits(geometry, operand))
}

/// The cycles from a group's last beat to the group, for every input alike.
pub(super) fn read_latency(geometry: &Geometry) -> u32 {
    let inputs = geometry.card.operands_going(tilewright_model::Direction::Input);
    1 + READ_LATENCY + 1 + inputs.map(|(input, _)| shift_latency(geometry, input)).max().unwrap_or(0)
}

/// Reads the `beats` words that end with a group's last byte. A word before those was the last of the group before.
pub(super) fn read(geometry: &Geometry, input: usize, offer: &Offer, acquire: Signal, slot: &Slot) -> (Access, Signal) {
    let (word_bytes, group_bytes) = (geometry.card.word_bytes, geometry.group_bytes(input));
    let (lane_bits, aligned_bits) = (word_bytes.ilog2(), aligned_bits(geometry, input));
    let end =
        slot.beat.bytes[input] + u64::from(group_bytes - 1).wrapping_sub(u64::from((geometry.beats - 1) * word_bytes));
    let none = Signal::zero(0);
    let access = Access {
        acquire,
        release: (slot.valid & slot.beat.ends_tile).pulse("releases"),
        word: end.above_bit(lane_bits).plus(slot.beat.number).delayed("address"),
        read: slot.valid.pulse("reads"),
        write_lanes: none,
        write_data: none,
    };

    let mut words = vec![offer.read_data];
    for age in 1..=geometry.beats {
        words.insert(0, words[0].delayed(&format!("word{age}")));
    }
    let distance = (0..=READ_LATENCY)
        .fold(end.bits(aligned_bits..lane_bits), |distance, cycle| distance.delayed(&format!("end_lane{cycle}")));
    let lowest_byte = geometry.beats * word_bytes + (1 << aligned_bits) - group_bytes;
    let (_, group, ()) =
        funnel(Signal::low(), concat(words).above_bit(8 * lowest_byte), distance, 8 << aligned_bits, ());
    let cycles = read_latency(geometry) - (1 + READ_LATENCY + shift_latency(geometry, input));
    (access, (0..cycles).fold(group, |group, _| group.delayed("group")))
}

/// Writes a group in the `beats` cycles after its last beat. What reaches past those words joins the next group's first.
pub(super) fn write(
    geometry: &Geometry,
    output: usize,
    offer: &Offer,
    acquire: Signal,
    slot: &Slot,
    result: Signal,
) -> Access {
    let word_bytes = geometry.card.word_bytes;
    let (lane_bits, aligned_bits) = (word_bytes.ilog2(), aligned_bits(geometry, output));
    let is_due = slot.valid & slot.beat.is_last_beat;
    let lanes = slot.beat.yields.mux(slot.beat.lanes, 0);
    let strobes =
        concat(lanes.chunks(1).map(|lane| lane.sign_extend(geometry.element_bytes(output)))).delayed("strobes");
    let start = slot.beat.bytes[output].delayed("start");

    // A shift up is a funnel over the group with zeros on both sides.
    let (distance, slack_bytes) = (!start.bits(aligned_bits..lane_bits), word_bytes - (1 << aligned_bits));
    let padded = |group: Signal, unit: u32| {
        concat([Signal::zero(unit * slack_bytes), group.resize(unit * (geometry.beats + 1) * word_bytes)])
    };
    let passenger = (start.above_bit(lane_bits), slot.beat.ends_tile.delayed("ends_tile"));
    let (loads, data, (first_word, ends_tile)) =
        funnel(is_due.pulse("has_result"), padded(result.delayed("result"), 8), distance, 8 << aligned_bits, passenger);
    let (_, strobes, ()) = funnel(Signal::low(), padded(strobes, 1), distance, 1 << aligned_bits, ());
    let (mut data, mut strobes): (Vec<_>, Vec<_>) =
        (data.chunks(8 * word_bytes).collect(), strobes.chunks(word_bytes).collect());

    let (spill_data, spill_strobes) = (data.remove(geometry.beats as usize), strobes.remove(geometry.beats as usize));
    if geometry.straddles(output) {
        let spill_strobes = Signal::state("spill_strobes", word_bytes, 0).when(loads, spill_strobes);
        let bytes = spill_data.held("spill", loads).chunks(8).zip(data[0].chunks(8));
        data[0] = concat(spill_strobes.chunks(1).zip(bytes).map(|(is_spill, (spill, own))| is_spill.mux(spill, own)));
        strobes[0] = strobes[0] | spill_strobes;
    }

    // A bit for each beat, of which one at most is set.
    let beat = Signal::state("beat", geometry.beats, 0);
    beat.otherwise(concat([loads, beat.bits(0..geometry.beats - 1)]));
    let number = Signal::register("number", tilewright_model::bits_for((geometry.beats - 1).into()));
    number.when(loads, 0).otherwise(number + 1);
    let held = |words: Vec<Signal>, name: &str| {
        select(number, &words.iter().map(|word| word.held(name, loads)).collect::<Vec<_>>())
    };
    Access {
        acquire,
        release: beat.top_bit() & ends_tile.held("is_final", loads),
        word: first_word.held("first_word", loads).plus(number).resize(offer.address_bits),
        read: Signal::low(),
        write_lanes: beat.any().mux(held(strobes, "word_strobes"), 0),
        write_data: held(data, "word"),
    }
}
