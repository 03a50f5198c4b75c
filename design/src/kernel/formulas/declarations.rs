//! What the rest of the design file tells the formulas.

use indexmap::IndexMap;
use tilewright_formula::{Border, Declarations, Declared, Table};
use tilewright_model::{Card, Direction, Element, Fill, Format, Number, Operand, Padding};

use super::stage_table::StageTable;
use crate::error::Invalid;
use crate::operand::key_of;
use crate::param::Value;

pub(super) fn declarations(card: &Card, stages: &IndexMap<String, StageTable>) -> Result<Declarations, Invalid> {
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
        let declared = declared(operand)?;
        match (operand.direction, operand.table.clone()) {
            (_, Some(shape)) => {
                declarations.tables.push(Table { name: declared.name, element: declared.element, shape })
            }
            (Direction::Input, None) => {
                let value = constant(operand.fill, declared.element);
                declarations.inputs.push((declared, border(&key_of(operand), operand.padding, value)?));
            }
            (Direction::Output, None) => declarations.outputs.push(declared),
        }
    }
    let Some(first) =
        card.operands.first().filter(|_| !declarations.inputs.is_empty() && !declarations.outputs.is_empty())
    else {
        return Err(Invalid::new(
            "kernel.formulas",
            "formulas need an output, and an input that is not a table, whose size is the job's",
        ));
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
        declarations.externals.extend(stage.external(name, card)?);
        declarations.borders.insert(name.clone(), border(&key, stage.padding.unwrap_or(first.padding), value)?);
    }
    Ok(declarations)
}

fn declared(operand: &Operand) -> Result<Declared, Invalid> {
    let refuse = |field: &str, problem: &str| Err(Invalid::new(format!("{}.{field}", key_of(operand)), problem));
    match operand.format {
        _ if !operand.halo.is_zero() => refuse("halo", "it follows from the formulas; leave it out"),
        _ if operand.axes.iter().any(|own| own.scale != 1) => {
            refuse("scale", "it follows from the formulas; leave it out")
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
            "with formulas, a read leaves a tensor's size as it is, so it cannot be \"none\"",
        )),
    }
}
