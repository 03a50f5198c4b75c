//! From a stream of groups to their neighbourhoods.

use tilewright_model::{Halo, bits_for};

use crate::rtl::{Ram, RamStyle, Signal, concat};
use crate::socket::groups::{Geometry, Slot};

/// The cycles of one delay line: for its address, its RAM, and a register after that.
const LINE_LATENCY: u32 = 3;

fn axes_with_lines(geometry: &Geometry) -> Vec<usize> {
    (1..geometry.warm_up.len()).rev().filter(|&axis| geometry.warm_up[axis] > 0).collect()
}

/// The cycles from a group to the window that it completes, for every input alike.
pub(super) fn latency(geometry: &Geometry) -> u32 {
    LINE_LATENCY * axes_with_lines(geometry).len() as u32 + 1
}

/// Returns the window: its rows, y fastest, each of `lanes` elements and their halo.
pub(super) fn gather(geometry: &Geometry, input: usize, halo: Halo, group: Signal, slot: &Slot) -> Signal {
    // The same group of each row of the window.
    let (mut column, mut slot) = (vec![group], slot.clone());
    for axis in axes_with_lines(geometry) {
        let name = format!("line{axis}");
        let ages = delay_line(geometry, &name, axis, halo.total(axis), concat(column.iter().copied()), &slot);
        let row = |row: u32, age: &Signal| age.bits(row * group.width()..(row + 1) * group.width());
        column = (0..column.len() as u32).flat_map(|index| ages.iter().map(move |age| row(index, age))).collect();
        slot = slot.after(&name, LINE_LATENCY);
    }

    let arrives = slot.has_group();
    let row_bits = 8 * geometry.tracks[input].item_bytes * (geometry.lanes + halo.total(0));
    concat(column.into_iter().enumerate().map(|(row, group)| {
        let recent = Signal::register(&format!("row{row}"), (geometry.warm_up[0] + 1) * group.width());
        recent.when(arrives, concat([recent.above_bit(group.width()), group])).bits(0..row_bits)
    }))
}

/// Returns what `newest` was at this place in each of the last `count` turns of `axis`, oldest first, and itself.
fn delay_line(geometry: &Geometry, name: &str, axis: usize, count: u32, newest: Signal, slot: &Slot) -> Vec<Signal> {
    let later = |signal: Signal, what: &str, cycles: u32| {
        (0..cycles).fold(signal, |signal, _| signal.delayed(&format!("{name}_{what}")))
    };
    let newest = later(newest, "newest", LINE_LATENCY - 1);
    let older = Signal::wire(&format!("{name}_older"), count * newest.width());
    let all = concat([older, newest]);
    if count > 0 {
        let depth: u64 = (0..axis).map(|inner| u64::from(geometry.turns(inner))).product();
        let bits = bits_for(depth - 1);
        let place = (0..axis).rev().fold(Signal::zero(bits), |place, inner| {
            place.times(geometry.turns(inner).into()).plus(slot.beat.indices[inner])
        });
        let (place, arrives) = (later(place, "place", 1), slot.has_group().pulse(&format!("{name}_reads")));
        let ram = Ram {
            depth,
            style: RamStyle::Any,
            write_lanes: arrives.pulse(&format!("{name}_writes")),
            write_address: later(place, "place", 1),
            write_data: all.above_bit(newest.width()),
            read: arrives,
            read_address: place,
            forget: Signal::low(),
        };
        older.drive(ram.build(name));
    }
    later(all, "ages", 1).chunks(newest.width()).collect()
}
