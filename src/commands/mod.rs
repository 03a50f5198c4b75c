//! One file a subcommand.

pub mod bench;
pub mod doctor;
pub mod generate;
pub mod new;
pub mod run;
pub mod synth;
pub mod verify;

use serde_json::{Value, json};
use tilewright_host::Counters;

/// A command's result, for people and for scripts.
pub struct Report {
    pub lines: Vec<String>,
    pub json: Value,
    /// Set if the result is worth printing, and yet a failure.
    pub failure: Option<String>,
}

impl Report {
    fn new(lines: Vec<String>, json: Value) -> Self {
        Self { lines, json, failure: None }
    }
}

fn counters_json(counters: &Counters) -> Value {
    json!({
        "cycles": counters.cycles,
        "read_beats": counters.read_beats,
        "write_beats": counters.write_beats,
        "tiles": counters.tiles,
        "kernel_busy_cycles": counters.kernel_busy_cycles,
    })
}

/// `part` as a percentage of a job's cycles.
fn share(part: u64, counters: &Counters) -> String {
    format!("{:.1}%", 100.0 * part as f64 / counters.cycles.max(1) as f64)
}
