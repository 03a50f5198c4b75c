//! The strips of a design that names its axes and states no tile.
//!
//! A strip is a tile that is as tall as the job. Only its width costs RAM: a few rows in the scratchpad, and in the line
//! buffers as many rows, or planes, as the halo has.

use tilewright_model::{Card, Operand, Shape};

/// A row with its halo. It spans an HD image of bytes, and four rows fill four block RAMs on ECP5.
const ROW_BYTES: u32 = 2048;
/// On a wide bus, shorter rows would leave those block RAMs part empty.
const LEAST_ROW_WORDS: u32 = 128;
/// Where planes are kept, rows are shorter, and a plane has this many with its halo.
const PLANE_ROW_BYTES: u32 = 512;
const PLANE_ROWS: u32 = 64;
/// Where volumes are kept too, each further axis has this many slices with its halo.
const VOLUME_SLICES: u32 = 16;
/// Strips that start on a multiple of this share no word of a bus.
const ALIGNMENT_BYTES: u32 = 64;
/// On the axes that cost no RAM. A longer job warms up again this often.
const HEIGHT: u32 = 1 << 15;

/// The size of the strips of a design that has those, unless `tiling.block` states another.
pub fn chosen_strip(card: &Card) -> Shape {
    let halo = |axis| card.widest_halo(axis).div_ceil(card.phases(axis));
    // Strides and upsampling keep slices too.
    let outermost_halo = (0..card.rank()).rfind(|&axis| halo(axis) > 0 || card.phases(axis) > 1).unwrap_or(0);
    let step_bytes = |operand: &Operand| Some(operand.format.element_bytes()? as u32 * operand.axes.first()?.scale);
    let element_bytes = card.operands.iter().filter_map(step_bytes).max().unwrap_or(1);

    let without_halo = |axis, size: u32| size.saturating_sub(halo(axis)).max(4 * halo(axis)).max(1);
    let size = |axis: usize| match (axis, outermost_halo) {
        (0, ..=1) => {
            aligned(without_halo(0, ROW_BYTES.max(LEAST_ROW_WORDS * card.word_bytes) / element_bytes), element_bytes)
        }
        (0, _) => aligned(without_halo(0, PLANE_ROW_BYTES / element_bytes), element_bytes),
        _ if axis >= outermost_halo => HEIGHT / card.phases(axis),
        (_, 2) => without_halo(axis, PLANE_ROWS / card.phases(axis)),
        _ => without_halo(axis, VOLUME_SLICES / card.phases(axis)),
    };
    Shape::from_fn(|axis| card.axes.get(axis).map_or(1, |named| (size(axis) / named.multiple).max(1) * named.multiple))
}

fn aligned(width: u32, element_bytes: u32) -> u32 {
    let multiple = (ALIGNMENT_BYTES >> element_bytes.trailing_zeros()).max(1);
    if width < multiple { width } else { width - width % multiple }
}
