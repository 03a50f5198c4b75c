//! A sweep over strips, whose rows come and go one by one. It pauses between rows, and the line buffers keep all that
//! came before, so a strip warms up only once.

use indexmap::IndexMap;
use tilewright_model::{Card, Direction, Operand};
use tilewright_rtl::{Flow, Signal, Stream, WithSideband, all, bundle};

use crate::socket::groups::{Beat, Geometry};
use crate::socket::offer::Socket;
use crate::walk::{row_counter, sequence_bits};

bundle! {
    struct RowNumbers {
        /// For each operand, that of its row in this beat, or else of its next. Most share one with others.
        numbers: IndexMap<String, Signal> as "",
    }
}

/// Why the sweep stands still.
#[derive(Clone, Copy)]
pub(super) struct Stalls {
    pub lacks_input: Signal,
    pub lacks_output: Signal,
}

/// Whether `beat` is part of a row of `operand`. An output has none while the sweep warms up.
pub(super) fn is_in_row(card: &Card, geometry: &Geometry, operand: usize, beat: &Beat) -> Signal {
    let is_warm = if card.operands[operand].direction == Direction::Input { Signal::high() } else { beat.row_yields };
    is_warm & geometry.tracks[operand].has_row(&beat.phases)
}

/// Holds each beat back until every input has its row, and every output a slot for one.
pub(super) fn wait_for_rows(beats: Stream<Beat>, socket: &Socket, geometry: &Geometry) -> (Flow<Beat>, Stalls) {
    let card = socket.job.card;
    let ends_row = (beats.is_taken() & beats.data.ends_row).named("row_is_swept");
    let counter_of = |operand: &Operand| row_counter(operand, &format!("{}_row", operand.direction.name()));
    let mut numbers = RowNumbers { numbers: IndexMap::new() };
    for (index, operand) in card.operands.iter().enumerate().filter(|(_, operand)| !operand.is_table()) {
        numbers.numbers.entry(counter_of(operand)).or_insert_with_key(|name| {
            Signal::counter(name, sequence_bits(card), ends_row & is_in_row(card, geometry, index, &beats.data))
        });
    }
    let readiness = |WithSideband { item: beat, sideband: RowNumbers { numbers } }: &WithSideband<Beat, RowNumbers>| {
        [Direction::Input, Direction::Output].map(|direction| {
            all(card.tiled_operands(direction).map(|(index, operand)| {
                let has_slot = !numbers[&counter_of(operand)].equals(socket.scratchpad.kernel_limits[index]);
                !is_in_row(card, geometry, index, beat) | has_slot
            }))
        })
    };
    let beats = beats.map(|item| WithSideband { item, sideband: numbers }).skid("numbered");
    let beats = beats.wait_until("in_turn", |beat| all(readiness(beat)));
    let [has_input, has_output] = readiness(&beats.data);
    let stalls = Stalls { lacks_input: !beats.valid & !has_input, lacks_output: !beats.valid & !has_output };
    (beats.into_flow().map(|beat| beat.item), stalls)
}
