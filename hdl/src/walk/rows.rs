//! The rows of each tile, one a cycle.

use tilewright_model::{Card, Direction, MAX_RANK, Operand};
use tilewright_rtl::{Bundle, Interface, Signal, Signed, Stream, bundle, field_name, module};

use super::region::{BlockRow, OuterAxis, OuterMirror, Region, Slice};
use super::tiles::tiles;
use super::{mirror, strips};
use crate::control::Descriptor;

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
        /// The blank slices that come before the first.
        missing: Signal,
    }
}

/// The rows of all inputs, or of all outputs, in the order in which they meet the realigner.
pub(crate) fn rows(job: &Descriptor, direction: Direction) -> Stream<Row> {
    let (card, mirrors) = (job.card, direction == Direction::Input && job.mirrors());
    let (operands, lane_bits) =
        (Vec::from_iter(card.operands_going(direction).map(|(operand, _)| operand)), card.word_bytes.ilog2());
    // One walker serves the operands in turn, a tile at a time. In strips they all move at once, so each has its own.
    let walkers = Vec::from_iter(operands.chunks(if card.sweeps_strips { 1 } else { operands.len() }).map(|served| {
        let prefix = if served.len() < operands.len() { card.operands[served[0]].name.as_str() } else { "" };
        (served[0], prefix, tiles(&field_name(prefix, "tiles"), job, served))
    }));
    module("rows", "Cuts each tile into rows, and finds the bus words of each.", || {
        let mut rows = Vec::from_iter(walkers.into_iter().map(|(operand, prefix, tiles)| {
            tiles.as_ports(&field_name(prefix, "in"));
            let rows = cut_into_rows(prefix, card, &card.operands[operand], tiles, mirrors);
            let is_last_row = rows.data.ends_tile.resize(card.blocks.is_some().into());
            rows.map(|row| Region { block: BlockRow { is_last_row, ..row.block }, ..row })
        }));
        let rows = if card.sweeps_strips {
            strips::interleave(card, direction, rows).stage("numbered").filter("next_row", |row| !row.passes_turn)
        } else {
            rows.remove(0)
        };
        let rows = if mirrors && job.has_patches() { mirror::add_patches(rows, lane_bits) } else { rows };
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

/// In a design with strips, all of `tiles` are of `operand`.
fn cut_into_rows(prefix: &str, card: &Card, operand: &Operand, tiles: Stream<Region>, mirrors: bool) -> Stream<Region> {
    let (outer_axes, name) = (tiles.data.outer.len(), |what: &str| field_name(prefix, what));
    if card.sweeps_strips && operand.is_table() {
        return strips::once(&name("table"), tiles);
    }
    let missing = if card.sweeps_strips { strips::missing_slices(card, operand) } else { vec![0; MAX_RANK] };
    let tiles = if mirrors { tiles.stage(&name("tile")) } else { tiles };
    (1..=outer_axes).rev().fold(tiles, |regions, axis| {
        let name = name(&format!("axis{axis}"));
        let slices = cut_outermost(&name, regions, missing[axis]);
        let slices = if mirrors { mirror::fold_back(&name, slices) } else { slices.map(blank_if_outside) };
        if card.sweeps_strips { strips::spread(&format!("{name}_turn"), card, operand, axis, slices) } else { slices }
    })
}

fn cut_outermost(name: &str, mut regions: Stream<Region>, missing: u32) -> Stream<Slice> {
    let axis = regions.data.outer.pop().expect("there is an axis to cut along");
    let (Region { address, buffer_word, .. }, missing) = (&regions.data, Signal::narrowest(missing.into()));
    let extra = match missing.width() {
        0 => axis.span,
        bits => axis.span.resize(axis.span.width().max(bits) + 1).plus(missing),
    };
    let (position, position_bytes) = (axis.position, axis.mirror.position_bytes);
    let first = Cursor { address: *address, buffer_word: *buffer_word, position, position_bytes, missing };
    let slices = regions.map(|region| Slice { region, axis }).repeat(name, extra, first, |Slice { axis, .. }, at| {
        let next = Cursor {
            address: at.address.plus(axis.pitch),
            buffer_word: at.buffer_word.plus(axis.buffer_pitch),
            position: at.position.plus(Signal::high()),
            position_bytes: at.position_bytes.plus(axis.pitch),
            missing: at.missing,
        };
        Cursor::select(at.missing.any(), &[next, Cursor { missing: at.missing.minus(Signal::high()), ..*at }])
    });
    slices.map(|slice| {
        let (Slice { region, axis }, Cursor { address, buffer_word, position, position_bytes, missing }) =
            (slice.item, slice.cursor);
        let (is_outside, ends_tile) = (region.is_outside | missing.any(), region.ends_tile & slice.is_last);
        Slice {
            region: Region { address, buffer_word, is_outside, ends_tile, ..region },
            axis: OuterAxis { position, mirror: OuterMirror { position_bytes, ..axis.mirror }, ..axis },
        }
    })
}

fn blank_if_outside(Slice { region, axis }: Slice) -> Region {
    // Read without its sign, a position before the tensor is past the limit too.
    Region { is_outside: region.is_outside | axis.limit.below(axis.position.as_unsigned()), ..region }
}
