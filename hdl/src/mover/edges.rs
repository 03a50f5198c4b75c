//! Edge padding at the ends of a strip's rows, at no cycle.
//!
//! A strip's kernel takes a word in every cycle, so a [patch](crate::walk) would stall it. Where the edge is no further
//! than a word from what repeats it, a multiplexer does: each element outside the tensor takes the nearest inside.
//!
//! ```text
//! realigned   |. a b c|d e f .|. ? ? ?|     with a halo of one before, and two after
//! filled      |a a b c|d e f f|f ? ? ?|
//! ```

use tilewright_model::Operand;
use tilewright_rtl::{Flow, Interface, Signal, concat, module};

use crate::control::Descriptor;
use crate::realign::Realigned;

pub(super) fn fill_edges(job: &Descriptor, words: Flow<Realigned<()>>) -> Flow<Realigned<()>> {
    let card = job.card;
    if !card.operands.iter().any(|operand| card.fills_edges(operand)) {
        return words;
    }
    module("edges", "Repeats the first and the last element of each row into its padding.", || {
        words.as_ports("in");
        let data = job.of_input(words.data.uop.tag.operand, |input| match &card.operands[input] {
            input if card.fills_edges(input) => filled(input, &words),
            _ => words.data.data,
        });
        let words = words.map(|word| Realigned { data, ..word }).stage("out");
        words.as_ports("out");
        words
    })
}

fn filled(input: &Operand, words: &Flow<Realigned<()>>) -> Signal {
    let Realigned { uop, data, .. } = &words.data;
    let element_bytes = input.format.element_bytes().expect("a strip's operands are typed") as u32;
    let elements = Vec::from_iter(data.chunks(8 * element_bytes));
    let is_inside = |index: usize| uop.lanes.bit(index as u32 * element_bytes);
    let (before, after) = (input.halo.before[0] as usize, input.halo.after[0] as usize);
    let end_of_last_word = Signal::register(&format!("{}_end_of_last_word", input.name), 8 * element_bytes);

    let nearest = |own: usize| {
        // Only the row's first word has padding before an element, so those are asked first.
        let later = own + 1..=before;
        let earlier = (own.saturating_sub(after)..own).rev();
        let candidates = Vec::from_iter([own].into_iter().chain(later).chain(earlier));
        let furthest = if own < after { end_of_last_word } else { elements[own] };
        candidates.into_iter().rfold(furthest, |further, index| is_inside(index).mux(elements[index], further))
    };
    let filled = Vec::from_iter((0..elements.len()).map(nearest));
    end_of_last_word.when(words.valid & uop.emits, filled[filled.len() - 1]);
    concat(filled)
}
