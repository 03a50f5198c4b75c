//! What a netlist takes of its part.

use std::collections::BTreeMap;
use std::ops::Sub;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::read_report;
use crate::{EdaError, Tool};

/// What a circuit takes of its part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    /// LUTs, with those that carry chains and LUT RAM take.
    pub lut: u64,
    /// Flip-flops.
    pub ff: u64,
    /// Block RAMs of 18 kbit.
    pub bram: u64,
    /// Multipliers.
    pub dsp: u64,
}

#[derive(Deserialize)]
struct AreaReport {
    design: Cells,
}

#[derive(Deserialize)]
struct Cells {
    num_cells_by_type: BTreeMap<String, u64>,
}

impl Area {
    /// Each figure, with its name for people.
    pub fn figures(self) -> [(&'static str, u64); 4] {
        [("LUTs", self.lut), ("flip-flops", self.ff), ("block RAMs", self.bram), ("multipliers", self.dsp)]
    }

    /// From what Yosys's `stat -json` wrote.
    pub(crate) fn read(path: &Path) -> Result<Self, EdaError> {
        Ok(count(&read_report::<AreaReport>(Tool::Yosys, path)?.design.num_cells_by_type))
    }
}

impl Sub for Area {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self { lut: self.lut - part.lut, ff: self.ff - part.ff, bram: self.bram - part.bram, dsp: self.dsp - part.dsp }
    }
}

fn count(cells: &BTreeMap<String, u64>) -> Area {
    let mut area = Area::default();
    for (cell, &number) in cells {
        let (total, weight) = match cell.as_str() {
            "LUT1" | "LUT2" | "LUT3" | "LUT4" | "LUT5" | "LUT6" | "SRL16E" | "SRLC32E" => (&mut area.lut, 1),
            "CCU2C" | "RAM32X1D" | "RAM64X1D" => (&mut area.lut, 2),
            "RAM32M" | "RAM64M" | "RAM128X1D" | "RAM256X1S" => (&mut area.lut, 4),
            "RAM32M16" | "RAM64M8" | "RAM256X1D" | "RAM64X8SW" | "RAM32X16DR8" => (&mut area.lut, 8),
            "TRELLIS_DPR16X4" => (&mut area.lut, 6),
            "TRELLIS_FF" | "FDRE" | "FDSE" | "FDCE" | "FDPE" => (&mut area.ff, 1),
            "DP16KD" | "PDPW16KD" | "RAMB18E1" | "RAMB18E2" => (&mut area.bram, 1),
            "RAMB36E1" | "RAMB36E2" => (&mut area.bram, 2),
            "MULT18X18D" | "DSP48E1" | "DSP48E2" => (&mut area.dsp, 1),
            _ => continue,
        };
        *total += weight * number;
    }
    area
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn area_is_counted_as_for_the_peers() {
        let idma = [("LUT4", 4590), ("CCU2C", 320), ("TRELLIS_FF", 3062), ("PFUMX", 7)];
        assert_eq!(
            count(&idma.map(|(cell, number)| (cell.into(), number)).into()),
            Area { lut: 5230, ff: 3062, bram: 0, dsp: 0 }
        );
    }
}
