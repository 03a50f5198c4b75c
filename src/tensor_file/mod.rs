//! Tensors in `.npy`, PNG, JPEG and raw files.

mod npy;
mod picture;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::ImageFormat;
use tilewright_model::{Card, Operand};
use tilewright_sim::{Array, Header};

use crate::output_file::OutputFile;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Npy,
    Picture(ImageFormat),
    /// The bytes of an [`Array`] and nothing else.
    Raw,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Self::Npy,
            Some("png") => Self::Picture(ImageFormat::Png),
            Some("jpg" | "jpeg") => Self::Picture(ImageFormat::Jpeg),
            Some("raw" | "bin") => Self::Raw,
            _ => bail!("{}: a tensor file ends in .npy, .png, .jpg, .jpeg, .raw or .bin", path.display()),
        })
    }
}

pub fn is_raw(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Raw))
}

/// Whether the `found` bytes of a file are the array of `header`, and a job on `card` can hold them.
fn check_length(header: &Header, found: u64, card: &Card) -> Result<()> {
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

/// `raw_header` is asked what a raw file of so many bytes holds.
pub fn read(
    path: &Path,
    card: &Card,
    operand: &Operand,
    raw_header: impl FnOnce(u64) -> Result<Header>,
) -> Result<Array> {
    let array = match Format::of(path)? {
        Format::Npy => npy::read(path, card),
        Format::Picture(_) => picture::read(path, operand),
        Format::Raw => read_raw(path, card, raw_header),
    };
    array.with_context(|| path.display().to_string())
}

fn read_raw(path: &Path, card: &Card, header: impl FnOnce(u64) -> Result<Header>) -> Result<Array> {
    let length = fs::metadata(path)?.len();
    let header = header(length)?;
    check_length(&header, length, card)?;
    Ok(Array { header, bytes: fs::read(path)? })
}

/// Finds out, before the work is done, whether [`draft`] would refuse.
pub fn check_writable(path: &Path, header: &Header) -> Result<()> {
    if let Format::Picture(format) = Format::of(path)? {
        picture::layout(format, header).with_context(|| path.display().to_string())?;
    }
    OutputFile::create(path).map(drop)
}

/// Writes a file that has yet to be committed.
pub fn draft(path: &Path, Array { header, bytes }: &Array) -> Result<OutputFile> {
    OutputFile::create(path)?.filled(|writer| match Format::of(path)? {
        Format::Npy => npy::write(writer, header, bytes),
        Format::Picture(format) => picture::write(writer, format, header, bytes),
        Format::Raw => Ok(writer.write_all(bytes)?),
    })
}
