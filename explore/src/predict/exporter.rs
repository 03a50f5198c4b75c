//! When each word leaves its buffer, and when each write is requested and offered.

use std::collections::VecDeque;

use tilewright_hdl::costs::{BlockCosts, ExportCosts, WriteCosts};
use tilewright_model::Direction;

use super::channel::Channel;
use super::history::History;
use super::setup::{Handovers, Setup};
use super::walker::{Transfer, Walker};

pub(super) struct Exporter<'a> {
    setup: &'a Setup<'a>,
    costs: ExportCosts,
    pub walker: Walker<'a>,
    pub channel: Channel,
    /// For each admitted burst that lacks credits: when it can have its first, and its beats.
    uncredited: VecDeque<(u64, u64)>,
    credited_beats: u64,
    /// For each burst, it got its first credit. For each beat, it got its own.
    begun: History,
    credits: History,
    /// For each position in the block buffer, when its word was whole.
    whole: History,
    /// The words of its row that the realigner has made, and the cycle of the latest.
    made: u64,
    last_uop: u64,
    /// The latest two tiles that import follows.
    followed: [Followed; 2],
}

#[derive(Default)]
struct Followed {
    tile: u64,
    /// Each word that was read, and when.
    reads: Vec<(u64, u64)>,
}

impl<'a> Exporter<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let (costs, ring) = (setup.costs.export, setup.card.blocks.map_or(1, |blocks| blocks.write_words));
        Self {
            setup,
            costs,
            walker: Walker::new(setup, Direction::Output, costs.mover),
            channel: Channel::new(setup, costs.mover.bursts, costs.data.credits.max(32)),
            uncredited: VecDeque::new(),
            credited_beats: 0,
            begun: History::new(costs.data.admission_to_credit.capacity),
            credits: History::new(ring),
            whole: History::new(ring),
            made: 0,
            last_uop: 0,
            followed: Default::default(),
        }
    }

    pub fn finished(&self) -> u64 {
        self.channel.responded.last().max(self.last_uop + u64::from(self.costs.uop_to_read))
    }

    /// When it first reads past `word` of the tile with this number.
    pub fn passes(&self, tile: u64, word: u64) -> Option<u64> {
        let reads = &Some(&self.followed[tile as usize % 2]).filter(|followed| followed.tile == tile)?.reads;
        reads.get(reads.partition_point(|&(read, _)| read <= word)).map(|&(_, cycle)| cycle)
    }

    /// When its next burst can be admitted, if it has its turn. The burst's data must be at hand.
    pub fn request(&self, tiles: &[Handovers]) -> Option<u64> {
        let burst = self.walker.next_burst()?;
        let has_data = match self.costs.mover.blocks {
            Some(blocks) => {
                self.whole.get(self.channel.requested_beats + burst.beats - 1)? + u64::from(blocks.limit_cycles)
            }
            None => tiles[burst.operand].produced.get(burst.tile)? + u64::from(self.costs.mover.handover),
        };
        let has_room = self.begun.before(self.channel.admitted.len(), self.costs.data.admission_to_credit.capacity)?;
        Some(self.channel.has_room()?.max(has_room).max(has_data).max(burst.cycle))
    }

    pub fn admit(&mut self, cycle: u64) {
        let beats = self.walker.admit(cycle, &mut self.channel).beats;
        self.uncredited.push_back((cycle + u64::from(self.costs.data.admission_to_credit.latency), beats));
    }

    /// A count that grows with all that the realigner and the W channel do.
    pub fn progress(&self) -> u64 {
        self.last_uop + self.credits.len() + self.channel.beats.len()
    }

    /// Takes the realigner, and the beats that leave a block buffer, as far as is known.
    pub fn advance(&mut self, tiles: &mut [Handovers]) {
        while self.realign(tiles).is_some() {}
        while self.costs.mover.blocks.is_some() && self.take_credit(0).is_some() {}
    }

    fn realign(&mut self, tiles: &mut [Handovers]) -> Option<()> {
        let ExportCosts { mover, uop_to_read, .. } = self.costs;
        let transfer @ &Transfer { row, operand, tile, ends_tile, .. } = self.walker.transfer(0)?;
        let words = transfer.place.words.end - transfer.place.words.start;
        // A row goes to the realigner only in the cycle after there is room for its burst, and it gets there later than
        // the burst gets to the port. That holds rows of one word below a word a cycle.
        let walked = transfer.cycle.max(if mover.blocks.is_some() { 0 } else { transfer.had_room + 2 });
        let latency = mover.blocks.map_or(0, |blocks| blocks.row_to_word.latency).max(mover.row_to_uop.latency);
        let ready = (walked + u64::from(latency)).max(tiles[operand].produced.get(tile)? + u64::from(mover.handover));

        let parity = (self.setup.routes[operand].freed_by != operand).then_some(tile as usize % 2);
        if let Some(followed) = parity.map(|parity| &mut self.followed[parity]).filter(|old| old.tile != tile) {
            followed.tile = tile;
            followed.reads.clear();
        }
        // A tile outside its tensor is one blank row, which the realigner goes through all the same.
        while self.made < words.max(1) {
            let cycle = ready.max(self.last_uop + 1);
            self.last_uop = match mover.blocks {
                _ if words == 0 => cycle + row.span / u64::from(self.setup.card.word_bytes),
                Some(blocks) => self.take_slot(blocks, cycle)?,
                None => self.take_credit(cycle)?,
            };
            if self.made == 0 {
                self.walker.row_starts.push(self.last_uop);
            }
            if let Some(parity) = parity {
                self.followed[parity].reads.push((row.buffer_word + self.made, self.last_uop + u64::from(uop_to_read)));
            }
            self.made += 1;
        }
        if ends_tile {
            tiles[operand].consumed.push(self.last_uop + u64::from(uop_to_read));
        }
        self.made = 0;
        self.walker.finish_transfer();
        Some(())
    }

    /// Returns when the realigner, from `cycle` on, has a place in the block buffer for its next word.
    fn take_slot(&mut self, blocks: BlockCosts, cycle: u64) -> Option<u64> {
        let place = &self.walker.transfer(0)?.place;
        let position = place.words.start + self.made;
        let left = self.credits.before(position, self.setup.card.blocks?.write_words)?;
        let cycle = cycle.max(left + u64::from(blocks.limit_cycles));
        if place.ends_block {
            let completes_own = place.ends_run && position + 1 == place.words.end;
            self.whole.extend_to(position + u64::from(completes_own), cycle + u64::from(blocks.word_latency));
        }
        Some(cycle)
    }

    /// Returns when the next beat, from `cycle` on, gets a place in the FIFO before W.
    fn take_credit(&mut self, cycle: u64) -> Option<u64> {
        let WriteCosts { credit_to_beat, credits, credit_return, .. } = self.costs.data;
        let &(first_credit, beats) = self.uncredited.front()?;
        let has_credit = self.channel.beats.before(self.credits.len(), credits)? + u64::from(credit_return);
        let cycle = self.credits.push(cycle.max(self.credits.last() + 1).max(first_credit).max(has_credit));
        self.channel.offered_beats.push(cycle + u64::from(credit_to_beat));
        if self.credited_beats == 0 {
            self.begun.push(cycle);
        }
        self.credited_beats += 1;
        if self.credited_beats == beats {
            self.uncredited.pop_front();
            self.credited_beats = 0;
        }
        Some(cycle)
    }
}
