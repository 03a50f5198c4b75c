//! The loop nest over a tile: planes, rows, groups of lanes, and the beats that move a group.

use tilewright_model::{Operand, bits_for};

use super::{Geometry, items_an_element};
use crate::rtl::{Bundle, Signal, bundle, concat, module};
use crate::socket::Offer;
use crate::stream::Stream;

/// The stages from a tile to its first beat, beyond one for each axis.
pub(super) const LEAD: u32 = 3;

bundle! {
    /// One cycle of the sweep.
    pub(crate) struct Beat {
        /// For each track, the byte of its buffer where this group starts.
        bytes: Vec<Signal>,
        /// The turn of each axis's loop.
        indices: Vec<Signal>,
        position: Vec<Signal>,
        /// The warm-up is over on every axis.
        yields: Signal,
        /// A bit for each lane that lies in the tile.
        lanes: Signal,
        number: Signal,
        is_last_beat: Signal,
        /// The group holds the tile's last item.
        ends_data: Signal,
        ends_tile: Signal,
    }
}

bundle! {
    struct Cursor {
        bytes: Vec<Signal>,
        index: Signal,
        position: Signal,
        /// The items of the tile from this position on, with a sign.
        left: Signal,
    }
}

bundle! {
    /// A tile on one axis.
    struct Extent {
        /// The turns of its loop after the first.
        extra: Signal,
        items: Signal,
    }
}

/// Sweeps each tile of one operand, with its halo, as soon as it is available and `may_start`.
pub(crate) fn sweep_operand<X: Bundle>(
    geometry: &Geometry,
    operand: &Operand,
    offer: &Offer,
    may_start: Signal,
    extra: X,
) -> (Signal, Stream<(Beat, X)>) {
    let size = |own: usize| {
        let (steps, scale) =
            operand.axes.get(own).map_or((Signal::high(), 1), |own| (offer.axes[own.axis].size, own.scale));
        let items = if own == 0 { items_an_element(operand, geometry.tracks[0].item_bytes) } else { 1 };
        steps.resize(bits_for(geometry.largest[own].into())).times((scale * items).into())
            + u64::from(operand.halo.total(own) * items)
    };
    let sizes = Vec::from_iter((0..operand.buffer_rank()).map(size));
    sweep(geometry, offer.available & may_start, vec![Signal::zero(0); sizes.len()], sizes, extra)
}

/// Takes a tile of `sizes` at `origin` while one is `available`. Returns when it does, and the beats, each with `extra`.
pub(crate) fn sweep<X: Bundle>(
    geometry: &Geometry,
    available: Signal,
    origin: Vec<Signal>,
    sizes: Vec<Signal>,
    extra: X,
) -> (Signal, Stream<(Beat, X)>) {
    let rank = sizes.len();
    let start = |track: usize| {
        let idle_bytes =
            (0..rank).map(|axis| u64::from(geometry.tracks[track].idle_turns[axis]) * geometry.stride(track, axis));
        Signal::zero(geometry.tracks[track].address_bits + geometry.word_bytes.ilog2()) - idle_bytes.sum::<u64>()
    };
    module("sweep", || {
        let (none, always) = (Signal::zero(0), Signal::high());
        let beat = Beat {
            bytes: (0..geometry.tracks.len()).map(start).collect(),
            indices: vec![none; rank],
            position: origin,
            yields: always,
            lanes: none,
            number: none,
            is_last_beat: always,
            ends_data: always,
            ends_tile: always,
        };
        let tiles = Stream::new("tile", available, ((beat, extra), sizes));
        let acquire = tiles.is_taken().named("acquire");
        // The skid keeps the acquire off the loops' long path of readies.
        let tiles = tiles
            .skid("offered")
            .stage("next")
            .map(|(tile, sizes)| (tile, Vec::from_iter((0..rank).map(|axis| extent(geometry, axis, sizes[axis])))));
        let groups = (0..rank)
            .rev()
            .fold(tiles.stage("sized"), |outer, axis| sweep_axis(geometry, outer, axis))
            .map(|(group, _)| group);

        let extra_beats = u64::from(geometry.beats() - 1);
        if extra_beats == 0 {
            return (acquire, groups.stage("beat"));
        }
        let extra_beats = Signal::constant(bits_for(extra_beats), extra_beats);
        let beats = groups.repeat("beat", extra_beats, Signal::zero(extra_beats.width()), |_, &number| number + 1).map(
            |turn| {
                let (beat, extra) = turn.item;
                (
                    Beat {
                        number: turn.cursor,
                        is_last_beat: turn.is_last,
                        ends_tile: beat.ends_tile & turn.is_last,
                        ..beat
                    },
                    extra,
                )
            },
        );
        (acquire, beats)
    })
}

fn step(geometry: &Geometry, axis: usize) -> u64 {
    if axis == 0 { geometry.lanes.into() } else { 1 }
}

fn extent(geometry: &Geometry, axis: usize, size: Signal) -> Extent {
    let (step, warm_up, turns) =
        (step(geometry, axis), u64::from(geometry.warm_up[axis]), u64::from(geometry.turns(axis)));
    let flush = u64::from(axis == 0 && geometry.flushes());
    Extent {
        extra: divided(size - 1, step).resize(bits_for(turns - 1)) + (warm_up + flush),
        items: size.resize(bits_for(turns * step) + 1) + warm_up * step,
    }
}

type Slice<X> = ((Beat, X), Vec<Extent>);

fn sweep_axis<X: Bundle>(geometry: &Geometry, outer: Stream<Slice<X>>, axis: usize) -> Stream<Slice<X>> {
    let (((beat, _), extents), step, warm_up) = (&outer.data, step(geometry, axis), u64::from(geometry.warm_up[axis]));
    let Extent { extra, items } = extents[axis];
    let first = Cursor {
        bytes: beat.bytes.clone(),
        index: Signal::zero(extra.width()),
        position: beat.position[axis] - warm_up * step,
        left: items,
    };
    let turns = outer.repeat(&format!("axis{axis}"), extra, first, |_, cursor| Cursor {
        bytes: cursor.bytes.iter().enumerate().map(|(track, &byte)| byte + geometry.stride(track, axis)).collect(),
        index: cursor.index + 1,
        position: cursor.position + step,
        left: cursor.left - step,
    });
    turns.map(|turn| {
        let (((mut beat, extra), extents), cursor) = (turn.item, turn.cursor);
        (beat.indices[axis], beat.position[axis]) = (cursor.index, cursor.position);
        if axis == 0 {
            beat.lanes = concat((1..=step).map(|items| !cursor.left.under(items) & !cursor.left.top_bit()));
            beat.ends_data = beat.ends_tile & cursor.left.under(step + 1) & beat.lanes.bit(0);
        }
        let yields = beat.yields & !cursor.index.under(warm_up);
        ((Beat { bytes: cursor.bytes, yields, ends_tile: beat.ends_tile & turn.is_last, ..beat }, extra), extents)
    })
}

/// `value / divisor`, rounded down.
pub(crate) fn divided(value: Signal, divisor: u64) -> Signal {
    if divisor.is_power_of_two() {
        return value.above_bit(divisor.ilog2());
    }
    // A reciprocal with this many bits is exact for every value.
    let shift = value.width() + bits_for(divisor);
    value.resize(value.width() + shift).times((1u64 << shift).div_ceil(divisor)).above_bit(shift)
}
