//! The `[input.NAME]` and `[output.NAME]` tables.

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_model::{
    Axis, Card, Direction, Format, Halo, MAX_BUFFER_BYTES, MAX_HALO, MAX_INPUTS, MAX_OPERAND_RANK, MAX_OUTPUTS,
    MAX_RANK, Operand, OperandAxis, Padding, Param,
};

use crate::error::{Invalid, in_range};
use crate::names;
use crate::param::{self, Value};
use crate::tiling::find_axis;

pub(crate) const MAX_CHANNELS: u32 = 1024;
const MAX_TABLE_ENTRIES: u64 = 1 << 16;
const MAX_SCALE: u32 = 1024;
const MAX_BANKS: u32 = 256;
/// A halo without names is ambiguous past x, y and z: the other axes are mostly batches.
const MAX_BARE_HALO_RANK: usize = 3;

/// How a kernel knows an operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// What the names of its ports start with.
    pub port: String,
    /// How an `hls` array is split.
    pub partition: Option<Partition>,
}

/// A cyclic partition of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    /// The operand's own axis that is split.
    pub own: usize,
    /// Into how many arrays.
    pub banks: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OperandTable {
    element: String,
    channels: Option<u32>,
    buffer_bytes: Option<u32>,
    shape: Option<Vec<u32>>,
    axes: Option<Vec<String>>,
    #[serde(default)]
    scale: IndexMap<String, u32>,
    halo: Option<HaloValue>,
    padding: Option<Padding>,
    value: Option<Value>,
    init: Option<Value>,
    port: Option<String>,
    #[serde(default)]
    partition: IndexMap<String, u32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a width such as 1, or a table such as { x = 2, y = [0, 1] }")]
pub(crate) enum HaloValue {
    Everywhere(u32),
    ByAxis(IndexMap<String, Sides>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
pub(crate) enum Sides {
    Both(u32),
    Each([u32; 2]),
}

/// The key of an operand's table.
pub(crate) fn key_of(operand: &Operand) -> String {
    format!("{}.{}", operand.direction.name(), operand.name)
}

pub(crate) fn check_all(
    tables: [(Direction, IndexMap<String, OperandTable>); 2],
    axes: &[Axis],
    params: &[Param],
) -> Result<(Vec<Operand>, Vec<Attachment>), Invalid> {
    let (mut operands, mut attachments): (Vec<Operand>, _) = (Vec::new(), Vec::new());
    for (direction, mut tables) in tables {
        let limit = if direction == Direction::Input { MAX_INPUTS } else { MAX_OUTPUTS };
        if tables.len() > limit {
            return Err(Invalid::new(direction.name(), format!("there are {}; the limit is {limit}", tables.len())));
        }
        // Formulas count the other inputs from 0.
        tables.sort_by_cached_key(|_, table| table.shape.is_some());
        for (name, table) in tables {
            names::check(direction.name(), &name)?;
            let key = format!("{}.{name}", direction.name());
            if operands.iter().any(|operand| operand.name == name) {
                return Err(Invalid::new(key, "an input has the same name"));
            }
            let operand = table.operand(&key, name, direction, axes, params)?;
            attachments.push(table.attachment(&key, &operand, axes)?);
            operands.push(operand);
        }
    }
    if operands.is_empty() {
        return Err(Invalid::new("input", "the design has no input and no output; add a table such as [input.src]"));
    }
    match (0..axes.len()).find(|&axis| operands.iter().all(|operand| operand.own_axis(axis).is_none())) {
        Some(axis) => Err(Invalid::new(
            format!("tiling.tile.{}", axes[axis].name),
            "no operand has this axis, so nothing gives it a size",
        )),
        None => Ok((operands, attachments)),
    }
}

fn find_own(key: &str, name: &str, own_axes: &[OperandAxis], axes: &[Axis]) -> Result<usize, Invalid> {
    find_axis(key, name, own_axes.iter().map(|own| &axes[own.axis]))
}

impl OperandTable {
    fn operand(
        &self,
        key: &str,
        name: String,
        direction: Direction,
        axes: &[Axis],
        params: &[Param],
    ) -> Result<Operand, Invalid> {
        if let Some(shape) = &self.shape {
            return self.table(key, name, direction, shape);
        }
        let (fill_key, fill) = match direction {
            Direction::Input if self.init.is_some() => {
                return Err(Invalid::new(format!("{key}.init"), "only an output has it; an input has a value"));
            }
            Direction::Output if self.halo.is_some() || self.padding.is_some() || self.value.is_some() => {
                return Err(Invalid::new(key, "only an input has a halo, padding and a value"));
            }
            Direction::Input => ("value", &self.value),
            Direction::Output => ("init", &self.init),
        };
        let (format, own_axes) = (self.format(key)?, self.axes(key, axes)?);
        let fill =
            fill.as_ref().map(|value| value.fill(format!("{key}.{fill_key}"), format.scalar(), params)).transpose()?;
        let halo = halo(self.halo.as_ref(), &format!("{key}.halo"), &own_axes, axes)?;
        Ok(Operand {
            halo,
            padding: self.padding.unwrap_or_default(),
            fill,
            ..Operand::new(name, direction, format, own_axes)
        })
    }

    fn table(&self, key: &str, name: String, direction: Direction, shape: &[u32]) -> Result<Operand, Invalid> {
        let refuse = |problem: &str| Err(Invalid::new(format!("{key}.shape"), problem));
        let has_layout = self.channels.or(self.buffer_bytes).is_some() || self.axes.is_some() || !self.scale.is_empty();
        let has_border = self.halo.is_some() || self.padding.is_some() || self.value.is_some() || self.init.is_some();
        if direction == Direction::Output || has_layout || has_border {
            return refuse("it makes a table, which is an input with no other key than element");
        }
        let entries = shape.iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul);
        if !(1..=MAX_RANK).contains(&shape.len()) || !(1..=MAX_TABLE_ENTRIES).contains(&entries) {
            return refuse(&format!("a table has 1 to {MAX_RANK} axes, and 1 to {MAX_TABLE_ENTRIES} entries"));
        }
        let element = param::element(format!("{key}.element"), &self.element)?;
        let format = Format::Typed { element, channels: entries as u32 };
        Ok(Operand { table: Some(shape.into()), ..Operand::new(name, direction, format, Vec::new()) })
    }

    fn format(&self, key: &str) -> Result<Format, Invalid> {
        let invalid = |field, problem: &str| Err(Invalid::new(format!("{key}.{field}"), problem));
        match (self.element.as_str(), self.buffer_bytes, self.channels) {
            ("bytes", None, _) => invalid("element", "\"bytes\" needs buffer_bytes, the size of each buffer"),
            ("bytes", _, Some(_)) => {
                invalid("channels", "with element = \"bytes\", each job gives the size of an element")
            }
            ("bytes", Some(buffer_bytes), None) => Ok(Format::Raw { buffer_bytes }),
            (_, Some(_), _) => invalid("buffer_bytes", "it needs element = \"bytes\"; the tile sizes a typed buffer"),
            (name, None, channels) => Ok(Format::Typed {
                element: param::element(format!("{key}.element"), name)?,
                channels: in_range(format!("{key}.channels"), channels.unwrap_or(1), 1..=MAX_CHANNELS)?,
            }),
        }
    }

    fn axes(&self, key: &str, axes: &[Axis]) -> Result<Vec<OperandAxis>, Invalid> {
        let axes_key = format!("{key}.axes");
        let followed: Vec<_> = match &self.axes {
            None => (0..axes.len()).collect(),
            Some(names) => {
                names.iter().map(|name| find_axis(&axes_key, name, axes.iter())).collect::<Result<_, _>>()?
            }
        };
        if followed.len() > MAX_OPERAND_RANK {
            return Err(Invalid::new(
                axes_key,
                format!("it has {} axes, and the limit for an operand is {MAX_OPERAND_RANK}", followed.len()),
            ));
        }
        if let Some(&axis) = followed.iter().find(|&axis| followed.iter().filter(|&other| other == axis).count() > 1) {
            return Err(Invalid::new(axes_key, format!("{:?} is named twice", axes[axis].name)));
        }
        let mut own_axes = Vec::from_iter(followed.into_iter().map(|axis| OperandAxis { axis, scale: 1 }));
        for (name, &scale) in &self.scale {
            let own = find_own(&format!("{key}.scale"), name, &own_axes, axes)?;
            own_axes[own].scale = in_range(format!("{key}.scale.{name}"), scale, 1..=MAX_SCALE)?;
        }
        Ok(own_axes)
    }

    fn attachment(&self, key: &str, operand: &Operand, axes: &[Axis]) -> Result<Attachment, Invalid> {
        let port = self.port.clone().unwrap_or_else(|| operand.name.clone());
        names::check(format!("{key}.port"), &port)?;
        let key = format!("{key}.partition");
        let partition = match Vec::from_iter(&self.partition)[..] {
            [] => None,
            [(name, &banks)] => Some(Partition {
                own: find_own(&key, name, &operand.axes, axes)?,
                banks: in_range(&key, banks, 2..=MAX_BANKS)?,
            }),
            _ => return Err(Invalid::new(key, "an array can be partitioned on one axis only")),
        };
        Ok(Attachment { port, partition })
    }
}

pub(crate) fn halo(
    given: Option<&HaloValue>,
    key: &str,
    own_axes: &[OperandAxis],
    axes: &[Axis],
) -> Result<Halo, Invalid> {
    let mut halo = Halo::default();
    match given {
        None | Some(HaloValue::Everywhere(0)) => {}
        Some(HaloValue::Everywhere(_)) if own_axes.is_empty() => {
            return Err(Invalid::new(key, "a scalar has no halo"));
        }
        Some(HaloValue::Everywhere(width)) if own_axes.len() > MAX_BARE_HALO_RANK => {
            let first = &axes[own_axes[0].axis].name;
            return Err(Invalid::new(
                key,
                format!("with {} axes, name those that have a halo: {{ {first} = {width} }}", own_axes.len()),
            ));
        }
        Some(HaloValue::Everywhere(width)) => halo = Halo::uniform(own_axes.len(), *width),
        Some(HaloValue::ByAxis(by_axis)) => {
            for (name, &sides) in by_axis {
                let own = find_own(key, name, own_axes, axes)?;
                [halo.before[own], halo.after[own]] = match sides {
                    Sides::Both(width) => [width; 2],
                    Sides::Each(sides) => sides,
                };
            }
        }
    }
    in_range(key, halo.widest(), 0..=MAX_HALO)?;
    Ok(halo)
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
        if bytes > u64::from(MAX_BUFFER_BYTES) {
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
