//! The block buffers. The bus moves the rows of a block, which are long, and the realigner those of one tile after
//! another. A ring of bus words between them changes the order.
//!
//! A block of three tiles, each with two rows of two words. The ring has them as the bus moves them:
//!
//! ```text
//! memory, row 0   |a0 a1|b0 b1|c0 c1|      one burst
//! memory, row 1   |a2 a3|b2 b3|c2 c3|      another
//!
//! position         0  1  2  3  4  5  6  7  8  9  10 11
//! ring             a0 a1 b0 b1 c0 c1 a2 a3 b2 b3 c2 c3
//! realigner        0 1 6 7,  2 3 8 9,  4 5 10 11
//! ```
//!
//! The words are as memory has them, unaligned and unpadded, so no halo is stored twice. A *position* counts words from
//! the start of the job, and its low bits are the address in the ring. Each side of a ring has a *limit*, the first
//! position that the other side has not yet left to it.
//!
//! There is no second walker. Each row of each tile works out the row of the block that it lies in. The first tile's
//! rows request those, the last tile's rows write them, and with the last tile the ring's words change hands.
//!
//! In a job without `command.blocks`, each row of a tile is a block's row by itself, and the ring acts as a FIFO.

mod join;
mod layout;
mod positions;
mod read;
mod sides;
mod write;

pub(crate) use read::read_blocks;
pub(crate) use write::write_blocks;
