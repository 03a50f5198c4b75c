//! What a prediction says.

use std::fmt;

/// What a job will take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prediction {
    /// From the start command to the interrupt, or `u64::MAX` if that is less.
    pub cycles: u64,
    /// Beats on R.
    pub read_beats: u64,
    /// Beats on W.
    pub write_beats: u64,
    /// The cycles that import would take if it never waited for a buffer or an answer.
    pub import_cycles: u64,
    /// The same for the kernel.
    pub kernel_cycles: u64,
    /// The same for export.
    pub export_cycles: u64,
}

/// What holds a job back most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    /// Reading and padding the inputs.
    Import,
    /// The kernel.
    Kernel,
    /// Writing the outputs.
    Export,
    /// Waiting for the memory's answers.
    Latency,
    /// A DRAM's rows, banks, refreshes and one data bus.
    Memory,
}

impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["import", "kernel", "export", "latency", "memory"][*self as usize])
    }
}
