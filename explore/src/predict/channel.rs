//! One direction of the AXI port, where a mover meets the memory.

use std::collections::VecDeque;

use tilewright_hdl::costs::BurstCosts;

use super::history::History;
use super::setup::Setup;

/// A burst on the address channel.
#[derive(Clone, Copy)]
pub(super) struct Request {
    /// When it is first offered.
    pub cycle: u64,
    /// The address of its first word, in words.
    pub word: u64,
    pub beats: u64,
}

pub(super) struct Channel {
    costs: BurstCosts,
    outstanding: u32,
    /// The bursts that have been admitted, and whose last beat the memory has yet to serve.
    pub requests: VecDeque<Request>,
    /// The beats of the first of those that it has served.
    pub served: u64,
    /// The beats of all bursts that have been admitted.
    pub requested_beats: u64,
    /// For each burst: it was admitted, the memory took its address, and the memory gave its last response.
    pub admitted: History,
    pub accepted: History,
    pub responded: History,
    /// For each beat: it was offered, which only matters on W, and it crossed the bus.
    pub offered_beats: History,
    pub beats: History,
}

impl Channel {
    /// The mover looks back at as many as `beats` beats.
    pub fn new(setup: &Setup, costs: BurstCosts, beats: u32) -> Self {
        let outstanding = setup.design.bus.outstanding;
        let open_bursts = setup.memory.timing().map_or(0, |timing| timing.open_bursts);
        Self {
            costs,
            outstanding,
            requests: VecDeque::new(),
            served: 0,
            requested_beats: 0,
            admitted: History::new(1),
            accepted: History::new(costs.admission_to_address.capacity),
            responded: History::new(outstanding.max(open_bursts)),
            offered_beats: History::new(setup.costs.export.data.credits),
            beats: History::new(beats),
        }
    }

    /// When it has room for another burst.
    pub fn has_room(&self) -> Option<u64> {
        let next = self.admitted.len();
        let has_slot = self.responded.before(next, self.outstanding)? + u64::from(self.costs.response_to_admission);
        let has_room = self.accepted.before(next, self.costs.admission_to_address.capacity)?;
        Some(has_slot.max(has_room).max(self.admitted.last() + 1))
    }

    pub fn admit(&mut self, cycle: u64, word: u64, beats: u64) {
        let cycle = self.admitted.push(cycle) + u64::from(self.costs.admission_to_address.latency);
        self.requests.push_back(Request { cycle, word, beats });
        self.requested_beats += beats;
    }

    /// The memory has served the first request, and gives its last response in `cycle`.
    pub fn respond(&mut self, cycle: u64) {
        self.responded.push(cycle);
        self.requests.pop_front();
        self.served = 0;
    }

    /// When nothing counts as outstanding any more, once every request has been served.
    pub fn is_idle(&self) -> u64 {
        self.responded.last() + u64::from(self.costs.response_to_admission)
    }
}
