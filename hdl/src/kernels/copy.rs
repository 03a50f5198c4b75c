//! The built-in `copy`, on the socket itself: a word a cycle, whatever the element.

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
        // Each loop delays the first word, and with two buffers half of that delay is lost on every tile.
        let largest =
            |own: usize| card.fixed_layout(&card.operands[1]).map(|_| card.operands[1].tile(card.tile())[own]);
        let axes = (0..output.pitches.len()).filter(|&own| own == 0 || largest(own) != Some(1));
        let words = axes.rev().fold(tiles, |outer, axis| {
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
