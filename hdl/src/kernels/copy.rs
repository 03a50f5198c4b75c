//! The built-in `copy`, on the socket itself: a word a cycle, whatever the element.

use tilewright_model::{Card, Halo};
use tilewright_rtl::{Interface, Signal, Stream, bundle, module};

use crate::costs::Sweep;
use crate::scratchpad::{KernelPort, READ_LATENCY};
use crate::socket::{Access, AttachedKernel, Offer, Socket};

bundle! {
    /// An address in the input's buffer, and one in the output's.
    struct Addresses {
        from: Signal,
        to: Signal,
    }
}

bundle! {
    /// A tile, or one of its planes, rows or words.
    struct Part {
        start: Addresses as "",
        /// On each axis, the words or rows after the first.
        spans: Vec<Signal> as "span",
        ends_tile: Signal,
    }
}

/// The axes that need a loop. Each delays the first word, and with two buffers half of that is lost on every tile.
fn loops(card: &Card) -> impl DoubleEndedIterator<Item = usize> {
    let output = &card.operands[1];
    let largest = |own: usize| card.fixed_layout(output).map(|_| output.tile(card.tile())[own]);
    (0..output.buffer_rank()).filter(move |&own| own == 0 || largest(own) != Some(1))
}

pub(super) fn copy(socket: &Socket) -> AttachedKernel {
    let (card, offers) = (socket.job.card, socket.offers());
    let (input, output, word_bytes) = (&offers[0], &offers[1], card.word_bytes);
    let purpose = "The built-in `copy`: it copies each tile from one buffer to the other, a word a cycle.";
    let (accesses, costs) = module("kernel", purpose, || {
        let rows = card.operands[1].axes.iter().skip(1).map(|own| output.axes[own.axis].size - 1);
        let tile = Part {
            start: Addresses { from: Signal::zero(input.address_bits), to: Signal::zero(output.address_bits) },
            spans: [output.row_span.above_bit(word_bytes.ilog2())].into_iter().chain(rows).collect(),
            ends_tile: Signal::high(),
        };
        let tiles = Stream::new("tile", input.available & output.available, tile);
        let acquire = tiles.is_taken().named("acquire");
        let words = loops(card).rev().fold(tiles, |outer, axis| {
            let pitch = |offer: &Offer| offer.pitches[axis];
            let (extra, first) = (outer.data.spans[axis], outer.data.start.clone());
            let parts = outer.repeat(&format!("loop{axis}"), extra, first, |_, at| Addresses {
                from: at.from.plus(pitch(input)),
                to: at.to.plus(pitch(output)),
            });
            parts.map(|part| Part { start: part.cursor, ends_tile: part.item.ends_tile & part.is_last, ..part.item })
        });
        let reads = words.into_flow();
        let writes = reads.clone().delay("wait", READ_LATENCY);

        let reading = KernelPort::reading(reads.valid & reads.data.ends_tile, reads.valid, reads.data.start.from);
        let writing = KernelPort::writing(
            writes.valid & writes.data.ends_tile,
            writes.valid,
            writes.data.start.to,
            input.read_data,
        );
        reading.as_ports("source");
        writing.as_ports("destination");
        let costs = Sweep {
            operand: 1,
            lead: reads.latency(),
            latency: writes.latency() - reads.latency(),
            release_latency: 0,
            is_independent: false,
            halo: Halo::default(),
            group_bytes: word_bytes,
            beats: 1,
            short_groups: vec![false],
            periods: vec![1; card.operands[1].buffer_rank()],
            idle_iterations: vec![0; card.operands[1].buffer_rank()],
        };
        ([reading, writing].map(|port| Access { acquire, port }), costs)
    });
    AttachedKernel::new(&offers, accesses.into(), vec![costs])
}
