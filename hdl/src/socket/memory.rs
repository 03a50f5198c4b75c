//! The `memory` interface: the socket itself, as named ports.

use tilewright_model::{Card, Direction};

use super::{Access, Context, Offer};
use crate::rtl::{Pins, Signal};

pub(crate) fn connect(pins: &impl Pins, card: &Card, offers: &[Offer], context: &Context) -> Vec<Access> {
    pins.send("rst", context.reset);
    let connect_operand = |(operand, offer): (&tilewright_model::Operand, &Offer)| {
        let port = |what: &str| format!("{}_{what}", operand.name);
        pins.send(&port("available"), offer.available);
        for (index, (axis, tile)) in card.axes.iter().zip(&offer.axes).enumerate() {
            let pitch = index.checked_sub(1).map(|outer| ("pitch", offer.pitches[outer]));
            let facts =
                [("origin", tile.origin), ("size", tile.size), ("first", tile.is_first), ("last", tile.is_last)];
            facts
                .into_iter()
                .chain(pitch)
                .for_each(|(what, value)| pins.send(&port(&format!("{what}_{}", axis.name)), value));
        }
        if operand.format.element_bytes().is_none() {
            pins.send(&port("last_byte"), offer.row_span);
        }
        let receive = |what: &str, width| pins.receive(&port(what), width);
        let (acquire, release, word) =
            (receive("acquire", 1), receive("release", 1), receive("address", offer.address_bits));
        let none = Signal::zero(0);
        match operand.direction {
            Direction::Input => {
                pins.send(&port("read_data"), offer.read_data);
                Access { acquire, release, word, read: receive("read", 1), write_lanes: none, write_data: none }
            }
            Direction::Output => {
                let (write_lanes, write_data) =
                    (receive("write", card.word_bytes), receive("write_data", 8 * card.word_bytes));
                Access { acquire, release, word, read: Signal::low(), write_lanes, write_data }
            }
        }
    };
    card.operands.iter().zip(offers).map(connect_operand).collect()
}
