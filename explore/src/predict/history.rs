//! The cycles of the latest events of one kind.

/// Remembers as many events as something can wait for. Those before the first happened in cycle 0.
#[derive(Clone)]
pub(super) struct History {
    cycles: Vec<u64>,
    count: u64,
}

impl Default for History {
    /// Enough for the tiles of an operand.
    fn default() -> Self {
        Self::new(4)
    }
}

impl History {
    pub fn new(depth: u32) -> Self {
        Self { cycles: vec![0; (depth as usize + 1).next_power_of_two()], count: 0 }
    }

    pub fn len(&self) -> u64 {
        self.count
    }

    pub fn push(&mut self, cycle: u64) -> u64 {
        let slot = self.slot(self.count);
        (self.cycles[slot], self.count) = (cycle, self.count + 1);
        cycle
    }

    /// All events before this `number` that have not happened yet do so in `cycle`.
    pub fn extend_to(&mut self, number: u64, cycle: u64) {
        while self.count < number {
            self.push(cycle);
        }
    }

    /// The event with this number, if its cycle has been worked out.
    pub fn get(&self, number: u64) -> Option<u64> {
        (number < self.count).then(|| self.at(number))
    }

    /// The same for the event that is `events` before that one.
    pub fn before(&self, number: u64, events: u32) -> Option<u64> {
        number.checked_sub(events.into()).map_or(Some(0), |number| self.get(number))
    }

    /// The event with this number.
    pub fn at(&self, number: u64) -> u64 {
        self.cycles[self.slot(number)]
    }

    /// The event that is `events` before the next.
    pub fn back(&self, events: u32) -> u64 {
        self.at(self.count.wrapping_sub(events.into()))
    }

    pub fn last(&self) -> u64 {
        self.back(1)
    }

    fn slot(&self, number: u64) -> usize {
        number as usize & (self.cycles.len() - 1)
    }
}
