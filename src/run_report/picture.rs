//! A small picture of a tensor.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use image::codecs::png::PngEncoder;
use serde::Serialize;
use tilewright_model::{Element, Operand};
use tilewright_sim::Array;

const LONGEST_SIDE: usize = 512;

#[derive(Serialize)]
pub struct Picture {
    caption: String,
    /// A data URL. An empty tensor has none.
    image: Option<String>,
}

impl Picture {
    /// The first plane, in colour if it has three or four channels. All but bytes are scaled to their range.
    pub fn of(operand: &Operand, Array { header, bytes }: &Array) -> Result<Self> {
        let caption = format!("{} {}: {} {:?}", operand.direction.name(), operand.name, header.element, header.shape);
        if bytes.is_empty() {
            return Ok(Self { caption, image: None });
        }
        let mut sizes = header.shape.iter().rev().copied();
        let channels = if header.shape.len() > operand.array_axes().count() { sizes.next().unwrap_or(1) } else { 1 };
        let [width, height] = [(); 2].map(|()| sizes.next().unwrap_or(1));
        let step = width.max(height).div_ceil(LONGEST_SIDE);

        let scalar_bytes = header.element.bytes() as usize;
        let value = |x: usize, y: usize, colour: usize| {
            let index = (y * width + x) * channels + if matches!(channels, 3 | 4) { colour } else { 0 };
            let bits = bytes[index * scalar_bytes..][..scalar_bytes]
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            header.element.decode(bits).to_f64()
        };
        let places = (0..height).step_by(step).flat_map(|y| (0..width).step_by(step).map(move |x| (x, y)));
        let values = Vec::from_iter(places.flat_map(|(x, y)| [0, 1, 2].map(|colour| value(x, y, colour))));
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let (least, most) = match header.element {
            Element::U8 => (0.0, 255.0),
            _ => (finite.clone().fold(f64::MAX, f64::min), finite.fold(f64::MIN, f64::max)),
        };
        let pixels = values.iter().map(|value| (255.0 * (value - least) / (most - least)).round() as u8).collect();
        let image = RgbImage::from_vec(width.div_ceil(step) as u32, height.div_ceil(step) as u32, pixels);
        let mut png = Vec::new();
        image.expect("there are three values a place").write_with_encoder(PngEncoder::new(&mut png))?;
        Ok(Self { caption, image: Some(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))) })
    }
}
