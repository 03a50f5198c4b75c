//! The two ends of valid/ready streams. The stream `name` has the ports `name_valid`, `name_ready` and `name_FIELD`.

use fastrand::Rng;

use crate::simulation::Testbench;

/// A value for each field.
pub type Item = Vec<u128>;

/// A run ends when nothing has moved for this long.
const QUIET_CYCLES: u32 = 100;

/// When one end of a stream is willing.
#[derive(Clone, Copy, Debug)]
pub enum Pace {
    /// In every cycle.
    Always,
    /// In this percentage of cycles.
    Sometimes(u8),
    /// In none.
    Never,
    /// For a sink: only after it has seen `valid`, as AXI allows.
    AfterValid,
}

impl Pace {
    /// Each pair of a source's pace and a sink's that a block should bear.
    pub const PAIRS: [(Self, Self); 5] = [
        (Self::Always, Self::Always),
        (Self::Always, Self::Sometimes(30)),
        (Self::Sometimes(30), Self::Always),
        (Self::Sometimes(60), Self::Sometimes(60)),
        (Self::Sometimes(80), Self::AfterValid),
    ];

    fn is_willing(self, rng: &mut Rng, has_seen_valid: bool) -> bool {
        match self {
            Self::Always => true,
            Self::Sometimes(percent) => rng.u8(0..100) < percent,
            Self::Never => false,
            Self::AfterValid => has_seen_valid,
        }
    }
}

/// Offers items to an input stream, each until it is taken. Between them its fields are random.
pub struct Source<'a> {
    name: &'a str,
    fields: &'a [&'a str],
    items: &'a [Item],
    pace: Pace,
    is_offering: bool,
    /// The cycle in which each item was taken.
    pub cycles: Vec<u64>,
}

/// Takes the items of an output stream.
pub struct Sink<'a> {
    name: &'a str,
    fields: &'a [&'a str],
    pace: Pace,
    is_ready: bool,
    /// What was offered in the cycle before, and not taken.
    stalled: Option<Item>,
    /// What it took.
    pub items: Vec<Item>,
    /// The cycle in which it took each.
    pub cycles: Vec<u64>,
    /// An item changed, or was withdrawn, before it was taken.
    pub saw_unsteady_item: bool,
}

impl<'a> Source<'a> {
    /// It has offered none of `items` yet.
    pub fn new(name: &'a str, fields: &'a [&'a str], items: &'a [Item], pace: Pace) -> Self {
        Self { name, fields, items, pace, is_offering: false, cycles: Vec::new() }
    }

    fn drive(&mut self, bench: &mut Testbench, rng: &mut Rng) {
        let next = self.items.get(self.cycles.len());
        self.is_offering |= next.is_some() && self.pace.is_willing(rng, false);
        bench.set(&format!("{}_valid", self.name), self.is_offering.into());
        for (index, field) in self.fields.iter().enumerate() {
            let value = next.filter(|_| self.is_offering).map_or_else(|| rng.u128(..), |item| item[index]);
            bench.set(&format!("{}_{field}", self.name), value);
        }
    }

    /// Returns whether an item was taken.
    fn observe(&mut self, bench: &Testbench) -> bool {
        let is_taken = self.is_offering && bench.get(&format!("{}_ready", self.name)) == 1;
        if is_taken {
            self.is_offering = false;
            self.cycles.push(bench.cycles());
        }
        is_taken
    }
}

impl<'a> Sink<'a> {
    /// It has taken nothing yet.
    pub fn new(name: &'a str, fields: &'a [&'a str], pace: Pace) -> Self {
        let (items, cycles) = (Vec::new(), Vec::new());
        Self { name, fields, pace, is_ready: false, stalled: None, items, cycles, saw_unsteady_item: false }
    }

    /// The cycles between its first item and its last in which it took none.
    pub fn gaps(&self) -> u64 {
        self.cycles.windows(2).map(|pair| pair[1] - pair[0] - 1).sum()
    }

    fn drive(&mut self, bench: &mut Testbench, rng: &mut Rng) {
        self.is_ready = self.pace.is_willing(rng, self.stalled.is_some());
        bench.set(&format!("{}_ready", self.name), self.is_ready.into());
    }

    fn observe(&mut self, bench: &Testbench) -> bool {
        let get = |field: &str| bench.get(&format!("{}_{field}", self.name));
        let offered = (get("valid") == 1).then(|| Item::from_iter(self.fields.iter().map(|field| get(field))));
        self.saw_unsteady_item |= self.stalled.take().is_some_and(|stalled| offered.as_ref() != Some(&stalled));
        match offered {
            Some(item) if self.is_ready => {
                self.items.push(item);
                self.cycles.push(bench.cycles());
                return true;
            }
            offered => self.stalled = offered,
        }
        false
    }
}

impl Testbench {
    /// Runs until no item moves any more.
    pub fn run(&mut self, rng: &mut Rng, sources: &mut [&mut Source], sinks: &mut [&mut Sink]) {
        let (mut quiet, limit) = (0, self.cycles() + 1_000_000);
        while quiet < QUIET_CYCLES {
            assert!(self.cycles() < limit, "the block makes items without end");
            sources.iter_mut().for_each(|source| source.drive(self, rng));
            sinks.iter_mut().for_each(|sink| sink.drive(self, rng));
            self.cycle();
            let taken = sources.iter_mut().map(|source| source.observe(self));
            let moves = taken.chain(sinks.iter_mut().map(|sink| sink.observe(self))).filter(|&moved| moved).count();
            quiet = if moves > 0 { 0 } else { quiet + 1 };
        }
    }
}
