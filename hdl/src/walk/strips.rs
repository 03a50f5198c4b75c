//! The rows of strips. A strip is too tall for the scratchpad, so each of its rows changes hands as a tile does.
//!
//! The kernel takes a row of every operand at once, so the operands take turns, a row each. One that has fewer rows than
//! another passes its turn in between, and a table passes all but its first.

use indexmap::IndexMap;
use num_integer::Integer;
use tilewright_model::{Card, Direction, Operand, bits_for};
use tilewright_rtl::{Bundle, Signal, Stream, select};

use super::region::{Region, Tag, sequence_bits};

/// For each axis, the slices by which the halo of `operand` is thinner than the widest. Those come first, as blank ones.
pub(super) fn missing_slices(card: &Card, operand: &Operand) -> Vec<u32> {
    let widest = |axis| if operand.direction == Direction::Input { card.widest_halo(axis) } else { 0 };
    (0..card.rank()).map(|axis| widest(axis) / operand.period(axis) - operand.halo.total(axis)).collect()
}

/// The name of what counts the rows of `operand`: `usual`, unless it has fewer than one for each that is swept.
pub(crate) fn row_counter(operand: &Operand, usual: &str) -> String {
    let has_fewer = operand.is_table() || (1..operand.axes.len()).any(|axis| operand.period(axis) > 1);
    if has_fewer { format!("{}_own_row", operand.name) } else { usual.into() }
}

/// Gives each slice of `operand` on `axis` as many turns as its period has. It takes the one in which the kernel does.
pub(super) fn spread(
    name: &str,
    card: &Card,
    operand: &Operand,
    axis: usize,
    slices: Stream<Region>,
) -> Stream<Region> {
    let shared = card.tiled_operands(operand.direction).fold(0, |shared, (_, other)| other.period(axis).gcd(&shared));
    let extra = Signal::narrowest((operand.period(axis) / shared - 1).into());
    if extra.width() == 0 {
        return slices;
    }
    slices.repeat(name, extra, Signal::high(), |_, _| Signal::low()).map(|turn| {
        let is_taken = if operand.direction == Direction::Input { turn.cursor } else { turn.is_last };
        Region { passes_turn: turn.item.passes_turn | !is_taken, ..turn.item }
    })
}

/// The one row of a table, which is then offered for ever to pass its turns.
pub(super) fn once(name: &str, row: Stream<Region>) -> Stream<Region> {
    let rows = row.repeat_while(name, Signal::high());
    let is_sent = Signal::flag(&format!("{name}_is_sent")).when(rows.is_taken(), 1);
    rows.map(|row| Region { passes_turn: is_sent, ..row })
}

/// Takes a row of each operand in turn, and numbers them.
pub(super) fn interleave(card: &Card, direction: Direction, operands: Vec<Stream<Region>>) -> Stream<Region> {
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

    // Operands that share a counter move it on after the last of them.
    let names = Vec::from_iter(card.operands_going(direction).map(|(_, own)| row_counter(own, "row_number")));
    let counted: IndexMap<_, _> = names.iter().zip(0..).collect();
    let is_row = rows.is_taken() & !rows.data.passes_turn;
    let counter = |(name, last): (&String, u64)| {
        (name.clone(), Signal::counter(name, sequence_bits(card), is_row & operand.is(last)))
    };
    let counters: IndexMap<_, _> = counted.into_iter().map(counter).collect();
    let sequence = select(operand, names.iter().map(|name| counters[name]));
    rows.map(|row| Region { tag: Tag { operand, sequence }, ends_tile: Signal::high(), ..row })
}
