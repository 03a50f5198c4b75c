//! From a stream of groups to their neighbourhoods.

use tilewright_model::{Halo, bits_for};
use tilewright_rtl::{Flow, Ram, RamStyle, Signal, bundle, concat};

use crate::socket::groups::{Beat, Cadence, Geometry};

bundle! {
    /// The same group of each row that has been gathered so far.
    struct Column {
        beat: Beat as "",
        groups: Signal,
    }
}

/// The slices of one outer axis that are kept.
#[derive(Clone, Copy)]
pub(crate) struct Slices {
    pub axis: usize,
    /// Those before the latest.
    pub count: u32,
    /// The iterations that bring a new one.
    pub cadence: Cadence,
    /// The slices are read in the other iterations too, so the latest must be kept as well.
    pub is_held: bool,
}

/// Returns the windows: their rows, y fastest, each of `lanes` elements and their halo.
/// Every input of a sweep takes equally long, whatever its own halo.
pub(super) fn gather(geometry: &Geometry, input: usize, halo: Halo, group: Signal, beats: &Flow<Beat>) -> Flow<Signal> {
    let cadences = &geometry.tracks[input].cadences;
    let slices = |axis: usize| Slices { axis, count: halo.total(axis), cadence: cadences[axis], is_held: false };
    let outer = (1..geometry.warm_up.len()).filter(|&axis| geometry.warm_up[axis] > 0).map(slices);
    let row_bits = 8 * geometry.tracks[input].item_bytes * (geometry.lanes + halo.total(0));
    let rows = history(geometry, outer, geometry.warm_up[0], group, beats);
    rows.map(|rows| concat(rows.iter().map(|row| row.bits(0..row_bits))).named("window"))
}

/// Returns the latest group and so many `groups` before it, for the latest row and for those before it, y fastest.
/// The oldest comes first, and lies lowest.
pub(crate) fn history(
    geometry: &Geometry,
    outer: impl DoubleEndedIterator<Item = Slices>,
    groups: u32,
    group: Signal,
    beats: &Flow<Beat>,
) -> Flow<Vec<Signal>> {
    let mut columns = beats.clone().filter(|beat| beat.is_last_beat).map(|beat| Column { beat, groups: group });
    for slices in outer.rev() {
        let bits = columns.data.groups.width();
        columns = line_buffer(geometry, slices, columns).map(|Column { beat, groups: ages }| {
            // This axis is faster than those before it, so each of their rows gets all its ages together.
            let row =
                |row: u32| ages.chunks(bits).map(move |age| age.bits(row * group.width()..(row + 1) * group.width()));
            Column { beat, groups: concat((0..bits / group.width()).flat_map(row)) }
        });
    }
    let rows = Vec::from_iter(columns.data.groups.chunks(group.width()).enumerate().map(|(row, group)| {
        let recent = Signal::register(&format!("row{row}"), (groups + 1) * group.width());
        recent.when(columns.valid, concat([recent.above_bit(group.width()), group]))
    }));
    columns.with(()).stage("window").with(rows)
}

/// Puts below each column what it was at this place in each of the slices before, oldest first.
fn line_buffer(
    geometry: &Geometry,
    Slices { axis, count, cadence, is_held }: Slices,
    columns: Flow<Column>,
) -> Flow<Column> {
    let (name, count) = (&format!("line{axis}"), count + u32::from(is_held));
    let is_new = |columns: &Flow<Column>| cadence.is_due(columns.data.beat.phases[axis]);
    let stage = |what: &str| format!("{name}_{what}");
    let depth: u64 = (0..axis).map(|inner| u64::from(geometry.iterations(inner))).product();
    let place = (0..axis).rev().fold(Signal::zero(bits_for(depth - 1)), |place, inner| {
        place.times(geometry.iterations(inner).into()).plus(columns.data.beat.indices[inner])
    });
    let reads = columns.stage(&stage("read"));
    let read_address = place.delayed(&stage("read_address"));
    let writes = reads.clone().stage(&stage("write"));

    let newest = writes.data.groups;
    let older = Signal::wire(&stage("older"), count * newest.width());
    let ages = concat([older, newest]);
    let write_address = read_address.delayed(&stage("write_address"));
    let columns = writes.clone().map(|column| Column { groups: ages, ..column }).stage(&stage("out"));
    // A deep RAM's output is too late for its own input. Where a place comes round no sooner, it is written a cycle later.
    let least_beats: u32 = geometry.warm_up[..axis].iter().map(|&warm_up| warm_up + 1).product();
    let (write_lanes, write_address, written) = match least_beats {
        ..=2 => (writes.valid & is_new(&writes), write_address, ages),
        _ => (columns.valid & is_new(&columns), write_address.delayed(&stage("late_address")), columns.data.groups),
    };
    let ram = Ram {
        depth,
        style: RamStyle::Any,
        write_lanes,
        write_address,
        write_data: written.above_bit(newest.width()),
        read: reads.valid,
        read_address,
        scramble: Signal::low(),
    };
    older.drive(ram.build(name, "A line buffer: the rows, or planes, that came before the one being read."));
    if !is_held {
        return columns;
    }
    let (ages, is_new) = (columns.data.groups, is_new(&columns).named(&stage("is_new")));
    let latest = is_new.mux(ages.above_bit(newest.width()), ages.resize(older.width())).named(&stage("latest"));
    columns.map(|column| Column { groups: latest, ..column })
}
