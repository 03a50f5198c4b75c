//! What the blocks of an engine cost in cycles, for predicting a job.
//!
//! Each block fills in its own part as it is described, from the latencies that its streams and flows carry. So a
//! pipeline stage that is added to the hardware is in the prediction too.

use tilewright_model::{Halo, Shape};
pub use tilewright_rtl::{Depth, RamShape, RamStyle};

/// The costs of one engine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Costs {
    /// The cycles from the start command to the first step, and from the last transfer to the interrupt.
    pub job_overhead: u32,
    /// The cycles that a walker takes for a step.
    pub step_cycles: u32,
    /// All zero in a design without inputs.
    pub import: ImportCosts,
    /// All zero in a design without outputs.
    pub export: ExportCosts,
    /// Those of the socket and the adapter. The work of a user's kernel comes on top.
    pub kernel: KernelCosts,
    /// Every RAM outside a user's kernel.
    pub rams: Vec<RamShape>,
}

/// An estimate of what the arithmetic of formulas takes of an ECP5.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Logic {
    /// LUT4s, with those of carry chains.
    pub luts: u64,
    /// Multipliers of 18 by 18 bits.
    pub multipliers: u64,
}

/// What the importer and the exporter have in common.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct MoverCosts {
    /// The cycles from a step to its tile's first row.
    pub step_to_row: u32,
    /// A row is walked in every other cycle, and not in each.
    pub rows_are_half_rate: bool,
    /// From a row to the realigner's first micro-op for it.
    pub row_to_uop: Depth,
    /// The cycles from a buffer's changing hands until what waited for it goes on.
    pub handover: u32,
    /// Its direction of the AXI port.
    pub bursts: BurstCosts,
    /// Its block buffer, if the engine has those.
    pub blocks: Option<BlockCosts>,
}

/// A block buffer.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BlockCosts {
    /// From a tile's row to the first access of the ring for it.
    pub row_to_word: Depth,
    /// From a tile's row to where rows are joined into runs of bursts.
    pub row_to_run: Depth,
    /// The cycles from the reading of a word to its micro-op, or from a micro-op to the writing of its word.
    pub word_latency: u32,
    /// The cycles from one side's leaving a word until the other side, which waits for it, goes on.
    pub limit_cycles: u32,
}

/// One address channel and what leads to it. A burst is admitted when it joins the count of outstanding ones.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BurstCosts {
    /// From a row to the admission of its first burst.
    pub row_to_admission: Depth,
    /// From there to the address channel.
    pub admission_to_address: Depth,
    /// The cycles from a burst's last response until another can be admitted in its place.
    pub response_to_admission: u32,
}

/// The importer.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ImportCosts {
    /// What it shares with the exporter.
    pub mover: MoverCosts,
    /// The R channel.
    pub data: ReadCosts,
    /// The cycles from a tile's last micro-op until its buffer changes hands.
    pub uop_to_handover: u32,
}

/// The R channel and its FIFO.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ReadCosts {
    /// The cycles from a beat to the first micro-op that can take it.
    pub beat_to_uop: u32,
    /// A burst is admitted while fewer words than this have been requested and not taken.
    pub credit_words: u32,
    /// The cycles from the taking of a word until its credit counts.
    pub credit_return: u32,
}

/// The exporter.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ExportCosts {
    /// What it shares with the importer.
    pub mover: MoverCosts,
    /// The W channel.
    pub data: WriteCosts,
    /// The cycles from a micro-op to its read of the buffer.
    pub uop_to_read: u32,
}

/// The W channel and its FIFO. A micro-op that makes a beat takes a credit for it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WriteCosts {
    /// From a burst's admission to its first credit.
    pub admission_to_credit: Depth,
    /// The cycles from a credit to its beat.
    pub credit_to_beat: u32,
    /// The credits that there are.
    pub credits: u32,
    /// The cycles from a beat until its credit can be taken again.
    pub credit_return: u32,
}

/// The socket and its adapter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelCosts {
    /// The cycles from a buffer's changing hands to the offer of its tile.
    pub handover_to_offer: u32,
    /// The fewest cycles that the kernel can spend on a step.
    pub least_step_cycles: u32,
    /// The loops that the kernel runs in step with.
    pub sweeps: Vec<Sweep>,
    /// The loops that copy each `hls` array into or out of its slots.
    pub copies: Vec<Sweep>,
    /// The slots of each such array.
    pub array_slots: u32,
    /// For each operand that is such an array, the words of a slot. Giving it an output's fill takes a cycle for each.
    pub slot_words: Vec<u64>,
    /// If an output that has a fill is written, a word a cycle, before the kernel gets it: the cycles from its buffer's
    /// changing hands to the first of those words.
    pub handover_to_initializer: Option<u32>,
    /// Each operand that is a table, and the cycles from its buffer's changing hands until the kernel has it.
    pub tables: Vec<(usize, u64)>,
    /// All zero unless it is formulas.
    pub logic: Logic,
}

/// A loop nest of the adapter's over one operand's tile.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The operand.
    pub operand: usize,
    /// The cycles from the offer of a tile to the first iteration.
    pub lead: u32,
    /// The cycles that it adds between a word's address and the writing of its result.
    pub latency: u32,
    /// The cycles from the last iteration to the release of an input.
    pub release_latency: u32,
    /// It serves this operand alone, so an output's loop need not start before its first result is due.
    pub is_independent: bool,
    pub(crate) halo: Halo,
    pub(crate) group_bytes: u32,
    pub(crate) beats: u32,
    /// The groups of a row that take a beat less, over and over. The first never does.
    pub(crate) short_groups: Vec<bool>,
    /// For each axis, the iterations for one slice of the operand.
    pub(crate) periods: Vec<u32>,
    /// For each axis, the iterations that yield nothing.
    pub(crate) idle_iterations: Vec<u32>,
}

impl Sweep {
    /// The cycles for one row of so many elements, without its halo.
    pub fn row_cycles(&self, elements: u32, element_bytes: u64) -> u64 {
        let bytes = (u64::from(elements) + u64::from(self.halo.total(0))) * element_bytes;
        let groups = bytes.div_ceil(self.group_bytes.into()) + u64::from(self.idle_iterations[0]);
        let pattern = self.short_groups.len() as u64;
        let places = (0..).zip(&self.short_groups).filter(|(_, is_short)| **is_short);
        let saved: u64 =
            places.map(|(place, _)| groups.saturating_sub(place).div_ceil(pattern) - u64::from(place == 0)).sum();
        groups * u64::from(self.beats) - saved
    }

    /// The cycles for a tile of `shape`, on the operand's own axes and without its halo.
    pub fn cycles(&self, shape: Shape, element_bytes: u64) -> u64 {
        let (outer, row) = (self.halo.around(shape), self.row_cycles(shape[0], element_bytes));
        let idle = self.idle_iterations.iter().enumerate().skip(1);
        row * idle
            .map(|(axis, &idle)| u64::from(outer[axis]) * u64::from(self.periods[axis]) + u64::from(idle))
            .product::<u64>()
    }
}
