//! When each read is requested, and when each word reaches its buffer.

use std::ops::Range;

use tilewright_hdl::costs::{ImportCosts, ReadCosts};
use tilewright_model::Direction;

use super::channel::Channel;
use super::exporter::Exporter;
use super::history::History;
use super::rows::Row;
use super::setup::{Handovers, Setup};
use super::walker::{Transfer, Walker};

pub(super) struct Importer<'a> {
    setup: &'a Setup<'a>,
    costs: ImportCosts,
    pub walker: Walker<'a>,
    pub channel: Channel,
    /// The words requested before the latest burst.
    requested_before: u64,
    /// For each position, when its place in the FIFO or the block buffer was free again.
    freed: History,
    /// A design that mirrors keeps the whole row of a block for its patches.
    keeps_rows: bool,
    /// The realigner's next micro-op, if it has begun a row, and the cycle of its latest.
    next_uop: Option<u64>,
    last_uop: u64,
    /// The last micro-op of the row before has taken this row's first word.
    is_prefetched: bool,
    uops: u64,
}

/// The micro-ops of a row. Number 0 primes the window, and number 1 makes the first word.
struct MicroOps {
    all: Range<u64>,
    /// Those that take a word from the bus.
    fresh: Range<u64>,
    /// The last takes no word, so it can take the next row's first.
    can_prefetch: bool,
}

impl MicroOps {
    fn of(row: &Row, word_bytes: u64) -> Self {
        let (words, lane_bits) = (row.words(word_bytes), word_bytes.ilog2());
        let ends_early = row.rotation(word_bytes).is_some_and(|rotation| row.last & (word_bytes - 1) < rotation);
        let (end, after_fresh) = ((row.span >> lane_bits) + 2, (row.last >> lane_bits) + 2 - u64::from(ends_early));
        let fresh = after_fresh.saturating_sub(words.end - words.start)..after_fresh;
        let all = u64::from(!row.primes(word_bytes) && !fresh.contains(&0))..end;
        Self { all, fresh, can_prefetch: row.address.is_none() || after_fresh < end }
    }
}

impl<'a> Importer<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let costs = setup.costs.import;
        let words = costs.data.credit_words + 2 * setup.design.bus.max_burst;
        Self {
            setup,
            costs,
            walker: Walker::new(setup, Direction::Input, costs.mover),
            channel: Channel::new(setup, costs.mover.bursts, words.max(32)),
            requested_before: 0,
            freed: History::new(words),
            keeps_rows: setup.plan.blocks.is_some()
                && setup.card.operands.iter().any(|input| setup.card.has_patches(input)),
            next_uop: None,
            last_uop: 0,
            is_prefetched: false,
            uops: 0,
        }
    }

    pub fn busy_cycles(&self) -> u64 {
        self.uops.max(self.walker.bus_cycles)
    }

    /// When its next burst can be admitted, if it has its turn.
    pub fn request(&self) -> Option<u64> {
        let ReadCosts { credit_words, credit_return, .. } = self.costs.data;
        let (burst, requested) = (self.walker.next_burst()?, self.channel.requested_beats);
        let credit = |position| Some(self.freed.before(position, credit_words)? + u64::from(credit_return));
        let earliest = self.channel.has_room()?.max(burst.cycle);
        if self.costs.mover.blocks.is_some() {
            return Some(earliest.max(credit(requested + burst.beats - 1)?));
        }
        // A FIFO's credit is a cycle old, so it lets two bursts pass in a row.
        let is_second = earliest == self.channel.admitted.last() + 1 && credit(self.requested_before)? <= earliest;
        Some(if is_second { earliest } else { earliest.max(credit(requested)?) })
    }

    pub fn admit(&mut self, cycle: u64) {
        self.requested_before = self.channel.requested_beats;
        self.walker.admit(cycle, &mut self.channel);
    }

    /// A count that grows with all that the realigner does.
    pub fn progress(&self) -> u64 {
        self.last_uop
    }

    /// Takes the realigner to the end of a row, or as far as is known.
    pub fn realign(&mut self, tiles: &mut [Handovers], exporter: &Exporter) -> Option<()> {
        let (setup, ImportCosts { mover, uop_to_handover, .. }) = (self.setup, self.costs);
        let transfer = self.walker.transfer(0)?;
        let uops = MicroOps::of(&transfer.row, setup.card.word_bytes.into());
        let first = self.next_uop.unwrap_or_else(|| self.begin_row(&uops));
        let &Transfer { row, operand, ends_tile, .. } = self.walker.transfer(0)?;

        let (freeing, handover) = (setup.freeing_tile(operand, tiles), u64::from(mover.handover));
        let freed = setup.has_buffer(operand, tiles).then(|| setup.freed(operand, tiles));
        // In simplex, import follows the exporter through the buffer.
        let followed = freeing.filter(|_| setup.routes[operand].freed_by != operand);
        for uop in first..uops.all.end {
            self.next_uop = Some(uop);
            let is_last = uop + 1 == uops.all.end;
            let followed = followed.filter(|_| !(is_last && ends_tile));
            let passed = followed.and_then(|tile| exporter.passes(tile, row.buffer_word + uop.saturating_sub(1)));
            let cycle = (self.last_uop + 1).max(passed.or(freed)? + handover);
            self.last_uop = if uops.fresh.contains(&uop) {
                self.take_word(0, uop - uops.fresh.start, cycle)?
            } else if is_last && uops.can_prefetch && self.next_row_is_ready(cycle) {
                let cycle = self.take_word(1, 0, cycle)?;
                self.is_prefetched = true;
                cycle
            } else {
                cycle
            };
        }
        if ends_tile {
            tiles[operand].produced.push(self.last_uop + u64::from(uop_to_handover));
        }
        self.next_uop = None;
        self.walker.finish_transfer();
        Some(())
    }

    /// Returns its first micro-op.
    fn begin_row(&mut self, uops: &MicroOps) -> u64 {
        let transfer = self.walker.transfer(0).expect("it has been walked");
        let first = uops.all.start.max(std::mem::take(&mut self.is_prefetched).into());
        self.uops = self.uops.saturating_add((uops.all.end - first).saturating_mul(transfer.weight));
        self.last_uop = self.last_uop.max(transfer.cycle + u64::from(self.costs.mover.row_to_uop.latency) - 1);
        if transfer.place.words.is_empty() && transfer.place.ends_block && transfer.row.address.is_some() {
            self.freed.extend_to(transfer.place.block_row, self.last_uop);
        }
        self.walker.row_starts.push(self.last_uop + 1);
        first
    }

    fn next_row_is_ready(&self, cycle: u64) -> bool {
        self.walker.transfer(1).is_some_and(|next| {
            next.row.can_be_prefetched(self.setup.card.word_bytes.into())
                && next.cycle + u64::from(self.costs.mover.row_to_uop.latency) <= cycle
        })
    }

    /// Returns when the realigner, from `cycle` on, takes this `word` of the row that is so far `ahead`.
    fn take_word(&mut self, ahead: usize, word: u64, cycle: u64) -> Option<u64> {
        let Transfer { place, cycle: walked, .. } = self.walker.transfer(ahead)?;
        let position = place.words.start + word;
        let cycle = cycle.max(self.channel.beats.get(position)? + u64::from(self.costs.data.beat_to_uop));
        let Some(blocks) = self.costs.mover.blocks else { return Some(self.freed.push(cycle)) };
        let cycle = cycle.max(walked + u64::from(blocks.row_to_word.latency + blocks.word_latency));
        if place.ends_block {
            let oldest_needed = if self.keeps_rows { place.block_row } else { position };
            self.freed.extend_to(oldest_needed, cycle - u64::from(blocks.word_latency));
        }
        Some(cycle)
    }
}
