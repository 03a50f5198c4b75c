//! TTL's plain copy, on a design whose kernel copies.

use tilewright_model::{Format, KernelKind, Shape};

use crate::binding::Form;
use crate::{Device, Error, Event, Scalar, Tensor};

impl Device {
    /// Copies `src` to `dst`, which are views of one shape with any offsets and strides. It picks the tile itself.
    pub fn copy_3d<T: Scalar>(&self, src: &Tensor<T>, dst: &Tensor<T>) -> Result<Event, Error> {
        let card = self.card();
        let (KernelKind::Copy, [input, output]) = (card.kernel, card.operands.as_slice()) else {
            return Err(Error::WrongKernel("copy_3d needs a design with builtin = \"copy\""));
        };
        let job = self.job().input(&input.name, src).output(&output.name, dst);
        if let Format::Typed { .. } = input.format {
            return job.submit();
        }

        // Long rows make long bursts, so each axis takes what the ones before it leave of a buffer.
        let tensor = Form::of(card, input, T::ELEMENT, src.shape())?.tensor(input, &src.array)?;
        let (word_bytes, element_bytes) = (u64::from(card.word_bytes), tensor.layout.element_bytes());
        let mut room = card.buffer_words(input).min(card.buffer_words(output));
        let tile = Shape::from_fn(|axis| {
            let largest = if axis == 0 { room * word_bytes / element_bytes } else { room };
            let size = u64::from(tensor.shape[axis]).min(largest).max(1);
            room /= if axis == 0 { (size * element_bytes).div_ceil(word_bytes) } else { size };
            size as u32
        });
        job.tile(tile).submit()
    }
}
