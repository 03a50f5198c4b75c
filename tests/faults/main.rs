//! One test for each kind of fault that another DMA engine or its driver has shipped.
//!
//! The simulator holds each to the AXI rules, to its tensors and to a limit of idle cycles.
//! "Netlist differs" takes synthesis, so it is in `tests/system`.

#[path = "../common/mod.rs"]
mod common;
mod driver;
mod engine;
mod soundness;

use common::{TIMEOUT, bytes_of, noisy};
use tilewright_host::Device;

/// Rows in a block of noise that starts on a page.
#[derive(Clone, Copy)]
struct Guarded {
    offset: usize,
    pitch: usize,
    /// The bytes of the block after the last row.
    after: usize,
}

impl Guarded {
    fn at(offset: usize, pitch: usize) -> Self {
        Self { offset, pitch, after: 70 }
    }
}

/// Copies `height` rows of `width` bytes, and checks every byte of the output's block.
#[track_caller]
fn copy_rows(device: &Device, places: [Guarded; 2], [width, height]: [usize; 2], tile: [usize; 2]) {
    let [(src, from), (dst, to)] = [0, 1].map(|side| {
        let Guarded { offset, pitch, after } = places[side];
        let block = noisy(device, side as u64, offset + (height - 1) * pitch + width + after);
        (block.clone(), block.strided(offset, &[height, width], &[pitch, 1]).unwrap())
    });
    let (source, mut expected) = (bytes_of(&src), bytes_of(&dst));
    for row in 0..height {
        let [read, written] = places.map(|place| place.offset + row * place.pitch);
        expected[written..][..width].copy_from_slice(&source[read..][..width]);
    }
    let job = device.job().input("src", &from).output("dst", &to).tile(tile.map(|size| size as u32));
    job.submit().unwrap().wait(TIMEOUT).unwrap();
    assert!(bytes_of(&dst) == expected, "{width} x {height} in tiles of {tile:?}");
}
