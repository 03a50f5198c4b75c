//! A kernel that is written as formulas, and the `[stage.NAME]` tables.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_eda::Sources;
use tilewright_formula::{Border, Declarations, Declared, Program};
use tilewright_model::{Card, Direction, Element, Fill, Format, MAX_HALO, Number, Operand, OperandAxis, Padding};

use super::table::KernelTable;
use crate::error::{Invalid, in_range, list};
use crate::operand::key_of;
use crate::param::{Value, check_params_are_used};

const MAX_LANES: u32 = 64;
/// The operations of all lanes together. More would fit no FPGA, and take minutes to generate.
const MAX_OPERATIONS: usize = 200_000;

/// A kernel that is written as formulas.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FormulaKernel {
    /// What it computes. Its outputs are the card's, in their order.
    pub program: Program,
    /// The elements of a row that it takes a cycle.
    pub lanes: u32,
    /// The file that holds the formulas, unless the design file does.
    pub file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StageTable {
    padding: Option<Padding>,
    value: Option<Value>,
}

impl FormulaKernel {
    /// There is none if `table` has no formulas. It gives the inputs of `card` their halo.
    pub(crate) fn read(
        table: &KernelTable,
        stages: &IndexMap<String, StageTable>,
        card: &mut Card,
        folder: &Path,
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
            (None, None) if stages.is_empty() => return Ok(None),
            (None, None) => return Err(Invalid::new("stage", "only a kernel with formulas has stages")),
        };
        table.check_keys_of_formulas()?;
        let lanes = in_range("kernel.lanes", table.lanes.unwrap_or(1), 1..=MAX_LANES)?;
        let program = Program::parse(&text, &declarations(card, stages)?).map_err(|error| Invalid::new(key, error))?;

        let needed = program.needed_tensors();
        if let Some((_, input)) = card.operands_going(Direction::Input).find(|(input, _)| !needed.contains(input)) {
            return Err(Invalid::new(key_of(input), "it would have no effect: no output depends on it"));
        }
        check_params_are_used(card, |param| program.uses_param(param))?;
        let operations = needed.iter().map(|&stage| program.operations(stage).count()).sum::<usize>();
        if operations * lanes as usize > MAX_OPERATIONS {
            let problem = format!(
                "{lanes} lanes of {operations} operations each are more than {MAX_OPERATIONS}, which is the limit"
            );
            return Err(Invalid::new("kernel.lanes", problem));
        }

        let borders = Vec::from_iter(program.tensors.iter().map(|tensor| tensor.border));
        card.kernel_hash =
            Some(Sources::default().hash(&format!("{} {lanes} {borders:?}", Vec::from_iter(text.lines()).join("\n"))));
        card.needs_extent = true;
        let kernel = Self { program, lanes, file };
        kernel.set_halos(card)?;
        Ok(Some(kernel))
    }

    /// The kernel mirrors by itself, as it must for its stages, so the importer only ever pads with the constant.
    fn set_halos(&self, card: &mut Card) -> Result<(), Invalid> {
        let halo = self.program.halo();
        if halo.widest() > MAX_HALO {
            let problem =
                format!("together the stages read {} elements away, and the limit is {MAX_HALO}", halo.widest());
            return Err(Invalid::new("kernel.formulas", problem));
        }
        for input in card.operands.iter_mut().filter(|operand| operand.direction == Direction::Input) {
            (input.halo, input.padding) = (halo, Padding::Constant);
        }
        Ok(())
    }

    /// The names of the stages that are no outputs.
    pub fn inner_stages(&self) -> impl Iterator<Item = &str> {
        let stages = self.program.tensors.iter().enumerate().filter(|(_, tensor)| !tensor.values.is_empty());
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
        card.operands.push(Operand {
            name: name.into(),
            direction: Direction::Output,
            format: Format::Typed { element, channels: stage.ranges.len() as u32 },
            axes: (0..card.rank()).map(|axis| OperandAxis { axis, scale: 1 }).collect(),
            halo: Default::default(),
            padding: Padding::Constant,
            fill: None,
        });
        self.program.outputs.push(index);
        self.set_halos(card)
    }
}

fn declarations(card: &Card, stages: &IndexMap<String, StageTable>) -> Result<Declarations, Invalid> {
    if let Some(param) = card.params.iter().find(|param| param.element.is_float()) {
        return Err(Invalid::new(
            format!("param.{}.type", param.name),
            "formulas have no floating point; scale it to an integer",
        ));
    }
    let mut declarations = Declarations {
        axes: card.axes.iter().map(|axis| axis.name.clone()).collect(),
        params: card.params.iter().map(|param| (param.name.clone(), param.element)).collect(),
        size_bits: card.size_bits,
        ..Declarations::default()
    };
    for operand in &card.operands {
        let declared = declared(card, operand)?;
        match operand.direction {
            Direction::Input => {
                let value = constant(operand.fill, declared.element);
                declarations.inputs.push((declared, border(&key_of(operand), operand.padding, value)?));
            }
            Direction::Output => declarations.outputs.push(declared),
        }
    }
    let Some(first) =
        card.operands.first().filter(|_| !declarations.inputs.is_empty() && !declarations.outputs.is_empty())
    else {
        return Err(Invalid::new("kernel.formulas", "formulas need an input, whose size is the job's, and an output"));
    };
    for (name, stage) in stages {
        let key = format!("stage.{name}");
        let value = match &stage.value {
            None => constant(first.fill, first.format.scalar()),
            Some(Value::Param(param)) => {
                let index = card.params.iter().position(|own| own.name == *param);
                Border::Param(
                    index.ok_or_else(|| Invalid::new(format!("{key}.value"), format!("{param:?} is no parameter")))?,
                )
            }
            Some(value) => constant(Some(value.fill(format!("{key}.value"), Element::I64, &[])?), Element::I64),
        };
        declarations.borders.insert(name.clone(), border(&key, stage.padding.unwrap_or(first.padding), value)?);
    }
    Ok(declarations)
}

fn declared(card: &Card, operand: &Operand) -> Result<Declared, Invalid> {
    let refuse = |field: &str, problem: &str| Err(Invalid::new(format!("{}.{field}", key_of(operand)), problem));
    match operand.format {
        _ if !operand.halo.is_zero() => refuse("halo", "it follows from the formulas; leave it out"),
        _ if !operand.axes.iter().map(|own| (own.axis, own.scale)).eq((0..card.rank()).map(|axis| (axis, 1))) => {
            refuse("axes", "with formulas, an operand has every axis in order, and no scale")
        }
        _ if operand.direction == Direction::Output && operand.fill.is_some() => {
            refuse("init", "a formula defines every element; leave it out")
        }
        Format::Typed { element, channels } if !element.is_float() => {
            Ok(Declared { name: operand.name.clone(), element, channels: channels as usize })
        }
        _ => refuse("element", "formulas compute with integers, and have no floating point"),
    }
}

fn constant(fill: Option<Fill>, element: Element) -> Border {
    match fill.unwrap_or(Fill::Bits(0)) {
        Fill::Param(param) => Border::Param(param),
        Fill::Bits(bits) => match element.decode(bits) {
            Number::Whole(value) => Border::Constant(value),
            Number::Real(_) => unreachable!("the element is an integer"),
        },
    }
}

fn border(key: &str, padding: Padding, constant: Border) -> Result<Border, Invalid> {
    match padding {
        Padding::Constant => Ok(constant),
        Padding::Edge => Ok(Border::Edge),
        Padding::Reflect => Ok(Border::Reflect),
        Padding::None => Err(Invalid::new(
            format!("{key}.padding"),
            "with formulas, all tensors have one size, so it cannot be \"none\"",
        )),
    }
}
