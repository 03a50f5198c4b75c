//! When the controller takes each command, and when it gives it to the chip: an MT41K128M16 at 100 MHz.
//!
//! A word costs a cycle, unless one of four things comes first:
//!
//! | Cause | Cycles |
//! |---|---|
//! | Another bank. The port may not go on to it until the queue of the last has drained. | 3 |
//! | Another row of its bank, which must be precharged and activated. | 6 to 8 |
//! | The other direction of the data bus. | 6 or 8 |
//! | A refresh, which also closes every row. | About 40 in every 782 |

use tilewright_model::Direction;

use crate::predict::history::History;

/// Addresses are row, bank and column, in words of any width.
const ROW_WORDS: u64 = 128;
const BANKS: u64 = 8;
/// The commands that a bank queues, and the cycles that one takes to get through an empty queue.
const QUEUED_COMMANDS: u32 = 9;
const QUEUE_CYCLES: u64 = 2;

// The chip's timings in the controller's cycles, by their JEDEC names.
const T_RP: u64 = 3;
const T_RCD: u64 = 3;
const T_RAS: u64 = 5;
const T_REFI: u64 = 782;
const T_RFC: u64 = 32;
/// From a write to a precharge of its bank, and to a read.
const T_WTP: u64 = 6;
const T_WTR: u64 = 6;
/// From when a write waits until the data bus has been turned round for it. For a read, the least that this takes.
const READ_TO_WRITE: u64 = 8;
const WRITE_TO_READ: u64 = 2;
/// The banks and the multiplexer hand the chip to the refresher and take it back.
const REFRESH_HANDSHAKES: u64 = 4;

#[derive(Clone, Copy, Default)]
struct Bank {
    open_row: Option<u64>,
    may_precharge: u64,
}

pub(super) struct Controller {
    banks: [Bank; BANKS as usize],
    /// The banks of the latest read or write, and of the latest precharge or activation. Choosing another takes a cycle.
    accessed: usize,
    activated: usize,
    direction: Direction,
    issued: History,
    next_refresh: u64,
}

impl Controller {
    pub fn new() -> Self {
        Self {
            banks: Default::default(),
            accessed: 0,
            activated: 0,
            direction: Direction::Input,
            issued: History::new(QUEUED_COMMANDS),
            // Nobody knows where in the interval a job starts.
            next_refresh: T_REFI / 2,
        }
    }

    /// Returns when it takes the command that is `offered` for `word`, and when it issues it.
    pub fn command(&mut self, direction: Direction, word: u64, offered: u64) -> (u64, u64) {
        let (bank, row) = ((word / ROW_WORDS % BANKS) as usize, word / ROW_WORDS / BANKS);
        let (changes_bank, previous) = (bank != self.accessed, self.issued.last());
        let taken = offered.max(self.issued.back(if changes_bank { 1 } else { QUEUED_COMMANDS }) + 1);
        let at_head = (taken + QUEUE_CYCLES).max(previous + 1);

        let mut cycle = self.refresh(at_head);
        if self.banks[bank].open_row != Some(row) {
            // A bank that sees the miss coming precharges along with the access before.
            cycle = self.open(bank, row, cycle + u64::from(taken >= previous));
        }
        if direction != self.direction {
            cycle = match direction {
                Direction::Input => (cycle + WRITE_TO_READ).max(previous + T_WTR),
                Direction::Output => cycle + READ_TO_WRITE,
            };
        }
        let issued = self.issued.push(cycle + u64::from(changes_bank));
        if direction == Direction::Output {
            self.banks[bank].may_precharge = issued + T_WTP;
        }
        (self.accessed, self.direction) = (bank, direction);
        (taken, issued)
    }

    /// Returns when the row can be used.
    fn open(&mut self, index: usize, row: u64, cycle: u64) -> u64 {
        let (bank, chosen) = (&mut self.banks[index], u64::from(index != self.activated));
        let activated = chosen + if bank.open_row.is_some() { cycle.max(bank.may_precharge) + T_RP } else { cycle };
        (*bank, self.activated) = (Bank { open_row: Some(row), may_precharge: activated + T_RAS }, index);
        activated + T_RCD
    }

    /// Does the refreshes that are due by `cycle`, and returns when the chip is free.
    fn refresh(&mut self, cycle: u64) -> u64 {
        if cycle < self.next_refresh {
            return cycle;
        }
        let due = cycle - (cycle - self.next_refresh) % T_REFI;
        let begun = self.banks.iter().map(|bank| bank.may_precharge).fold(due, u64::max);
        (self.banks, self.direction, self.next_refresh) = (Default::default(), Direction::Input, due + T_REFI);
        cycle.max(begun + T_RP + T_RFC + REFRESH_HANDSHAKES)
    }
}
