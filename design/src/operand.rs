//! The `[input.NAME]` and `[output.NAME]` tables.

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_model::{
    Axis, Card, Direction, Element, Format, Halo, MAX_BUFFER_BYTES, MAX_HALO, MAX_INPUTS, MAX_OUTPUTS, Operand,
};

use crate::error::{Invalid, in_range, list};
use crate::names;

const MAX_CHANNELS: u32 = 1024;
/// A halo without names is ambiguous past x, y and z: the other axes are mostly batches.
const MAX_BARE_HALO_RANK: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OperandTable {
    element: String,
    channels: Option<u32>,
    buffer_bytes: Option<u32>,
    halo: Option<HaloValue>,
    padding: Option<Padding>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a width such as 1, or a table such as { x = 2, y = [0, 1] }")]
enum HaloValue {
    Everywhere(u32),
    ByAxis(IndexMap<String, Sides>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
enum Sides {
    Both(u32),
    Each([u32; 2]),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Padding {
    Constant,
}

/// The key of an operand's table.
pub(crate) fn key_of(operand: &Operand) -> String {
    format!("{}.{}", operand.direction.name(), operand.name)
}

pub(crate) fn check_all(
    tables: [(Direction, IndexMap<String, OperandTable>); 2],
    axes: &[Axis],
) -> Result<Vec<Operand>, Invalid> {
    let mut operands: Vec<Operand> = Vec::new();
    for (direction, tables) in tables {
        let limit = if direction == Direction::Input { MAX_INPUTS } else { MAX_OUTPUTS };
        if tables.len() > limit {
            return Err(Invalid::new(direction.name(), format!("there are {}; the limit is {limit}", tables.len())));
        }
        for (name, table) in tables {
            names::check(direction.name(), &name)?;
            let key = format!("{}.{name}", direction.name());
            if operands.iter().any(|operand| operand.name == name) {
                return Err(Invalid::new(key, "an input has the same name"));
            }
            operands.push(Operand {
                name,
                direction,
                format: table.format(&key)?,
                halo: table.halo(&key, direction, axes)?,
            });
        }
    }
    if operands.is_empty() {
        return Err(Invalid::new("input", "the design has no input and no output; add a table such as [input.src]"));
    }
    Ok(operands)
}

impl OperandTable {
    fn format(&self, key: &str) -> Result<Format, Invalid> {
        let invalid = |field, problem: &str| Err(Invalid::new(format!("{key}.{field}"), problem));
        match (self.element.as_str(), self.buffer_bytes, self.channels) {
            ("bytes", None, _) => invalid("element", "\"bytes\" needs buffer_bytes, the size of each buffer"),
            ("bytes", _, Some(_)) => {
                invalid("channels", "with element = \"bytes\", each job gives the size of an element")
            }
            ("bytes", Some(buffer_bytes), None) => Ok(Format::Raw { buffer_bytes }),
            (name, buffer_bytes, channels) => match Element::from_name(name) {
                None => {
                    invalid("element", &format!("{name:?} is none of {}, bytes", list(Element::ALL.map(Element::name))))
                }
                Some(_) if buffer_bytes.is_some() => {
                    invalid("buffer_bytes", "it needs element = \"bytes\"; the tile sizes a typed buffer")
                }
                Some(element) => Ok(Format::Typed {
                    element,
                    channels: in_range(format!("{key}.channels"), channels.unwrap_or(1), 1..=MAX_CHANNELS)?,
                }),
            },
        }
    }

    fn halo(&self, key: &str, direction: Direction, axes: &[Axis]) -> Result<Halo, Invalid> {
        if direction == Direction::Output && (self.halo.is_some() || self.padding.is_some()) {
            return Err(Invalid::new(key, "only an input has a halo and padding"));
        }
        let key = format!("{key}.halo");
        let mut halo = Halo::default();
        match &self.halo {
            None | Some(HaloValue::Everywhere(0)) => {}
            Some(HaloValue::Everywhere(width)) if axes.len() > MAX_BARE_HALO_RANK => {
                return Err(Invalid::new(
                    key,
                    format!("with {} axes, name those that have a halo: {{ {} = {width} }}", axes.len(), axes[0].name),
                ));
            }
            Some(HaloValue::Everywhere(width)) => halo = Halo::uniform(axes.len(), *width),
            Some(HaloValue::ByAxis(by_axis)) => {
                for (name, &sides) in by_axis {
                    let axis = axes.iter().position(|axis| axis.name == *name).ok_or_else(|| {
                        Invalid::new(
                            &key,
                            format!(
                                "{name:?} is none of the axes {}",
                                list(axes.iter().map(|axis| axis.name.as_str()))
                            ),
                        )
                    })?;
                    [halo.before[axis], halo.after[axis]] = match sides {
                        Sides::Both(width) => [width; 2],
                        Sides::Each(sides) => sides,
                    };
                }
            }
        }
        in_range(key, halo.widest(), 0..=MAX_HALO)?;
        Ok(halo)
    }
}

pub(crate) fn check_buffers(card: &Card) -> Result<(), Invalid> {
    for operand in &card.operands {
        let key = key_of(operand);
        if let Format::Raw { buffer_bytes } = operand.format {
            let key = format!("{key}.buffer_bytes");
            if in_range(&key, buffer_bytes, card.word_bytes..=MAX_BUFFER_BYTES)? % card.word_bytes != 0 {
                return Err(Invalid::new(
                    key,
                    format!("{buffer_bytes} is not a multiple of the bus's {} bytes", card.word_bytes),
                ));
            }
        }
        let bytes = card.buffer_words(operand).saturating_mul(card.word_bytes.into());
        if bytes > MAX_BUFFER_BYTES.into() {
            return Err(Invalid::new(
                "tiling.tile",
                format!(
                    "a tile of {key} takes {bytes} bytes, too large for a buffer, whose limit is {MAX_BUFFER_BYTES}"
                ),
            ));
        }
    }
    Ok(())
}
