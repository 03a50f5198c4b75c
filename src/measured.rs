//! Runs a job, and says where its cycles went.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tilewright_host::{Activity, Device, Error, JobBuilder};
use tilewright_model::{Card, Direction, Scheme};

use crate::progress;

/// An engine needs fewer cycles than this to start and end a job. Only an older one leaves more without a cause.
const MOST_CYCLES_AROUND: u64 = 16;

/// What the engine counted during a job.
#[derive(Clone, Copy)]
pub struct Measured {
    pub cycles: u64,
    pub tiles: u64,
    pub activity: Activity,
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

impl Measured {
    /// Waits until the job ends, or has finished no tile for `stall_limit`.
    pub fn run(device: &Device, job: JobBuilder, stall_limit: Duration) -> Result<Self, Error> {
        let event = job.count_activity().submit()?;
        let (bar, mut last_tile) = (progress::bar(event.tiles(), "tiles"), (0, Instant::now()));
        loop {
            match event.wait(progress::REFRESH) {
                Err(timeout @ Error::Timeout { .. }) => {
                    let done = device.progress()?;
                    bar.set_position(done.into());
                    if done != last_tile.0 {
                        last_tile = (done, Instant::now());
                    } else if last_tile.1.elapsed() > stall_limit {
                        return Err(timeout);
                    }
                }
                ended => {
                    let counters = ended?;
                    let activity = counters.activity.expect("the job asked for it");
                    return Ok(Self { cycles: counters.cycles, tiles: counters.tiles, activity });
                }
            }
        }
    }

    pub fn json(&self) -> Value {
        json!({
            "cycles": self.cycles,
            "read_beats": self.activity.read_beats,
            "write_beats": self.activity.write_beats,
            "tiles": self.tiles,
            "kernel_busy_cycles": self.activity.kernel_busy_cycles,
            "import_stall_cycles": self.activity.import_stall_cycles,
            "export_stall_cycles": self.activity.export_stall_cycles,
            "copy_stall_cycles": self.activity.copy_stall_cycles,
        })
    }

    pub fn share(&self, part: u64) -> String {
        percent(part, self.cycles)
    }

    /// The cycles in which the kernel neither works nor waits, and what they are.
    pub fn rest(&self) -> (u64, &'static str) {
        let Activity { kernel_busy_cycles, import_stall_cycles, export_stall_cycles, .. } = self.activity;
        let rest = self.cycles.saturating_sub(kernel_busy_cycles + import_stall_cycles + export_stall_cycles);
        (rest, if rest <= MOST_CYCLES_AROUND { "starting and ending" } else { "not told apart by this older engine" })
    }

    /// One sentence on what to change.
    pub fn advice(&self, card: &Card) -> String {
        let Activity { kernel_busy_cycles, import_stall_cycles, export_stall_cycles, copy_stall_cycles, .. } =
            self.activity;
        let is_most = |part: u64| part as f64 >= 0.9 * self.cycles as f64;
        let beats = self.activity.read_beats.max(self.activity.write_beats);
        let both_ways = self.activity.read_beats + self.activity.write_beats;
        let stalls = import_stall_cycles + export_stall_cycles;
        let (waits, (rest, _)) = (self.share(stalls), self.rest());
        let (side, direction) = if import_stall_cycles >= export_stall_cycles {
            ("import", Direction::Input)
        } else {
            ("export", Direction::Output)
        };
        let axis = row_axis(card, direction);
        if self.tiles == 0 {
            "The job is empty.".into()
        } else if is_most(beats) {
            format!(
                "The bus moves a word in {} of cycles, so only a wider bus.data_width or less traffic will help.",
                self.share(beats)
            )
        } else if is_most(kernel_busy_cycles) {
            format!(
                "The kernel is busy in {} of cycles, so give it more work a cycle, or larger tiles if it pays for each.",
                self.share(kernel_busy_cycles)
            )
        } else if card.blocks.is_some_and(|blocks| blocks.takes_turns) && 4 * both_ways >= 3 * self.cycles {
            format!(
                "Reads and writes share the memory's one data bus, and fill {} of its cycles, so only a wider memory or \
                less traffic will help much.",
                self.share(both_ways)
            )
        } else if rest > stalls.max(MOST_CYCLES_AROUND) {
            format!("This engine is too old to tell where {} of cycles went: generate it again.", self.share(rest))
        } else if card.sweeps_strips {
            format!(
                "The kernel waits in {waits} of cycles, mostly for {side}. A strip waits for its first rows and its last, \
                and for a slow memory: batch small jobs along an outer axis{}.",
                if card.blocks.is_some() { "" } else { ", and leave out tiling.block = false" }
            )
        } else if self.tiles < 16 {
            format!(
                "The kernel waits in {waits} of cycles, since so few tiles hide no latency: batch jobs along an outer axis, \
                or cut a large one into smaller tiles."
            )
        } else if is_most(kernel_busy_cycles + copy_stall_cycles) && 2 * copy_stall_cycles > stalls {
            format!(
                "The function waits in {} of cycles for its arrays to be copied, which takes longer than the bus: make \
                tiles longer on {axis}, use powers of two for the bytes of an item and for banks, \
                and write through one port.",
                self.share(copy_stall_cycles)
            )
        } else if card.scheme == Scheme::Duplex {
            format!(
                "The kernel waits in {waits} of cycles, since in duplex it takes turns with the bus at each buffer: use double."
            )
        } else {
            let longer = if card.blocks.is_some() { "tiles or tiling.block" } else { "tiles" };
            format!(
                "The kernel waits in {waits} of cycles, mostly for {side}, and the bus has room: make {longer} longer on {axis}, \
                for longer bursts and fewer changes of buffer."
            )
        }
    }
}

/// The axis along the rows of the largest operand that goes in `direction`.
fn row_axis(card: &Card, direction: Direction) -> &str {
    let largest = card.operands_going(direction).max_by_key(|(_, operand)| card.buffer_words(operand));
    &card.axes[largest.and_then(|(_, operand)| operand.axes.first()).map_or(0, |own| own.axis)].name
}
