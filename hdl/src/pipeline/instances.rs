//! A stage in Verilog: as many instances of its module as its lanes need.

use std::array::from_fn;

use itertools::iproduct;
use tilewright_design::VerilogStage;
use tilewright_formula::{Contents, Read};
use tilewright_model::{Halo, Shape};
use tilewright_rtl::{Instance, Signal, all, concat};

use super::cell::Value;
use super::tensors::Pipeline;
use crate::socket::KernelPins;
use crate::socket::window::{self, Windows};

/// What the name of each instance of a stage in Verilog starts with.
pub(crate) const STAGE_INSTANCE: &str = "instance";

impl Pipeline<'_> {
    /// Returns the stage's group, and the cycle in which it comes.
    pub fn instances(&mut self, stage: &VerilogStage) -> (Signal, u32) {
        let firsts = (0..self.lags.lanes(stage.tensor)).step_by(stage.lanes as usize);
        let ports = Vec::from_iter(firsts.map(|first| {
            let position = (0..self.steps.len()).map(|axis| self.position(stage.tensor, axis, first));
            (Vec::from_iter(position), self.windows(stage, first))
        }));
        let values = ports.iter().flat_map(|(position, windows)| position.iter().chain(windows.iter().flatten()));
        let cycle = self.cells.registered(values.copied());

        let beats = self.beats_in(cycle).clone();
        let has_row =
            self.lags.kept_slices(stage.tensor).map(|slices| slices.cadence.is_due(beats.data.phases[slices.axis]));
        let is_valid = (beats.valid & beats.data.is_last_beat & all(has_row)).named("has_windows");
        let results = ports.into_iter().enumerate().map(|(index, (position, windows))| {
            let inputs = windows.iter().zip(&stage.windows).enumerate().map(|(port, (values, (_, _, element)))| {
                let window = concat(values.iter().map(|&value| self.cells.signal(value, cycle, 8 * element.bytes())));
                (port.to_string(), window)
            });
            let windows = Windows {
                lanes: is_valid.replicate(stage.lanes),
                inputs: inputs.collect(),
                position: position
                    .iter()
                    .map(|&at| self.cells.signal(at, cycle, self.cells.range(at).bits()))
                    .collect(),
            };
            let instance =
                Instance::new(&format!("{STAGE_INSTANCE}{index}"), &stage.kernel.top, &stage.kernel.parameters);
            window::connect(&KernelPins::new(&instance, &stage.kernel.wiring, self.socket), &windows, 1)[0]
        });
        // The module may end in logic.
        (concat(results).delayed("results"), cycle + stage.latency + 1)
    }

    /// The scalars of each window of the instance whose first lane is `first`.
    fn windows(&mut self, stage: &VerilogStage, first: u32) -> Vec<Vec<Value>> {
        let window = |&(tensor, halo, _): &(usize, Halo, _)| {
            let places = Contents::positions(halo.around(Shape::new([stage.lanes])));
            Vec::from_iter(iproduct!(places, 0..self.program.tensors[tensor].ranges.len()).map(|(place, channel)| {
                let offset = from_fn(|axis| place[axis] as i32 - halo.before[axis] as i32);
                self.read(stage.tensor, first, Read { tensor, channel, offset })
            }))
        };
        stage.windows.iter().map(window).collect()
    }
}
