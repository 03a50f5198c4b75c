//! Tells each tile where its block lies, which only the first tile of a block can work out.

use tilewright_rtl::{Bundle, Signal, Signed, Stream, WithSideband, bundle};

use super::region::{BlockRow, Region};

bundle! {
    /// What the bus would move of each row, if a block began with this tile.
    pub(super) struct BlockBounds {
        /// From the tile's `address` to the first byte.
        skipped_bytes: Signal,
        /// From there to the last.
        span: Signed,
    }
}

bundle! {
    struct Extent {
        /// The low bits of the first byte's address: enough for the distance to any tile of the block.
        start: Signal,
        span: Signed,
    }
}

/// `in_blocks` tells, for each operand that a tag can name, whether its blocks can have several tiles.
pub(super) fn find_blocks(tiles: Stream<WithSideband<Region, BlockBounds>>, in_blocks: &[bool]) -> Stream<Region> {
    let tiles =
        tiles.stage("bounded").map(|WithSideband { item: tile, sideband: BlockBounds { skipped_bytes, span } }| {
            let start = tile.address.resize(span.width() + 1).plus(skipped_bytes);
            WithSideband { item: tile, sideband: Extent { start, span } }
        });
    // The skid buffer keeps the walker off the rows' long path of readies.
    let tiles = tiles.skid("waiting");
    let WithSideband { item: tile, sideband: own } = &tiles.data;
    let extents = Vec::from_iter((0..).zip(in_blocks).map(|(operand, &is_in_blocks)| {
        let is_new = if is_in_blocks { tile.block.begins & tile.tag.operand.is(operand) } else { Signal::high() };
        own.staged(&format!("block{operand}"), (tiles.is_taken() & is_new).named(&format!("block{operand}_begins")))
    }));
    tiles.map(|tile| tile.item).stage("located").map(|tile| {
        let Extent { start, span } = Extent::select(tile.tag.operand, &extents);
        let offset = start.minus(tile.address).named("block_offset").as_signed();
        Region { block: BlockRow { offset, span, ..tile.block }, ..tile }
    })
}
