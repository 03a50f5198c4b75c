//! Edge and reflect padding, by reading elements again.
//!
//! A row or plane outside the tensor gets the address of the one that it repeats. Along a row, each repeated element is
//! a patch: a row of its own, written over the constant padding of the row before it.

use super::{Block, OuterAxis, Reuse};
use crate::rtl::{Bundle, Signal, bundle, concat};
use crate::stream::Stream;

bundle! {
    pub(crate) struct Mirror {
        is_on: Signal,
        /// Else every repeated element is the one at the edge.
        reflects: Signal,
        element_bytes: Signal,
        /// The bytes after a row's last in the tensor that are repeated.
        bytes_after: Signal,
        /// The bytes in a row of the tensor, if those are more. Otherwise 0.
        size: Signal,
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
        /// The tensor's size, if that is further. Otherwise 0.
        size: Signal,
    }
}

bundle! {
    /// The source of a reflection that is longer than its tensor. It walks in from the last element, turns at the first,
    /// and turns again at the last: `a b c` is followed by `b a b c b a`.
    struct Bounce {
        /// How far it is from the last element.
        depth: Signal,
        is_outbound: Signal,
    }
}

impl Bounce {
    /// At the last element. It has no bits in a design without a `size`.
    fn at_edge(size: Signal) -> Self {
        Self { depth: Signal::zero(size.width()), is_outbound: Signal::zero(size.width().min(1)) }
    }

    /// One `element` further, and the bytes by which that moves it inwards, given the `pitch` of elements.
    fn advance(&self, size: Signal, element: Signal, pitch: Signal) -> (Self, Signal) {
        let element = element.resize(size.width());
        let (has_turns, deeper) = (size.any(), self.depth + element);
        let is_outbound = has_turns & self.depth.any() & (self.is_outbound.any() | deeper.equals(size));
        let stays = has_turns & size.equals(element);
        let depth = stays.mux(self.depth, is_outbound.mux(self.depth - element, deeper));
        let inwards = (!stays).mux(is_outbound.mux(Signal::zero(pitch.width()) - pitch, pitch), 0);
        (Self { depth, is_outbound: is_outbound.resize(self.is_outbound.width()) }, inwards)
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
    let measured = measured.stage("overhang");
    let repeated_way_back = repeated_way_back(&measured);
    let decided = measured.map(|((slice, axis), Overhang { is_before, is_after, past_limit, way_back })| {
        let overhangs = is_before | is_after;
        let is_constant = slice.mirror.is_on.mux(is_after & axis.mirror.span.below(past_limit), overhangs);
        let twice = concat([Signal::low(), way_back]).resize(way_back.width());
        let reflected = (is_after & axis.mirror.size.any()).mux(repeated_way_back, twice);
        let correction = overhangs.mux(slice.mirror.reflects.mux(reflected, way_back), 0);
        (Block { is_outside: slice.is_outside | is_constant, ..slice }, correction)
    });
    // The skid keeps the path of readies short.
    decided
        .stage("folding")
        .map(|(slice, correction)| Block { address: slice.address + correction, ..slice })
        .stage("folded")
        .skid("slice")
}

/// The bytes from a slice after the tensor to the one that a [`Bounce`] has reached. Each tile has a slice that is not
/// after the tensor before those that are, and that starts it again.
fn repeated_way_back(slices: &Stream<((Block, OuterAxis), Overhang)>) -> Signal {
    let ((_, axis), Overhang { is_after, way_back, .. }) = &slices.data;
    let bounce =
        Bounce::at_edge(axis.mirror.size).map("bounce", &mut |name, start| Signal::register(name, start.width()));
    let (next, inwards) = bounce.advance(axis.mirror.size, Signal::high(), axis.pitch.resize(way_back.width()));
    let depth_bytes = Signal::register("bounce_depth_bytes", way_back.width());
    let next_depth_bytes = depth_bytes + inwards;
    (bounce, depth_bytes).zip(&(next, next_depth_bytes), "", |_, register, next| {
        register.when(slices.is_taken(), is_after.mux(next, 0))
    });
    *way_back - next_depth_bytes
}

bundle! {
    struct Patch {
        /// Where it lies in its row.
        byte: Signal,
        source: Signal,
        bounce: Bounce,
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
    // Only the end of the last step can be longer than the row.
    let size = |row: &Block| if matches!(border, Border::After) { row.mirror.size } else { Signal::zero(0) };
    let (source, bounce) = (row.address.plus(*into_row), Bounce::at_edge(size(row)));
    let (bytes, first) = (*bytes, Patch { byte: *edge, source, bounce, is_row: Signal::high() });
    let patches = rows.map(|(_, row)| row).repeat_by(name, bytes, first, |row, patch| {
        let element = row.mirror.element_bytes;
        let (outwards, inwards) =
            (element.resize(patch.byte.width()), row.mirror.reflects.mux(element, 0).resize(patch.source.width()));
        let (bounce, inwards) = patch.bounce.advance(size(row), element, inwards);
        let (byte, source) = match border {
            Border::Before => (patch.byte - outwards, patch.source + inwards),
            Border::After => (patch.byte + outwards, patch.source - inwards),
        };
        (element, Patch { byte, source, bounce, is_row: Signal::low() })
    });
    let patches = patches.map(|turn| {
        let (row, Patch { byte, source, is_row, .. }) =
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
