//! Positions in a ring.

use tilewright_model::{Card, Direction};
use tilewright_rtl::Signal;

/// The words in the ring of `direction`.
pub(super) fn ring_words(card: &Card, direction: Direction) -> u32 {
    card.blocks.expect("the engine has block buffers").words(direction)
}

/// Positions wrap round. Two that are compared are at most two rings apart, so their difference keeps its sign.
pub(super) fn position_bits(card: &Card, direction: Direction) -> u32 {
    ring_words(card, direction).ilog2() + 2
}

pub(super) fn is_before(position: Signal, limit: Signal) -> Signal {
    (position - limit).top_bit()
}
