//! The `[tiling]` table.

use std::cmp::Reverse;
use std::fmt::Display;

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_model::{Axis, Card, Direction, MAX_BUFFER_BYTES, MAX_RANK, Order, Scheme, Shape};
use toml_edit::{Array, DocumentMut, Item, TomlError, Value};

use crate::error::{Invalid, in_range, list};
use crate::names;

/// The choices of `[tiling]` that change a job's speed and not its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The tile.
    pub tile: Shape,
    /// The scheme.
    pub scheme: Scheme,
    /// The loop order.
    pub order: Order,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TilingTable {
    #[serde(default)]
    pub scheme: Scheme,
    tile: IndexMap<String, u32>,
    order: Option<Vec<String>>,
    #[serde(default)]
    multiple: IndexMap<String, u32>,
    #[serde(default)]
    fixed: Vec<String>,
    #[serde(default)]
    whole: Vec<String>,
    pub reuse_halos: Option<bool>,
}

/// The index of `name` among `axes`.
pub(crate) fn find_axis<'a>(
    key: impl Display,
    name: &str,
    axes: impl Iterator<Item = &'a Axis> + Clone,
) -> Result<usize, Invalid> {
    let names = axes.map(|axis| axis.name.as_str());
    names
        .clone()
        .position(|axis| axis == name)
        .ok_or_else(|| Invalid::new(key, format!("{name:?} is none of the axes {}", list(names))))
}

impl TilingTable {
    pub fn axes(&self) -> Result<Vec<Axis>, Invalid> {
        if !(1..=MAX_RANK).contains(&self.tile.len()) {
            return Err(Invalid::new(
                "tiling.tile",
                format!("it has {} axes; a design has 1 to {MAX_RANK}", self.tile.len()),
            ));
        }
        let mut axes = Vec::new();
        for (name, &tile) in &self.tile {
            names::check("tiling.tile", name)?;
            axes.push(Axis::new(name, in_range(format!("tiling.tile.{name}"), tile, 1..=MAX_BUFFER_BYTES)?));
        }
        for name in &self.fixed {
            let axis = find_axis("tiling.fixed", name, axes.iter())?;
            axes[axis].is_fixed = true;
        }
        for name in &self.whole {
            let axis = find_axis("tiling.whole", name, axes.iter())?;
            axes[axis].is_whole = true;
        }
        for (name, &multiple) in &self.multiple {
            let axis = find_axis("tiling.multiple", name, axes.iter())?;
            if !axes[axis].tile.is_multiple_of(multiple) {
                return Err(Invalid::new(
                    format!("tiling.multiple.{name}"),
                    format!("the tile of {} is no multiple of {multiple}", axes[axis].tile),
                ));
            }
            axes[axis].multiple = multiple;
        }
        Ok(axes)
    }

    /// By default the axes along which outputs accumulate are innermost, and the rest follow the file.
    pub fn order(&self, card: &Card) -> Result<Order, Invalid> {
        let mut axes = Vec::from_iter(0..card.rank());
        let outputs = card.operands_going(Direction::Output);
        axes.sort_by_key(|&axis| {
            Reverse(
                outputs.clone().filter(|(_, output)| card.accumulated_axes(output).any(|along| along == axis)).count(),
            )
        });
        if let Some(names) = &self.order {
            axes =
                names.iter().map(|name| find_axis("tiling.order", name, card.axes.iter())).collect::<Result<_, _>>()?;
        }
        let order = Order::new(&axes).filter(|_| axes.len() == card.rank()).ok_or_else(|| {
            let (given, known) =
                (self.order.as_deref().unwrap_or_default(), list(self.tile.keys().map(String::as_str)));
            Invalid::new("tiling.order", format!("{given:?} does not name each of the axes {known} once"))
        })?;
        check_order(card, order)
    }
}

impl Tiling {
    /// `keeps_tile_on` tells the axes on which the kernel takes no other tile.
    pub(crate) fn applied_to(self, card: &Card, keeps_tile_on: impl Fn(usize) -> bool) -> Result<Card, Invalid> {
        let mut card = Card { scheme: self.scheme, order: check_order(card, self.order)?, ..card.clone() };
        for (index, axis) in card.axes.iter_mut().enumerate().filter(|(index, axis)| axis.tile != self.tile[*index]) {
            let key = format!("tiling.tile.{}", axis.name);
            axis.tile = in_range(&key, self.tile[index], 1..=MAX_BUFFER_BYTES)?;
            if keeps_tile_on(index) || !axis.tile.is_multiple_of(axis.multiple) {
                return Err(Invalid::new(key, format!("the kernel takes no tile of {}", axis.tile)));
            }
        }
        check_scheme(&card).map(|()| card)
    }

    /// The design file `text`, whose card is `card`, with this tiling. Only the values that differ are touched.
    pub fn written_into(self, text: &str, card: &Card) -> Result<String, TomlError> {
        let mut file: DocumentMut = text.parse()?;
        let table = &mut file["tiling"];
        for (axis, size) in card.axes.iter().zip(*self.tile).filter(|(axis, size)| axis.tile != *size) {
            set(&mut table["tile"][&axis.name], i64::from(size).into());
        }
        if self.scheme != card.scheme || table.get("scheme").is_some() {
            set(&mut table["scheme"], self.scheme.name().into());
        }
        if self.order != card.order {
            let names = self.order.axes().take(card.rank()).map(|axis| card.axes[axis].name.as_str());
            set(&mut table["order"], Array::from_iter(names).into());
        }
        let edited = file.to_string();
        Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
    }
}

/// Keeps the spaces and the comment around the old value.
fn set(item: &mut Item, mut value: Value) {
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = value.into();
}

fn check_order(card: &Card, order: Order) -> Result<Order, Invalid> {
    let Some((output, axis)) = card.interrupted_output(order) else { return Ok(order) };
    let (output, axis) = (&output.name, &card.axes[axis].name);
    let problem = format!("`{output}` accumulates along {axis}, so {axis} must come before the axes of `{output}`");
    Err(Invalid::new("tiling.order", problem))
}

pub(crate) fn check_scheme(card: &Card) -> Result<(), Invalid> {
    if card.scheme == Scheme::Simplex && card.simplex_pair().is_none() {
        let problem = "simplex rotates buffers between an input and an output that use every axis, and there is no such pair; use double";
        return Err(Invalid::new("tiling.scheme", problem));
    }
    Ok(())
}
