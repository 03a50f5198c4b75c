//! The tiles of all inputs, or of all outputs, in step and operand order.

use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_model::{Direction, Padding, bits_for};

use super::mirror::{Mirror, OuterMirror};
use super::{Block, OuterAxis, Reuse, Steps, Tag};
use crate::control::Descriptor;
use crate::rtl::{Bundle, Signal, bundle, module};
use crate::stream::Stream;

bundle! {
    /// What it takes to cut a tile's rows at the tensor's edges.
    struct Edges {
        /// The tensor's last byte, counted from the start of the row.
        limit: Signal,
        /// The bytes that the tile before has too, and one word less a byte.
        overlap_rounded_up: Signal,
        /// The operand is imported, or exported, in this step.
        moves: Signal,
    }
}

pub(crate) fn tiles(job: &Descriptor, direction: Direction) -> Stream<Block> {
    module("tiles", || {
        let steps = Steps::new(job);
        let operands: Vec<_> = job.card.operands_going(direction).map(|(operand, _)| operand).collect();
        let index = Signal::state("operand", bits_for(operands.len() as u64 - 1), 0);
        // Operands share the rows' hardware, so each gets as many axes and as wide positions as any has.
        let rank = operands.iter().map(|&operand| job.card.operands[operand].buffer_rank()).max().unwrap_or(1);
        let start_bits = operands
            .iter()
            .flat_map(|&operand| (0..rank).map(move |own| job.walk(operand, own, WalkField::Start).width()));
        let position_bits = start_bits
            .max()
            .filter(|&bits| bits > 0)
            .map_or(0, |bits| bits.max(job.card.size_bits + 1) + u32::from(job.mirrors()));
        let options =
            operands.iter().map(|&operand| Walk { job, steps: &steps.data, operand, position_bits }.tile(index, rank));

        let tiles = Stream::new("operand", steps.valid, Bundle::select(index, &options.collect::<Vec<_>>()));
        let is_last_operand = index.is(operands.len() as u64 - 1);
        index.when(tiles.is_taken(), is_last_operand.mux(Signal::zero(index.width()), index + 1));
        steps.take_when(tiles.ready & is_last_operand);
        let tiles = tiles.filter(|(_, edges)| edges.moves);
        match direction {
            Direction::Input => clip(tiles),
            Direction::Output => tiles.map(|(tile, _)| Block { span: tile.span.resize(tile.span.width() + 1), ..tile }),
        }
    })
}

/// One operand's cursors.
struct Walk<'a> {
    job: &'a Descriptor<'a>,
    steps: &'a Steps,
    operand: usize,
    position_bits: u32,
}

impl Walk<'_> {
    fn field(&self, own: usize, field: WalkField) -> Signal {
        self.job.walk(self.operand, own, field)
    }

    fn axis(&self, own: usize) -> Option<usize> {
        self.job.card.operands[self.operand].axes.get(own).map(|own| own.axis)
    }

    fn span(&self, own: usize) -> Signal {
        self.steps.ragged(self.axis(own), self.field(own, WalkField::Span), self.field(own, WalkField::LastSpan))
    }

    fn cursor(&self, what: &str, own: usize, first: Signal, step: WalkField) -> Signal {
        let operand = &self.job.card.operands[self.operand];
        let name = format!("{}_{what}_{}", operand.name, self.job.card.axis_name(operand, own));
        self.steps.position(&name, self.axis(own), first, self.field(own, step))
    }

    fn position(&self, own: usize) -> Signal {
        let start = self.field(own, WalkField::Start);
        if start.width() == 0 {
            start
        } else {
            self.cursor("position", own, start.sign_extend(self.position_bits), WalkField::Step)
        }
    }

    fn outer_axis(&self, own: usize) -> OuterAxis {
        OuterAxis {
            span: self.span(own),
            pitch: self.field(own, WalkField::Pitch),
            buffer_pitch: self.job.buffer_pitch(self.operand, own),
            position: self.position(own),
            limit: self.field(own, WalkField::Limit),
            mirror: OuterMirror {
                position_bytes: self.cursor(
                    "position_bytes",
                    own,
                    self.field(own, WalkField::StartBytes),
                    WalkField::StepBytes,
                ),
                limit_bytes: self.field(own, WalkField::LimitBytes),
                span: self.field(own, WalkField::MirrorSpan),
                size: self.field(own, WalkField::MirrorSize),
            },
        }
    }

    fn tile(&self, index: Signal, rank: usize) -> (Block, Edges) {
        let (job, card) = (self.job, self.job.card);
        let (operand, lane_bits) = (&card.operands[self.operand], card.word_bytes.ilog2());
        let field = |field| job.operand(self.operand, field);
        let jumps: Vec<_> = (0..card.rank()).map(|axis| job.jump(self.operand, axis)).collect();
        let (x, span, skip, stay) =
            (self.position(0), self.span(0), field(OperandField::Skip), self.steps.stay(operand));
        let (first_byte, moves) = match operand.direction {
            Direction::Input => (x.top_bit().mux(Signal::zero(span.width()) - x.resize(span.width()), 0), stay.begins),
            Direction::Output => (skip.resize(lane_bits), stay.ends),
        };
        let [takes, keeps] =
            self.steps.neighbours(self.axis(0)).map(|exists| exists & field(OperandField::Reuse).any());
        let tile = Block {
            tag: Tag { operand: index, turn: stay.turn },
            address: self.steps.address(&format!("{}_address", operand.name), field(OperandField::Address), &jumps),
            buffer_word: skip.above_bit(lane_bits).resize(card.buffer_address_bits(operand)),
            first_byte,
            last_byte: span,
            last_word: span.above_bit(lane_bits),
            known_bytes: Signal::zero(0),
            span,
            is_outside: field(OperandField::Outside),
            ends_tile: Signal::high(),
            reuse: Reuse { takes, keeps },
            mirror: Mirror {
                is_on: Signal::constant(1, operand.padding.mirrors().into()),
                reflects: Signal::constant(1, (operand.padding == Padding::Reflect).into()),
                element_bytes: field(OperandField::ElementBytes),
                bytes_after: self.field(0, WalkField::MirrorSpan),
                size: self.field(0, WalkField::MirrorSize),
                is_patch: Signal::low(),
            },
            outer: (1..rank).map(|own| self.outer_axis(own)).collect(),
        };
        let overlap = field(OperandField::Overlap);
        let overlap_rounded_up = if overlap.width() == 0 {
            overlap
        } else {
            overlap.resize(overlap.width().max(lane_bits) + 1) + u64::from(card.word_bytes - 1)
        };
        (tile, Edges { limit: self.field(0, WalkField::Limit).resize(x.width()) - x, overlap_rounded_up, moves })
    }
}

/// Narrows each row to the part inside the tensor. The driver has done that for outputs.
fn clip(tiles: Stream<(Block, Edges)>) -> Stream<Block> {
    let clipped = tiles.stage("unclipped").map(|(tile, Edges { limit, overlap_rounded_up, .. })| {
        let bits = tile.span.width().max(overlap_rounded_up.width());
        Block {
            address: tile.address.plus(tile.first_byte),
            last_byte: limit.below(tile.span).mux(limit.resize(tile.span.width()), tile.span),
            // Counted from the start of the row, until the next stage.
            known_bytes: tile.reuse.takes.mux(overlap_rounded_up.resize(bits), tile.first_byte.resize(bits)),
            ..tile
        }
    });
    clipped.stage("clipped").map(|tile| {
        let (bits, past_tensor) = (tile.known_bytes.width(), tile.span - tile.last_byte);
        let bytes_after = past_tensor
            .below(tile.mirror.bytes_after)
            .mux(past_tensor, tile.mirror.bytes_after.resize(past_tensor.width()));
        Block {
            known_bytes: if tile.reuse.takes.is_constant() {
                Signal::zero(0)
            } else {
                tile.known_bytes - tile.first_byte.resize(bits)
            },
            span: tile.last_byte.resize(bits + 1) - tile.known_bytes.resize(bits + 1),
            mirror: Mirror { bytes_after, ..tile.mirror },
            ..tile
        }
    })
}
