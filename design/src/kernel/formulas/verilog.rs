//! A stage in Verilog. It is a `window` kernel, in a design of its own whose operands are its windows and its result.

use std::path::Path;

use indexmap::IndexMap;
use tilewright_eda::Port;
use tilewright_formula::{Border, Program, Range, Source};
use tilewright_model::{Card, Direction, Element, Format, Halo, Operand, PositionPort, bits_for};

use super::stage_table::{StageTable, every_axis, integer};
use crate::Attachment;
use crate::error::{Invalid, in_range, moved};
use crate::kernel::sources::VerilogKernel;
use crate::kernel::{Role, window};

const MAX_LANES: u32 = 64;

/// A stage in Verilog.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VerilogStage {
    /// Its place among the program's tensors.
    pub tensor: usize,
    /// Its module.
    pub kernel: VerilogKernel,
    /// The elements of a row that one instance makes a cycle.
    pub lanes: u32,
    /// The cycles from a window to its result.
    pub latency: u32,
    /// For each of its windows: the tensor, the halo, and the type that each scalar has on the port.
    pub windows: Vec<(usize, Halo, Element)>,
}

pub(super) fn read_all(
    tables: &IndexMap<String, StageTable>,
    program: &mut Program,
    card: &mut Card,
    folder: &Path,
) -> Result<Vec<VerilogStage>, Invalid> {
    let mut stages = Vec::new();
    for tensor in 0..program.tensors.len() {
        let (name, source) = (&program.tensors[tensor].name, &program.tensors[tensor].source);
        let Source::External { windows, .. } = source.clone() else { continue };
        let key = format!("stage.{name}");
        let stage = VerilogStage::read(&tables[name], program, tensor, &windows, card, folder);
        let mut stage = stage.map_err(|invalid| invalid.moved_to(&key))?;
        stage.kernel.warnings.iter_mut().for_each(|warning| *warning = moved(warning, &key));
        program.tensors[tensor].source = Source::External { windows, lanes: stage.lanes };
        stages.push(stage);
    }
    VerilogKernel::simulated_together(stages.iter().map(|stage| &stage.kernel))
        .map_err(|error| Invalid::from_tool("stage", error))?;
    Ok(stages)
}

impl VerilogStage {
    fn read(
        table: &StageTable,
        program: &Program,
        tensor: usize,
        windows: &[(usize, Halo)],
        card: &mut Card,
        folder: &Path,
    ) -> Result<Self, Invalid> {
        let (named, mut keys) = (&program.tensors[tensor], table.kernel());
        let key = format!("stage.{}", named.name);
        let operand = |name: &str, direction, element, tensor: usize| {
            let format = Format::Typed { element, channels: program.tensors[tensor].ranges.len() as u32 };
            Operand::new(name, direction, format, every_axis(card))
        };
        let mut operands = Vec::new();
        for ((port, window), &(from, halo)) in table.inputs.iter().zip(windows) {
            let key = format!("{key}.inputs.{port}.element");
            let element = element_of_window(&key, window.element.as_deref(), program, from, halo, card)?;
            operands.push(Operand { halo, ..operand(port, Direction::Input, element, from) });
        }
        let result = operand(&named.name, Direction::Output, named.element().expect("its type is stated"), tensor);

        keys.top = keys.top.or(keys.rust_crate.is_some().then(|| format!("{}_stage", named.name)));
        let (mut kernel, ports, for_synthesis) = VerilogKernel::read(&keys, &card.name, folder)?;
        let (result_port, lanes) = find_result(&ports, &result);
        let lanes = in_range(format!("{key}.lanes"), keys.lanes.unwrap_or(lanes), 1..=MAX_LANES)?;
        let ports_of = operands.iter().map(|window| window.name.clone()).chain([result_port]);
        let attachments = Vec::from_iter(ports_of.map(|port| Attachment { port, partition: None }));
        // On a bus this wide a window can come in every cycle, as it can among formulas.
        let mut own = Card { word_bytes: 1 << 16, operands: [operands, vec![result]].concat(), ..card.clone() };
        own.operands.iter().try_for_each(|operand| window::check_width(&key, operand, lanes))?;
        window::connect(&mut kernel, ports, &mut own, &attachments, lanes)?;
        kernel.gather_data(for_synthesis, &format!("{}_{}", card.name, kernel.top));
        let latency = window::settle_latency(&mut kernel, &own, lanes, keys.latency)?;

        for ((axis, own), sampling) in card.axes.iter_mut().zip(&own.axes).zip(&named.samplings) {
            // The driver counts in steps, each of which has several of the stage's elements.
            let step_bits = bits_for(u64::from(sampling.scale()) - 1);
            let in_steps = |port: PositionPort| PositionPort {
                bits: port.bits.saturating_sub(step_bits).max(1),
                lanes: Some(1),
                ..port
            };
            let ports = axis.position_port.into_iter().chain(own.position_port.map(in_steps));
            axis.position_port = ports.min_by_key(|port| (port.bits, !port.is_signed));
        }
        let windows =
            windows.iter().zip(&own.operands).map(|(&(from, halo), window)| (from, halo, window.format.scalar()));
        Ok(Self { tensor, kernel, lanes, latency, windows: windows.collect() })
    }

    pub(super) fn takes_param(&self, param: usize) -> bool {
        self.kernel.wiring.port(Role::Param(param)).is_some()
    }

    /// What tells it from any other stage, if it has sources for synthesis.
    pub(super) fn identity(&self) -> Option<String> {
        let windows =
            self.windows.iter().map(|(from, halo, element)| (from, *halo.before, *halo.after, element.name()));
        Some(format!("{:?} {} {:?}", self.kernel.hash(&[])?, self.lanes, Vec::from_iter(windows)))
    }
}

/// Unless it is `stated`, an operand keeps its own, and a stage gets the smallest that holds it.
fn element_of_window(
    key: &str,
    stated: Option<&str>,
    program: &Program,
    from: usize,
    halo: Halo,
    card: &Card,
) -> Result<Element, Invalid> {
    let tensor = &program.tensors[from];
    let border = match tensor.border {
        Border::Constant(value) => Some(Range::only(value)),
        Border::Param(param) => Some(Range::of_element(card.params[param].element)),
        Border::Edge | Border::Reflect => None,
    };
    let ranges = tensor.ranges.iter().copied().chain(border.filter(|_| !halo.is_zero()));
    let range = ranges.reduce(Range::hull).expect("a tensor has a channel");
    let of_operand =
        card.operands.iter().find(|operand| operand.name == tensor.name).map(|operand| operand.format.scalar());
    let element = stated.map(|name| integer(key, name)).transpose()?.or(of_operand).or(range.element());
    element.filter(|&element| Range::of_element(element).contains(range)).ok_or_else(|| {
        let holder = element.map_or("any element", Element::name);
        Invalid::new(key, format!("`{}` is {range} with its border, which {holder} cannot hold", tensor.name))
    })
}

/// What the name of the result's port starts with, and the lanes that its width tells. A module that was written as a
/// whole kernel has named it after an output, so the only such port will do too.
fn find_result(ports: &[Port], result: &Operand) -> (String, u32) {
    let named =
        ports.iter().filter_map(|port| Some((port.name.replace('$', "_").strip_suffix("_result")?.to_owned(), port)));
    let mut results = Vec::from_iter(named.filter(|(_, port)| !port.is_input));
    if results.len() > 1 {
        results.retain(|(name, _)| *name == result.name);
    }
    let element_bits = 8 * result.format.element_bytes().unwrap_or(1) as u32;
    results.pop().map_or((result.name.clone(), 1), |(name, port)| (name, (port.bits / element_bits).max(1)))
}
