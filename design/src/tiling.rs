//! The `[tiling]` table.

use std::cmp::Reverse;
use std::fmt::Display;

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_model::{Axis, Card, Direction, MAX_BUFFER_BYTES, MAX_RANK, Order, Scheme};

use crate::error::{Invalid, in_range, list};
use crate::names;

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
        match card.interrupted_output(order) {
            None => Ok(order),
            Some((output, axis)) => {
                let (output, axis) = (&output.name, &card.axes[axis].name);
                Err(Invalid::new(
                    "tiling.order",
                    format!("`{output}` accumulates along {axis}, so {axis} must come before the axes of `{output}`"),
                ))
            }
        }
    }
}

pub(crate) fn check_scheme(card: &Card) -> Result<(), Invalid> {
    if card.scheme == Scheme::Simplex && card.simplex_pair().is_none() {
        let problem = "simplex rotates buffers between an input and an output that use every axis, and there is no such pair; use double";
        return Err(Invalid::new("tiling.scheme", problem));
    }
    Ok(())
}
