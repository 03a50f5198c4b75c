//! Cuts a space into tiles that may overlap and overhang.

use crate::{Halo, MAX_RANK, Offset, Order, Overlap, Shape, Tile};

/// Why a tiler cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum TilerError {
    #[error("overlap must be smaller than tile: axis {axis} has overlap {overlap} and tile {tile}")]
    CannotAdvance { axis: usize, overlap: u32, tile: u32 },
    #[error("a tile on axis {axis} starts at {offset}, past the limit of a signed 32-bit offset")]
    OffsetTooLarge { axis: usize, offset: i64 },
    #[error("there are more than 2^64 tiles")]
    TooManyTiles,
}

/// A grid of tiles over a space and its halo. The last tile of an axis stops at the halo's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiler {
    first: Tile,
    step: Shape,
    last_shape: Shape,
    grid: Shape,
    count: u64,
}

impl Tiler {
    /// Tiles that cover `space` exactly once.
    pub fn new(space: Shape, tile: Shape) -> Result<Self, TilerError> {
        Self::overlapping(space, tile, Overlap::default(), Halo::default())
    }

    /// The input tiles of a stencil: those of [`Tiler::new`], each with `halo` around it.
    pub fn for_stencil(space: Shape, tile: Shape, halo: Halo) -> Result<Self, TilerError> {
        Self::overlapping(space, halo.around(tile), Overlap::from_fn(|axis| halo.total(axis)), halo)
    }

    /// Tiles of `tile` that share `overlap` with their neighbours and cover `space` with `halo` around it.
    pub fn overlapping(space: Shape, tile: Shape, overlap: Overlap, halo: Halo) -> Result<Self, TilerError> {
        let first = Tile { offset: Offset::default(), shape: tile };
        let mut tiler = Self { first, step: tile, last_shape: tile, grid: tile, count: 0 };
        for axis in 0..MAX_RANK {
            let (tile, overlap) = (tile[axis], overlap[axis]);
            if overlap >= tile {
                return Err(TilerError::CannotAdvance { axis, overlap, tile });
            }
            let step = u64::from(tile - overlap);
            let padded = [space[axis], halo.before[axis], halo.after[axis]].map(u64::from).iter().sum::<u64>();
            // A space that the overlap swallows still has elements, so it gets one tile.
            let tiles = padded.saturating_sub(overlap.into()).div_ceil(step).max(padded.min(1));
            let before_last = tiles.saturating_sub(1) * step;

            let checked = |offset: i64| i32::try_from(offset).map_err(|_| TilerError::OffsetTooLarge { axis, offset });
            let start = -i64::from(halo.before[axis]);
            tiler.first.offset[axis] = checked(start)?;
            checked(start + before_last as i64)?;
            tiler.step[axis] = step as u32;
            tiler.last_shape[axis] = (padded - before_last) as u32;
            tiler.grid[axis] = tiles.try_into().map_err(|_| TilerError::TooManyTiles)?;
        }
        if !tiler.grid.is_empty() {
            let count = tiler.grid.iter().try_fold(1u64, |count, &tiles| count.checked_mul(tiles.into()));
            tiler.count = count.ok_or(TilerError::TooManyTiles)?;
        }
        Ok(tiler)
    }

    /// The number of tiles on each axis.
    pub fn grid(&self) -> Shape {
        self.grid
    }

    /// The number of tiles.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The size, on each axis, of the last tile of that axis.
    pub fn last_shape(&self) -> Shape {
        self.last_shape
    }

    /// The tile that `order` visits at step `id`, or `None` past the end.
    pub fn tile(&self, id: u64, order: Order) -> Option<Tile> {
        if id >= self.count {
            return None;
        }
        let (mut tile, mut rest) = (self.first, id);
        for axis in order.axes() {
            let tiles = u64::from(self.grid[axis]);
            let index = rest % tiles;
            rest /= tiles;
            tile.offset[axis] = (i64::from(tile.offset[axis]) + (index * u64::from(self.step[axis])) as i64) as i32;
            if index == tiles - 1 {
                tile.shape[axis] = self.last_shape[axis];
            }
        }
        Some(tile)
    }

    /// Every tile, in `order`.
    pub fn tiles(&self, order: Order) -> impl Iterator<Item = Tile> {
        (0..).map_while(move |id| self.tile(id, order))
    }

    /// The step at which `order` first visits the element at `position`, which the tiles must cover.
    pub fn first_visit(&self, position: [i64; MAX_RANK], order: Order) -> u64 {
        let (mut id, mut tiles_inside) = (0, 1);
        for axis in order.axes() {
            let first_end = i64::from(self.first.offset[axis]) + i64::from(self.first.shape[axis]);
            let beyond = (position[axis] + 1 - first_end).max(0) as u64;
            id += beyond.div_ceil(self.step[axis].into()) * tiles_inside;
            tiles_inside *= u64::from(self.grid[axis]);
        }
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_past_32_bits_do_not_wrap() {
        let long = Tiler::new([2_000_000_000].into(), [1_000_000_000].into()).unwrap();
        assert_eq!(long.count(), 2);
        let fine = Tiler::new([65_536, 65_536].into(), [1, 1].into()).unwrap();
        assert_eq!(fine.count(), 1 << 32);
        assert_eq!(fine.tile((1 << 32) - 1, Order::ROW_MAJOR).unwrap().offset, [65_535, 65_535].into());
    }

    #[test]
    fn what_cannot_be_counted_is_refused() {
        let far = Tiler::new([u32::MAX].into(), [1 << 31].into());
        assert_eq!(far, Err(TilerError::OffsetTooLarge { axis: 0, offset: 1 << 31 }));
        assert_eq!(Tiler::new([1 << 30; 3].into(), [1].into()), Err(TilerError::TooManyTiles));
    }

    #[test]
    fn the_first_visit_is_the_first_tile_that_holds_the_element() {
        let tiler = Tiler::for_stencil([11, 7].into(), [3, 2].into(), Halo::uniform(2, 2)).unwrap();
        for order in [Order::ROW_MAJOR, Order::COLUMN_MAJOR] {
            for (x, y) in (0..11).flat_map(|x| (0..7).map(move |y| (x, y))) {
                let holds =
                    |tile: &Tile, axis: usize, at| (0..tile.shape[axis] as i32).contains(&(at - tile.offset[axis]));
                let expected = tiler.tiles(order).position(|tile| holds(&tile, 0, x) && holds(&tile, 1, y));
                assert_eq!(Some(tiler.first_visit([x.into(), y.into(), 0, 0, 0, 0, 0, 0], order) as usize), expected);
            }
        }
    }

    #[test]
    fn only_the_last_tile_is_ragged() {
        let tiler = Tiler::new([10].into(), [4].into()).unwrap();
        assert!(tiler.tiles(Order::ROW_MAJOR).map(|tile| tile.shape[0]).eq([4, 4, 2]));
    }
}
