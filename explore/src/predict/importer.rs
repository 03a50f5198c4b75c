//! When each burst is requested, and when each word reaches its buffer.

use tilewright_model::Direction;

use super::exporter::Exporter;
use super::history::History;
use super::rows::{Row, Tile, bursts};
use super::steps::Step;
use super::{FIRST_STEP, Handovers, STEP_CYCLES, Scene};

/// The stages from a row to its first request, and to its first tick.
const TO_REQUEST: u64 = 3;
const TO_TICK: u64 = 7;
/// The cycles from a beat to its tick.
const TO_FIFO_OUTPUT: u64 = 3;
/// The rows that wait in stages, beyond those in the FIFO of transfers.
const STAGED_ROWS: u32 = 6;
/// The bursts that wait in stages before the count of open ones, and after it.
const STAGED_BURSTS: [u32; 2] = [4, 2];

pub(super) struct Importer<'a> {
    scene: &'a Scene<'a>,
    /// When the walker offers its next tile, and the stages between that and the tile's first row.
    next_tile: u64,
    to_row: u64,
    last_row: u64,
    /// The first tick of each row.
    row_ticks: History,
    last_tick: u64,
    /// The last tick of the row before took no word, so it can take this row's first.
    can_prime: bool,
    last_input: usize,
    ticks: u64,
    /// For each burst: it passed the credit and the count of open bursts, the memory took it, and its last beat came.
    admitted: History,
    accepted: History,
    answered: History,
    /// The words requested before the latest burst.
    requested_before: u64,
    /// For each word: it came, and it left the FIFO.
    arrived: History,
    used: History,
}

impl<'a> Importer<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let (bus, inputs) = (scene.design.bus, scene.card.operands_going(Direction::Input));
        let outer_axes = inputs.clone().map(|(_, input)| input.buffer_rank() as u64 - 1).max().unwrap_or(0);
        let mirrors = inputs.clone().any(|(_, input)| input.padding.mirrors());
        Self {
            scene,
            next_tile: FIRST_STEP,
            to_row: 3 + outer_axes + if mirrors { 7 + 3 * outer_axes } else { 0 },
            last_row: 0,
            row_ticks: History::new(bus.read_ahead + STAGED_ROWS),
            last_tick: 0,
            can_prime: false,
            last_input: 0,
            ticks: 0,
            admitted: History::new(STAGED_BURSTS[0]),
            accepted: History::new(STAGED_BURSTS[1]),
            answered: History::new(bus.outstanding.max(scene.memory.open_bursts)),
            requested_before: 0,
            arrived: History::new(2 * bus.max_burst),
            used: History::new(bus.read_ahead),
        }
    }

    pub fn beats(&self) -> u64 {
        self.arrived.len()
    }

    pub fn busy_cycles(&self) -> u64 {
        self.ticks.max(self.beats() + self.answered.len() * u64::from(self.scene.memory.burst_cycles))
    }

    /// Delays the latest tile, if its last tick takes the first word of `next`.
    pub fn look_ahead(&self, next: &Step, tiles: &mut [Handovers]) {
        let (scene, bus) = (self.scene, self.scene.design.bus);
        let input =
            scene.going(Direction::Input).find(|&input| self.can_prime && next.begins(&scene.card.operands[input]));
        if input
            .is_some_and(|input| Tile::new(scene, next, input).first_row().primes_early(scene.card.word_bytes.into()))
        {
            let (_, arrives) = self.answer((self.admitted.last() + 1).max(self.answered.back(bus.outstanding) + 2));
            tiles[self.last_input].produced.delay(self.announced(arrives + TO_FIFO_OUTPUT));
        }
    }

    fn announced(&self, last_tick: u64) -> u64 {
        last_tick + 2 + u64::from(self.scene.pace.funnel_latency)
    }

    pub fn take(&mut self, step: &Step, input: usize, tiles: &mut [Handovers], exporter: &Exporter) {
        let scene = self.scene;
        if step.begins(&scene.card.operands[input]) {
            self.next_tile = self.next_tile.max(self.last_row.saturating_sub(self.to_row + 1));
            let freed = scene.freed(input, tiles) + 2;
            // In simplex, import follows the exporter through the buffer.
            let followed = scene.freeing_tile(input, tiles).filter(|_| scene.routes[input].freed_by != input);
            let is_free = |word| followed.and_then(|tile| exporter.passes(tile, word)).map_or(freed, |read| read + 3);
            Tile::new(scene, step, input).each_row(&mut |row| self.row(&row, is_free));
            self.last_tick = self.last_tick.max(freed);
            tiles[input].produced.push(self.announced(self.last_tick));
            self.last_input = input;
        }
        let is_last_input = scene.going(Direction::Input).last() == Some(input);
        self.next_tile += if is_last_input { STEP_CYCLES } else { 1 };
    }

    fn row(&mut self, row: &Row, is_free: impl Fn(u64) -> u64) {
        let (word_bytes, lane_bits) = (u64::from(self.scene.card.word_bytes), self.scene.card.word_bytes.ilog2());
        let has_room = self
            .row_ticks
            .back(self.scene.design.bus.read_ahead + STAGED_ROWS)
            .max(self.admitted.back(STAGED_BURSTS[0]));
        self.last_row = (self.last_row + 1).max(self.next_tile + self.to_row).max(has_room);

        let ends_early = row.seam(word_bytes).is_some_and(|seam| row.last & (word_bytes - 1) < seam);
        let primes = row.primes(word_bytes);
        // Tick 0 primes the window, and tick 1 makes the first word.
        let (words, ticks) = (row.words(word_bytes), (row.span >> lane_bits) + 2);
        let after_fresh = (row.last >> lane_bits) + 2 - u64::from(ends_early);
        let (fresh, mut bursts) =
            (after_fresh.saturating_sub(words.end - words.start)..after_fresh, bursts(self.scene, words));

        let ready = self.last_row + TO_TICK;
        let is_primed_before = self.can_prime && row.primes_early(word_bytes) && ready <= self.last_tick;
        self.last_tick = self.last_tick.max(ready - 1) - u64::from(is_primed_before);
        self.row_ticks.push(self.last_tick + 1);
        for tick in u64::from(!primes && !fresh.contains(&0))..ticks {
            self.last_tick = (self.last_tick + 1).max(is_free(row.buffer_word + tick.saturating_sub(1)));
            if fresh.contains(&tick) {
                if self.used.len() == self.arrived.len() {
                    self.request(bursts.next().expect("the bursts hold every word of the row"));
                }
                self.last_tick = self.used.push(self.last_tick.max(self.arrived.at(self.used.len()) + TO_FIFO_OUTPUT));
            }
        }
        self.ticks += ticks - u64::from(!primes || is_primed_before);
        self.can_prime = row.address.is_none() || after_fresh < ticks;
    }

    fn request(&mut self, beats: u64) {
        let bus = self.scene.design.bus;
        let credit = |requested: u64| {
            requested.checked_sub((bus.read_ahead - 2 * bus.max_burst).into()).map_or(0, |word| self.used.at(word) + 3)
        };
        let next = self.admitted.last() + 1;
        let earliest = (self.last_row + TO_REQUEST).max(next).max(self.answered.back(bus.outstanding) + 2);
        let earliest = earliest.max(self.accepted.back(STAGED_BURSTS[1]));
        // The credit is a cycle old, so it lets two bursts pass in a row.
        let is_second = earliest == next && credit(self.requested_before) <= next;
        let admitted = self.admitted.push(if is_second { next } else { earliest.max(credit(self.beats())) });
        self.requested_before = self.beats();

        let (accepted, first) = self.answer(admitted);
        self.accepted.push(accepted);
        (first..first + beats).for_each(|cycle| _ = self.arrived.push(cycle));
        self.answered.push(self.arrived.last());
    }

    /// When the memory takes the next burst, and when its first beat comes.
    fn answer(&self, admitted: u64) -> (u64, u64) {
        let memory = self.scene.memory;
        let accepted = admitted.max(self.accepted.last()).max(self.answered.back(memory.open_bursts)) + 1;
        (
            accepted,
            (accepted + u64::from(memory.latency)).max(self.answered.last() + 1 + u64::from(memory.burst_cycles)),
        )
    }
}
