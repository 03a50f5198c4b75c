//! When each word leaves its buffer, and when each burst gets its response.

use tilewright_hdl::costs::{BurstCosts, ExportCosts, MoverCosts, WriteCosts};

use super::history::History;
use super::rows::{Row, Tile, bursts};
use super::setup::{FIRST_STEP, Handovers, Setup};
use super::step::Step;

pub(super) struct Exporter<'a> {
    setup: &'a Setup<'a>,
    costs: ExportCosts,
    /// When the walker offers its next tile.
    next_tile: u64,
    /// For each burst: it was admitted, it got its first credit, the memory took it, and the memory responded.
    admitted: History,
    begun: History,
    accepted: History,
    responded: History,
    last_credit: u64,
    /// For each beat, it was sent.
    sent: History,
    bus_is_free: u64,
    /// For the latest two tiles that import follows: each word that was read, and when.
    reads: [Vec<(u64, u64)>; 2],
}

impl<'a> Exporter<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let costs @ ExportCosts { mover: MoverCosts { bursts, .. }, data, .. } = setup.costs.export;
        Self {
            setup,
            costs,
            next_tile: FIRST_STEP,
            admitted: History::new(bursts.row_to_admission.capacity),
            begun: History::new(data.admission_to_credit.capacity),
            accepted: History::new(bursts.admission_to_address.capacity),
            responded: History::new(setup.design.bus.outstanding.max(setup.memory.open_bursts)),
            last_credit: 0,
            sent: History::new(data.credits),
            bus_is_free: 0,
            reads: Default::default(),
        }
    }

    pub fn beats(&self) -> u64 {
        self.sent.len()
    }

    pub fn busy_cycles(&self) -> u64 {
        self.beats() + self.responded.len() * u64::from(self.setup.memory.burst_cycles)
    }

    pub fn finished(&self) -> u64 {
        self.responded.last()
    }

    /// When it first reads past `word` of the tile with this number.
    pub fn passes(&self, tile: u64, word: u64) -> Option<u64> {
        let reads = &self.reads[tile as usize % 2];
        reads.get(reads.partition_point(|&(read, _)| read <= word)).map(|&(_, cycle)| cycle)
    }

    pub fn take(&mut self, step: &Step, output: usize, tiles: &mut Handovers) {
        let (setup, ExportCosts { mover, uop_to_read, .. }) = (self.setup, self.costs);
        if step.ends(&setup.card.operands[output]) {
            let to_admission = u64::from(mover.step_to_row + mover.bursts.row_to_admission.latency);
            self.next_tile = self.next_tile.max(self.admitted.last().saturating_sub(to_admission + 1));
            let ready = (tiles.produced.last() + u64::from(mover.handover)).max(self.next_tile + to_admission);
            let followed = (setup.routes[output].freed_by != output).then_some(tiles.consumed.len() as usize % 2);
            followed.into_iter().for_each(|parity| self.reads[parity].clear());
            Tile::new(setup, step, output).each_row(&mut |row| self.row(&row, ready, followed));
            tiles.consumed.push(self.last_credit.max(ready) + u64::from(uop_to_read));
        }
        self.next_tile += setup.walk_cycles(output);
    }

    fn row(&mut self, row: &Row, ready: u64, followed: Option<usize>) {
        let (Setup { design, memory, card, .. }, ExportCosts { mover, data, uop_to_read, .. }) =
            (self.setup, self.costs);
        let BurstCosts { row_to_admission, admission_to_address, response_to_admission, .. } = mover.bursts;
        let WriteCosts { admission_to_credit, credit_to_beat, credits, credit_return, .. } = data;

        // A row goes to the realigner only in the cycle after there is room for its burst, and it gets there later than
        // the burst gets to the port. That holds rows of one word below a word a cycle.
        let walked = self.admitted.back(row_to_admission.capacity) + 1;
        self.last_credit = self.last_credit.max(walked + u64::from(mover.row_to_uop.latency));
        let mut word = row.buffer_word;
        for beats in bursts(self.setup, row.words(card.word_bytes.into())) {
            let has_room =
                self.begun.back(admission_to_credit.capacity).max(self.accepted.back(admission_to_address.capacity));
            let has_slot = self.responded.back(design.bus.outstanding) + u64::from(response_to_admission);
            let admitted = self.admitted.push((self.admitted.last() + 1).max(ready).max(has_room).max(has_slot));

            let first_credit = admitted + u64::from(admission_to_credit.latency);
            for beat in 0..beats {
                let has_credit = self.sent.back(credits) + u64::from(credit_return);
                self.last_credit = (self.last_credit + 1).max(first_credit).max(has_credit);
                self.bus_is_free =
                    self.sent.push((self.last_credit + u64::from(credit_to_beat)).max(self.bus_is_free)) + 1;
                if beat == 0 {
                    self.begun.push(self.last_credit);
                }
                if let Some(parity) = followed {
                    self.reads[parity].push((word, self.last_credit + u64::from(uop_to_read)));
                }
                word += 1;
            }
            self.bus_is_free += u64::from(memory.burst_cycles);

            let offered = (admitted + u64::from(admission_to_address.latency)).max(self.accepted.last() + 1);
            let accepted = self.accepted.push(offered.max(self.responded.back(memory.open_bursts) + 1));
            let complete = accepted.max(self.sent.last());
            self.responded.push((complete + u64::from(memory.latency)).max(self.responded.last() + 1));
        }
    }
}
