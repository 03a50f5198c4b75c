//! A memory with no rows or banks. Its two directions know nothing of each other.

use tilewright_design::Timing;

use super::channel::{Channel, Request};

pub(super) struct Steady {
    timing: Timing,
    w_is_free: u64,
}

impl Steady {
    pub fn new(timing: Timing) -> Self {
        Self { timing, w_is_free: 0 }
    }

    pub fn read(&self, reads: &mut Channel) {
        while let Some(&request) = reads.requests.front() {
            let due = self.accept(reads, request) + u64::from(self.timing.latency);
            let first = due.max(reads.responded.last() + 1 + u64::from(self.timing.burst_cycles));
            (first..first + request.beats).for_each(|cycle| _ = reads.beats.push(cycle));
            reads.respond(reads.beats.last());
        }
    }

    pub fn write(&mut self, writes: &mut Channel) {
        while let Some(offered) = writes.offered_beats.get(writes.beats.len()) {
            let sent = writes.beats.push(offered.max(self.w_is_free));
            (self.w_is_free, writes.served) = (sent + 1, writes.served + 1);
            let request = writes.requests[0];
            if writes.served == request.beats {
                self.w_is_free += u64::from(self.timing.burst_cycles);
                let due = self.accept(writes, request).max(sent) + u64::from(self.timing.latency);
                writes.respond(due.max(writes.responded.last() + 1));
            }
        }
    }

    fn accept(&self, channel: &mut Channel, request: Request) -> u64 {
        let has_room = channel.accepted.last().max(channel.responded.back(self.timing.open_bursts)) + 1;
        channel.accepted.push(request.cycle.max(has_room))
    }
}
