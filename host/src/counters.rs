//! What the engine counts.

use std::ops::Add;

use tilewright_model::registers::Counter;

use crate::Error;

/// What the engine counted during one or more jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// From the start command to the interrupt.
    pub cycles: u64,
    /// Steps of the kernel.
    pub tiles: u64,
    /// Present if every job asked for it with [`count_activity`](crate::JobBuilder::count_activity).
    pub activity: Option<Activity>,
}

/// Where a job's cycles went. The kernel is busy, or waits for import or for export, in all but the few that start and
/// end the job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// Words read from the bus.
    pub read_beats: u64,
    /// Words written to the bus.
    pub write_beats: u64,
    /// Cycles in which the kernel held a tile of every operand, or its function ran, or it waited for nothing.
    pub kernel_busy_cycles: u64,
    /// Cycles in which it waited for an input.
    pub import_stall_cycles: u64,
    /// Cycles in which it waited for an output's buffer, or the last tiles were exported.
    pub export_stall_cycles: u64,
    /// Of both kinds of stall, the cycles in which an `hls` array that it waited for was being copied.
    pub copy_stall_cycles: u64,
}

impl Activity {
    pub(crate) fn read(counter: impl Fn(Counter) -> Result<u64, Error>) -> Result<Self, Error> {
        Ok(Self {
            read_beats: counter(Counter::ReadBeats)?,
            write_beats: counter(Counter::WriteBeats)?,
            kernel_busy_cycles: counter(Counter::KernelBusyCycles)?,
            import_stall_cycles: counter(Counter::ImportStallCycles)?,
            export_stall_cycles: counter(Counter::ExportStallCycles)?,
            copy_stall_cycles: counter(Counter::CopyStallCycles)?,
        })
    }
}

impl Add for Counters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let activity = self.activity.zip(other.activity).map(|(ours, theirs)| Activity {
            read_beats: ours.read_beats + theirs.read_beats,
            write_beats: ours.write_beats + theirs.write_beats,
            kernel_busy_cycles: ours.kernel_busy_cycles + theirs.kernel_busy_cycles,
            import_stall_cycles: ours.import_stall_cycles + theirs.import_stall_cycles,
            export_stall_cycles: ours.export_stall_cycles + theirs.export_stall_cycles,
            copy_stall_cycles: ours.copy_stall_cycles + theirs.copy_stall_cycles,
        });
        Self { cycles: self.cycles + other.cycles, tiles: self.tiles + other.tiles, activity }
    }
}
