//! Gives each row its place in the ring. The rows of a block are packed with no gap, and one that starts in the word
//! where the row before ends shares that word with it.

use tilewright_model::Direction;
use tilewright_model::descriptor::OperandField;
use tilewright_rtl::{Interface, Signal, Signed, Stream, WithSideband, bundle, module, select};

use super::positions::position_bits;
use crate::control::Descriptor;
use crate::walk::Row;

bundle! {
    /// The words of one tile's row.
    pub(super) struct TileRow {
        /// Of the first word or, if there is none, of the block's row.
        position: Signal,
        extra_words: Signal,
        has_words: Signal,
        /// Of the block's row, where patches may need any of it. Otherwise it has no bits.
        row_position: Signal,
        /// No later row has a word before this one's.
        ends_block: Signal,
        /// No row shares its block's last word.
        ends_run: Signal,
    }
}

bundle! {
    /// The row of a block, as the bus moves it.
    pub(super) struct BusRow {
        operand: Signal,
        /// The bus moves it along with this row of a tile.
        moves: Signal,
        /// The address of its first word.
        word: Signal,
        /// Its words, without one that it shares.
        words: Signal,
        first_lane: Signal,
        last_lane: Signal,
        /// It goes on where the row before ended.
        follows: Signal,
        /// No row will follow it.
        ends_run: Signal,
    }
}

bundle! {
    pub(super) struct Placed {
        tile: TileRow,
        bus: BusRow,
        /// It lies outside the tensor.
        is_blank: Signal,
        /// It is a patch that takes its element from the block's row before it.
        is_inner_patch: Signal,
    }
}

bundle! {
    /// What every stage passes on.
    struct Marks {
        operand: Signal,
        begins_block: Signal,
        ends_block: Signal,
        is_last_row: Signal,
        ends_tile: Signal,
        is_blank: Signal,
        is_inner_patch: Signal,
        /// Those of the tile's row.
        has_words: Signal,
        extra_words: Signal,
    }
}

bundle! {
    /// The block's row in bytes.
    struct Located {
        start: Signal,
        span: Signed,
        /// The low bits of the address of the tile's first word.
        tile_word: Signal,
    }
}

bundle! {
    /// The same in words.
    struct Measured {
        start: Signal,
        /// Its last byte, counted from its first word. It is negative if there is none.
        end: Signed,
        /// From its first word to the tile's.
        tile_offset: Signal,
        /// It starts where the row before ended.
        abuts: Signal,
    }
}

bundle! {
    struct Joined {
        bus: BusRow,
        tile_offset: Signal,
        shares_word: Signal,
    }
}

bundle! {
    /// Positions, counted from the start of the block.
    struct Packed {
        bus: BusRow,
        row: Signal,
        tile_offset: Signal,
        next_row: Signal,
    }
}

type Marked<T> = Stream<WithSideband<T, Marks>>;

struct Layout<'a> {
    job: &'a Descriptor<'a>,
    direction: Direction,
    lane_bits: u32,
    position_bits: u32,
}

/// Also returns the position after the last tile that has been placed.
pub(super) fn place(rows: Stream<Row>, job: &Descriptor, direction: Direction) -> (Stream<Placed>, Signal) {
    let layout = Layout {
        job,
        direction,
        lane_bits: job.card.word_bytes.ilog2(),
        position_bits: position_bits(job.card, direction),
    };
    module(
        "layout",
        "Finds the row of a block that each row of a tile lies in, and its place in the block buffer.",
        || {
            rows.as_ports("in");
            let located = layout.locate(rows.stage("row").skid("waiting")).stage("located");
            let joined = layout.join(layout.measure(located).stage("measured")).stage("joined");
            let (placed, allocated) = layout.allocate(layout.pack(joined).stage("packed"));
            let placed = placed.stage("placed").skid("done");
            placed.as_ports("out");
            (placed, allocated)
        },
    )
}

impl Layout<'_> {
    fn locate(&self, rows: Stream<Row>) -> Marked<Located> {
        let is_on = self.job.moves_blocks;
        rows.map(|Row { region: row, bus_word, bus_end }| {
            let (address_bits, span_bits) = (row.address.width(), row.block.span.width().max(row.bus_span.width()));
            let offset =
                is_on.mux(row.block.offset.resize(address_bits).as_unsigned(), row.reused_bytes.resize(address_bits));
            let span =
                is_on.mux(row.block.span.resize(span_bits).as_unsigned(), row.bus_span.resize(span_bits).as_unsigned());
            let marks = Marks {
                operand: row.tag.operand,
                begins_block: row.block.begins,
                ends_block: row.block.ends,
                is_last_row: row.block.is_last_row,
                ends_tile: row.ends_tile,
                is_blank: row.is_outside,
                is_inner_patch: is_on & row.mirror.is_patch,
                has_words: !bus_end.is_negative(),
                extra_words: bus_end.without_sign().above_bit(self.lane_bits),
            };
            let tile_word = bus_word.resize(self.position_bits);
            WithSideband {
                item: Located { start: row.address + offset, span: span.as_signed(), tile_word },
                sideband: marks,
            }
        })
    }

    fn measure(&self, rows: Marked<Located>) -> Marked<Measured> {
        let WithSideband { item: Located { start, span, tile_word }, sideband: marks } = rows.data.clone();
        let takes_row = (rows.is_taken() & !marks.is_inner_patch).named("measures_row");
        let first_word = start.above_bit(self.lane_bits).resize(self.position_bits);
        let first_word = marks.is_inner_patch.mux(first_word.held("word_of_last_row", takes_row), first_word);
        // Subtracting the complement adds the span and the first byte in one carry chain.
        let after = (start - !span.resize(start.width()).as_unsigned()).held("after_last_row", takes_row);
        let end = span.resize(span.width().max(self.lane_bits + 1) + 1).plus(start.bits(0..self.lane_bits));
        let measured = Measured { start, end, tile_offset: tile_word - first_word, abuts: start.equals(after) };
        rows.map(|row| row.map_item(|_| measured))
    }

    /// Every tile of a block comes to the same answers, and so finds its rows where the first put them.
    fn join(&self, rows: Marked<Measured>) -> Marked<Joined> {
        let WithSideband { item: Measured { start, end, tile_offset, abuts }, sideband: marks } = rows.data.clone();
        let operands = self.job.card.operands_going(self.direction);
        let most =
            select(marks.operand, operands.map(|(operand, _)| self.job.operand(operand, OperandField::JoinedRows)));
        let takes_row = (rows.is_taken() & !marks.is_inner_patch).named("joins_row");
        let has_words = (!marks.is_blank & !marks.is_inner_patch & !end.is_negative()).named("has_block_words");

        let (run_is_open, rows_left) = (Signal::flag("run_is_open"), Signal::register("rows_left", most.width()));
        let follows = (run_is_open & abuts & has_words).named("follows");
        let ends_run = (marks.is_last_row | follows.mux(rows_left.is(1), most.is(0))).named("ends_run");
        run_is_open.when(takes_row, has_words & !ends_run);
        rows_left.when(takes_row, follows.mux(rows_left.minus(Signal::high()), most));

        let first_lane = start.bits(0..self.lane_bits);
        let shares_word = (follows & first_lane.any()).named("shares_word");
        let extra_words = end.without_sign().above_bit(self.lane_bits);
        let moves = has_words & if self.direction == Direction::Input { marks.begins_block } else { marks.ends_block };
        let bus = BusRow {
            operand: marks.operand,
            moves,
            word: start.above_bit(self.lane_bits),
            words: has_words.mux(extra_words.resize(extra_words.width() + 1).plus(!shares_word), 0),
            first_lane,
            last_lane: end.as_unsigned().bits(0..self.lane_bits),
            follows: follows & moves,
            ends_run,
        };
        rows.map(|row| row.map_item(|_| Joined { bus, tile_offset, shares_word }))
    }

    fn pack(&self, rows: Marked<Joined>) -> Marked<Packed> {
        let WithSideband { item: Joined { bus, tile_offset, shares_word }, sideband: marks } = rows.data.clone();
        let packed_words = Signal::state("words_in_block", self.position_bits, 0);
        let next_row = packed_words.plus(bus.words).named("next_row");
        packed_words.when(rows.is_taken(), (!marks.ends_tile).mux(next_row, 0));
        let own = packed_words.minus(shares_word);
        let row = marks
            .is_inner_patch
            .mux(own.held("place_of_last_row", (rows.is_taken() & !marks.is_inner_patch).named("packs_row")), own);
        let tile_offset = marks.has_words.mux(tile_offset, 0);
        rows.map(|marked| marked.map_item(|_| Packed { bus, row, tile_offset, next_row }))
    }

    fn allocate(&self, rows: Marked<Packed>) -> (Stream<Placed>, Signal) {
        let WithSideband { item: Packed { bus, row, tile_offset, next_row }, sideband: marks } = rows.data.clone();
        let (card, allocates) = (self.job.card, (rows.is_taken() & marks.begins_block).named("allocates"));
        let allocated = Signal::state("allocated", self.position_bits, 0);
        allocated.when(allocates & marks.ends_tile, allocated + next_row);
        let starts = (0..).zip(card.operands_going(self.direction)).map(|(index, (_, operand))| {
            match card.moves_in_blocks(operand) {
                true => allocated.held(
                    &format!("{}_block_start", operand.name),
                    (allocates & marks.operand.is(index)).named(&format!("{}_is_placed", operand.name)),
                ),
                false => allocated,
            }
        });
        let row_position = marks.begins_block.mux(allocated, select(marks.operand, starts)) + row;

        let has_patches = self.direction == Direction::Input && self.job.has_patches();
        let tile = TileRow {
            position: row_position + tile_offset,
            extra_words: marks.extra_words,
            has_words: marks.has_words,
            row_position: if has_patches { row_position } else { Signal::empty() },
            ends_block: marks.ends_block,
            ends_run: bus.ends_run,
        };
        let Marks { is_blank, is_inner_patch, .. } = marks;
        (rows.map(|_| Placed { tile, bus, is_blank, is_inner_patch }), allocated)
    }
}
