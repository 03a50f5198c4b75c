//! How many of an ECP5's block RAMs Yosys gives each RAM of an engine.

use tilewright_design::Design;
use tilewright_hdl::HdlError;
use tilewright_hdl::costs::{Costs, RamShape, RamStyle};

/// A way to use a primitive: the bits of a word, those of a write lane, the words, and Yosys's price for it.
struct Mode {
    bits: u32,
    lane_bits: u32,
    words: u64,
    price: f64,
}

const LUT_RAM: Mode = Mode { bits: 4, lane_bits: 4, words: 16, price: 4.0 };
const BLOCK_WIDTHS: [u32; 6] = [1, 2, 4, 9, 18, 36];
/// Its price for each input of a multiplexer that joins primitives.
const JOINT_PRICE: f64 = 0.5;

/// The 18-kbit block RAMs of the engine and its adapter on ECP5. Those inside a kernel of the user's come on top.
pub fn block_rams(design: &Design) -> Result<u64, HdlError> {
    Ok(count(&tilewright_hdl::costs(design)?))
}

pub(super) fn count(costs: &Costs) -> u64 {
    costs.rams.iter().map(blocks).sum()
}

fn blocks(ram: &RamShape) -> u64 {
    // The widest mode has only one port that reads and one that writes.
    let widths = BLOCK_WIDTHS.iter().zip(0..).filter(|&(&bits, _)| bits < 36 || !ram.is_dual_port);
    let modes =
        widths.map(|(&bits, level)| Mode { bits, lane_bits: bits.min(9), words: 16_384 >> level, price: 128.0 });
    let (blocks, price) = modes.map(|mode| mode.fit(ram)).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are modes");
    let flip_flops = (ram.words * u64::from(ram.bits)) as f64;
    let other_price = if ram.is_dual_port { flip_flops } else { flip_flops.min(LUT_RAM.fit(ram).1) };
    if ram.style == RamStyle::Block || price < other_price { blocks } else { 0 }
}

impl Mode {
    /// The primitives that it takes, and their price. A RAM deeper than they are is folded across their lanes.
    fn fit(&self, ram: &RamShape) -> (u64, f64) {
        let (folds, lane_bits) =
            (ram.words.div_ceil(self.words), (ram.bits / ram.lanes).next_multiple_of(self.lane_bits));
        let count = (folds * u64::from(ram.lanes * lane_bits)).div_ceil(self.bits.into());
        let ports = if ram.is_dual_port { 2 } else { 1 };
        let joints = if folds > 1 { ports * (folds + (folds - 1) * u64::from(ram.bits)) } else { 0 };
        (count, count as f64 * self.price + joints as f64 * JOINT_PRICE)
    }
}
