//! What a kernel of the user's costs.

use std::fmt;

use serde::Deserialize;
use tilewright_model::Shape;

/// The cycles that a kernel takes for one step: `kernel.cycles` of a design file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KernelCycles {
    /// For the step, whatever its size.
    pub tile: f64,
    /// For each row of its tile: each point on all axes but the first.
    pub row: f64,
    /// For each point of its tile, on all of the job's axes.
    pub element: f64,
    /// From the end of that work to the last result. The next step can begin meanwhile.
    pub latency: f64,
}

impl KernelCycles {
    /// The cycles for which a tile of `shape` keeps the kernel from the next.
    pub fn of_tile(&self, shape: Shape) -> u64 {
        let rows: f64 = shape[1..].iter().map(|&size| f64::from(size)).product();
        (self.tile + rows * (self.row + self.element * f64::from(shape[0]))).round() as u64
    }

    pub(crate) fn is_sound(&self) -> bool {
        [self.tile, self.row, self.element, self.latency].iter().all(|cycles| (0.0..=1e9).contains(cycles))
    }
}

impl fmt::Display for KernelCycles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = [("tile", self.tile), ("row", self.row), ("element", self.element), ("latency", self.latency)];
        let given = keys.iter().filter(|(_, cycles)| *cycles > 0.0);
        let given = Vec::from_iter(given.map(|(key, cycles)| format!("{key} = {}", (cycles * 1e4).round() / 1e4)));
        write!(f, "{{ {} }}", given.join(", "))
    }
}
