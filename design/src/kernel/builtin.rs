//! What the built-in kernels ask of a design.

use serde::Deserialize;
use tilewright_model::{Card, Direction, Format, Halo};

use super::interface::InterfaceName;
use crate::error::Invalid;
use crate::operand::key_of;
use crate::param::check_params_are_used;

/// A kernel that needs no sources. Arithmetic wraps, and treats each channel alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Builtin {
    /// `out = in`.
    Copy,
    /// `out = in * in`.
    Square,
    /// The sum of an element and its four neighbours on the first two axes.
    Cross,
    /// Returns every tile at once, untouched, to measure the engine alone. Outputs get whatever their buffers held.
    Instant,
}

impl Builtin {
    pub(super) fn interface(self) -> InterfaceName {
        match self {
            Self::Copy | Self::Instant => InterfaceName::Memory,
            Self::Square | Self::Cross => InterfaceName::Window,
        }
    }

    /// The fewest elements that make whole words, so that it keeps up with the bus.
    pub(super) fn lanes(self, card: &Card) -> u32 {
        card.operands[0].format.element_bytes().map_or(1, |bytes| (card.word_bytes >> bytes.trailing_zeros()).max(1))
    }

    pub(super) fn check(self, card: &Card) -> Result<(), Invalid> {
        check_params_are_used(card, |_| false)?;
        let refuse = |key: String, need: &str| Err(Invalid::new(key, format!("the built-in {self} needs {need}")));
        let (input, output) = match card.operands.as_slice() {
            _ if self == Self::Instant => return Ok(()),
            [input, output] if (input.direction, output.direction) == (Direction::Input, Direction::Output) => {
                (input, output)
            }
            _ => return refuse("kernel.builtin".into(), "one input and one output"),
        };
        let both_raw = matches!((input.format, output.format), (Format::Raw { .. }, Format::Raw { .. }));
        if input.format != output.format && !both_raw {
            return refuse(key_of(output), &format!("the same element and channels here as in {}", key_of(input)));
        }
        if input.axes != output.axes || input.axes.iter().any(|own| own.scale != 1) {
            return refuse(key_of(output), &format!("the same axes here as in {}, and no scale", key_of(input)));
        }
        match (self, input.format) {
            (Self::Square | Self::Cross, Format::Typed { element, .. }) if element.is_float() => {
                refuse(format!("{}.element", key_of(input)), &format!("an integer, not {element}"))
            }
            (Self::Cross, _) if card.rank() < 2 => refuse("tiling.tile".into(), "two axes or more"),
            (Self::Cross, _) if input.halo != Halo::uniform(2, 1) => refuse(
                format!("{}.halo", key_of(input)),
                &format!("halo = {{ {} = 1, {} = 1 }}", card.axes[0].name, card.axes[1].name),
            ),
            (Self::Copy | Self::Square, _) if !input.halo.is_zero() => {
                refuse(format!("{}.halo", key_of(input)), "no halo")
            }
            _ => Ok(()),
        }
    }
}
