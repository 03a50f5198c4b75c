//! The `[param.NAME]` tables, and numbers wherever a design file has them.

use std::fmt::Display;

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_model::{Card, Element, Fill, MAX_PARAMS, Number, Param};

use crate::error::{Invalid, list};
use crate::names;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ParamTable {
    r#type: String,
    default: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
pub(crate) enum Value {
    Whole(i64),
    Large(u64),
    Real(f64),
    Param(String),
}

impl Value {
    /// The value as one of `element`, or as one of `params` that has that type.
    pub fn fill(&self, key: impl Display, element: Element, params: &[Param]) -> Result<Fill, Invalid> {
        let number = match self {
            Self::Whole(whole) => Number::from(*whole),
            Self::Large(whole) => Number::from(*whole),
            Self::Real(real) => Number::from(*real),
            Self::Param(name) => {
                let param = params.iter().position(|param| param.name == *name && param.element == element);
                return param.map(Fill::Param).ok_or_else(|| {
                    Invalid::new(key, format!("{name:?} is neither a number nor a parameter of type {element}"))
                });
            }
        };
        element
            .encode(number)
            .map(Fill::Bits)
            .ok_or_else(|| Invalid::new(key, format!("{element} cannot hold {number}")))
    }
}

pub(crate) fn element(key: impl Display, name: &str) -> Result<Element, Invalid> {
    Element::from_name(name)
        .ok_or_else(|| Invalid::new(key, format!("{name:?} is none of {}", list(Element::ALL.map(Element::name)))))
}

pub(crate) fn check_all(tables: IndexMap<String, ParamTable>) -> Result<Vec<Param>, Invalid> {
    if tables.len() > MAX_PARAMS {
        return Err(Invalid::new("param", format!("there are {}; the limit is {MAX_PARAMS}", tables.len())));
    }
    let param = |(name, table): (String, ParamTable)| {
        names::check("param", &name)?;
        let element = element(format!("param.{name}.type"), &table.r#type)?;
        let default =
            match table.default.map(|value| value.fill(format!("param.{name}.default"), element, &[])).transpose()? {
                Some(Fill::Bits(bits)) => Some(bits),
                _ => None,
            };
        Ok(Param { name, element, default })
    };
    tables.into_iter().map(param).collect()
}

pub(crate) fn check_params_are_used(card: &Card, has_port: impl Fn(usize) -> bool) -> Result<(), Invalid> {
    let is_fill = |param| card.operands.iter().any(|operand| operand.fill == Some(Fill::Param(param)));
    match (0..card.params.len())
        .find(|&param| !has_port(param) && !is_fill(param))
        .map(|param| &card.params[param].name)
    {
        Some(name) => Err(Invalid::new(
            format!("param.{name}"),
            format!("it would have no effect: the kernel has no input `{name}`, and no value or init names it"),
        )),
        None => Ok(()),
    }
}
