//! The two sides of a ring, which reads and writes have in common: bursts for the bus, and words for the realigner.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_rtl::{Depth, Signal, Stream, WithSideband, bundle};

use super::join::{RunTag, join_rows};
use super::layout::{TileRow, place};
use super::positions::{is_before, position_bits, ring_words};
use crate::bus::{Piece, Run, split_into_bursts};
use crate::control::Descriptor;
use crate::walk::Row;

/// After a side has left a word come the register of the limit and the wait for it.
pub(super) const LIMIT_CYCLES: u32 = 2;

pub(super) struct Sides {
    /// The runs of the bus.
    pub runs: Stream<Run<RunTag>>,
    /// The rows of the tiles that lie in the tensor.
    pub rows: Stream<TileRow>,
    /// The position after the last tile that has a place.
    pub allocated: Signal,
    /// From a tile's row to the joiner.
    pub row_to_run: Depth,
}

pub(super) fn sides(rows: Stream<Row>, job: &Descriptor, direction: Direction) -> Sides {
    let start = rows.depth();
    let (placed, allocated) = place(rows, job, direction);
    let [to_bus, to_realigner] = placed.fork(["to_bus", "to_realigner"]);
    let bus_rows = to_bus.filter("bus_row", |row| !row.is_inner_patch).map(|row| row.bus).stage("next_bus_row");
    Sides {
        row_to_run: bus_rows.depth() - start,
        runs: join_rows(bus_rows, ring_words(job.card, direction).ilog2()),
        rows: to_realigner.filter("tile_row", |row| !row.is_blank).map(|row| row.tile),
        allocated,
    }
}

bundle! {
    pub(super) struct Counted {
        /// The position of a burst's last word.
        last_position: Signal,
    }
}

/// The bursts of `runs`, each once all its words lie before `limit`.
pub(super) fn bursts_before(
    runs: Stream<Run<RunTag>>,
    limit: Signal,
    design: &Design,
    direction: Direction,
) -> Stream<WithSideband<Run<Piece<RunTag>>, Counted>> {
    let bursts = split_into_bursts(runs, design.bus.max_burst, design.card.word_bytes).stage("split");
    let bits = position_bits(&design.card, direction);
    let last_position = Signal::state("last_position", bits, Signal::ones(bits));
    // Subtracting the complement adds the extra words and the first in one carry chain.
    last_position.when(bursts.is_taken(), last_position - !bursts.data.extra_words.resize(bits));
    let bursts = bursts.stage("counted").map(|item| WithSideband { item, sideband: Counted { last_position } });
    bursts.skid("next_request").wait_until("request", |burst| is_before(burst.sideband.last_position, limit))
}

bundle! {
    /// One word of a tile's row. A row without words has one of these too, so that it can end a block.
    pub(super) struct TileWord {
        row: TileRow as "",
        is_last: Signal,
    }
}

/// The words of `rows`, each once it lies before `limit`.
pub(super) fn words_before(rows: Stream<TileRow>, limit: Signal) -> Stream<TileWord> {
    let rows = rows.stage("next_row");
    let (extra, first) = (rows.data.has_words.mux(rows.data.extra_words, 0), rows.data.position);
    let words = rows.repeat("ring_word", extra, first, |_, &position| position + 1);
    let words =
        words.map(|word| TileWord { row: TileRow { position: word.cursor, ..word.item }, is_last: word.is_last });
    words.skid("next_access").wait_until("access", |word| !word.row.has_words | is_before(word.row.position, limit))
}
