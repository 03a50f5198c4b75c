//! The `[tiling]` table.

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
}

impl TilingTable {
    pub fn axes(&self) -> Result<Vec<Axis>, Invalid> {
        if !(1..=MAX_RANK).contains(&self.tile.len()) {
            return Err(Invalid::new(
                "tiling.tile",
                format!("it has {} axes; a design has 1 to {MAX_RANK}", self.tile.len()),
            ));
        }
        let axis = |(name, &tile): (&String, &u32)| {
            names::check("tiling.tile", name)?;
            Ok(Axis { name: name.clone(), tile: in_range(format!("tiling.tile.{name}"), tile, 1..=MAX_BUFFER_BYTES)? })
        };
        self.tile.iter().map(axis).collect()
    }

    pub fn order(&self) -> Result<Order, Invalid> {
        let Some(names) = &self.order else { return Ok(Order::ROW_MAJOR) };
        let axes: Option<Vec<_>> = names.iter().map(|name| self.tile.get_index_of(name)).collect();
        axes.filter(|axes| axes.len() == self.tile.len()).and_then(|axes| Order::new(&axes)).ok_or_else(|| {
            let axes = list(self.tile.keys().map(String::as_str));
            Invalid::new("tiling.order", format!("{names:?} does not name each of the axes {axes} once"))
        })
    }
}

pub(crate) fn check_scheme(card: &Card) -> Result<(), Invalid> {
    let has = |direction| card.operands_going(direction).next().is_some();
    if card.scheme == Scheme::Simplex && !(has(Direction::Input) && has(Direction::Output)) {
        return Err(Invalid::new(
            "tiling.scheme",
            "simplex rotates buffers between an input and an output, and there is no such pair; use double",
        ));
    }
    Ok(())
}
