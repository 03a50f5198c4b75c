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
    has_patches: bool,
    word_bytes: u64,
}

impl<'a> Tile<'a> {
    pub fn new(setup: &'a Setup, step: &Step, operand: usize) -> Self {
        let (plan, placement, operand) = (setup.plan, &setup.plan.placements[operand], &setup.card.operands[operand]);
        let (stride, index) =
            (operand.scaled(plan.tile), |own: usize| operand.axes.get(own).map_or(0, |own| step.index[own.axis]));
        let start = std::array::from_fn(|own| {
            i64::from(index(own)) * i64::from(stride[own]) - i64::from(placement.reach.lead[own])
        });
        let reuses = setup.card.reuses_halo_of(operand) && plan.innermost_axis() == Some(operand.axes[0].axis);
        let bytes = |elements: u32| u64::from(elements) * placement.touched.layout.element_bytes();
        let reuse = Reuse {
            takes: (reuses && index(0) > 0).then(|| bytes(placement.halo.total(0))),
            keeps: (reuses && !step.is_last(operand.axes[0].axis)).then(|| bytes(stride[0])),
        };
        let shape = placement.halo.around(operand.scaled(step.shape()));
        let has_patches = setup.card.has_patches(operand);
        Self { operand, placement, start, shape, reuse, has_patches, word_bytes: setup.card.word_bytes.into() }
    }

    /// Visits each row, and each patch that mirrors an element at its ends.
    pub fn each_row(&self, visit: &mut impl FnMut(Row)) {
        let address =
            Some(self.placement.reach.inside.address).filter(|_| !self.placement.reach.inside.shape.is_empty());
        self.slices(self.operand.buffer_rank() - 1, address, 0, visit);
    }

    pub fn first_row(&self) -> Row {
        let (mut first, shape) = (None, Shape::new([self.shape[0]]));
        Self { shape, ..*self }.each_row(&mut |row| _ = first.get_or_insert(row));
        first.expect("an input's tile has a row")
    }

    fn slices(&self, own: usize, address: Option<u64>, buffer_word: u64, visit: &mut impl FnMut(Row)) {
        if own == 0 {
            return self.row(address, buffer_word, visit);
        }
        for index in 0..self.shape[own] {
            let position = self.source(own, self.start[own] + i64::from(index));
            let slice = address.zip(position).map(|(address, position)| self.moved(address, own, position));
            if slice.is_some() || self.operand.direction == Direction::Input {
                self.slices(
                    own - 1,
                    slice,
                    buffer_word + u64::from(index) * self.placement.buffer.pitch_words[own],
                    visit,
                );
            }
        }
    }

    fn row(&self, origin: Option<u64>, buffer_word: u64, visit: &mut impl FnMut(Row)) {
        let (element, all) =
            (self.placement.touched.layout.element_bytes(), self.start[0]..self.start[0] + i64::from(self.shape[0]));
        let inside = all.start.max(0)..all.end.min(self.placement.reach.inside.shape[0].into());
        let (origin, byte) =
            (origin.filter(|_| !inside.is_empty()), |position: i64| (position - all.start).max(0) as u64 * element);
        visit(Row {
            address: origin.map(|origin| self.moved(origin, 0, inside.start)),
            first: byte(inside.start),
            last: byte(inside.end).saturating_sub(1),
            span: byte(all.end) - 1,
            reuse: self.reuse,
            buffer_word,
        });
        let Some(origin) = origin.filter(|_| self.has_patches) else { return };
        for position in (inside.end..all.end).chain((all.start..inside.start).rev()) {
            let Some(source) = self.source(0, position) else { continue };
            let (address, first) = (Some(self.moved(origin, 0, source)), byte(position) % self.word_bytes);
            let (last, buffer_word) = (first + element - 1, buffer_word + byte(position) / self.word_bytes);
            visit(Row { address, first, last, span: last, reuse: Reuse::default(), buffer_word });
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
}

/// The beats of each burst.
pub(super) fn bursts(setup: &Setup, mut words: Range<u64>) -> impl Iterator<Item = u64> + use<> {
    let (longest, page) = (u64::from(setup.design.bus.max_burst), u64::from(Bus::PAGE_BYTES / setup.card.word_bytes));
    let count = words.end - words.start;
    let is_one_burst = count <= longest && (words.start & (page - 1)) + count <= page;
    std::iter::from_fn(move || {
        let end = if is_one_burst { words.end } else { words.end.min((words.start | (longest - 1)) + 1) };
        Some(end - std::mem::replace(&mut words.start, end)).filter(|&beats| beats > 0)
    })
}
