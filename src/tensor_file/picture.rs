//! PNG and JPEG. A picture is an array of shape (y, x), or (y, x, channels).

use std::fs::{self, File};
use std::io::{BufReader, Cursor, Write};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Rgba};
use tilewright_model::{Element, Format, Operand};
use tilewright_sim::{Array, Header, ensure_memory};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

/// Room for 16k x 16k pixels of four 16-bit channels.
const MAX_DECODED_BYTES: u64 = 1 << 31;
/// Deflate packs 1,032 bytes into one at best, and a byte holds 8 pixels at most. JPEG packs less.
const MAX_PIXELS_A_BYTE: u64 = 8 * 1032;
const JPEG_QUALITY: u8 = 95;

/// It is turned upright, as its EXIF orientation says.
/// `operand` decides the channels and depth, where the picture loses nothing by that.
pub fn read(path: &Path, operand: &Operand) -> Result<Array> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    let is_jpeg = reader.format() == Some(ImageFormat::Jpeg);
    reader.no_limits();
    // The decoder's messages already hold their causes.
    let mut decoder = reader.into_decoder().map_err(|error| anyhow!("{error}"))?;
    let ((width, height), length) = (decoder.dimensions(), path.metadata()?.len());
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS_A_BYTE * length,
        "it claims {width} x {height} pixels, which its {length} bytes cannot hold"
    );
    ensure!(decoder.total_bytes() <= MAX_DECODED_BYTES, "its {width} x {height} pixels take more than 2 GiB; use .npy");
    // A progressive JPEG takes two bytes a sample beside its pixels, and to turn a picture takes a copy.
    ensure_memory(3 * decoder.total_bytes() + if is_jpeg { 2 * length } else { 0 })?;
    if is_jpeg {
        check_jpeg(path)?;
    }
    let orientation = if is_jpeg { decoder.orientation()? } else { png_orientation(path)? };
    let mut picture = DynamicImage::from_decoder(decoder).map_err(|error| anyhow!("{error}"))?;
    picture.apply_orientation(orientation);

    let (width, height) = (picture.width(), picture.height());
    let found = (element_of(picture.color()), picture.color().channel_count().into());
    let (element, channels) = match (operand.format, operand.array_axes().count()) {
        // Whether 8 bits become 16 by scaling is for the user to say.
        (Format::Typed { element, channels: channels @ ..=4 }, 2) if [Element::U8, found.0].contains(&element) => {
            (element, channels)
        }
        _ => found,
    };
    let bytes = if (element, channels) == found {
        picture.into_bytes()
    } else {
        converted(&picture, element, channels, &operand.name)?
    };
    let shape = [height, width].into_iter().chain((channels > 1).then_some(channels));
    Ok(Array { header: Header { element, shape: shape.map(|size| size as usize).collect() }, bytes })
}

/// `image` asks its decoder to fill in whatever is missing from a JPEG, which would be a wrong input with no word of it.
fn check_jpeg(path: &Path) -> Result<()> {
    let strict = DecoderOptions::default().set_strict_mode(true).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let decoded = JpegDecoder::new_with_options(Cursor::new(fs::read(path)?), strict).decode();
    decoded.map(drop).map_err(|error| anyhow!("it is damaged or cut short: {}", error.to_string().trim()))
}

/// `image` looks for EXIF only before the pixels, and some editors put it after them.
fn png_orientation(path: &Path) -> Result<Orientation> {
    let limits = png::Limits { bytes: MAX_DECODED_BYTES as usize };
    let mut reader = png::Decoder::new_with_limits(BufReader::new(File::open(path)?), limits).read_info()?;
    // Damage to the pixels is reported when they are decoded.
    reader.finish().ok();
    let exif = reader.info().exif_metadata.as_deref().unwrap_or_default();
    Ok(Orientation::from_exif_chunk(exif.strip_prefix(b"Exif\0\0").unwrap_or(exif))
        .unwrap_or(Orientation::NoTransforms))
}

/// Editors save gray as RGB or with a palette, add an opaque alpha, and widen 8 bits to 16.
fn converted(picture: &DynamicImage, element: Element, channels: u32, name: &str) -> Result<Vec<u8>> {
    let pixels = u64::from(picture.width()) * u64::from(picture.height());
    let length = pixels * u64::from(channels * element.bytes());
    ensure_memory(pixels * size_of::<Rgba<u16>>() as u64 + length)?;
    let (wide, mut bytes) = (picture.to_rgba16(), Vec::with_capacity(length as usize));
    for &Rgba([red, green, blue, alpha]) in wide.pixels() {
        ensure!(channels > 2 || (red == green && red == blue), "it is in colour, so `{name}` needs channels = 3");
        ensure!(
            channels.is_multiple_of(2) || alpha == u16::MAX,
            "it has transparent pixels, and `{name}` has no channel for alpha"
        );
        let samples = if channels == 2 { [red, alpha, 0, 0] } else { [red, green, blue, alpha] };
        for sample in &samples[..channels as usize] {
            ensure!(
                element == Element::U16 || sample.is_multiple_of(257),
                "it has samples of 16 bits, so `{name}` needs element = \"u16\""
            );
            bytes.extend(&sample.to_le_bytes()[..element.bytes() as usize]);
        }
    }
    Ok(bytes)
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
