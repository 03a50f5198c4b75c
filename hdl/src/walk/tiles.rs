//! The tiles of all inputs, or of all outputs, in step and operand order.

use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_model::{Direction, bits_for};

use super::{Steps, Tag};
use crate::control::Descriptor;
use crate::rtl::{Bundle, Signal, bundle, module};
use crate::stream::Stream;

bundle! {
    /// A tile, or one of its planes or rows.
    pub(crate) struct Block {
        tag: Tag,
        /// The address of the first byte that is moved.
        address: Signal,
        buffer_word: Signal,
        /// The first and the last byte of each row that are moved, counted from `buffer_word`.
        first_byte: Signal,
        last_byte: Signal,
        /// The bytes of each row that are moved, less one.
        span: Signal,
        /// The last word of each row, padding included.
        last_word: Signal,
        /// None of it lies in the tensor.
        is_outside: Signal,
        ends_tile: Signal,
        /// The axes past the first that it spans.
        outer: Vec<OuterAxis>,
    }
}

bundle! {
    pub(crate) struct OuterAxis {
        span: Signal,
        pitch: Signal,
        buffer_pitch: Signal,
        /// Read without sign, a position before the tensor is past the limit too.
        position: Signal,
        limit: Signal,
    }
}

bundle! {
    /// How the tensor's edges cut the rows of an input tile.
    struct Edges {
        /// The tensor's last byte, counted from the start of the row.
        limit: Signal,
    }
}

pub(crate) fn tiles(job: &Descriptor, direction: Direction) -> Stream<Block> {
    module("tiles", || {
        let steps = Steps::new(job);
        let operands: Vec<_> = job.card.operands_going(direction).map(|(operand, _)| operand).collect();
        let index = Signal::state("operand", bits_for(operands.len() as u64 - 1), 0);
        let tag = Tag { operand: index, turn: steps.data.turn };
        let options: Vec<_> =
            operands.iter().map(|&operand| unclipped_tile(job, &steps.data, operand, tag.clone())).collect();

        let tiles = Stream::new("operand", steps.valid, Bundle::select(index, &options));
        let is_last_operand = index.is(operands.len() as u64 - 1);
        index.when(tiles.is_taken(), is_last_operand.mux(Signal::zero(index.width()), index + 1));
        steps.take_when(tiles.ready & is_last_operand);
        match direction {
            Direction::Input => clip(tiles),
            Direction::Output => tiles.map(|(tile, _)| tile),
        }
    })
}

fn unclipped_tile(job: &Descriptor, steps: &Steps, operand: usize, tag: Tag) -> (Block, Edges) {
    let card = job.card;
    let name = |what: &str| format!("{}_{what}", card.operands[operand].name);
    let field = |axis, field| job.walk(operand, axis, field);
    let span = |axis| steps.ragged(axis, field(axis, WalkField::Span), field(axis, WalkField::LastSpan));
    let position = |axis: usize| {
        let start = field(axis, WalkField::Start);
        if start.width() == 0 {
            return start;
        }
        let first = start.sign_extend(start.width().max(card.size_bits + 1));
        steps.position(&name(&format!("position_{}", card.axes[axis].name)), axis, first, field(axis, WalkField::Step))
    };
    let outer = (1..card.rank()).map(|axis| OuterAxis {
        span: span(axis),
        pitch: field(axis, WalkField::Pitch),
        buffer_pitch: job.buffer_pitch(operand, axis),
        position: position(axis),
        limit: field(axis, WalkField::Limit),
    });

    let jumps: Vec<_> = (0..card.rank()).map(|axis| field(axis, WalkField::Jump)).collect();
    let (x, span, skip) = (position(0), span(0), job.operand(operand, OperandField::Skip));
    let lane_bits = card.word_bytes.ilog2();
    let first_byte = match card.operands[operand].direction {
        Direction::Input => x.top_bit().mux(Signal::zero(span.width()) - x.resize(span.width()), 0),
        Direction::Output => skip.resize(lane_bits),
    };
    let tile = Block {
        tag,
        address: steps.address(&name("address"), job.operand(operand, OperandField::Address), &jumps),
        buffer_word: skip.above_bit(lane_bits).resize(job.buffer_address_bits(operand)),
        first_byte,
        last_byte: span,
        span,
        last_word: span.above_bit(lane_bits),
        is_outside: job.operand(operand, OperandField::Outside),
        ends_tile: Signal::high(),
        outer: outer.collect(),
    };
    (tile, Edges { limit: field(0, WalkField::Limit).resize(x.width()) - x })
}

/// Narrows each row to the part inside the tensor. The driver has done that for outputs.
fn clip(tiles: Stream<(Block, Edges)>) -> Stream<Block> {
    let clipped = tiles.stage("unclipped").map(|(tile, Edges { limit })| Block {
        address: tile.address.plus(tile.first_byte),
        last_byte: limit.below(tile.span).mux(limit.resize(tile.span.width()), tile.span),
        ..tile
    });
    clipped.stage("clipped").map(|tile| Block { span: tile.last_byte - tile.first_byte, ..tile })
}
