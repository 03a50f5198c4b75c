//! Halo reuse. Neighbouring tiles share the end of each row, so those bus words wait here for the next tile, and a band
//! of tiles reads each word once.
//!
//! Of the words that a row leaves, the *head* is one that starts before the next tile's row does, and the others are
//! its *tail*. With tiles that are 6 bytes apart and share 4:
//!
//! ```text
//! bus words    |a b c d|e f g h|i j k l|m n o p|
//! first tile    a b c d e f g h i j
//! second tile               g h i j k l m n o p
//!                      | head  | tail  | fresh |
//! ```
//!
//! Rows come back in the order in which they left, so two FIFOs do. A tail word stands in for one from the bus. A head
//! is the word that would prime the realigner, and it is preloaded instead, so reuse saves that cycle too.
//!
//! The realigner knows nothing of this. The block marks what goes into each of the realigner's stages, in its sideband,
//! and supplies the words at the end.

use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_model::{Card, Operand};
use tilewright_rtl::{Flow, Interface, Module, Signal, Stream, WithSideband, bundle};

use crate::bus::Word;
use crate::control::Descriptor;
use crate::realign::{MicroOp, Move, RowCycle, Transfer};
use crate::walk::{Reuse, Tag};

bundle! {
    pub(super) struct RowMarks {
        reuse: Reuse as "",
        /// The word that primes the row reaches into the next tile, so it is that tile's head.
        keeps_first_word: Signal,
    }
}

bundle! {
    /// Where a micro-op's word comes from, and where it goes. Its head is taken if it preloads.
    pub(super) struct WordMarks {
        takes_fresh: Signal,
        takes_tail: Signal,
        leaves_head: Signal,
        leaves_tail: Signal,
        /// The head that it takes is the next tile's too.
        passes_head_on: Signal,
    }
}

type Marked<T, Marks> = Stream<WithSideband<T, Marks>>;

pub(super) struct HaloBuffer<'a> {
    job: &'a Descriptor<'a>,
    module: Module,
    depths: Depths,
}

/// The most that one tile of each input leaves, so that neither FIFO is ever full.
#[derive(Clone, Copy)]
struct Depths {
    heads: u64,
    tails: u64,
}

impl Depths {
    fn of(card: &Card, input: &Operand) -> Self {
        let (Some(layout), Some(element_bytes)) = (card.fixed_layout(input), input.format.element_bytes()) else {
            return Self { heads: card.buffer_words(input), tails: card.buffer_words(input) };
        };
        let rows = layout.words / layout.pitch_words[1];
        Self {
            heads: rows,
            tails: rows * (u64::from(input.halo.total(0)) * element_bytes).div_ceil(card.word_bytes.into()),
        }
    }
}

impl<'a> HaloBuffer<'a> {
    /// There is none unless an input reuses its halo.
    pub fn new(job: &'a Descriptor) -> Option<Self> {
        let inputs = job.card.operands.iter().filter(|operand| job.card.reuses_halo_of(operand));
        let depths = inputs.map(|input| Depths::of(job.card, input));
        let depths = depths.reduce(|a, b| Depths { heads: a.heads + b.heads, tails: a.tails + b.tails })?;
        let module =
            Module::new("halos", "Keeps the words at the end of each row for the next tile, which shares them.");
        Some(Self { job, module, depths })
    }

    /// The bytes from a tile to the next.
    fn step(&self, tag: &Tag) -> Signal {
        self.job.of_input(tag.operand, |input| self.job.walk(input, 0, WalkField::Step))
    }

    /// The bytes that the two share.
    fn overlap(&self, tag: &Tag) -> Signal {
        self.job.of_input(tag.operand, |input| self.job.operand(input, OperandField::Overlap))
    }

    /// Before the sequencer.
    pub fn mark_rows(&self, rows: Marked<Transfer, Reuse>) -> Marked<Transfer, RowMarks> {
        self.module.describe(|| {
            rows.data.as_ports("row");
            rows.map(|WithSideband { item: row, sideband: reuse }| {
                let keeps_first_word = reuse.keeps & self.step(&row.tag).below(row.rotation());
                let marks = RowMarks { reuse, keeps_first_word };
                marks.as_ports("row");
                // A word that another row prefetched would not be kept.
                let item = Transfer { is_preloaded: marks.reuse.takes, forbids_prefetch: keeps_first_word, ..row };
                WithSideband { item, sideband: marks }
            })
        })
    }

    /// Between the sequencer and the decoder: what holds for each cycle's source word, if it takes one.
    pub fn mark_cycles(&self, cycles: Marked<RowCycle, RowMarks>) -> Marked<RowCycle, WordMarks> {
        self.module.describe(|| {
            cycles.data.as_ports("cycle");
            cycles.map(|WithSideband { item: cycle, sideband: RowMarks { reuse, keeps_first_word } }| {
                let step = self.step(&cycle.tag).named("step");
                let starts_before_next_tile = cycle.source_start.below(step).named("word_starts_before_next_tile");
                let reaches_next_tile = step.below(cycle.source_end).named("word_reaches_next_tile");
                let is_head = reuse.keeps & reaches_next_tile & starts_before_next_tile;
                let marks = WordMarks {
                    takes_fresh: Signal::empty(),
                    takes_tail: reuse.takes & cycle.source_start.below(self.overlap(&cycle.tag)),
                    leaves_head: cycle.is_priming.mux(keeps_first_word, is_head),
                    leaves_tail: !cycle.is_priming & reuse.keeps & !starts_before_next_tile,
                    passes_head_on: cycle.preloads & keeps_first_word,
                };
                marks.as_ports("cycle");
                WithSideband { item: cycle, sideband: marks }
            })
        })
    }

    /// After the decoder, which has found whether each micro-op takes a word at all.
    pub fn choose_sources(&self, uops: Marked<MicroOp, WordMarks>) -> Marked<MicroOp, WordMarks> {
        self.module.describe(|| {
            uops.data.as_ports("decoded");
            uops.map(|WithSideband { item: uop, sideband: marks }| {
                let sideband = WordMarks {
                    takes_fresh: (uop.takes & !marks.takes_tail) | uop.prefetches,
                    takes_tail: uop.takes & marks.takes_tail,
                    leaves_head: uop.takes & marks.leaves_head,
                    leaves_tail: uop.takes & marks.leaves_tail,
                    passes_head_on: marks.passes_head_on,
                };
                sideband.as_ports("chosen");
                WithSideband { item: uop, sideband }
            })
        })
    }

    /// Gives each micro-op its words, from the bus or from what earlier rows left, and keeps those that it leaves.
    pub fn supply(&self, uops: Marked<MicroOp, WordMarks>, fresh: Stream<Word>) -> Flow<Move<()>> {
        self.module.describe(|| {
            uops.as_ports("issue");
            fresh.as_ports("fresh");
            // A head's first byte lies before its row.
            let (head_shape, tail_shape) = (Word { data: fresh.data.data.above_bit(8) }, fresh.data.clone());
            let (new_head, new_tail) = (Flow::open("new_head", &head_shape), Flow::open("new_tail", &tail_shape));
            let [head_depth, tail_depth] =
                [self.depths.heads, self.depths.tails].map(|depth| depth.next_power_of_two() as u32);
            let heads =
                new_head.clone().fifo("heads", "Holds each row's word that starts before the next tile.", head_depth);
            let tails =
                new_tail.clone().fifo("tails", "Holds each row's words that start inside the next tile.", tail_depth);

            let (preloads, marks) = (uops.data.item.preloads, uops.data.sideband.clone());
            let (uops, fresh) = uops.join_when("has_word", fresh, marks.takes_fresh);
            let (uops, head) = uops.join_when("has_head", heads, preloads);
            let (uops, tail) = uops.join_when("supplied", tails, marks.takes_tail);
            let (uops, word) = (uops.into_flow(), marks.takes_tail.mux(tail.data, fresh.data));

            new_head.valid.drive((uops.valid & (marks.leaves_head | marks.passes_head_on)).pulse("keeps_head"));
            new_tail.valid.drive((uops.valid & marks.leaves_tail).pulse("keeps_tail"));
            let moves = uops.map(|uop| Move { uop: uop.item, sideband: uop.sideband, word, preloaded: head.data });
            let moves = moves.stage("move").map(|Move { uop, sideband: marks, word, preloaded }| {
                new_head.data.data.drive(marks.passes_head_on.mux(preloaded, word.above_bit(8)));
                new_tail.data.data.drive(word);
                Move { uop, sideband: (), word, preloaded }
            });
            moves.as_ports("move");
            moves
        })
    }
}
