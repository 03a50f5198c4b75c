//! When a mover's walker gives each row to the realigner, and each burst to the bus.

use std::collections::VecDeque;

use tilewright_hdl::costs::{Depth, MoverCosts};
use tilewright_model::Direction;

use super::channel::Channel;
use super::history::History;
use super::layout::{Layout, Place};
use super::rows::{Row, Tile, bursts};
use super::setup::{FIRST_STEP, Setup};
use super::step::Step;

/// A row on its way to the realigner.
pub(super) struct Transfer {
    pub row: Row,
    pub place: Place,
    pub operand: usize,
    /// The number of what changes hands with it among the operand's: a tile, or a row of a strip.
    pub tile: u64,
    pub ends_tile: bool,
    /// That of its step.
    pub weight: u64,
    /// If the walker comes to a new tile with it, the cycles that it has spent since the tile before.
    walk_cycles: Option<u64>,
    /// When there was room for its bursts, and when it was walked.
    pub had_room: u64,
    pub cycle: u64,
}

/// A burst on its way to the bus.
#[derive(Clone, Copy)]
pub(super) struct Burst {
    /// When it gets there.
    pub cycle: u64,
    pub beats: u64,
    /// Those of the row that gave it.
    pub operand: usize,
    pub tile: u64,
    word: u64,
    ends_run: bool,
}

pub(super) struct Walker<'a> {
    setup: &'a Setup<'a>,
    direction: Direction,
    costs: MoverCosts,
    layout: Layout<'a>,
    /// The rows that the realigner has not finished, and how many of them have been walked.
    transfers: VecDeque<Transfer>,
    walked: usize,
    bursts: VecDeque<Burst>,
    tiles: Vec<u64>,
    walk_cycles: u64,
    /// When it offered its latest tile, and its latest row.
    last_tile: u64,
    last_row: u64,
    /// The rows and the runs that it has given, and when each left the way there.
    pub rows: u64,
    runs: u64,
    pub row_starts: History,
    admitted_runs: History,
    /// The beats, and the cycles that a steady memory takes for them, in the whole job.
    pub beats: u64,
    pub bus_cycles: u64,
}

impl<'a> Walker<'a> {
    pub fn new(setup: &'a Setup, direction: Direction, costs: MoverCosts) -> Self {
        Self {
            setup,
            direction,
            costs,
            layout: Layout::new(setup, direction),
            transfers: VecDeque::new(),
            walked: 0,
            bursts: VecDeque::new(),
            tiles: vec![0; setup.card.operands.len()],
            walk_cycles: 0,
            last_tile: FIRST_STEP,
            last_row: 0,
            rows: 0,
            runs: 0,
            row_starts: History::new(costs.row_to_uop.capacity),
            admitted_runs: History::new(costs.bursts.row_to_admission.capacity),
            beats: 0,
            bus_cycles: 0,
        }
    }

    /// Learns the rows of `step`.
    pub fn take(&mut self, step: &Step) {
        let setup = self.setup;
        for (operand, named) in setup.card.operands_going(self.direction) {
            if let Some((axis, slices)) = step.skipped_slices.filter(|_| !named.is_table()) {
                self.layout.skip(
                    u64::from(slices / named.period(axis))
                        * setup.plan.placements[operand].touched.layout.pitch_bytes[axis],
                );
            }
            let moves = if self.direction == Direction::Input { step.begins(named) } else { step.ends(named) };
            if let Some(tile) = moves.then(|| Tile::new(setup, step, operand)).flatten() {
                self.take_tile(&tile, step, operand);
            }
            if step.ends_strip() {
                self.walk_cycles += setup.walk_cycles(operand);
            }
        }
    }

    fn take_tile(&mut self, tile: &Tile, step: &Step, operand: usize) {
        let mut walk_cycles = Some(std::mem::take(&mut self.walk_cycles));
        tile.each_row(&mut |row| {
            self.transfers.push_back(Transfer {
                place: self.layout.place(&row, operand),
                row,
                operand,
                tile: self.tiles[operand],
                ends_tile: false,
                weight: step.weight,
                walk_cycles: walk_cycles.take().filter(|&cycles| cycles > 0 || !self.setup.card.sweeps_strips),
                had_room: 0,
                cycle: 0,
            });
        });
        let last = self.transfers.back_mut().expect("a tile has a row");
        last.ends_tile = true;
        self.layout.end_tile(&last.row);
        self.tiles[operand] += 1;
    }

    /// Whether it has walked every row that it knows.
    pub fn is_idle(&self) -> bool {
        self.walked == self.transfers.len()
    }

    /// Walks the rows for which there is room.
    pub fn advance(&mut self) {
        while !self.is_idle() && self.walk_row().is_some() {}
    }

    fn walk_row(&mut self) -> Option<()> {
        let MoverCosts { step_to_row, row_to_uop, bursts: costs, blocks, .. } = self.costs;
        // Every row passes the stages that lay out a block. After them, only runs take room.
        let row_to_run = blocks.map_or(Depth::default(), |blocks| blocks.row_to_run);
        let had_room = self.admitted_runs.before(self.runs, costs.row_to_admission.capacity - row_to_run.capacity)?;
        let had_room = had_room.saturating_sub(row_to_run.latency.into());
        // The last place on the way is that of the row being realigned.
        let has_room = self.row_starts.before(self.rows, row_to_uop.capacity - 1)?.max(had_room);

        let transfer = &mut self.transfers[self.walked];
        if let Some(cycles) = transfer.walk_cycles {
            self.last_tile = (self.last_tile + cycles).max(self.last_row.saturating_sub(u64::from(step_to_row) + 1));
        }
        let interval = 1 + u64::from(self.costs.rows_are_half_rate);
        self.last_row = (self.last_row + interval).max(self.last_tile + u64::from(step_to_row)).max(has_room);
        (transfer.had_room, transfer.cycle) = (had_room, self.last_row);
        (self.walked, self.rows) = (self.walked + 1, self.rows + 1);

        let Transfer { operand, tile, weight, .. } = *transfer;
        let cycle = self.last_row + u64::from(costs.row_to_admission.latency);
        let gap = self.setup.memory.timing().map_or(0, |timing| timing.burst_cycles.into());
        // By rows, since a sample can end in the middle of a run.
        self.beats = self.beats.saturating_add(transfer.place.beats.saturating_mul(weight));
        for run in transfer.place.runs.iter().filter(|run| !run.is_empty()) {
            for words in bursts(self.setup, run.clone()) {
                let (word, beats, ends_run) = (words.start, words.end - words.start, words.end == run.end);
                self.bursts.push_back(Burst { cycle, beats, operand, tile, word, ends_run });
                self.bus_cycles = self.bus_cycles.saturating_add((beats + gap).saturating_mul(weight));
            }
            self.runs += 1;
        }
        Some(())
    }

    /// The row that is `ahead` of the one at the realigner, if it has been walked.
    pub fn transfer(&self, ahead: usize) -> Option<&Transfer> {
        self.transfers.get(ahead).filter(|_| ahead < self.walked)
    }

    pub fn finish_transfer(&mut self) {
        self.transfers.pop_front();
        self.walked -= 1;
    }

    pub fn next_burst(&self) -> Option<&Burst> {
        self.bursts.front()
    }

    pub fn admit(&mut self, cycle: u64, channel: &mut Channel) -> Burst {
        let burst = self.bursts.pop_front().expect("a burst was waiting");
        channel.admit(cycle, burst.word, burst.beats);
        if burst.ends_run {
            self.admitted_runs.push(cycle);
        }
        burst
    }
}
