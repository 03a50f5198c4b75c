//! The tiles of all inputs, or of all outputs, in step and operand order.

use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_model::{Direction, Padding, bits_for};
use tilewright_rtl::{Bundle, Interface, Signal, Signed, Stream, bundle, module};

use super::region::{Mirror, OuterAxis, OuterMirror, Region, Reuse, Tag};
use super::steps::Steps;
use crate::control::Descriptor;

bundle! {
    /// A tile whose rows have not been cut at the tensor's edges.
    struct Unclipped {
        tile: Region as "",
        /// The tensor's last byte, counted from the start of the row.
        limit: Signal,
        /// The bytes that the tile before has too, and one word less a byte.
        overlap_rounded_up: Signal,
        /// The operand is imported, or exported, in this step.
        moves: Signal,
    }
}

bundle! {
    struct Clipped {
        tile: Region as "",
        /// The row's last byte, padding included.
        span: Signal,
        /// The first byte that the bus must move, counted from the start of the row.
        first_fresh_byte: Signal,
    }
}

pub(crate) fn tiles(job: &Descriptor, direction: Direction) -> Stream<Region> {
    module("tiles", "Walks the grid of tiles, and offers each tile that a step must move.", || {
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
        let tile = Unclipped::select(index, &Vec::from_iter(options)).named("offered");

        let is_last_operand = index.is(operands.len() as u64 - 1).named("is_last_operand");
        let tiles = steps.map(|_| tile).repeat_while("offered", !is_last_operand);
        index.when(tiles.is_taken(), is_last_operand.mux(Signal::zero(index.width()), index + 1));
        let tiles = tiles.filter("moved", |tile| tile.moves);
        let tiles = match direction {
            Direction::Input => clip(tiles),
            Direction::Output => {
                tiles.map(|Unclipped { tile, .. }| Region { bus_span: tile.last_byte.to_signed(), ..tile })
            }
        };
        tiles.as_ports("tile");
        tiles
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

    fn name(&self, what: &str, own: usize) -> String {
        let operand = &self.job.card.operands[self.operand];
        format!("{}_{what}_{}", operand.name, self.job.card.axis_name(operand, own))
    }

    fn span(&self, own: usize) -> Signal {
        let [usual, last] = [WalkField::Span, WalkField::LastSpan].map(|field| self.field(own, field));
        self.steps.ragged(self.axis(own), usual, last).named(&self.name("span", own))
    }

    fn cursor(&self, what: &str, own: usize, first: Signal, step: WalkField) -> Signal {
        self.steps.position(&self.name(what, own), self.axis(own), first, self.field(own, step))
    }

    fn position(&self, own: usize) -> Signed {
        let start = self.field(own, WalkField::Start).as_signed();
        if start.width() == 0 {
            start
        } else {
            self.cursor("position", own, start.resize(self.position_bits).as_unsigned(), WalkField::Step).as_signed()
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

    fn tile(&self, index: Signal, rank: usize) -> Unclipped {
        let (job, card) = (self.job, self.job.card);
        let (operand, lane_bits) = (&card.operands[self.operand], card.word_bytes.ilog2());
        let field = |field| job.operand(self.operand, field);
        let jumps: Vec<_> = (0..card.rank()).map(|axis| job.jump(self.operand, axis)).collect();
        let (x, span, skip, lifetime) =
            (self.position(0), self.span(0), field(OperandField::Skip), self.steps.lifetime(operand));
        let (first_byte, moves) = match operand.direction {
            Direction::Input => (x.is_negative().mux((-x.resize(span.width())).as_unsigned(), 0), lifetime.begins),
            Direction::Output => (skip.resize(lane_bits), lifetime.ends),
        };
        let [takes, keeps] =
            self.steps.neighbours(self.axis(0)).map(|exists| exists & field(OperandField::Reuse).any());
        let tile = Region {
            tag: Tag { operand: index, sequence: lifetime.sequence },
            address: self.steps.address(&format!("{}_address", operand.name), field(OperandField::Address), &jumps),
            buffer_word: skip.above_bit(lane_bits).resize(card.buffer_address_bits(operand)),
            first_byte,
            last_byte: span,
            last_word: span.above_bit(lane_bits),
            reused_bytes: Signal::empty(),
            bus_span: Signal::empty().as_signed(),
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
        let limit = self.field(0, WalkField::Limit).resize(x.width()) - x.as_unsigned();
        Unclipped { tile, limit, overlap_rounded_up, moves }
    }
}

/// Narrows each row to the part inside the tensor. The driver has done that for outputs.
fn clip(tiles: Stream<Unclipped>) -> Stream<Region> {
    let clipped = tiles.stage("unclipped").map(|Unclipped { tile, limit, overlap_rounded_up, .. }| {
        let span = tile.last_byte;
        let bits = span.width().max(overlap_rounded_up.width());
        let overhangs = limit.below(span).named("row_overhangs");
        Clipped {
            span,
            first_fresh_byte: tile.reuse.takes.mux(overlap_rounded_up.resize(bits), tile.first_byte.resize(bits)),
            tile: Region {
                address: tile.address.plus(tile.first_byte),
                last_byte: overhangs.mux(limit.resize(span.width()), span),
                ..tile
            },
        }
    });
    clipped.stage("clipped").map(|Clipped { tile, span, first_fresh_byte }| {
        let (past_tensor, mirrored) = ((span - tile.last_byte).named("bytes_past_tensor"), tile.mirror.bytes_after);
        let bytes_after = past_tensor.below(mirrored).mux(past_tensor, mirrored.resize(past_tensor.width()));
        let can_reuse = !tile.reuse.takes.is_constant();
        Region {
            reused_bytes: if can_reuse { first_fresh_byte.minus(tile.first_byte) } else { Signal::empty() },
            bus_span: tile.last_byte.resize(first_fresh_byte.width()).to_signed().minus(first_fresh_byte),
            mirror: Mirror { bytes_after, ..tile.mirror },
            ..tile
        }
    })
}
