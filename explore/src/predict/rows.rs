//! The rows of a tile, and the bursts of a row.

use std::ops::Range;

use tilewright_design::Bus;
use tilewright_model::{Direction, MAX_RANK, Operand, Padding, Placement, Shape};

use super::setup::Setup;
use super::step::Step;

/// What one row of a buffer takes from the tensor, or gives to it.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// The address of byte `first`. A row that is all padding has none.
    pub address: Option<u64>,
    /// The first and last of its bytes that lie in the tensor.
    pub first: u64,
    pub last: u64,
    /// Its bytes with padding, less one.
    pub span: u64,
    pub reuse: Reuse,
    pub buffer_word: u64,
    pub block: BlockRow,
    /// It is the last row of its tile or strip.
    pub is_last: bool,
    /// It is one repeated element, which is written over the padding of its row.
    pub is_patch: bool,
}

/// The row of a block that a tile's row lies in.
#[derive(Clone, Copy)]
pub(super) struct BlockRow {
    /// The first and the last byte that the bus moves, counted from the row's address. Without them, it moves the row.
    bytes: Option<[i64; 2]>,
    /// The tile is the first of its block.
    pub begins: bool,
    /// No later tile has words in the block buffer before this one's.
    pub ends: bool,
}

impl BlockRow {
    const OWN: Self = Self { bytes: None, begins: true, ends: true };
}

/// A row's part in halo reuse.
#[derive(Clone, Copy, Default)]
pub(super) struct Reuse {
    /// The bytes at its start that the tile before has too, if it takes that tile's words.
    pub takes: Option<u64>,
    /// The bytes to the next tile, if it keeps words for that.
    pub keeps: Option<u64>,
}

/// One operand's tile, in elements from the first that lies in the tensor.
pub(super) struct Tile<'a> {
    operand: &'a Operand,
    placement: &'a Placement,
    start: [i64; MAX_RANK],
    shape: Shape,
    reuse: Reuse,
    block: BlockRow,
    has_patches: bool,
    /// It is a row of a strip that only keeps its operand in step with the others.
    is_blank: bool,
    ends_strip: bool,
    word_bytes: u64,
}

impl<'a> Tile<'a> {
    /// In a strip it is one row. An output has none while the strip warms up.
    pub fn new(setup: &'a Setup, step: &Step, operand: usize) -> Option<Self> {
        let (plan, placement, operand) = (setup.plan, &setup.plan.placements[operand], &setup.card.operands[operand]);
        if !step.involves(operand) {
            return None;
        }
        let (stride, index) =
            (operand.scaled(plan.tile), |own: usize| operand.axes.get(own).map_or(0, |own| step.index[own.axis]));
        let mut start: [i64; MAX_RANK] = std::array::from_fn(|own| {
            i64::from(index(own)) * i64::from(stride[own]) - i64::from(placement.reach.lead[own])
        });
        let reuses = setup.card.reuses_halo_of(operand) && plan.innermost_axis() == Some(operand.axes[0].axis);
        let bytes = |elements: u32| u64::from(elements) * placement.touched.layout.element_bytes();
        let reuse = Reuse {
            takes: (reuses && index(0) > 0).then(|| bytes(placement.halo.total(0))),
            keeps: (reuses && !step.is_last(operand.axes[0].axis)).then(|| bytes(stride[0])),
        };
        let (mut shape, mut is_blank) = (placement.halo.around(operand.scaled(step.shape())), false);
        let mut ends_strip = true;
        for axis in step.strip_axes().filter(|_| !operand.is_table()) {
            let slice = step.own_slice(operand, axis)?;
            ends_strip &= slice + 1 == i64::from(shape[axis]);
            (start[axis], shape[axis]) = (start[axis] + slice, 1);
            let is_spare =
                setup.card.has_spare_rows(operand, axis) && start[axis] >= placement.reach.inside.shape[axis].into();
            is_blank |= slice < 0 || is_spare;
        }
        let (has_patches, word_bytes) = (setup.card.has_patches(operand), setup.card.word_bytes.into());
        let block = BlockRow::OWN;
        let tile =
            Self { operand, placement, start, shape, reuse, block, has_patches, is_blank, ends_strip, word_bytes };
        Some(Self { block: tile.block_row(setup, step), ..tile })
    }

    fn block_row(&self, setup: &Setup, step: &Step) -> BlockRow {
        let (card, Placement { reach, halo, touched, .. }) = (setup.card, self.placement);
        let Some(blocks) = card.blocks.filter(|_| setup.plan.blocks.is_some()) else { return BlockRow::OWN };
        let mut peers = card.operands_going(self.operand.direction);
        let tiles = if peers.any(|(_, peer)| card.moves_in_blocks(peer)) { setup.block_tiles(blocks.axis) } else { 1 };
        let (index, before) = (step.index[blocks.axis], step.index[blocks.axis] % tiles);
        let (begins, ends) = (before == 0, before + 1 == tiles || step.is_last(blocks.axis));

        let (stride, size) = (i64::from(self.operand.scaled(setup.plan.tile)[0]), i64::from(reach.inside.shape[0]));
        let (start, length, takes, begins, ends) = if card.moves_in_blocks(self.operand) {
            let length = (i64::from(tiles) * stride + i64::from(halo.total(0))).min(i64::from(reach.lead[0]) + size);
            (
                self.start[0] - i64::from(before) * stride,
                length,
                self.reuse.takes.filter(|_| index > before),
                begins,
                ends,
            )
        } else {
            // Each of its tiles is a block, and lies in the buffer behind those of the other operands.
            (self.start[0], self.shape[0].into(), self.reuse.takes, true, begins && ends)
        };
        // A patch takes its element from the block buffer, so a block with patches reads its halo again.
        let takes = takes.filter(|_| !(self.has_patches && (start < 0 || start + length > size)));
        let byte = |position: i64| (position - self.start[0].max(0)) * touched.layout.element_bytes() as i64;
        let first = takes.map_or(byte(start.max(0)), |known| byte(start) + (known + self.word_bytes - 1) as i64);
        BlockRow { bytes: Some([first, byte((start + length).min(size)) - 1]), begins, ends }
    }

    /// Visits each row, and each patch that mirrors an element at its ends.
    pub fn each_row(&self, visit: &mut impl FnMut(Row)) {
        let inside = self.placement.reach.inside;
        let address = Some(inside.address).filter(|_| !inside.shape.is_empty() && !self.is_blank);
        self.slices(self.operand.buffer_rank() - 1, address, 0, self.ends_strip, visit);
    }

    fn slices(&self, own: usize, address: Option<u64>, buffer_word: u64, is_last: bool, visit: &mut impl FnMut(Row)) {
        if own == 0 || (address.is_none() && self.operand.direction == Direction::Output) {
            return self.row(address, buffer_word, is_last, visit);
        }
        // The driver clips an output's tile to its tensor.
        let inside = -self.start[own]..i64::from(self.placement.reach.inside.shape[own]) - self.start[own];
        let indices = match self.operand.direction {
            Direction::Input => 0..self.shape[own].into(),
            Direction::Output => inside.start.max(0)..inside.end.min(self.shape[own].into()),
        };
        for index in indices.clone() {
            let position = self.source(own, self.start[own] + index);
            let slice = address.zip(position).map(|(address, position)| self.moved(address, own, position));
            let buffer_word = buffer_word + index as u64 * self.placement.buffer.pitch_words[own];
            self.slices(own - 1, slice, buffer_word, is_last && index + 1 == indices.end, visit);
        }
    }

    fn row(&self, origin: Option<u64>, buffer_word: u64, is_last: bool, visit: &mut impl FnMut(Row)) {
        let (element, all) =
            (self.placement.touched.layout.element_bytes(), self.start[0]..self.start[0] + i64::from(self.shape[0]));
        let inside = all.start.max(0)..all.end.min(self.placement.reach.inside.shape[0].into());
        let (origin, byte) =
            (origin.filter(|_| !inside.is_empty()), |position: i64| (position - all.start).max(0) as u64 * element);
        let row = Row {
            address: origin.map(|origin| self.moved(origin, 0, inside.start)),
            first: byte(inside.start),
            last: byte(inside.end).saturating_sub(1),
            span: byte(all.end) - 1,
            reuse: self.reuse,
            buffer_word,
            block: self.block,
            is_last,
            is_patch: false,
        };
        visit(row);
        let Some(origin) = origin.filter(|_| self.has_patches) else { return };
        for position in (inside.end..all.end).chain((all.start..inside.start).rev()) {
            let Some(source) = self.source(0, position) else { continue };
            let (address, first) = (Some(self.moved(origin, 0, source)), byte(position) % self.word_bytes);
            let (last, buffer_word) = (first + element - 1, buffer_word + byte(position) / self.word_bytes);
            visit(Row {
                address,
                first,
                last,
                span: last,
                reuse: Reuse::default(),
                buffer_word,
                is_patch: true,
                ..row
            });
        }
    }

    /// The position whose elements stand at `position`, unless they are the constant.
    fn source(&self, own: usize, position: i64) -> Option<i64> {
        let limit = i64::from(self.placement.reach.inside.shape[own]) - 1;
        let edge = position.clamp(0, limit.max(0));
        match self.operand.padding {
            _ if position == edge => Some(position),
            _ if position > limit + i64::from(self.placement.mirrored_after[own]) => None,
            Padding::Edge => Some(edge),
            Padding::Reflect => Some(2 * edge - position),
            _ => None,
        }
    }

    fn moved(&self, address: u64, own: usize, elements: i64) -> u64 {
        address.wrapping_add((elements as u64).wrapping_mul(self.placement.touched.layout.pitch_bytes[own]))
    }
}

impl Row {
    /// The lane of its buffer's words where one bus word gives way to the next.
    pub fn rotation(&self, word_bytes: u64) -> Option<u64> {
        self.address.map(|address| self.first.wrapping_sub(address) & (word_bytes - 1))
    }

    /// Whether a bus word must enter the realigner before its first word is made.
    pub fn primes(&self, word_bytes: u64) -> bool {
        self.reuse.takes.is_none() && self.address.is_some_and(|address| self.first < address & (word_bytes - 1))
    }

    /// Whether the row before may take that word for it.
    pub fn can_be_prefetched(&self, word_bytes: u64) -> bool {
        self.primes(word_bytes)
            && self.reuse.keeps.zip(self.rotation(word_bytes)).is_none_or(|(step, rotation)| step >= rotation)
    }

    /// The bus words that it moves.
    pub fn words(&self, word_bytes: u64) -> Range<u64> {
        let Some(address) = self.address else { return 0..0 };
        let (start, lane_bits) = (address.wrapping_sub(self.first), word_bytes.ilog2());
        let fresh = self.reuse.takes.map_or(address, |known| start.wrapping_add(known + word_bytes - 1));
        let end = (start.wrapping_add(self.last) >> lane_bits) + 1;
        (fresh >> lane_bits).min(end)..end
    }

    /// The addresses of the bytes in its block's row, and the bus words of that.
    pub fn of_block(&self, word_bytes: u64) -> (Range<u64>, Range<u64>) {
        let Some((address, bytes)) = self.address.zip(self.block.bytes) else { return (0..0, self.words(word_bytes)) };
        let [first, last] = bytes.map(|byte| address.wrapping_add_signed(byte));
        let end = (last >> word_bytes.ilog2()) + 1;
        (first..last.wrapping_add(1), (first >> word_bytes.ilog2()).min(end)..end)
    }
}

/// The words of each burst.
pub(super) fn bursts(setup: &Setup, mut words: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
    let (longest, page) = (u64::from(setup.design.bus.max_burst), u64::from(Bus::PAGE_BYTES / setup.card.word_bytes));
    let count = words.end - words.start;
    let is_one_burst = count <= longest && (words.start & (page - 1)) + count <= page;
    std::iter::from_fn(move || {
        let end = if is_one_burst { words.end } else { words.end.min((words.start | (longest - 1)) + 1) };
        Some(std::mem::replace(&mut words.start, end)..end).filter(|burst| !burst.is_empty())
    })
}
