//! The `[tiling]` table.

use std::cmp::Reverse;
use std::fmt::Display;

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_model::{Axis, Card, Direction, MAX_BUFFER_BYTES, MAX_RANK, Order, Scheme, Shape};
use toml_edit::{Array, DocumentMut, InlineTable, Item, TomlError, Value};

use crate::blocks::{Block, block_axis};
use crate::error::{Invalid, in_range, list};
use crate::names;
use crate::strips::chosen_strip;

/// The choices of a design file that change a job's speed and not its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    /// The tile.
    pub tile: Shape,
    /// The scheme.
    pub scheme: Scheme,
    /// The loop order.
    pub order: Order,
    /// The block.
    pub block: Block,
    /// With formulas, `kernel.lanes`.
    pub lanes: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected false, or a table such as { x = 512 }")]
enum BlockValue {
    IsOn(bool),
    ByAxis(IndexMap<String, u32>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TilingTable {
    #[serde(default)]
    pub scheme: Scheme,
    tile: Option<IndexMap<String, u32>>,
    axes: Option<Vec<String>>,
    block: Option<BlockValue>,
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
    pub fn has_strips(&self) -> bool {
        self.axes.is_some()
    }

    /// The tile of strips is 1, until [`TilingTable::block`] has chosen it.
    pub fn axes(&self) -> Result<Vec<Axis>, Invalid> {
        let (key, tiles): (_, Vec<_>) = match (&self.tile, &self.axes) {
            (Some(tile), None) => ("tiling.tile", tile.iter().map(|(name, &tile)| (name, tile)).collect()),
            (None, Some(axes)) => ("tiling.axes", axes.iter().map(|name| (name, 1)).collect()),
            (Some(_), Some(_)) => {
                return Err(Invalid::new("tiling.axes", "tiling.tile names the axes already; give one of the two"));
            }
            (None, None) => {
                return Err(Invalid::new(
                    "tiling",
                    "it needs a tile such as tile = { x = 64, y = 32 } or, for a window kernel, axes = [\"x\", \"y\"]",
                ));
            }
        };
        if !(1..=MAX_RANK).contains(&tiles.len()) {
            return Err(Invalid::new(key, format!("it has {} axes; a design has 1 to {MAX_RANK}", tiles.len())));
        }
        let mut axes: Vec<Axis> = Vec::new();
        for (name, tile) in tiles {
            names::check(key, name)?;
            if axes.iter().any(|axis| axis.name == *name) {
                return Err(Invalid::new(key, format!("{name:?} is named twice")));
            }
            axes.push(Axis::new(name, in_range(format!("{key}.{name}"), tile, 1..=MAX_BUFFER_BYTES)?));
        }
        if self.has_strips() && !self.fixed.is_empty() {
            return Err(Invalid::new("tiling.fixed", "it fixes a tile, and tiling.axes states none; give tiling.tile"));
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
            if self.has_strips() {
                axes[axis].tile = in_range(format!("tiling.multiple.{name}"), multiple, 1..=MAX_BUFFER_BYTES)?;
            }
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
                (self.order.as_deref().unwrap_or_default(), list(card.axes.iter().map(|axis| axis.name.as_str())));
            Invalid::new("tiling.order", format!("{given:?} does not name each of the axes {known} once"))
        })?;
        check_order(card, order)
    }

    /// The block of strips is a row of one, so this also gives `card` their size.
    pub fn block(&self, card: &mut Card) -> Result<Block, Invalid> {
        if card.sweeps_strips {
            let strip = chosen_strip(card);
            card.axes.iter_mut().zip(*strip).for_each(|(axis, size)| axis.tile = size);
        }
        let (sizes, along) = match &self.block {
            None | Some(BlockValue::IsOn(true)) => return Ok(Block::Chosen),
            Some(BlockValue::IsOn(false)) => return Ok(Block::Off),
            Some(BlockValue::ByAxis(sizes)) => (sizes, block_axis(card)),
        };
        let mut block = Block::Chosen;
        for (name, &size) in sizes {
            let (key, index) = (format!("tiling.block.{name}"), find_axis("tiling.block", name, card.axes.iter())?);
            let (size, refuse) =
                (in_range(&key, size, 1..=MAX_BUFFER_BYTES)?, |problem| Err(Invalid::new(&key, problem)));
            let Axis { tile, multiple, .. } = card.axes[index];
            if card.sweeps_strips {
                if !size.is_multiple_of(multiple) {
                    return refuse(format!("{size} is no multiple of {multiple} (tiling.multiple)"));
                }
                card.axes[index].tile = size;
                block = Block::Elements(card.axes[0].tile);
            } else if size < tile {
                return refuse(format!("{size} is less than the tile's {tile}, and a block is made of whole tiles"));
            } else if index == along {
                block = Block::Elements(size);
            } else if size > tile {
                let along = &card.axes[along].name;
                return refuse(format!(
                    "a block can be larger than a tile only along the innermost loop, which is {along}"
                ));
            }
        }
        Ok(block)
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
        for (axis, size) in card.axes.iter().zip(*self.tile) {
            if axis.tile != size && !card.sweeps_strips {
                set(&mut table["tile"][&axis.name], i64::from(size).into());
            }
        }
        self.write_block(table, card);
        if self.scheme != card.scheme || table.get("scheme").is_some() {
            set(&mut table["scheme"], self.scheme.name().into());
        }
        if self.order != card.order {
            let names = self.order.axes().take(card.rank()).map(|axis| card.axes[axis].name.as_str());
            set(&mut table["order"], Array::from_iter(names).into());
        }
        let stated = file["kernel"].get("lanes").and_then(Item::as_integer).unwrap_or(1);
        if let Some(lanes) = self.lanes.map(i64::from).filter(|&lanes| lanes != stated) {
            set(&mut file["kernel"]["lanes"], lanes.into());
        }
        let edited = file.to_string();
        Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
    }

    fn write_block(self, table: &mut Item, card: &Card) {
        let (along, strip) = (block_axis(&Card { order: self.order, ..card.clone() }), chosen_strip(card));
        let stated = |axis: usize| match self.block {
            Block::Off => None,
            Block::Elements(_) if card.sweeps_strips && axis == 0 => Some(self.tile[0]),
            _ if card.sweeps_strips => Some(self.tile[axis]).filter(|&size| size != strip[axis]),
            Block::Elements(size) if axis == along => Some(size),
            _ => None,
        };
        let sizes = card.axes.iter().enumerate().filter_map(|(axis, named)| Some((&named.name, stated(axis)?.into())));
        let (sizes, old) = (Vec::<(_, i64)>::from_iter(sizes), table.get("block"));
        let has_these_axes = old
            .and_then(Item::as_table_like)
            .is_some_and(|old| old.len() == sizes.len() && sizes.iter().all(|(name, _)| old.contains_key(name)));
        if self.block == Block::Off {
            set(&mut table["block"], false.into());
        } else if has_these_axes {
            sizes.into_iter().for_each(|(name, size)| set(&mut table["block"][name], size.into()));
        } else if !sizes.is_empty() {
            set(&mut table["block"], InlineTable::from_iter(sizes).into());
        } else if old.is_some() {
            set(&mut table["block"], true.into());
        }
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
