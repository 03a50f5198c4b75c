//! LiteDRAM 2024.12 as `eda/src/litedram.py` sets it up: an AXI port that cuts bursts into commands of one word, and a
//! controller that carries those out in order.
//!
//! The port has one way to the controller. A direction keeps it to the end of its burst, or until it has to pause.

mod controller;

use tilewright_model::Direction;

use self::controller::Controller;
use super::channel::Channel;
use super::history::History;

/// The reads that can be on their way through the controller.
const READ_BUFFER_WORDS: u32 = 16;
/// The beats that the port takes ahead of their commands, with the one in its output register.
const WRITE_BUFFER_WORDS: u32 = 17;
/// From a read's command at the chip to its beat on R.
const READ_CYCLES: u64 = 11;
/// From a write's command at the chip until its word leaves the port's buffer.
const WRITE_CYCLES: u64 = 2;
/// What a beat causes in the engine takes longer than this many beats to come back as a request.
const BEATS_AT_A_TIME: usize = 16;

pub(super) struct LiteDram {
    controller: Controller,
    /// The direction that has the way to the controller.
    granted: Direction,
    /// When the controller took the latest command, and whether that ended its burst.
    last_command: u64,
    ended_burst: bool,
    /// For reads and for writes, when the register that holds a burst's address is free.
    address_is_free: [u64; 2],
    /// For each beat on W, it left the port's buffer.
    written: History,
}

impl LiteDram {
    pub fn new() -> Self {
        Self {
            controller: Controller::new(),
            granted: Direction::Output,
            last_command: 0,
            ended_burst: false,
            address_is_free: [0; 2],
            written: History::new(WRITE_BUFFER_WORDS),
        }
    }

    /// Takes as many beats from W as its buffer has room for.
    pub fn buffer(&self, writes: &mut Channel) {
        while let Some(offered) = writes.offered_beats.get(writes.beats.len())
            && let Some(has_room) = self.written.before(writes.beats.len(), WRITE_BUFFER_WORDS)
        {
            writes.beats.push(offered.max(has_room.max(writes.beats.last()) + 1));
        }
    }

    /// Serves a few beats, and returns whether there were any. All requests that do not depend on them must be known.
    pub fn serve(&mut self, reads: &mut Channel, writes: &mut Channel) -> bool {
        for served in 0..BEATS_AT_A_TIME {
            let Some((direction, cycle)) = self.arbitrate([self.read_is_ready(reads), self.write_is_ready(writes)])
            else {
                return served > 0;
            };
            self.command(direction, cycle, if direction == Direction::Input { reads } else { writes });
            if self.ended_burst {
                break;
            }
        }
        true
    }

    fn has_address(&self, direction: Direction, channel: &Channel) -> Option<u64> {
        Some(channel.requests.front()?.cycle.max(self.address_is_free[direction as usize]) + 1)
    }

    fn read_is_ready(&self, reads: &Channel) -> Option<u64> {
        Some(self.has_address(Direction::Input, reads)?.max(reads.beats.back(READ_BUFFER_WORDS) + 1))
    }

    fn write_is_ready(&self, writes: &Channel) -> Option<u64> {
        Some(self.has_address(Direction::Output, writes)?.max(writes.beats.get(self.written.len())? + 1))
    }

    /// Whose command is offered next, and when.
    fn arbitrate(&self, [read, write]: [Option<u64>; 2]) -> Option<(Direction, u64)> {
        let (own, other, others) = match self.granted {
            Direction::Input => (read, write, Direction::Output),
            Direction::Output => (write, read, Direction::Input),
        };
        let next = self.last_command + 1;
        match other {
            Some(other) if self.ended_burst && other < next => Some((others, next)),
            Some(other) if own.is_none_or(|own| other.max(next) < own) => Some((others, other.max(next) + 1)),
            _ => Some((self.granted, own?.max(next))),
        }
    }

    fn command(&mut self, direction: Direction, offered: u64, channel: &mut Channel) {
        let (request, address_is_free) = (channel.requests[0], &mut self.address_is_free[direction as usize]);
        if channel.served == 0 {
            channel.accepted.push(request.cycle.max(*address_is_free));
        }
        let (taken, issued) = self.controller.command(direction, request.word.wrapping_add(channel.served), offered);
        let response = match direction {
            Direction::Input => channel.beats.push(issued + READ_CYCLES),
            Direction::Output => self.written.push(issued + WRITE_CYCLES) + 1,
        };
        channel.served += 1;
        (self.granted, self.last_command, self.ended_burst) = (direction, taken, channel.served == request.beats);
        if self.ended_burst {
            *address_is_free = taken;
            channel.respond(response);
        }
    }
}
