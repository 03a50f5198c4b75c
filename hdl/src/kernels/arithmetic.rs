//! The built-in `square` and `cross`, on the window interface. Both wrap, so the sign of an element does not matter.

use tilewright_model::{Card, Format};

use crate::rtl::{Signal, concat, module};
use crate::socket::window::Windows;

pub(super) const SQUARE_LATENCY: u32 = 2;
pub(super) const CROSS_LATENCY: u32 = 3;

/// The input's window as one signal a channel, and the channels an element.
fn channels(card: &Card, windows: &Windows) -> (Vec<Signal>, usize) {
    let Format::Typed { element, channels } = card.operands[0].format else {
        unreachable!("a window's operands are typed")
    };
    (windows.inputs[0].chunks(8 * element.bytes()).collect(), channels as usize)
}

pub(super) fn square(card: &Card, windows: &Windows) -> Vec<Signal> {
    module("kernel", || {
        let (values, _) = channels(card, windows);
        let squares =
            values.into_iter().map(|value| value.delayed("value")).map(|value| (value * value).delayed("square"));
        vec![concat(squares)]
    })
}

pub(super) fn cross(card: &Card, windows: &Windows) -> Vec<Signal> {
    module("kernel", || {
        let (values, element) = channels(card, windows);
        let row = values.len() / 3;
        let sums = (row + element..2 * row - element).map(|centre| {
            let beside = (values[centre - element] + values[centre + element]).delayed("beside");
            let above_and_below = (values[centre - row] + values[centre + row]).delayed("above_and_below");
            let around = (beside + above_and_below).delayed("around");
            (around + values[centre].delayed("centre").delayed("centre")).delayed("sum")
        });
        vec![concat(sums)]
    })
}
