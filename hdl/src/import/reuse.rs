//! Halo reuse: the words at the end of each row wait here for the next tile, so a band of tiles reads each word once.
//!
//! Rows come back in the order in which they left, so two FIFOs do. The one for heads is a second way into the
//! realigner, which lets a row that needs one word more than it makes still take no extra cycle.

use tilewright_model::{Card, Operand};

use crate::realign::{Move, Tick};
use crate::rtl::{Bundle, Signal, module};
use crate::stream::Stream;

/// Gives each tick its words, from `words` or from what earlier rows left.
pub(super) fn feed(ticks: Stream<Tick>, words: Stream<Signal>, card: &Card) -> Move {
    let (takes, kept) = (ticks.data.takes, ticks.data.kept.clone());
    let Some([head_depth, tail_depth]) = depths(card) else {
        let (is_fed, (tick, word)) = ticks.join_when("fed", words, takes).take_when(Signal::high());
        return Move {
            valid: is_fed.pulse("moves"),
            tick: tick.delayed("move"),
            word: word.delayed("source"),
            head: Signal::zero(0),
        };
    };
    module("halos", || {
        let [leaves_head, leaves_tail] = ["leaves_head", "leaves_tail"].map(|name| Signal::wire(name, 1));
        let word = Signal::register("word", words.data.width());
        // A head's first byte lies before its row.
        let head = Signal::register("head", word.width() - 8);
        let tick = ticks.data.delayed("move");
        let heads = Stream::new("new_head", leaves_head, tick.kept.passes_head_on.mux(head, word.above_bit(8)))
            .fifo("heads", head_depth);
        let tails = Stream::new("new_tail", leaves_tail, word).fifo("tails", tail_depth);

        let fed = ticks.join_when("has_word", words, takes).join_when("has_head", heads, kept.takes_head).join_when(
            "fed",
            tails,
            kept.takes_tail,
        );
        let (is_fed, (((_, fresh), old_head), old_tail)) = fed.take_when(Signal::high());
        word.otherwise(kept.takes_tail.mux(old_tail, fresh));
        head.otherwise(old_head);
        leaves_head.drive((is_fed & (kept.leaves_head | kept.passes_head_on)).pulse("keeps_head"));
        leaves_tail.drive((is_fed & kept.leaves_tail).pulse("keeps_tail"));
        Move { valid: is_fed.pulse("moves"), tick, word, head }
    })
}

/// The most heads and tail words that one tile of each input leaves, so that neither FIFO is ever full.
fn depths(card: &Card) -> Option<[u32; 2]> {
    let left_by = |input: &Operand| match (card.fixed_layout(input), input.format.element_bytes()) {
        (Some(layout), Some(element_bytes)) => {
            let rows = layout.words / layout.pitch_words[1];
            [rows, rows * (u64::from(input.halo.total(0)) * element_bytes).div_ceil(card.word_bytes.into())]
        }
        _ => [card.buffer_words(input); 2],
    };
    let inputs = card.operands.iter().filter(|operand| card.reuses_halo_of(operand));
    let totals = inputs.map(left_by).reduce(|sum, left| [sum[0] + left[0], sum[1] + left[1]])?;
    Some(totals.map(|total| total.next_power_of_two() as u32))
}
