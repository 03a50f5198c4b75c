//! When each burst is requested, and when each word reaches its buffer.

use tilewright_hdl::costs::{BurstCosts, ImportCosts, ReadCosts};
use tilewright_model::Direction;

use super::exporter::Exporter;
use super::history::History;
use super::rows::{Row, Tile, bursts};
use super::setup::{FIRST_STEP, Handovers, Setup};
use super::step::Step;

pub(super) struct Importer<'a> {
    setup: &'a Setup<'a>,
    costs: ImportCosts,
    /// When the walker offers its next tile, and when it gave its latest row.
    next_tile: u64,
    last_row: u64,
    /// The realigner's first micro-op of each row, its latest of all, and their count.
    row_starts: History,
    last_uop: u64,
    uops: u64,
    /// The last micro-op of the row before took no word, so it can take this row's first.
    can_prefetch: bool,
    last_input: usize,
    /// For each burst: it was admitted, the memory took it, and its last beat came.
    admitted: History,
    accepted: History,
    responded: History,
    /// The words requested before the latest burst.
    requested_before: u64,
    /// For each word: it came, and it left the FIFO.
    arrived: History,
    used: History,
}

impl<'a> Importer<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let (bus, costs) = (setup.design.bus, setup.costs.import);
        Self {
            setup,
            costs,
            next_tile: FIRST_STEP,
            last_row: 0,
            row_starts: History::new(costs.mover.row_to_uop.capacity),
            last_uop: 0,
            uops: 0,
            can_prefetch: false,
            last_input: 0,
            admitted: History::new(costs.mover.bursts.row_to_admission.capacity),
            accepted: History::new(costs.mover.bursts.admission_to_address.capacity),
            responded: History::new(bus.outstanding.max(setup.memory.open_bursts)),
            requested_before: 0,
            arrived: History::new(2 * bus.max_burst),
            used: History::new(bus.read_ahead),
        }
    }

    pub fn beats(&self) -> u64 {
        self.arrived.len()
    }

    pub fn busy_cycles(&self) -> u64 {
        self.uops.max(self.beats() + self.responded.len() * u64::from(self.setup.memory.burst_cycles))
    }

    /// Delays the latest tile, if its last micro-op takes the first word of `next`.
    pub fn look_ahead(&self, next: &Step, tiles: &mut [Handovers]) {
        let (setup, word_bytes) = (self.setup, self.setup.card.word_bytes.into());
        let input =
            setup.going(Direction::Input).find(|&input| self.can_prefetch && next.begins(&setup.card.operands[input]));
        if input.is_some_and(|input| Tile::new(setup, next, input).first_row().can_be_prefetched(word_bytes)) {
            let (_, arrives) = self.response(self.has_slot());
            tiles[self.last_input]
                .produced
                .delay(arrives + u64::from(self.costs.data.beat_to_uop + self.costs.uop_to_handover));
        }
    }

    pub fn take(&mut self, step: &Step, input: usize, tiles: &mut [Handovers], exporter: &Exporter) {
        let (setup, handover) = (self.setup, u64::from(self.costs.mover.handover));
        if step.begins(&setup.card.operands[input]) {
            self.next_tile =
                self.next_tile.max(self.last_row.saturating_sub(u64::from(self.costs.mover.step_to_row) + 1));
            let freed = setup.freed(input, tiles);
            // In simplex, import follows the exporter through the buffer.
            let followed = setup.freeing_tile(input, tiles).filter(|_| setup.routes[input].freed_by != input);
            let is_free = |word| followed.and_then(|tile| exporter.passes(tile, word)).unwrap_or(freed) + handover;
            Tile::new(setup, step, input).each_row(&mut |row| self.row(&row, is_free));
            self.last_uop = self.last_uop.max(freed + handover);
            tiles[input].produced.push(self.last_uop + u64::from(self.costs.uop_to_handover));
            self.last_input = input;
        }
        self.next_tile += setup.walk_cycles(input);
    }

    fn row(&mut self, row: &Row, is_free: impl Fn(u64) -> u64) {
        let (word_bytes, lane_bits) = (u64::from(self.setup.card.word_bytes), self.setup.card.word_bytes.ilog2());
        let ImportCosts { mover, data, .. } = self.costs;
        // The last place on the way is that of the row being realigned.
        let has_room = self.row_starts.back(mover.row_to_uop.capacity - 1);
        let has_room = has_room.max(self.admitted.back(mover.bursts.row_to_admission.capacity));
        self.last_row = (self.last_row + 1).max(self.next_tile + u64::from(mover.step_to_row)).max(has_room);

        // Micro-op 0 primes the window, and micro-op 1 makes the first word. Those in `fresh` take a word from the bus.
        let ends_early = row.rotation(word_bytes).is_some_and(|rotation| row.last & (word_bytes - 1) < rotation);
        let (primes, words, uops) = (row.primes(word_bytes), row.words(word_bytes), (row.span >> lane_bits) + 2);
        let after_fresh = (row.last >> lane_bits) + 2 - u64::from(ends_early);
        let fresh = after_fresh.saturating_sub(words.end - words.start)..after_fresh;
        let mut bursts = bursts(self.setup, words);

        let ready = self.last_row + u64::from(mover.row_to_uop.latency);
        let is_prefetched = self.can_prefetch && row.can_be_prefetched(word_bytes) && ready <= self.last_uop;
        self.last_uop = self.last_uop.max(ready - 1) - u64::from(is_prefetched);
        self.row_starts.push(self.last_uop + 1);
        for uop in u64::from(!primes && !fresh.contains(&0))..uops {
            self.last_uop = (self.last_uop + 1).max(is_free(row.buffer_word + uop.saturating_sub(1)));
            if fresh.contains(&uop) {
                if self.used.len() == self.arrived.len() {
                    self.request(bursts.next().expect("the bursts hold every word of the row"));
                }
                self.last_uop =
                    self.used.push(self.last_uop.max(self.arrived.at(self.used.len()) + u64::from(data.beat_to_uop)));
            }
        }
        self.uops += uops - u64::from(!primes || is_prefetched);
        self.can_prefetch = row.address.is_none() || after_fresh < uops;
    }

    /// When the count of outstanding bursts allows the next.
    fn has_slot(&self) -> u64 {
        let responded = self.responded.back(self.setup.design.bus.outstanding);
        (self.admitted.last() + 1).max(responded + u64::from(self.costs.mover.bursts.response_to_admission))
    }

    fn request(&mut self, beats: u64) {
        let BurstCosts { row_to_admission, admission_to_address, .. } = self.costs.mover.bursts;
        let ReadCosts { credit_words, credit_return, .. } = self.costs.data;
        let credit = |requested: u64| {
            requested.checked_sub(credit_words.into()).map_or(0, |word| self.used.at(word) + u64::from(credit_return))
        };
        let next = self.admitted.last() + 1;
        let earliest = (self.last_row + u64::from(row_to_admission.latency)).max(self.has_slot());
        let earliest = earliest.max(self.accepted.back(admission_to_address.capacity));
        // The credit is a cycle old, so it lets two bursts pass in a row.
        let is_second = earliest == next && credit(self.requested_before) <= next;
        let admitted = self.admitted.push(if is_second { next } else { earliest.max(credit(self.beats())) });
        self.requested_before = self.beats();

        let (accepted, first) = self.response(admitted);
        self.accepted.push(accepted);
        (first..first + beats).for_each(|cycle| _ = self.arrived.push(cycle));
        self.responded.push(self.arrived.last());
    }

    /// When the memory takes the next burst, and when its first beat comes.
    fn response(&self, admitted: u64) -> (u64, u64) {
        let memory = self.setup.memory;
        let offered = admitted + u64::from(self.costs.mover.bursts.admission_to_address.latency);
        let accepted = offered.max(self.accepted.last().max(self.responded.back(memory.open_bursts)) + 1);
        (
            accepted,
            (accepted + u64::from(memory.latency)).max(self.responded.last() + 1 + u64::from(memory.burst_cycles)),
        )
    }
}
