//! The bursts of a mover without a block buffer, in which each row of a tile is a run of its own.

use tilewright_design::Design;
use tilewright_rtl::{Stream, WithSideband};

use crate::bus::{Burst, Run, split_into_bursts};
use crate::walk::{Row, Tag};

/// The bursts of the rows that have words to move.
pub(super) fn bursts_of(rows: Stream<Row>, design: &Design) -> Stream<Run<Tag>> {
    let word_bytes = design.card.word_bytes;
    let runs = rows.filter("run", |row| !row.region.is_outside & !row.bus_end.is_negative()).map(|row| Run {
        tag: row.region.tag,
        word: row.bus_word,
        extra_words: row.bus_end.without_sign().above_bit(word_bytes.ilog2()),
    });
    split_into_bursts(runs, design.bus.max_burst, word_bytes).map(|burst| burst.map_tag(|tag| tag.of_run))
}

/// As the bus takes it.
pub(super) fn of_operand(burst: Run<Tag>) -> Burst<()> {
    burst.map_tag(|tag| WithSideband { item: tag.operand, sideband: () })
}
