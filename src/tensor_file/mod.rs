//! Tensors in `.npy`, PNG, JPEG and raw files.

mod npy;
mod picture;
mod raw;

use std::path::Path;

use anyhow::{Context, Result, bail};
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
        Format::Raw => raw::read(path, card, raw_header),
    };
    array.with_context(|| path.display().to_string())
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
