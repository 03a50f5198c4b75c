//! Edge and reflect padding, by reading elements again.
//!
//! A row or plane outside the tensor gets the address of the one that it repeats. Along a row, each repeated element is
//! a patch: a transfer of its own, written over the constant padding of its row. With reflect padding and a halo of 2:
//!
//! ```text
//! the row       . . a b c d
//! first patch     b
//! second patch  c
//! ```

use tilewright_rtl::{Bundle, Signal, Stream, bundle, concat};

use super::region::{Mirror, Region, Reuse, Slice};

bundle! {
    /// The source of a reflection that is longer than its tensor. It walks in from the last element, turns at the
    /// first, and turns again at the last: `a b c` is followed by `b a b c b a`.
    struct Reflection {
        /// How far it is from the last element.
        depth: Signal,
        is_outbound: Signal,
    }
}

impl Reflection {
    /// At the last element. It has no bits in a design without a `size`.
    fn at_edge(size: Signal) -> Self {
        Self { depth: Signal::zero(size.width()), is_outbound: Signal::zero(size.width().min(1)) }
    }

    /// One `element` further, and the bytes by which that moves it inwards, given the `pitch` of elements.
    fn advance(&self, name: &str, size: Signal, element: Signal, pitch: Signal) -> (Self, Signal) {
        let named = |signal: Signal, what: &str| signal.named(&format!("{name}_{what}"));
        let element = element.resize(size.width());
        let (has_turns, deeper) = (size.any(), named(self.depth + element, "deeper"));
        let is_outbound = has_turns & self.depth.any() & (self.is_outbound.any() | deeper.equals(size));
        let (is_outbound, stays) = (named(is_outbound, "goes_out"), named(has_turns & size.equals(element), "stays"));
        let depth = stays.mux(self.depth, is_outbound.mux(self.depth - element, deeper));
        let inwards = (!stays).mux(is_outbound.mux(Signal::zero(pitch.width()) - pitch, pitch), 0);
        (Self { depth, is_outbound: is_outbound.resize(self.is_outbound.width()) }, named(inwards, "inwards"))
    }
}

bundle! {
    /// How a slice lies to the tensor.
    struct Overhang {
        slice: Slice as "",
        is_before: Signal,
        is_after: Signal,
        past_limit: Signal,
        /// The bytes to the nearest slice of the tensor.
        way_back: Signal,
    }
}

bundle! {
    struct Folding {
        region: Region as "",
        /// The bytes to the slice that it repeats.
        correction: Signal,
    }
}

/// Moves each slice that lies outside the tensor to the one that it repeats, or marks it as constant.
pub(super) fn fold_back(name: &str, slices: Stream<Slice>) -> Stream<Region> {
    let name = |what: &str| format!("{name}_{what}");
    let overhangs = slices.map(|slice| {
        let (axis, position) = (&slice.axis, slice.axis.position.as_unsigned());
        let is_before = axis.position.is_negative();
        let position_bytes = axis.mirror.position_bytes.resize(slice.region.address.width());
        Overhang {
            is_before,
            is_after: !is_before & axis.limit.below(position),
            past_limit: position.minus(axis.limit),
            way_back: (!is_before).mux(axis.mirror.limit_bytes.resize(position_bytes.width()), 0) - position_bytes,
            slice,
        }
    });
    let overhangs = overhangs.stage(&name("overhang"));
    let long_way_back = long_way_back(&name("reflection"), &overhangs);
    let foldings =
        overhangs.map(|Overhang { slice: Slice { region, axis }, is_before, is_after, past_limit, way_back }| {
            let overhangs = is_before | is_after;
            let is_constant = region.mirror.is_on.mux(is_after & axis.mirror.span.below(past_limit), overhangs);
            let twice = concat([Signal::low(), way_back]).resize(way_back.width());
            let reflected = (is_after & axis.mirror.size.any()).mux(long_way_back, twice);
            let correction = overhangs.mux(region.mirror.reflects.mux(reflected, way_back), 0);
            Folding { region: Region { is_outside: region.is_outside | is_constant, ..region }, correction }
        });
    let folded = foldings
        .stage(&name("folding"))
        .map(|Folding { region, correction }| Region { address: region.address + correction, ..region });
    // The skid buffer keeps the path of readies short.
    folded.stage(&name("folded")).skid(&name("slice"))
}

/// The bytes from a slice after the tensor to the one that a [`Reflection`] has reached. Each tile has a slice that is
/// not after the tensor before those that are, and that starts the reflection again.
fn long_way_back(name: &str, slices: &Stream<Overhang>) -> Signal {
    let Overhang { slice: Slice { axis, .. }, is_after, way_back, .. } = &slices.data;
    let reflection = Reflection::at_edge(axis.mirror.size).like_registers(name);
    let depth_bytes = Signal::register(&format!("{name}_depth_bytes"), way_back.width());
    let (next, inwards) =
        reflection.advance(name, axis.mirror.size, Signal::high(), axis.pitch.resize(way_back.width()));
    let next_depth_bytes = (depth_bytes + inwards).named(&format!("{name}_next_depth_bytes"));
    reflection.update(slices.is_taken(), &next.map("", &mut |_, next| is_after.mux(next, 0)));
    depth_bytes.when(slices.is_taken(), is_after.mux(next_depth_bytes, 0));
    *way_back - next_depth_bytes
}

#[derive(Clone, Copy)]
enum Border {
    Before,
    After,
}

bundle! {
    /// A row, with what one of its borders repeats.
    struct Edge {
        row: Region as "",
        repeated_bytes: Signal,
        /// Where the element at the edge lies: in the row of the buffer, and from the row's address.
        byte: Signal,
        offset: Signal,
    }
}

bundle! {
    struct Patch {
        /// Where it lies in its row.
        byte: Signal,
        source: Signal,
        reflection: Reflection,
        /// It is still the row itself.
        is_row: Signal,
    }
}

/// Follows each row with the patches of both its borders.
pub(super) fn add_patches(rows: Stream<Region>, lane_bits: u32) -> Stream<Region> {
    let patched = [Border::Before, Border::After].into_iter().fold(rows, |rows, border| patch(rows, border, lane_bits));
    patched.map(|row| {
        let is_patch = row.mirror.is_patch;
        let last_byte = is_patch.mux(row.first_byte.plus(row.bus_span.as_unsigned()), row.last_byte).named("last_byte");
        Region { last_byte, last_word: is_patch.mux(last_byte.above_bit(lane_bits), row.last_word), ..row }
    })
}

/// Walks outwards from the element at the edge. Its source stays there, or walks inwards.
fn patch(rows: Stream<Region>, border: Border, lane_bits: u32) -> Stream<Region> {
    let name = ["before", "after"][border as usize];
    let edges = rows.map(|row| {
        let (bytes, byte) = match border {
            Border::Before => (row.first_byte, row.first_byte),
            Border::After => {
                (row.mirror.bytes_after, (row.last_byte + 1).minus(row.mirror.element_bytes).named("last_element"))
            }
        };
        let is_due = row.mirror.has_patches & !row.is_outside & !row.mirror.is_patch;
        Edge { repeated_bytes: is_due.mux(bytes, 0), byte, offset: byte - row.first_byte, row }
    });
    let edges = edges.stage(&format!("{name}_edge"));

    // Only the end of the last step can be longer than the row.
    let size = |row: &Region| if matches!(border, Border::After) { row.mirror.size } else { Signal::empty() };
    let Edge { ref row, repeated_bytes, byte, offset } = edges.data;
    let first = Patch {
        byte,
        source: row.address.plus(offset),
        reflection: Reflection::at_edge(size(row)),
        is_row: Signal::high(),
    };
    let patches = edges.map(|edge| edge.row).repeat_by(name, repeated_bytes, first, |row, patch| {
        let element = row.mirror.element_bytes;
        let pitch = row.mirror.reflects.mux(element, 0).resize(patch.source.width());
        let (reflection, inwards) = patch.reflection.advance(&format!("{name}_source"), size(row), element, pitch);
        let (byte, source) = match border {
            Border::Before => (patch.byte.minus(element), patch.source + inwards),
            Border::After => (patch.byte.plus(element), patch.source - inwards),
        };
        (element, Patch { byte, source, reflection, is_row: Signal::low() })
    });
    let patches = patches.map(|iteration| {
        let (row, Patch { byte, source, is_row, .. }) = (iteration.item, iteration.cursor);
        let element_span = row.mirror.element_bytes.resize(row.bus_span.width()) - 1;
        Region {
            address: is_row.mux(row.address, source),
            buffer_word: row
                .buffer_word
                .plus((!is_row).mux(byte.above_bit(lane_bits), 0).named(&format!("{name}_word_in_row"))),
            first_byte: is_row.mux(row.first_byte, byte.resize(lane_bits).resize(byte.width())),
            reused_bytes: is_row.mux(row.reused_bytes, 0),
            bus_span: is_row.mux(row.bus_span.as_unsigned(), element_span).as_signed(),
            ends_tile: row.ends_tile & iteration.is_last,
            reuse: Reuse { takes: row.reuse.takes & is_row, keeps: row.reuse.keeps & is_row },
            mirror: Mirror { is_patch: row.mirror.is_patch | !is_row, ..row.mirror },
            ..row
        }
    });
    patches.stage(&format!("{name}_patch")).skid(&format!("{name}_done"))
}
