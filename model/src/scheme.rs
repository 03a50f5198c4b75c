//! TTL's buffering schemes: which tile uses which buffer, and in what order.

use core::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::Direction;

/// How buffers are shared between import, kernel and export.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Display, strum::VariantNames, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scheme {
    /// One buffer an operand. Import overlaps export, and neither overlaps the kernel.
    Duplex,
    /// Three buffers rotate between an input and an output. Import refills the one that export drains.
    Simplex,
    /// Two buffers an operand.
    #[default]
    Double,
}

/// The buffers that an operand's tiles use in turn, numbered as TTL numbers them for an input and an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rotation {
    /// The buffer of tile 0, of tile 1, and so on round.
    pub buffers: &'static [usize],
    /// How many tiles find their buffer free when a job starts.
    pub free_at_start: usize,
}

impl Rotation {
    /// The buffer of `tile`.
    pub fn buffer(&self, tile: u64) -> usize {
        self.buffers[(tile % self.buffers.len() as u64) as usize]
    }
}

/// One step of a [`Scheme::schedule`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are tile and buffer numbers")]
pub enum Action {
    /// Starts to fill a buffer.
    Import { tile: u64, buffer: usize },
    /// Runs the kernel to its end.
    Compute { tile: u64, input: usize, output: usize },
    /// Starts to drain a buffer.
    Export { tile: u64, buffer: usize },
    /// Waits for the imports (`Input`) or exports (`Output`) that have started.
    Wait(Direction),
}

impl Scheme {
    /// Every scheme.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.as_array().unwrap();

    /// Its name in a design file.
    pub const fn name(self) -> &'static str {
        <Self as strum::VariantNames>::VARIANTS[self as usize]
    }

    /// The buffers of an input or an output.
    pub const fn rotation(self, direction: Direction) -> Rotation {
        let (buffers, free_at_start): (&[usize], _) = match (self, direction) {
            (Self::Duplex, Direction::Input) => (&[0], 1),
            (Self::Duplex, Direction::Output) => (&[1], 1),
            (Self::Simplex, Direction::Input) => (&[0, 1, 2], 2),
            (Self::Simplex, Direction::Output) => (&[2, 0, 1], 1),
            (Self::Double, Direction::Input) => (&[0, 1], 2),
            (Self::Double, Direction::Output) => (&[3, 2], 2),
        };
        Rotation { buffers, free_at_start }
    }

    /// The scheme as a sequential program over `tiles` tiles, safe however transfers are delayed.
    ///
    /// It is TTL's, except that duplex imports tile 0 once, and simplex waits for an export before it
    /// refills that buffer. The hardware keeps the buffers and dependencies, and overlaps all else.
    pub fn schedule(self, tiles: u64) -> impl Iterator<Item = Action> {
        let (inputs, outputs) = (self.rotation(Direction::Input), self.rotation(Direction::Output));
        let import = move |tile| (tile < tiles).then(|| Action::Import { tile, buffer: inputs.buffer(tile) });
        let export_before =
            move |step: u64| step.checked_sub(1).map(|tile| Action::Export { tile, buffer: outputs.buffer(tile) });
        let [imported, exported] = [Direction::Input, Direction::Output].map(|direction| Some(Action::Wait(direction)));

        let start = import(0).filter(|_| self != Self::Duplex);
        let steps = (0..=tiles).flat_map(move |step| {
            let compute = (step < tiles).then(|| Action::Compute {
                tile: step,
                input: inputs.buffer(step),
                output: outputs.buffer(step),
            });
            let (export, next) = (export_before(step), import(step.saturating_add(1)));
            match self {
                Self::Duplex => [import(step), export, imported, exported, compute],
                Self::Simplex => [imported, export, exported, next, compute],
                Self::Double => [imported, next, exported, export, compute],
            }
        });
        start.into_iter().chain(steps.flatten()).chain(exported)
    }
}

impl FromStr for Scheme {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|scheme| scheme.name() == name).ok_or("expected duplex, simplex or double")
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn no_schedule_touches_a_buffer_that_a_transfer_may_still_use() {
        for (scheme, tiles) in Scheme::ALL.into_iter().flat_map(|scheme| (0..8).map(move |tiles| (scheme, tiles))) {
            let mut open: Vec<(Direction, usize)> = Vec::new();
            for action in scheme.schedule(tiles) {
                let is_idle = |buffer| open.iter().all(|&(_, used)| used != buffer);
                match action {
                    Action::Wait(direction) => open.retain(|&(transfer, _)| transfer != direction),
                    Action::Compute { input, output, .. } => {
                        assert!(is_idle(input) && is_idle(output), "{scheme} {action:?}")
                    }
                    Action::Import { buffer, .. } | Action::Export { buffer, .. } => {
                        assert!(is_idle(buffer), "{scheme} {action:?}");
                        let imports = matches!(action, Action::Import { .. });
                        open.push((if imports { Direction::Input } else { Direction::Output }, buffer));
                    }
                }
            }
            assert_eq!(open, [], "{scheme} ends with a transfer open");
        }
    }

    #[test]
    fn each_tile_is_imported_computed_and_exported_in_turn() {
        for scheme in Scheme::ALL {
            assert_eq!(alloc::format!("{scheme}").parse(), Ok(scheme));
            let mut stages = [0; 4];
            for action in scheme.schedule(4) {
                let (tile, stage) = match action {
                    Action::Import { tile, .. } => (tile, 0),
                    Action::Compute { tile, .. } => (tile, 1),
                    Action::Export { tile, .. } => (tile, 2),
                    Action::Wait(_) => continue,
                };
                assert_eq!(core::mem::replace(&mut stages[tile as usize], stage + 1), stage, "{scheme} {action:?}");
            }
            assert_eq!(stages, [3; 4]);
        }
    }
}
