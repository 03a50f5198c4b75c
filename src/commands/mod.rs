//! One file a subcommand.

pub mod bench;
pub mod descriptor;
pub mod devices;
pub mod doctor;
pub mod generate;
pub mod new;
pub mod predict;
pub mod run;
pub mod serve;
pub mod synth;
pub mod tune;
pub mod verify;

use serde_json::Value;

/// A command's result, for people and for scripts.
pub struct Report {
    pub lines: Vec<String>,
    pub json: Value,
    /// Set if the result is worth printing, and yet a failure.
    pub failure: Option<String>,
}

impl Report {
    pub fn new(lines: Vec<String>, json: Value) -> Self {
        Self { lines, json, failure: None }
    }
}
