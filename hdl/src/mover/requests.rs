//! The front half of both movers: from the descriptor to rows and bursts.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_rtl::{Depth, Stream};

use crate::bus::{Run, split_into_bursts};
use crate::control::Descriptor;
use crate::walk::{Row, Tag, rows, tiles};

pub(super) struct Requests {
    /// Every row, those that are all padding included.
    pub rows: Stream<Row>,
    /// The bursts of the rows that have words to move.
    pub bursts: Stream<Run<Tag>>,
    /// Where the two streams part, from the step.
    pub fork: Depth,
}

pub(super) fn requests(design: &Design, job: &Descriptor, direction: Direction) -> Requests {
    let word_bytes = design.card.word_bytes;
    let rows = rows(tiles(job, direction), word_bytes, direction == Direction::Input && job.mirrors());
    let fork = rows.depth();
    let [rows, runs] = rows.fork(["to_transfers", "to_runs"]);
    let runs = runs.filter("run", |row| !row.region.is_outside & !row.bus_end.is_negative()).map(|row| Run {
        tag: row.region.tag,
        word: row.bus_word,
        extra_words: row.bus_end.without_sign().above_bit(word_bytes.ilog2()),
    });
    Requests { rows, bursts: split_into_bursts(runs, design.bus.max_burst, word_bytes), fork }
}
