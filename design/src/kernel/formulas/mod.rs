//! A kernel that is written as formulas.

mod declarations;
mod simulation;
mod stage_table;
mod verilog;

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use tilewright_eda::Sources;
use tilewright_formula::{Program, Source, Tensor};
use tilewright_model::{Card, Direction, Format, Halo, MAX_HALO, Operand, OperandAxis, Padding, PerAxis};

use self::declarations::declarations;
pub(crate) use self::stage_table::StageTable;
pub use self::verilog::VerilogStage;
use super::sources::Reading;
use super::table::KernelTable;
use crate::error::{Invalid, in_range, list};
use crate::operand::key_of;
use crate::param::check_params_are_used;

const MAX_LANES: u32 = 64;
/// The operations of all lanes together. More would fit no FPGA, and take minutes to generate.
const MAX_OPERATIONS: usize = 200_000;

/// A kernel that is written as formulas.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FormulaKernel {
    /// What it computes. Its inputs, tables and outputs are the card's, in their order.
    pub program: Program,
    /// The elements of a row of the finest tensor that it takes a cycle.
    pub lanes: u32,
    /// The stages in Verilog.
    pub verilog_stages: Vec<VerilogStage>,
    /// The file that holds the formulas, unless the design file does.
    pub file: Option<PathBuf>,
    /// All that its hash depends on, but for `lanes`. There is none if a stage has no sources for synthesis.
    identity: Option<String>,
}

impl FormulaKernel {
    /// There is none if `table` has no formulas. It gives the operands of `card` their scales and halos.
    pub(crate) fn read(
        table: &KernelTable,
        stages: &IndexMap<String, StageTable>,
        card: &mut Card,
        folder: &Path,
        reading: Reading,
    ) -> Result<Option<Self>, Invalid> {
        let file = table.formulas_file.as_ref().map(|file| folder.join(file));
        let (key, text) = match (&table.formulas, &file) {
            (Some(text), None) => ("kernel.formulas", text.clone()),
            (None, Some(path)) => {
                let unreadable = |cause| Invalid::new("kernel.formulas_file", format!("{}: {cause}", path.display()));
                ("kernel.formulas_file", fs::read_to_string(path).map_err(unreadable)?)
            }
            (Some(_), Some(_)) => {
                return Err(Invalid::new("kernel.formulas_file", "kernel.formulas is there too; give one of the two"));
            }
            (None, None) => return check_nothing_needs_formulas(stages, card).map(|()| None),
        };
        table.check_keys_of_formulas()?;
        let mut program =
            Program::parse(&text, &declarations(card, stages)?).map_err(|error| Invalid::new(key, error))?;
        let verilog_stages = match reading {
            Reading::Whole => verilog::read_all(stages, &mut program, card, folder)?,
            Reading::WithoutSources => Vec::new(),
        };
        check_inputs_are_used(card, &program)?;
        check_stated_axes(card, &program)?;
        check_params_are_used(card, |param| {
            let has_port = |stage: &VerilogStage| stage.takes_param(param);
            program.uses_param(param) || verilog_stages.iter().any(has_port) || reading == Reading::WithoutSources
        })?;

        let borders = Vec::from_iter(program.tensors.iter().map(|tensor| tensor.border));
        let hashes = verilog_stages.iter().map(VerilogStage::identity).collect::<Option<Vec<_>>>();
        let identity =
            hashes.map(|hashes| format!("{} {borders:?} {hashes:?}", Vec::from_iter(text.lines()).join("\n")));
        let mut kernel = Self { program, lanes: 1, verilog_stages, file, identity };
        kernel.set_lanes(table.lanes.unwrap_or(1), card)?;
        kernel.shape_operands(card)?;
        Ok(Some(kernel))
    }

    /// They are rounded up, so that every stage has a whole number.
    pub(crate) fn set_lanes(&mut self, lanes: u32, card: &mut Card) -> Result<(), Invalid> {
        let (program, least) = (&self.program, self.program.least_lanes());
        self.lanes = in_range("kernel.lanes", lanes, 1..=MAX_LANES)?.next_multiple_of(least);
        let operations =
            |stage: usize| program.operations(stage).count() * (self.lanes / program.tensors[stage].period(0)) as usize;
        let operations: usize = program.needed_tensors().into_iter().map(operations).sum();
        if operations > MAX_OPERATIONS || least > MAX_LANES {
            let problem = format!(
                "{} lanes take {operations} operations, and the limits are {MAX_LANES} and {MAX_OPERATIONS}",
                self.lanes
            );
            return Err(Invalid::new("kernel.lanes", problem));
        }
        card.kernel_hash =
            self.identity.as_ref().map(|identity| Sources::default().hash(&format!("{identity} {}", self.lanes)));
        Ok(())
    }

    /// The kernel mirrors by itself, as it must for its stages, so the importer only ever pads with the constant.
    fn shape_operands(&self, card: &mut Card) -> Result<(), Invalid> {
        let halo = self.program.halo();
        if halo.widest() > MAX_HALO {
            let problem =
                format!("together the stages read {} elements away, and the limit is {MAX_HALO}", halo.widest());
            return Err(Invalid::new("kernel.formulas", problem));
        }
        for operand in &mut card.operands {
            let Some(tensor) = self.program.tensors.iter().find(|tensor| tensor.name == operand.name) else { continue };
            operand.samplings = tensor.samplings.clone();
            let axes = tensor.samplings.iter().enumerate();
            operand.axes = axes.map(|(axis, sampling)| OperandAxis { axis, scale: sampling.scale() }).collect();
            if operand.direction == Direction::Input {
                let [before, after] =
                    [halo.before, halo.after].map(|side| PerAxis::from_fn(|axis| side[axis] / tensor.period(axis)));
                (operand.halo, operand.padding) = (Halo { before, after }, Padding::Constant);
            }
            operand.broadcast_axes = (0..operand.axes.len()).filter(|axis| !tensor.axes.contains(axis)).collect();
            if operand.is_broadcast(0) {
                (operand.axes[0].scale, operand.halo.before[0], operand.halo.after[0]) = (0, 0, 1);
            }
        }
        Ok(())
    }

    /// The stage in Verilog that makes `tensor`, if one does.
    pub fn verilog_stage(&self, tensor: usize) -> Option<&VerilogStage> {
        self.verilog_stages.iter().find(|stage| stage.tensor == tensor)
    }

    /// The names of the stages that are no outputs.
    pub fn inner_stages(&self) -> impl Iterator<Item = &str> {
        let stages = self.program.tensors.iter().enumerate().filter(|(_, tensor)| tensor.source != Source::Input);
        stages.filter(|(index, _)| !self.program.outputs.contains(index)).map(|(_, tensor)| tensor.name.as_str())
    }

    /// Makes the stage `name` one more output of `card`, in the smallest element that holds it.
    pub(crate) fn show(&mut self, name: &str, card: &mut Card) -> Result<(), Invalid> {
        let key = format!("stage.{name}");
        let index = self
            .program
            .tensors
            .iter()
            .position(|tensor| tensor.name == name)
            .filter(|_| self.inner_stages().any(|own| own == name));
        let index = index
            .ok_or_else(|| Invalid::new(&key, format!("it is none of the stages {}", list(self.inner_stages()))))?;
        let stage = &self.program.tensors[index];
        let element =
            stage.element().ok_or_else(|| Invalid::new(&key, "it has more than 64 bits, so no tensor can hold it"))?;
        if stage.axes.len() < card.rank() {
            return Err(Invalid::new(&key, "an output has every axis; define the stage on all of them to see it"));
        }
        let format = Format::Typed { element, channels: stage.ranges.len() as u32 };
        card.operands.push(Operand::new(name, Direction::Output, format, Vec::new()));
        self.program.outputs.push(index);
        self.shape_operands(card)
    }
}

fn check_nothing_needs_formulas(stages: &IndexMap<String, StageTable>, card: &Card) -> Result<(), Invalid> {
    match card.operands.iter().find(|operand| operand.is_table()) {
        _ if !stages.is_empty() => Err(Invalid::new("stage", "only a kernel with formulas has stages")),
        Some(table) => Err(Invalid::new(
            format!("{}.shape", key_of(table)),
            "only a kernel with formulas has tables; give the input an axis of its own, and list that in tiling.whole",
        )),
        None => Ok(()),
    }
}

fn check_stated_axes(card: &Card, program: &Program) -> Result<(), Invalid> {
    for operand in &card.operands {
        let stated = Vec::from_iter(operand.axes.iter().map(|own| own.axis));
        let differs = |tensor: &Tensor| tensor.name == operand.name && tensor.axes != stated;
        if !stated.iter().copied().eq(0..card.rank()) && program.tensors.iter().any(differs) {
            return Err(Invalid::new(
                format!("{}.axes", key_of(operand)),
                "they follow from the formulas; leave them out",
            ));
        }
    }
    Ok(())
}

fn check_inputs_are_used(card: &Card, program: &Program) -> Result<(), Invalid> {
    let (needed, first_table) = (program.needed_tensors(), card.tiled_operands(Direction::Input).count());
    let is_used = |input: usize| {
        input.checked_sub(first_table).map_or(needed.contains(&input), |table| program.uses_table(table))
    };
    match card.operands_going(Direction::Input).find(|&(input, _)| !is_used(input)) {
        Some((_, input)) => Err(Invalid::new(key_of(input), "it would have no effect: no output depends on it")),
        None => Ok(()),
    }
}
