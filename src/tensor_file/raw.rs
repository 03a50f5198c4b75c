//! An array's bytes and nothing else: a raw file, or what follows the header of an `.npy`.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use tilewright_model::Card;
use tilewright_sim::{Array, Header};

/// Whether the `found` bytes of a file are the array of `header`, and a job on `card` can hold them.
pub fn check_length(header: &Header, found: u64, card: &Card) -> Result<()> {
    let Header { element, shape } = header;
    let expected = shape.iter().fold(u128::from(element.bytes()), |bytes, &size| bytes.saturating_mul(size as u128));
    ensure!(
        expected == u128::from(found),
        "it holds {found} bytes of data, but {element} of shape {shape:?} takes {expected}"
    );
    ensure!(
        expected <= 1 << card.address_bits,
        "its {found} bytes do not fit in {}-bit addresses; widen bus.address_width",
        card.address_bits
    );
    // It is held once as it is read, and once on the device.
    Ok(Header::ensure_memory([header], 2)?)
}

pub fn read(path: &Path, card: &Card, header: impl FnOnce(u64) -> Result<Header>) -> Result<Array> {
    let length = fs::metadata(path)?.len();
    let header = header(length)?;
    check_length(&header, length, card)?;
    Ok(Array { header, bytes: fs::read(path)? })
}
