//! The built-in `copy`, on the socket itself: a word a cycle, whatever the element.

use crate::rtl::{Bundle, Signal, bundle, module};
use crate::scratchpad::READ_LATENCY;
use crate::socket::{Access, Offer};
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

pub(super) fn copy(input: &Offer, output: &Offer, word_bytes: u32) -> Vec<Access> {
    module("kernel", || {
        let rows = output.axes[1..].iter().map(|axis| axis.size - 1);
        let tile = Slab {
            start: Words { from: Signal::zero(input.address_bits), to: Signal::zero(output.address_bits) },
            spans: [output.row_span.above_bit(word_bytes.ilog2())].into_iter().chain(rows).collect(),
            ends_tile: Signal::high(),
        };
        let tiles = Stream::new("tile", input.available & output.available, tile);
        let acquire = tiles.is_taken().named("acquire");
        let words = (0..output.axes.len()).rev().fold(tiles.stage("next"), |outer, axis| {
            let pitch = |offer: &Offer| axis.checked_sub(1).map_or(Signal::high(), |outer| offer.pitches[outer]);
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
        let none = Signal::zero(0);
        vec![
            Access {
                acquire,
                release: reads & word.ends_tile,
                word: word.start.from,
                read: reads,
                write_lanes: none,
                write_data: none,
            },
            Access {
                acquire,
                release: writes & ends_tile,
                word: to,
                read: Signal::low(),
                write_lanes: writes,
                write_data: input.read_data,
            },
        ]
    })
}
