//! Edge and reflect padding, by reading elements again.
//!
//! A row or plane outside the tensor gets the address of the one that it repeats. Along a row, each repeated element is
//! a patch: a row of its own, written over the constant padding of the row before it.

use super::{Block, OuterAxis, Reuse};
use crate::rtl::{Signal, bundle, concat};
use crate::stream::Stream;

bundle! {
    pub(crate) struct Mirror {
        is_on: Signal,
        /// Else every repeated element is the one at the edge.
        reflects: Signal,
        element_bytes: Signal,
        /// The bytes after a row's last in the tensor that are repeated.
        bytes_after: Signal,
        is_patch: Signal,
    }
}

bundle! {
    pub(crate) struct OuterMirror {
        /// The axis's position and limit, times its pitch.
        position_bytes: Signal,
        limit_bytes: Signal,
        /// How far past the limit the tensor is repeated.
        span: Signal,
    }
}

bundle! {
    struct Overhang {
        is_before: Signal,
        is_after: Signal,
        past_limit: Signal,
        /// The bytes to the nearest slice of the tensor.
        way_back: Signal,
    }
}

/// Moves each slice that lies outside the tensor to the one that it repeats, or marks it as constant.
pub(super) fn fold_back(slices: Stream<(Block, OuterAxis)>) -> Stream<Block> {
    let measured = slices.map(|(slice, axis)| {
        let is_before = axis.position.top_bit();
        let position_bytes = axis.mirror.position_bytes.resize(slice.address.width());
        let overhang = Overhang {
            is_before,
            is_after: !is_before & axis.limit.below(axis.position),
            past_limit: axis.position - axis.limit.resize(axis.position.width()),
            way_back: (!is_before).mux(axis.mirror.limit_bytes.resize(position_bytes.width()), 0) - position_bytes,
        };
        ((slice, axis), overhang)
    });
    let decided =
        measured.stage("overhang").map(|((slice, axis), Overhang { is_before, is_after, past_limit, way_back })| {
            let overhangs = is_before | is_after;
            let is_constant = slice.mirror.is_on.mux(is_after & axis.mirror.span.below(past_limit), overhangs);
            let twice = concat([Signal::low(), way_back]).resize(way_back.width());
            let correction = overhangs.mux(slice.mirror.reflects.mux(twice, way_back), 0);
            (Block { is_outside: slice.is_outside | is_constant, ..slice }, correction)
        });
    // The skid keeps the path of readies short.
    decided
        .stage("folding")
        .map(|(slice, correction)| Block { address: slice.address + correction, ..slice })
        .stage("folded")
        .skid("slice")
}

bundle! {
    struct Patch {
        /// Where it lies in its row.
        byte: Signal,
        source: Signal,
        /// It is still the row itself.
        is_row: Signal,
    }
}

#[derive(Clone, Copy)]
enum Border {
    Before,
    After,
}

/// Follows each row with the patches of both its borders.
pub(super) fn add_patches(rows: Stream<Block>, lane_bits: u32) -> Stream<Block> {
    let patched = [Border::Before, Border::After].into_iter().fold(rows, |rows, border| patch(rows, border, lane_bits));
    patched.map(|row| {
        let last_byte =
            row.mirror.is_patch.mux(row.first_byte + row.span.resize(row.first_byte.width()), row.last_byte);
        Block { last_byte, last_word: row.mirror.is_patch.mux(last_byte.above_bit(lane_bits), row.last_word), ..row }
    })
}

/// Walks outwards from the element at the edge. Its source stays there, or walks inwards.
fn patch(rows: Stream<Block>, border: Border, lane_bits: u32) -> Stream<Block> {
    let name = ["before", "after"][border as usize];
    let rows = rows.map(|row| {
        let bits = row.first_byte.width();
        let (bytes, edge) = match border {
            Border::Before => (row.first_byte, row.first_byte),
            Border::After => (row.mirror.bytes_after, row.last_byte + 1 - row.mirror.element_bytes.resize(bits)),
        };
        let is_due = row.mirror.is_on & !row.is_outside & !row.mirror.is_patch;
        ((is_due.mux(bytes, 0), (edge, edge - row.first_byte)), row)
    });
    let rows = rows.stage(&format!("{name}_edge"));
    let ((bytes, (edge, into_row)), row) = &rows.data;
    let (bytes, first) = (*bytes, Patch { byte: *edge, source: row.address.plus(*into_row), is_row: Signal::high() });
    let patches = rows.map(|(_, row)| row).repeat_by(name, bytes, first, |row, patch| {
        let element = row.mirror.element_bytes;
        let (outwards, inwards) =
            (element.resize(patch.byte.width()), row.mirror.reflects.mux(element, 0).resize(patch.source.width()));
        let (byte, source) = match border {
            Border::Before => (patch.byte - outwards, patch.source + inwards),
            Border::After => (patch.byte + outwards, patch.source - inwards),
        };
        (element, Patch { byte, source, is_row: Signal::low() })
    });
    let patches = patches.map(|turn| {
        let (row, Patch { byte, source, is_row }) =
            (Block { ends_tile: turn.item.ends_tile & turn.is_last, ..turn.item }, turn.cursor);
        Block {
            address: is_row.mux(row.address, source),
            buffer_word: row.buffer_word.plus((!is_row).mux(byte.above_bit(lane_bits), 0)),
            first_byte: is_row.mux(row.first_byte, byte.resize(lane_bits).resize(byte.width())),
            known_bytes: is_row.mux(row.known_bytes, 0),
            span: is_row.mux(row.span, row.mirror.element_bytes.resize(row.span.width()) - 1),
            reuse: Reuse { takes: row.reuse.takes & is_row, keeps: row.reuse.keeps & is_row },
            mirror: Mirror { is_patch: row.mirror.is_patch | !is_row, ..row.mirror.clone() },
            ..row
        }
    });
    patches.stage(&format!("{name}_patch")).skid(&format!("{name}_done"))
}
