//! What a stage in Verilog means to the interpreter: what its module gives with nothing around it.

use std::array::from_fn;

use tilewright_eda::{EdaError, Noise, Start};
use tilewright_formula::{Contents, Program, Range};
use tilewright_model::{MAX_RANK, Shape};

use super::verilog::VerilogStage;
use crate::kernel::{Pin, Role};

const RESET_CYCLES: usize = 4;

impl VerilogStage {
    /// Computes its tensor in `contents`.
    pub fn simulate(&self, program: &Program, contents: &mut Contents) -> Result<(), EdaError> {
        let (named, shape) = (&program.tensors[self.tensor], contents.shapes[self.tensor]);
        let element = named.element().expect("its type is stated");
        let groups =
            Vec::from_iter(Contents::positions(shape).filter(|position| position[0] % i64::from(self.lanes) == 0));
        let roles = Vec::from_iter(self.kernel.wiring.wires().map(|(_, role)| role));
        let result =
            roles.iter().position(|role| matches!(role, Role::Operand(_, Pin::Result))).expect("it has a result");

        let model = self.kernel.alone(&self.kernel.simulated)?;
        let mut instance = model.start(Start { seed: 0, noise: &|_| Noise::Zeros, is_silent: true, record: None });
        let (mut results, delay) = (Vec::new(), RESET_CYCLES + self.latency as usize);
        for cycle in 0..groups.len() + delay {
            let group = cycle.checked_sub(RESET_CYCLES).and_then(|index| groups.get(index));
            for (index, (&role, port)) in
                roles.iter().zip(model.ports()).enumerate().filter(|(_, (_, port))| port.is_input)
            {
                let level = |is_high: bool| vec![if is_high { 0xff } else { 0 }; port.bits.div_ceil(8) as usize];
                let value = match (role, group) {
                    (Role::Operand(window, Pin::Window), Some(&position)) => {
                        self.window(program, contents, window, position)
                    }
                    (Role::Position(axis), Some(position)) => position[axis].to_le_bytes().into(),
                    (Role::Param(param), _) => contents.params[param].to_le_bytes().into(),
                    (Role::WindowValid, _) => level(group.is_some()),
                    (Role::Reset | Role::ResetLow, _) => level((cycle < RESET_CYCLES) == (role == Role::Reset)),
                    _ => level(role == Role::High),
                };
                instance.set(index, &value);
            }
            instance.cycle()?;
            let Some(position) = cycle.checked_sub(delay).map(|index| groups[index]) else { continue };
            let inside = self.lanes.min(shape[0] - position[0] as u32) as usize * named.ranges.len();
            let bytes = instance.get(result);
            let scalars = bytes.chunks(element.bytes() as usize).take(inside);
            let held = Range::of_element(element);
            let bits = scalars.map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | i128::from(byte)));
            results.extend(bits.map(|bits| if bits > held.high { bits + 2 * held.low } else { bits }));
        }
        contents.tensors[self.tensor] = results;
        Ok(())
    }

    /// The bytes on the port of a window whose first lane is at `position`.
    fn window(&self, program: &Program, contents: &Contents, window: usize, position: [i64; MAX_RANK]) -> Vec<u8> {
        let (from, halo, element) = self.windows[window];
        let scalars = Contents::positions(halo.around(Shape::new([self.lanes]))).flat_map(|within| {
            let place = from_fn(|axis| position[axis] + within[axis] - i64::from(halo.before[axis]));
            (0..program.tensors[from].ranges.len()).map(move |channel| contents.at(from, place, channel))
        });
        scalars.flat_map(|scalar| scalar.to_le_bytes().into_iter().take(element.bytes() as usize)).collect()
    }
}
