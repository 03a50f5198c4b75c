//! A port that shows the simulator what becomes of each tile. Only a build for a timeline has it.

use tilewright_model::{Card, Direction};
use tilewright_rtl::{Signal, concat};

use crate::scratchpad::{ExportPort, ImportPort};
use crate::socket::AttachedKernel;

/// The name of the port. Bit 0 is high while a job runs. Then each operand has a bit for each [`Probe`], the lowest
/// first.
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

pub(crate) fn probe(
    card: &Card,
    is_running: Signal,
    import: &Option<ImportPort>,
    kernel: &AttachedKernel,
    export: &Option<ExportPort>,
) {
    let inputs = card.operands_going(Direction::Input).count();
    let bits = kernel.ports.iter().zip(&kernel.holds).enumerate().flat_map(|(operand, (port, &is_held))| {
        let (is_ours, moves, moved) = match (operand.checked_sub(inputs), import, export) {
            (None, Some(import), _) => (import.operand.is(operand as u64), import.lanes.any(), import.ends_tile),
            (Some(output), _, Some(export)) => (export.operand.is(output as u64), export.enable, export.ends_tile),
            _ => unreachable!("an input has an importer, and an output an exporter"),
        };
        [is_ours & moves, is_ours & moved, is_held, port.releases]
    });
    concat([is_running].into_iter().chain(bits)).output(PROBE);
}
