//! The tiles of all inputs, or of all outputs, in step and operand order.

use tilewright_model::descriptor::{OperandField, WalkField};
use tilewright_model::{Direction, Padding, bits_for};
use tilewright_rtl::{Bundle, Interface, Signal, Signed, Stream, WithSideband, bundle, module};

use super::blocks::{BlockBounds, find_blocks};
use super::region::{BlockRow, Mirror, OuterAxis, OuterMirror, Region, Reuse, Tag};
use super::steps::{BlockStep, Steps};
use crate::control::Descriptor;

bundle! {
    /// A tile whose rows have not been cut at the tensor's edges.
    struct Unclipped {
        tile: Region as "",
        /// The tensor's last byte, counted from the start of the row.
        limit: Signal,
        /// The bytes that the tile before has too, and one word less a byte.
        overlap_rounded_up: Signal,
        /// The last byte of a block that begins with this tile, counted as `limit` is.
        block_span: Signal,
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
        block: ClippedBlock,
    }
}

bundle! {
    struct ClippedBlock {
        last_byte: Signal,
        overhangs: Signal,
    }
}

/// `operands` are all inputs, or all outputs. A tile's tag has its operand's place among them.
pub(super) fn tiles(name: &str, job: &Descriptor, operands: &[usize]) -> Stream<Region> {
    let card = job.card;
    module(name, "Walks the grid of tiles, and offers each tile that a step must move.", || {
        let steps = Steps::new(job);
        let in_blocks = Vec::from_iter(operands.iter().map(|&operand| card.moves_in_blocks(&card.operands[operand])));
        let block = card.blocks.map(|blocks| match in_blocks.contains(&true) {
            true => steps.data.block(job, blocks.axis),
            false => BlockStep { begins: Signal::high(), ends: Signal::high() },
        });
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
        let options = operands
            .iter()
            .map(|&operand| Walk { job, steps: &steps.data, operand, position_bits, block }.tile(index, rank));
        let tile = Unclipped::select(index, &Vec::from_iter(options)).named("offered");

        let is_last_operand = index.is(operands.len() as u64 - 1).named("is_last_operand");
        let tiles = steps.map(|_| tile).repeat_while("offered", !is_last_operand);
        index.when(tiles.is_taken(), is_last_operand.mux(Signal::zero(index.width()), index + 1));
        let tiles = tiles.filter("moved", |tile| tile.moves);
        // The rows of a strip are long, so there is time to keep every `ready` on their way in a register.
        let tiles = if card.sweeps_strips { tiles.at_half_rate() } else { tiles };
        let tiles = match card.operands[operands[0]].direction {
            Direction::Input => clip(tiles),
            Direction::Output => tiles.map(|Unclipped { tile, limit, block_span, .. }| {
                let span = if limit.width() > 0 { least(limit, block_span).0 } else { block_span };
                let sideband = BlockBounds { skipped_bytes: Signal::empty(), span: span.to_signed() };
                WithSideband { item: Region { bus_span: tile.last_byte.to_signed(), ..tile }, sideband }
            }),
        };
        let tiles = if block.is_some() { find_blocks(tiles, &in_blocks) } else { tiles.map(|tile| tile.item) };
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
    /// An engine without block buffers has none.
    block: Option<BlockStep>,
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
            passes_turn: Signal::low(),
            reuse: Reuse { takes, keeps },
            mirror: Mirror {
                is_on: Signal::constant(1, operand.padding.mirrors().into()),
                has_patches: Signal::constant(1, card.has_patches(operand).into()),
                reflects: Signal::constant(1, (operand.padding == Padding::Reflect).into()),
                element_bytes: field(OperandField::ElementBytes),
                bytes_after: self.field(0, WalkField::MirrorSpan),
                size: self.field(0, WalkField::MirrorSize),
                is_patch: Signal::low(),
            },
            block: self.block_row(),
            outer: (1..rank).map(|own| self.outer_axis(own)).collect(),
        };
        let overlap = field(OperandField::Overlap);
        let overlap_rounded_up = if overlap.width() == 0 {
            overlap
        } else {
            overlap.resize(overlap.width().max(lane_bits) + 1) + u64::from(card.word_bytes - 1)
        };
        let limit = self.field(0, WalkField::Limit);
        let limit = match operand.direction {
            Direction::Input => limit.resize(x.width()) - x.as_unsigned(),
            // Adding the complement takes off the span and one more, which is the tile.
            Direction::Output => {
                let step = !self.field(0, WalkField::Span).resize(limit.width());
                self.steps.position(&self.name("limit", 0), self.axis(0), limit, step)
            }
        };
        let block_span = match self.block {
            Some(_) if card.moves_in_blocks(operand) => field(OperandField::BlockSpan),
            Some(_) => span,
            None => Signal::empty(),
        };
        Unclipped { tile, limit, overlap_rounded_up, block_span, moves }
    }

    fn block_row(&self) -> BlockRow {
        let Some(BlockStep { begins, ends }) = self.block else { return BlockRow::none() };
        if self.job.card.moves_in_blocks(&self.job.card.operands[self.operand]) {
            return BlockRow { begins, ends, ..BlockRow::none() };
        }
        // Each of its tiles is a block, and lies in the buffer behind those of the other operands.
        BlockRow { begins: Signal::high(), ends: begins & ends, ..BlockRow::none() }
    }
}

/// The lesser of the two at the width of `span`, and whether that is `limit`.
fn least(limit: Signal, span: Signal) -> (Signal, Signal) {
    let overhangs = limit.below(span);
    (overhangs.mux(limit.resize(span.width()), span), overhangs)
}

/// Narrows each row to the part inside the tensor. The driver has done that for outputs.
fn clip(tiles: Stream<Unclipped>) -> Stream<WithSideband<Region, BlockBounds>> {
    let clipped = tiles.stage("unclipped").map(|Unclipped { tile, limit, overlap_rounded_up, block_span, .. }| {
        let span = tile.last_byte;
        let bits = span.width().max(overlap_rounded_up.width());
        let (last_byte, overhangs) = least(limit, span);
        overhangs.named("row_overhangs");
        let (block_last_byte, block_overhangs) = least(limit, block_span);
        Clipped {
            span,
            first_fresh_byte: tile.reuse.takes.mux(overlap_rounded_up.resize(bits), tile.first_byte.resize(bits)),
            block: ClippedBlock { last_byte: block_last_byte, overhangs: block_overhangs | tile.first_byte.any() },
            tile: Region { address: tile.address.plus(tile.first_byte), last_byte, ..tile },
        }
    });
    clipped.stage("clipped").map(|Clipped { tile, span, first_fresh_byte, block }| {
        let (past_tensor, mirrored) = ((span - tile.last_byte).named("bytes_past_tensor"), tile.mirror.bytes_after);
        let bytes_after = past_tensor.below(mirrored).mux(past_tensor, mirrored.resize(past_tensor.width()));
        let can_reuse = !tile.reuse.takes.is_constant();
        let reused_bytes = if can_reuse { first_fresh_byte.minus(tile.first_byte) } else { Signal::empty() };
        let span_from =
            |first: Signal, last: Signal| last.resize(last.width().max(first.width())).to_signed().minus(first);

        // A patch takes its element from the block buffer, so a block with patches reads its halo again.
        let rereads = (tile.mirror.has_patches & block.overhangs).named("rereads_halo");
        let first_block_byte = rereads.mux(tile.first_byte.resize(first_fresh_byte.width()), first_fresh_byte);
        let sideband = BlockBounds {
            skipped_bytes: (!rereads).mux(reused_bytes, 0),
            span: span_from(first_block_byte, block.last_byte),
        };
        let bus_span = span_from(first_fresh_byte, tile.last_byte);
        WithSideband {
            item: Region { reused_bytes, bus_span, mirror: Mirror { bytes_after, ..tile.mirror }, ..tile },
            sideband,
        }
    })
}
