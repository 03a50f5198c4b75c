//! When each word leaves its buffer, and when each burst is answered.

use tilewright_model::Direction;

use super::history::History;
use super::rows::{Row, Tile, bursts};
use super::steps::Step;
use super::{FIRST_STEP, Handovers, STEP_CYCLES, Scene};

/// The cycles from a word's ticket to its beat, with the narrowest realigner.
const TO_BEAT: u64 = 7;
/// The stages from a tile to its first request, beyond one for each outer axis.
const TO_REQUEST: u64 = 4;
/// A row is not walked until the burst this many before its own has left, and then takes this long to be realigned.
/// That holds rows of one word to three in four cycles.
const STAGED_BURSTS: u32 = 4;
const TO_TICK: u64 = 8;

pub(super) struct Exporter<'a> {
    scene: &'a Scene<'a>,
    next_tile: u64,
    /// For each burst: it passed the count of open bursts, got its first ticket, was taken, and was answered.
    admitted: History,
    begun: History,
    accepted: History,
    answered: History,
    last_ticket: u64,
    sent: History,
    bus_is_free: u64,
    /// For the latest two tiles that import follows: each word that was read, and when.
    reads: [Vec<(u64, u64)>; 2],
}

impl<'a> Exporter<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        Self {
            scene,
            next_tile: FIRST_STEP,
            admitted: History::default(),
            begun: History::default(),
            accepted: History::new(scene.pace.write_depth + 1),
            answered: History::new(scene.design.bus.outstanding.max(scene.memory.open_bursts)),
            last_ticket: 0,
            sent: History::new(scene.pace.write_depth),
            bus_is_free: 0,
            reads: Default::default(),
        }
    }

    pub fn beats(&self) -> u64 {
        self.sent.len()
    }

    pub fn busy_cycles(&self) -> u64 {
        self.beats() + self.answered.len() * u64::from(self.scene.memory.burst_cycles)
    }

    pub fn finished(&self) -> u64 {
        self.answered.last()
    }

    /// When it first reads past `word` of the tile with this number.
    pub fn passes(&self, tile: u64, word: u64) -> Option<u64> {
        let reads = &self.reads[tile as usize % 2];
        reads.get(reads.partition_point(|&(read, _)| read <= word)).map(|&(_, cycle)| cycle)
    }

    pub fn take(&mut self, step: &Step, output: usize, tiles: &mut Handovers) {
        let (scene, operand) = (self.scene, &self.scene.card.operands[output]);
        if step.ends(operand) {
            let to_request = TO_REQUEST + operand.buffer_rank() as u64 - 1;
            self.next_tile = self.next_tile.max(self.admitted.last().saturating_sub(to_request + 1));
            let ready = (tiles.produced.last() + 2).max(self.next_tile + to_request);
            let followed = (scene.routes[output].freed_by != output).then_some(tiles.consumed.len() as usize % 2);
            followed.into_iter().for_each(|turn| self.reads[turn].clear());
            Tile::new(scene, step, output).each_row(&mut |row| self.row(&row, ready, followed));
            tiles.consumed.push(self.last_ticket.max(ready) + 1);
        }
        self.next_tile += if scene.going(Direction::Output).last() == Some(output) { STEP_CYCLES } else { 1 };
    }

    fn row(&mut self, row: &Row, ready: u64, followed: Option<usize>) {
        let Scene { design, memory, pace, card, .. } = self.scene;
        let mut word = row.buffer_word;
        self.last_ticket = self.last_ticket.max(self.admitted.back(STAGED_BURSTS) + TO_TICK - 1);
        for beats in bursts(self.scene, row.words(card.word_bytes.into())) {
            let has_room = self.begun.back(2).max(self.accepted.back(pace.write_depth + 1));
            let admitted = (self.admitted.last() + 1).max(ready).max(has_room);
            let admitted = self.admitted.push(admitted.max(self.answered.back(design.bus.outstanding) + 2));
            self.last_ticket = self.last_ticket.max(admitted);
            for beat in 0..beats {
                self.last_ticket = (self.last_ticket + 1).max(self.sent.back(pace.write_depth) + 2);
                let at_port = self.last_ticket + TO_BEAT + u64::from(pace.funnel_latency);
                self.bus_is_free = self.sent.push(at_port.max(self.bus_is_free)) + 1;
                if beat == 0 {
                    self.begun.push(self.last_ticket);
                }
                if let Some(turn) = followed {
                    self.reads[turn].push((word, self.last_ticket));
                }
                word += 1;
            }
            self.bus_is_free += u64::from(memory.burst_cycles);
            let accepted = (admitted + 2).max(self.accepted.last() + 1).max(self.answered.back(memory.open_bursts) + 1);
            let complete = self.accepted.push(accepted).max(self.sent.last());
            self.answered.push((complete + u64::from(memory.latency)).max(self.answered.last() + 1));
        }
    }
}
