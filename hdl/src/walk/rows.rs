//! The rows of each tile, one a cycle.

use tilewright_rtl::{Interface, Signal, Signed, Stream, bundle, module};

use super::mirror;
use super::region::{OuterAxis, OuterMirror, Region, Slice};

bundle! {
    /// A row, with the bus words that it moves.
    pub(crate) struct Row {
        region: Region as "",
        /// The address of the first, in words.
        bus_word: Signal,
        /// The row's last byte, counted from that word. It is negative if there is no word to move.
        bus_end: Signed,
    }
}

bundle! {
    struct Cursor {
        address: Signal,
        buffer_word: Signal,
        position: Signed,
        position_bytes: Signal,
    }
}

/// `mirrors` is whether any operand's padding repeats its tensor.
pub(crate) fn rows(tiles: Stream<Region>, word_bytes: u32, mirrors: bool) -> Stream<Row> {
    let lane_bits = word_bytes.ilog2();
    module("rows", "Cuts each tile into rows, and finds the bus words of each.", || {
        tiles.as_ports("in");
        let outer_axes = tiles.data.outer.len();
        let tiles = if mirrors { tiles.stage("tile") } else { tiles };
        let rows = (1..=outer_axes).rev().fold(tiles, |regions, axis| {
            let name = format!("axis{axis}");
            let slices = cut_outermost(&name, regions);
            if mirrors { mirror::fold_back(&name, slices) } else { slices.map(blank_if_outside) }
        });
        let rows = if mirrors { mirror::add_patches(rows, lane_bits) } else { rows };
        let rows = rows.map(|region| {
            let start = region.address.plus(region.reused_bytes).named("bus_start");
            let span = region.bus_span.resize(region.bus_span.width().max(lane_bits + 1) + 1);
            Row { region, bus_word: start.above_bit(lane_bits), bus_end: span.plus(start.bits(0..lane_bits)) }
        });
        let rows = rows.stage("row");
        rows.as_ports("row");
        rows
    })
}

fn cut_outermost(name: &str, mut regions: Stream<Region>) -> Stream<Slice> {
    let axis = regions.data.outer.pop().expect("there is an axis to cut along");
    let Region { address, buffer_word, .. } = regions.data;
    let extra = axis.span;
    let first = Cursor { address, buffer_word, position: axis.position, position_bytes: axis.mirror.position_bytes };
    let slices =
        regions.map(|region| Slice { region, axis }).repeat(name, extra, first, |Slice { axis, .. }, at| Cursor {
            address: at.address.plus(axis.pitch),
            buffer_word: at.buffer_word.plus(axis.buffer_pitch),
            position: at.position.plus(Signal::high()),
            position_bytes: at.position_bytes.plus(axis.pitch),
        });
    slices.map(|slice| {
        let (Slice { region, axis }, Cursor { address, buffer_word, position, position_bytes }) =
            (slice.item, slice.cursor);
        Slice {
            region: Region { address, buffer_word, ends_tile: region.ends_tile & slice.is_last, ..region },
            axis: OuterAxis { position, mirror: OuterMirror { position_bytes, ..axis.mirror }, ..axis },
        }
    })
}

fn blank_if_outside(Slice { region, axis }: Slice) -> Region {
    // Read without its sign, a position before the tensor is past the limit too.
    Region { is_outside: region.is_outside | axis.limit.below(axis.position.as_unsigned()), ..region }
}
