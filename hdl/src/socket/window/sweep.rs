//! The loop nest over a tile and its halo: planes, rows, groups of lanes, and the beats that move a group.

use tilewright_model::{Card, Direction, bits_for};

use super::Slot;
use crate::rtl::{Signal, all, bundle, concat, module};
use crate::socket::Offer;
use crate::stream::Stream;

/// The constants of a design's sweep.
pub(super) struct Geometry<'a> {
    pub card: &'a Card,
    /// The cycles that a group takes: the most words that any operand's group needs.
    pub beats: u32,
    /// On each axis, the groups or rows that are read before the first result.
    pub warm_up: Vec<u32>,
    /// Whether each row ends with a group that only writes out what the one before left over.
    flushes: bool,
}

impl<'a> Geometry<'a> {
    pub fn new(card: &'a Card) -> Self {
        let widest_halo = |axis| card.operands.iter().map(|operand| operand.halo.total(axis)).max().unwrap_or(0);
        let mut warm_up: Vec<_> = (0..card.rank()).map(widest_halo).collect();
        // A delay line takes two cycles to give back what it was given, so a row must take that long.
        warm_up[0] = warm_up[0].div_ceil(card.lanes).max(warm_up[1..].iter().any(|&rows| rows > 0).into());
        let mut geometry = Self { card, beats: 1, warm_up, flushes: false };
        geometry.beats = (0..card.operands.len())
            .map(|operand| geometry.group_bytes(operand).div_ceil(card.word_bytes))
            .max()
            .unwrap_or(1);
        geometry.flushes = card.operands_going(Direction::Output).any(|(output, _)| geometry.straddles(output));
        geometry
    }

    pub fn element_bytes(&self, operand: usize) -> u32 {
        self.card.operands[operand].format.element_bytes().expect("a window's operands are typed") as u32
    }

    pub fn group_bytes(&self, operand: usize) -> u32 {
        self.card.lanes * self.element_bytes(operand)
    }

    /// Whether a group can reach into one word more than it has beats.
    pub fn straddles(&self, operand: usize) -> bool {
        let (group, word) = (self.group_bytes(operand), self.card.word_bytes);
        let latest_start = word - (1 << group.trailing_zeros()).min(word);
        latest_start + group > self.beats * word
    }

    /// The most turns of the loop over `axis`.
    pub fn turns(&self, axis: usize) -> u32 {
        let tile = self.card.axes[axis].tile;
        self.warm_up[axis] + if axis == 0 { tile.div_ceil(self.card.lanes) + u32::from(self.flushes) } else { tile }
    }
}

bundle! {
    /// One cycle of the sweep.
    pub(super) struct Beat {
        /// For each operand, the byte of its buffer where this group starts.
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
        ends_tile: Signal,
    }
}

bundle! {
    struct Cursor {
        bytes: Vec<Signal>,
        index: Signal,
        position: Signal,
        /// The elements of the tile from this position on.
        left: Signal,
    }
}

/// Acquires a tile of every operand when all are available, and returns that and the beats.
pub(super) fn sweep(geometry: &Geometry, offers: &[Offer]) -> (Signal, Slot) {
    let card = geometry.card;
    let lane_bits = card.word_bytes.ilog2();
    // The bytes by which a turn of `axis` moves an operand.
    let stride = |operand: usize, axis: usize| match card.fixed_layout(&card.operands[operand]) {
        Some(layout) if axis > 0 => layout.pitch_words[axis] << lane_bits,
        _ => geometry.group_bytes(operand).into(),
    };
    // Operands with less halo than the widest start early, so that all yield in the same turn.
    let start = |(operand, offer): (usize, &Offer)| {
        let named = &card.operands[operand];
        let reads_ahead = |axis| {
            if axis == 0 && named.direction == Direction::Input { geometry.warm_up[0] } else { named.halo.total(axis) }
        };
        let early =
            (0..card.rank()).map(|axis| u64::from(geometry.warm_up[axis] - reads_ahead(axis)) * stride(operand, axis));
        Signal::zero(offer.address_bits + lane_bits) - early.sum::<u64>()
    };
    module("sweep", || {
        let tile = &offers[0].axes;
        let beat = Beat {
            bytes: offers.iter().enumerate().map(start).collect(),
            indices: vec![Signal::zero(0); card.rank()],
            position: tile.iter().map(|axis| axis.origin).collect(),
            yields: Signal::high(),
            lanes: Signal::ones(card.lanes),
            number: Signal::zero(0),
            is_last_beat: Signal::high(),
            ends_tile: Signal::high(),
        };
        let sizes: Vec<_> = tile.iter().map(|axis| axis.size).collect();
        let tiles = Stream::new("tile", all(offers.iter().map(|offer| offer.available)), (beat, sizes));
        let acquire = tiles.is_taken().named("acquire");
        // The stage keeps the acquire off the loops' long path of readies.
        let groups =
            (0..card.rank()).rev().fold(tiles.stage("next"), |outer, axis| sweep_axis(geometry, outer, axis, &stride));

        let extra_beats = Signal::constant(bits_for((geometry.beats - 1).into()), (geometry.beats - 1).into());
        let beats = groups.map(|(beat, _)| beat).repeat(
            "beat",
            extra_beats,
            Signal::zero(extra_beats.width()),
            |_, &number| number + 1,
        );
        let (valid, turn) = beats.take_when(Signal::high());
        let is_last_beat = if geometry.beats == 1 { Signal::high() } else { turn.is_last };
        (
            acquire,
            Slot {
                valid,
                beat: Beat {
                    number: turn.cursor,
                    is_last_beat,
                    ends_tile: turn.item.ends_tile & is_last_beat,
                    ..turn.item
                },
            },
        )
    })
}

type Sized = (Beat, Vec<Signal>);

fn sweep_axis(
    geometry: &Geometry,
    outer: Stream<Sized>,
    axis: usize,
    stride: &dyn Fn(usize, usize) -> u64,
) -> Stream<Sized> {
    let (beat, size) = (&outer.data.0, outer.data.1[axis]);
    let (warm_up, turns) = (u64::from(geometry.warm_up[axis]), u64::from(geometry.turns(axis)));
    let step = if axis == 0 { u64::from(geometry.card.lanes) } else { 1 };
    let index_bits = bits_for(turns - 1);
    let flush = u64::from(axis == 0 && geometry.flushes);
    let extra = steps_after_first(size, step, geometry.card.axes[axis].tile).resize(index_bits) + (warm_up + flush);
    let first = Cursor {
        bytes: beat.bytes.clone(),
        index: Signal::zero(index_bits),
        position: beat.position[axis] - warm_up * step,
        left: size.resize(bits_for(turns * step) + 1) + warm_up * step,
    };
    let name = format!("along_{}", geometry.card.axes[axis].name);
    let turns = outer.repeat(&name, extra, first, |_, cursor| Cursor {
        bytes: cursor.bytes.iter().enumerate().map(|(operand, &byte)| byte + stride(operand, axis)).collect(),
        index: cursor.index + 1,
        position: cursor.position + step,
        left: cursor.left - step,
    });
    turns.map(|turn| {
        let ((mut beat, sizes), cursor) = (turn.item, turn.cursor);
        (beat.indices[axis], beat.position[axis]) = (cursor.index, cursor.position);
        if warm_up > 0 {
            beat.yields = beat.yields & !cursor.index.under(warm_up);
        }
        if axis == 0 {
            beat.lanes = concat((1..=step).map(|elements| !cursor.left.under(elements) & !cursor.left.top_bit()));
        }
        (Beat { bytes: cursor.bytes, ends_tile: beat.ends_tile & turn.is_last, ..beat }, sizes)
    })
}

/// `(size - 1) / step`, for a size from 1 to `largest`.
fn steps_after_first(size: Signal, step: u64, largest: u32) -> Signal {
    let last = size - 1;
    if step.is_power_of_two() {
        return last.above_bit(step.ilog2());
    }
    // A reciprocal with this many bits is exact for every size.
    let shift = bits_for(largest.into()) + bits_for(step);
    (last.resize(last.width() + shift) * (1u64 << shift).div_ceil(step)).above_bit(shift)
}
