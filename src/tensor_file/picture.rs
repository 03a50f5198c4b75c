//! PNG and JPEG. A picture is an array of shape (y, x), or (y, x, channels).

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ColorType, ImageEncoder, ImageFormat, ImageReader, Limits};
use tilewright_model::Element;

use super::{Array, Header};

/// Room for 16k x 16k pixels of four 16-bit channels.
const MAX_DECODED_BYTES: u64 = 1 << 31;
const JPEG_QUALITY: u8 = 95;

pub fn read(path: &Path) -> Result<Array> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    // The decoder's messages already hold their causes.
    let picture = reader.decode().map_err(|error| anyhow::anyhow!("{error}"))?;
    let channels = picture.color().channel_count();
    let shape = [picture.height() as usize, picture.width() as usize]
        .into_iter()
        .chain((channels > 1).then_some(channels.into()));
    Ok(Array {
        header: Header { element: element_of(picture.color()), shape: shape.collect() },
        bytes: picture.into_bytes(),
    })
}

fn element_of(color: ColorType) -> Element {
    if color.bytes_per_pixel() == color.channel_count() { Element::U8 } else { Element::U16 }
}

/// The width, height and colour type that hold `header` in `format`.
pub fn layout(format: ImageFormat, header: &Header) -> Result<(u32, u32, ColorType)> {
    use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
    let (holds, types): (_, &[_]) = match format {
        ImageFormat::Png => {
            ("a PNG holds u8 or u16 with 1 to 4 channels", &[L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16])
        }
        _ => ("a JPEG holds u8 with 1 or 3 channels", &[L8, Rgb8]),
    };
    let (height, width, channels) = match header.shape[..] {
        [height, width] => (height, width, 1),
        [height, width, channels] => (height, width, channels),
        _ => (0, 0, 0),
    };
    let fits = |color: &&ColorType| {
        (element_of(**color), color.channel_count().into()) == (header.element, channels) && width.min(height) > 0
    };
    match types.iter().find(fits) {
        Some(&color) => Ok((width.try_into()?, height.try_into()?, color)),
        None => bail!("{holds} on two axes, not {} of shape {:?}; use .npy", header.element, header.shape),
    }
}

pub fn write(writer: impl Write, format: ImageFormat, header: &Header, bytes: &[u8]) -> Result<()> {
    let (width, height, color) = layout(format, header)?;
    match format {
        ImageFormat::Png => PngEncoder::new(writer).write_image(bytes, width, height, color.into())?,
        _ => JpegEncoder::new_with_quality(writer, JPEG_QUALITY).write_image(bytes, width, height, color.into())?,
    }
    Ok(())
}
