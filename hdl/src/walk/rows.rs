//! The rows of each tile, one a cycle.

use super::{Block, OuterAxis, mirror};
use crate::bus::Run;
use crate::rtl::{Signal, bundle, module};
use crate::stream::Stream;

bundle! {
    struct Cursor {
        address: Signal,
        buffer_word: Signal,
        position: Signal,
        position_bytes: Signal,
    }
}

/// Returns the rows twice: all of them, each with the last byte that it moves counted from the first bus word,
/// and the bus words of those that have any. `mirrors` is whether any operand's padding repeats its tensor.
pub(crate) fn rows(tiles: Stream<Block>, word_bytes: u32, mirrors: bool) -> (Stream<(Block, Signal)>, Stream<Run>) {
    let lane_bits = word_bytes.ilog2();
    module("rows", || {
        let outer_axes = tiles.data.outer.len();
        let tiles = if mirrors { tiles.stage("tile") } else { tiles };
        let rows = (0..outer_axes).fold(tiles, |blocks, _| {
            let slices = sweep_outermost(blocks);
            if mirrors { mirror::fold_back(slices) } else { slices.map(blank_if_outside) }
        });
        let rows = if mirrors { mirror::add_patches(rows, lane_bits) } else { rows };
        let rows = rows.map(|row| {
            let start = row.address.plus(row.known_bytes);
            let end = row.span.sign_extend(row.span.width().max(lane_bits + 1) + 1).plus(start.bits(0..lane_bits));
            (row, (start.above_bit(lane_bits), end))
        });
        let unsigned = |end: Signal| end.bits(0..end.width() - 1);
        let [rows, runs] = rows.stage("row").fork(["transfer", "run"]);
        let runs = runs.filter(|(row, (_, end))| !row.is_outside & !end.top_bit());
        let runs =
            runs.map(|(row, (word, end))| Run { tag: row.tag, word, extra_words: unsigned(end).above_bit(lane_bits) });
        (rows.map(|(row, (_, end))| (row, unsigned(end))), runs)
    })
}

/// Returns the slices of each block along its outermost axis, each with its place on that axis.
fn sweep_outermost(mut blocks: Stream<Block>) -> Stream<(Block, OuterAxis)> {
    let name = format!("axis{}", blocks.data.outer.len());
    let axis = blocks.data.outer.pop().expect("there is an axis to sweep");
    let Block { address, buffer_word, .. } = blocks.data;
    let (extra, first) = (
        axis.span,
        Cursor { address, buffer_word, position: axis.position, position_bytes: axis.mirror.position_bytes },
    );
    let slices = blocks.map(|block| (block, axis)).repeat(&name, extra, first, |(_, axis), cursor| Cursor {
        address: cursor.address.plus(axis.pitch),
        buffer_word: cursor.buffer_word.plus(axis.buffer_pitch),
        position: cursor.position + 1,
        position_bytes: cursor.position_bytes.plus(axis.pitch),
    });
    slices.map(|slice| {
        let ((block, mut axis), Cursor { address, buffer_word, position, position_bytes }) = (slice.item, slice.cursor);
        (axis.position, axis.mirror.position_bytes) = (position, position_bytes);
        (Block { address, buffer_word, ends_tile: block.ends_tile & slice.is_last, ..block }, axis)
    })
}

fn blank_if_outside((slice, axis): (Block, OuterAxis)) -> Block {
    Block { is_outside: slice.is_outside | axis.limit.below(axis.position), ..slice }
}
