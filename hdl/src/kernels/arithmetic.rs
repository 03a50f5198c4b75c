//! The built-in `square` and `cross`, on the window interface. Both wrap, so the sign of an element does not matter.

use tilewright_model::{Card, Format};
use tilewright_rtl::{Flow, Interface, Signal, bundle, concat, module};

use crate::socket::window::Windows;

/// The input's window as one signal a channel, and the channels of an element.
fn channels(card: &Card, windows: Flow<Windows>) -> (Flow<Vec<Signal>>, usize) {
    let Format::Typed { element, channels } = card.operands[0].format else {
        unreachable!("a window's operands are typed")
    };
    windows.data.as_ports("window");
    (windows.map(|windows| windows.inputs[0].chunks(8 * element.bytes()).collect()), channels as usize)
}

/// Changes every lane alike.
fn each<T, U>(lanes: Flow<Vec<T>>, change: impl Fn(T) -> U) -> Flow<Vec<U>> {
    lanes.map(|lanes| lanes.into_iter().map(change).collect())
}

pub(super) fn square(card: &Card, windows: Flow<Windows>) -> Flow<Vec<Signal>> {
    module("kernel", "The built-in `square`: each element times itself.", || {
        let (values, _) = channels(card, windows);
        let squares = each(values.stage("value"), |value| value * value).stage("square");
        squares.map(|squares| vec![concat(squares).named("result")])
    })
}

bundle! {
    struct Arms {
        centre: Signal,
        beside: Signal,
        above_and_below: Signal,
    }
}

bundle! {
    struct Surrounded {
        centre: Signal,
        around: Signal,
    }
}

pub(super) fn cross(card: &Card, windows: Flow<Windows>) -> Flow<Vec<Signal>> {
    module("kernel", "The built-in `cross`: the sum of each element and its four neighbours.", || {
        let (values, element) = channels(card, windows);
        let arms = values.map(|values| {
            let row = values.len() / 3;
            let arms = |centre: usize| Arms {
                centre: values[centre],
                beside: values[centre - element] + values[centre + element],
                above_and_below: values[centre - row] + values[centre + row],
            };
            Vec::from_iter((row + element..2 * row - element).map(arms))
        });
        let partial = each(arms.stage("arms"), |arms| Surrounded {
            centre: arms.centre,
            around: arms.beside + arms.above_and_below,
        });
        let sums = each(partial.stage("partial"), |partial| partial.around + partial.centre).stage("sum");
        sums.map(|sums| vec![concat(sums).named("result")])
    })
}
