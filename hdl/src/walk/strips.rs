//! The rows of strips. A strip is too tall for the scratchpad, so each of its rows changes hands as a tile does.

use tilewright_model::{Card, bits_for};
use tilewright_rtl::{Bundle, Signal, Stream, select};

use super::region::{Region, Tag, sequence_bits};

/// For each axis, the slices by which the halo of `operand` is thinner than the widest. The kernel takes a row of every
/// input at once, so those come first, as blank ones.
pub(super) fn missing_slices(card: &Card, operand: usize) -> Vec<u32> {
    let named = &card.operands[operand];
    let widest = |axis| card.operands_going(named.direction).map(|(_, other)| other.halo.total(axis)).max();
    (0..card.rank()).map(|axis| widest(axis).unwrap_or(0) - named.halo.total(axis)).collect()
}

/// Takes a row of each operand in turn, and numbers them.
pub(super) fn interleave(card: &Card, operands: Vec<Stream<Region>>) -> Stream<Region> {
    let last = operands.len() as u64 - 1;
    let operand = Signal::state("operand", bits_for(last), 0);
    let row =
        Region::select(operand, &Vec::from_iter(operands.iter().map(|rows| rows.data.clone()))).named("interleaved");
    let valid = select(operand, operands.iter().map(|rows| rows.valid));
    let rows = Stream::at_depth(operands[0].depth(), "interleaved", valid, row);
    for (index, own) in (0..).zip(operands) {
        own.take_when(rows.ready & operand.is(index));
    }
    operand.when(rows.is_taken(), operand.is(last).mux(Signal::zero(operand.width()), operand + 1));
    let sequence = Signal::counter("row_number", sequence_bits(card), rows.is_taken() & operand.is(last));
    rows.map(|row| Region { tag: Tag { operand, sequence }, ends_tile: Signal::high(), ..row })
}
