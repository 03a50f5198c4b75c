//! A port that shows the simulator what becomes of each tile. Only a build for a timeline has it.

use tilewright_model::{Card, Direction};

use crate::rtl::{Signal, concat};
use crate::scratchpad::{Drain, Fill};
use crate::socket::Attached;

/// The name of the port. Bit 0 is high while a job runs. Then each operand has a bit for each [`Probe`], the lowest first.
pub const PROBE: &str = "probe";

/// What happens to an operand in a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// A word is imported into its buffer, or exported from it.
    Moves,
    /// That is the last of a tile.
    Moved,
    /// The kernel holds a tile.
    IsHeld,
    /// The kernel gives up a buffer.
    Released,
}

impl Probe {
    /// Its bit in the port, for operand number `operand`.
    pub const fn bit(self, operand: usize) -> usize {
        1 + 4 * operand + self as usize
    }
}

pub(crate) fn probe(card: &Card, is_running: Signal, fill: &Option<Fill>, kernel: &Attached, drain: &Option<Drain>) {
    let inputs = card.operands_going(Direction::Input).count();
    let bits = kernel.accesses.iter().zip(&kernel.holds).enumerate().flat_map(|(operand, (access, &is_held))| {
        let (is_ours, moves, moved) = match (operand.checked_sub(inputs), fill, drain) {
            (None, Some(fill), _) => (fill.operand.is(operand as u64), fill.write_lanes.any(), fill.ends_tile),
            (Some(output), _, Some(drain)) => (drain.operand.is(output as u64), drain.reads, drain.ends_tile),
            _ => unreachable!("an input has an importer, and an output an exporter"),
        };
        [is_ours & moves, is_ours & moved, is_held, access.release]
    });
    concat([is_running].into_iter().chain(bits)).output(PROBE);
}
