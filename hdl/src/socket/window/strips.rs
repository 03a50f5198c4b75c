//! A sweep over strips, whose rows come and go one by one. It pauses between rows, and the line buffers keep all that
//! came before, so a strip warms up only once.

use tilewright_model::Direction;
use tilewright_rtl::{Flow, Signal, Stream, WithSideband, all, bundle};

use crate::socket::groups::Beat;
use crate::socket::offer::Socket;
use crate::walk::sequence_bits;

bundle! {
    /// The numbers of a beat's rows. The outputs have none for the rows of the warm-up.
    struct RowNumbers {
        input_row: Signal,
        output_row: Signal,
    }
}

/// Why the sweep stands still.
#[derive(Clone, Copy)]
pub(super) struct Stalls {
    pub lacks_input: Signal,
    pub lacks_output: Signal,
}

/// Holds each beat back until every input has its row, and every output a slot for one.
pub(super) fn wait_for_rows(beats: Stream<Beat>, socket: &Socket) -> (Flow<Beat>, Stalls) {
    let card = socket.job.card;
    let ends_row = (beats.is_taken() & beats.data.ends_row).named("row_is_swept");
    let numbers = RowNumbers {
        input_row: Signal::counter("input_row", sequence_bits(card), ends_row),
        output_row: Signal::counter("output_row", sequence_bits(card), ends_row & beats.data.row_yields),
    };
    let has_rows = |direction, row: Signal| {
        all(card.operands_going(direction).map(|(operand, _)| !row.equals(socket.scratchpad.kernel_limits[operand])))
    };
    let readiness = |WithSideband { item: beat, sideband: numbers }: &WithSideband<Beat, RowNumbers>| {
        [
            has_rows(Direction::Input, numbers.input_row),
            !beat.row_yields | has_rows(Direction::Output, numbers.output_row),
        ]
    };
    let beats = beats.map(|item| WithSideband { item, sideband: numbers }).skid("numbered");
    let beats = beats.wait_until("in_turn", |beat| all(readiness(beat)));
    let [has_input, has_output] = readiness(&beats.data);
    let stalls = Stalls { lacks_input: !beats.valid & !has_input, lacks_output: !beats.valid & !has_output };
    (beats.into_flow().map(|beat| beat.item), stalls)
}
