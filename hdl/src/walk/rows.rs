//! The rows of each tile, one a cycle.

use super::Tag;
use super::tiles::Block;
use crate::bus::Run;
use crate::rtl::{Signal, bundle, module};
use crate::stream::Stream;

bundle! {
    pub(crate) struct Row {
        tag: Tag,
        address: Signal,
        /// The last byte that is moved, counted from the bus word of the first.
        bus_end: Signal,
        buffer_word: Signal,
        first_byte: Signal,
        last_byte: Signal,
        last_word: Signal,
        is_outside: Signal,
        ends_tile: Signal,
    }
}

bundle! {
    struct Cursor {
        address: Signal,
        buffer_word: Signal,
        position: Signal,
    }
}

/// Returns the rows twice: all of them, and the bus words of those that lie in the tensor.
pub(crate) fn rows(tiles: Stream<Block>, word_bytes: u32) -> (Stream<Row>, Stream<Run>) {
    let lane_bits = word_bytes.ilog2();
    module("rows", || {
        let outer_axes = tiles.data.outer.len();
        let rows = (0..outer_axes).fold(tiles, |blocks, _| sweep_outermost(blocks)).map(|row| {
            let Block {
                tag, address, buffer_word, first_byte, last_byte, span, last_word, is_outside, ends_tile, ..
            } = row;
            let bus_end = span.resize(span.width().max(lane_bits) + 1).plus(address.bits(0..lane_bits));
            Row { tag, address, bus_end, buffer_word, first_byte, last_byte, last_word, is_outside, ends_tile }
        });
        let [rows, runs] = rows.stage("row").fork(["transfer", "run"]);
        let runs = runs.filter(|row| !row.is_outside);
        (
            rows,
            runs.map(|row| Run {
                tag: row.tag,
                word: row.address.above_bit(lane_bits),
                extra_words: row.bus_end.above_bit(lane_bits),
            }),
        )
    })
}

fn sweep_outermost(blocks: Stream<Block>) -> Stream<Block> {
    let Block { address, buffer_word, outer, .. } = &blocks.data;
    let level = outer.len() - 1;
    let (extra, first) =
        (outer[level].span, Cursor { address: *address, buffer_word: *buffer_word, position: outer[level].position });
    let slices = blocks.repeat(&format!("axis{}", level + 1), extra, first, |block, cursor| Cursor {
        address: cursor.address + block.outer[level].pitch,
        buffer_word: cursor.buffer_word + block.outer[level].buffer_pitch,
        position: cursor.position + 1,
    });
    slices.map(|slice| {
        let Cursor { address, buffer_word, position } = slice.cursor;
        let is_outside = slice.item.is_outside | slice.item.outer[level].limit.below(position);
        let (ends_tile, outer) = (slice.item.ends_tile & slice.is_last, slice.item.outer[..level].to_vec());
        Block { address, buffer_word, is_outside, ends_tile, outer, ..slice.item }
    })
}
