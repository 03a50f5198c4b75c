//! The built-in `copy`, on the socket itself: a word a cycle, whatever the element.

use tilewright_model::{Card, Halo};

use crate::Sweep;
use crate::rtl::{Bundle, Signal, bundle, module};
use crate::scratchpad::READ_LATENCY;
use crate::socket::{Access, Attached, Offer, Socket};
use crate::stream::Stream;

bundle! {
    struct Words {
        from: Signal,
        to: Signal,
    }
}

bundle! {
    struct Slab {
        start: Words,
        /// On each axis, the words or rows after the first.
        spans: Vec<Signal>,
        ends_tile: Signal,
    }
}

/// The axes that need a loop. Each delays the first word, and with two buffers half of that is lost on every tile.
fn loops(card: &Card) -> impl DoubleEndedIterator<Item = usize> {
    let output = &card.operands[1];
    let largest = |own: usize| card.fixed_layout(output).map(|_| output.tile(card.tile())[own]);
    (0..output.buffer_rank()).filter(move |&own| own == 0 || largest(own) != Some(1))
}

pub(super) fn pace(card: &Card) -> Sweep {
    let (lead, idle_turns) = (loops(card).count() as u32, vec![0; card.operands[1].buffer_rank()]);
    Sweep {
        operand: 1,
        lead,
        latency: READ_LATENCY,
        halo: Halo::default(),
        group_bytes: card.word_bytes,
        beats: 1,
        idle_turns,
    }
}

pub(super) fn copy(socket: &Socket) -> Attached {
    let (card, offers) = (socket.job.card, socket.offers());
    let (input, output, word_bytes) = (&offers[0], &offers[1], card.word_bytes);
    let accesses = module("kernel", || {
        let rows = card.operands[1].axes.iter().skip(1).map(|own| output.axes[own.axis].size - 1);
        let tile = Slab {
            start: Words { from: Signal::zero(input.address_bits), to: Signal::zero(output.address_bits) },
            spans: [output.row_span.above_bit(word_bytes.ilog2())].into_iter().chain(rows).collect(),
            ends_tile: Signal::high(),
        };
        let tiles = Stream::new("tile", input.available & output.available, tile);
        let acquire = tiles.is_taken().named("acquire");
        let words = loops(card).rev().fold(tiles, |outer, axis| {
            let pitch = |offer: &Offer| offer.pitches[axis];
            let (extra, first) = (outer.data.spans[axis], outer.data.start.clone());
            let turns = outer.repeat(&format!("axis{axis}"), extra, first, |_, at| Words {
                from: at.from.plus(pitch(input)),
                to: at.to.plus(pitch(output)),
            });
            turns.map(|turn| Slab { start: turn.cursor, ends_tile: turn.item.ends_tile & turn.is_last, ..turn.item })
        });
        let (reads, word) = words.take_when(Signal::high());

        let (writes, (to, ends_tile)) =
            (1..=READ_LATENCY).fold((reads, (word.start.to, word.ends_tile)), |(valid, write), cycle| {
                (valid.pulse(&format!("wait{cycle}_valid")), write.delayed(&format!("wait{cycle}")))
            });
        let reading = Access::reading(acquire, reads & word.ends_tile, reads, word.start.from);
        vec![reading, Access::writing(acquire, writes & ends_tile, writes, to, input.read_data)]
    });
    Attached::new(&offers, accesses)
}
