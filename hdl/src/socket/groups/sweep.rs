//! The loop nest over a tile: planes, rows, groups of lanes, and the beats that move a group.

use indexmap::IndexMap;
use tilewright_model::{Operand, bits_for};
use tilewright_rtl::{Interface, Signal, Signed, Stream, bundle, concat, module, select};

use super::geometry::{Geometry, items_an_element};
use crate::socket::offer::Offer;
use crate::walk::TileAxis;

bundle! {
    /// One cycle of the sweep.
    pub(crate) struct Beat {
        /// For each track, the byte of its buffer where this group starts.
        bytes: IndexMap<String, Signal> as "byte_in",
        /// The iteration of each axis's loop.
        indices: Vec<Signal> as "index",
        /// Where lane 0 lies in the tensor, on each axis.
        position: Vec<Signal>,
        /// Which of the iterations for that position it is. Most sweeps have only one, and no bits here.
        phases: Vec<Signal> as "phase",
        /// The warm-up is over on every axis.
        yields: Signal,
        /// It is over on every axis past the first.
        row_yields: Signal,
        /// A bit for each lane that lies in the tile.
        lanes: Signal,
        /// Which of its group's beats it is. A short group has no beat 0.
        number: Signal,
        is_short: Signal,
        is_last_beat: Signal,
        /// The group holds the tile's last item.
        ends_data: Signal,
        ends_row: Signal,
        ends_tile: Signal,
        /// What the kernel is told of the tile.
        tile: Vec<TileAxis> as "tile_axis",
    }
}

pub(crate) struct Swept {
    /// The sweep takes the tile that is available.
    pub acquire: Signal,
    pub beats: Stream<Beat>,
}

bundle! {
    /// A tile, or a part of one, with what the loops inside it need to know of each axis.
    struct Part<A> {
        beat: Beat as "",
        axes: Vec<A> as "axis",
    }
}

bundle! {
    struct Size {
        size: Signal,
    }
}

bundle! {
    /// The bounds of one axis's loop.
    struct Extent {
        /// Its iterations after the first.
        span: Signal,
        items: Signed,
    }
}

bundle! {
    struct Cursor {
        bytes: IndexMap<String, Signal> as "byte_in",
        index: Signal,
        position: Signal,
        phase: Signal,
        /// The items of the tile from this position on.
        left: Signed,
    }
}

/// Sweeps each tile of one operand, with its halo, as soon as it is available and `may_start`. Each beat carries
/// `tile`.
pub(crate) fn sweep_operand(
    geometry: &Geometry,
    operand: &Operand,
    offer: &Offer,
    may_start: Signal,
    tile: Vec<TileAxis>,
) -> Swept {
    let size = |own: usize| {
        let (steps, scale) =
            operand.axes.get(own).map_or((Signal::high(), 1), |own| (offer.axes[own.axis].size, own.scale));
        let items = if own == 0 { items_an_element(operand, geometry.tracks[0].item_bytes) } else { 1 };
        steps.resize(bits_for(geometry.largest[own].into())).times((scale * items).into())
            + u64::from(operand.halo.total(own) * items)
    };
    let sizes = Vec::from_iter((0..operand.buffer_rank()).map(size));
    sweep(geometry, offer.available & may_start, vec![Signal::empty(); sizes.len()], sizes, tile)
}

/// Takes a tile of `sizes` at `origin` whenever one is `available`.
pub(crate) fn sweep(
    geometry: &Geometry,
    available: Signal,
    origin: Vec<Signal>,
    sizes: Vec<Signal>,
    tile: Vec<TileAxis>,
) -> Swept {
    let (rank, none, always) = (sizes.len(), Signal::empty(), Signal::high());
    let beat = Beat {
        bytes: (0..geometry.tracks.len())
            .map(|track| (geometry.tracks[track].name.clone(), geometry.first_byte(track)))
            .collect(),
        indices: vec![none; rank],
        position: origin,
        phases: vec![none; rank],
        yields: always,
        row_yields: always,
        lanes: none,
        number: none,
        is_short: Signal::low(),
        is_last_beat: always,
        ends_data: always,
        ends_row: always,
        ends_tile: always,
        tile,
    };
    module("sweep", "Counts through the groups of elements of each tile, a word of its buffer a cycle.", || {
        let tiles =
            Stream::new("in", available, Part { beat, axes: sizes.into_iter().map(|size| Size { size }).collect() });
        tiles.as_ports("in");
        let acquire = tiles.is_taken().named("acquire");
        // The skid buffer keeps the acquire off the loops' long path of readies.
        let tiles = tiles.skid("offered").stage("next").map(|Part { beat, axes }| Part {
            beat,
            axes: axes.iter().enumerate().map(|(axis, size)| extent(geometry, axis, size.size)).collect(),
        });
        let mut rows = (1..rank).rev().fold(tiles.stage("sized"), |outer, axis| sweep_axis(geometry, outer, axis));
        if geometry.can_pause {
            // This keeps the outer loops off the path by which a pause reaches the innermost.
            rows = rows.at_half_rate().stage("row").at_full_rate();
        }
        let groups = sweep_axis(geometry, rows, 0);
        let beats = beats_of(geometry, groups.map(|group| group.beat));
        beats.as_ports("beat");
        Swept { acquire, beats }
    })
}

fn extent(geometry: &Geometry, axis: usize, size: Signal) -> Extent {
    let (step, warm_up, iterations) =
        (geometry.step(axis), u64::from(geometry.warm_up[axis]), u64::from(geometry.iterations(axis)));
    let whole_steps = (size - 1).named(&format!("last_item{axis}")).divided_by(step);
    let phases = u64::from(geometry.phases[axis]);
    Extent {
        span: whole_steps.resize(bits_for(iterations - 1)).times(phases)
            + (phases - 1 + u64::from(geometry.idle_iterations(axis))),
        items: (size.resize(bits_for(iterations * step) + 1) + warm_up * step).as_signed(),
    }
}

fn sweep_axis(geometry: &Geometry, outer: Stream<Part<Extent>>, axis: usize) -> Stream<Part<Extent>> {
    let (Part { beat, axes }, step, warm_up) = (&outer.data, geometry.step(axis), u64::from(geometry.warm_up[axis]));
    let (&Extent { span, items }, phases) = (&axes[axis], u64::from(geometry.phases[axis]));
    let first = Cursor {
        bytes: beat.bytes.clone(),
        index: Signal::zero(span.width()),
        position: beat.position[axis] - warm_up.div_ceil(phases) * step,
        phase: Signal::constant(bits_for(phases - 1), warm_up.next_multiple_of(phases) - warm_up),
        left: items,
    };
    let iterations = outer.repeat(&format!("loop{axis}"), span, first, |_, at| {
        let next_byte = |(track, (name, &byte)): (usize, (&String, &Signal))| {
            let moves = geometry.tracks[track].cadences[axis].is_due(at.phase);
            (name.clone(), moves.mux(byte + geometry.stride(track, axis), byte))
        };
        let ends_item = at.phase.is(phases - 1);
        Cursor {
            bytes: at.bytes.iter().enumerate().map(next_byte).collect(),
            index: at.index + 1,
            position: ends_item.mux(at.position + step, at.position),
            phase: (!ends_item).mux(at.phase + 1, 0),
            left: at.left.minus(Signal::narrowest(step)),
        }
    });
    iterations.map(|iteration| {
        let (Part { mut beat, axes }, at) = (iteration.item, iteration.cursor);
        (beat.indices[axis], beat.position[axis], beat.phases[axis]) = (at.index, at.position, at.phase);
        if axis == 0 {
            let has_at_least = |items| !at.left.as_unsigned().under(items) & !at.left.is_negative();
            beat.lanes = concat((1..=step).map(|items| has_at_least(items).named(&format!("has_lane{}", items - 1))));
            (beat.row_yields, beat.ends_row) = (beat.yields, iteration.is_last);
            beat.ends_data = beat.ends_tile & at.left.as_unsigned().under(step + 1) & beat.lanes.bit(0);
        }
        let yields = beat.yields & !at.index.under(warm_up);
        Part { beat: Beat { bytes: at.bytes, yields, ends_tile: beat.ends_tile & iteration.is_last, ..beat }, axes }
    })
}

fn beats_of(geometry: &Geometry, groups: Stream<Beat>) -> Stream<Beat> {
    if geometry.beats() == 1 {
        return groups.stage("beat");
    }
    let extra = Signal::narrowest((geometry.beats() - 1).into());
    let (index, pattern) = (groups.data.indices[0], &geometry.short_groups);
    let places = pattern.iter().map(|&is_short| Signal::constant(1, is_short.into()));
    let is_short = (select(index.resize(pattern.len().ilog2()), places) & index.any()).named("is_short");
    let groups = groups.map(|group| Beat { is_short, ..group });
    groups.repeat("group", extra.minus(is_short), is_short.resize(extra.width()), |_, &number| number + 1).map(
        |iteration| Beat {
            number: iteration.cursor,
            is_last_beat: iteration.is_last,
            ends_row: iteration.item.ends_row & iteration.is_last,
            ends_tile: iteration.item.ends_tile & iteration.is_last,
            ..iteration.item
        },
    )
}
