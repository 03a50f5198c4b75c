//! The one FIFO, and the ring of slots beneath it.

use super::Stream;
use crate::rtl::{Bundle, Ram, RamStyle, Signal, module};

/// Keeps track of slots that are claimed and freed in order.
/// Its flags are registers, so they suit the head of a long path.
pub(crate) struct Ring {
    depth: u32,
    /// The slot that the next push claims.
    pub tail: Signal,
    /// The oldest claimed slot.
    pub head: Signal,
    pub has_item: Signal,
    pub has_room: Signal,
    pub push: Signal,
    pub pop: Signal,
}

impl Ring {
    /// `depth` is a power of two. The caller drives `push` only with `has_room`, and `pop` only with `has_item`.
    pub fn new(name: &str, depth: u32) -> Self {
        let name = |part: &str| format!("{name}_{part}");
        let [push, pop] = ["push", "pop"].map(|event| Signal::wire(&name(event), 1));
        // Each pointer is kept one ahead as well, so that no comparison waits for an adder.
        let pointer = |part: &str, moves: Signal| {
            let ahead = Signal::state(&name(&format!("after_{part}")), depth.ilog2(), 1);
            (Signal::state(&name(part), depth.ilog2(), 0).when(moves, ahead), ahead.when(moves, ahead + 1))
        };
        let ((tail, after_tail), (head, after_head)) = (pointer("tail", push), pointer("head", pop));
        let has_item = Signal::flag(&name("has_item")).when(push, 1).when(pop, !after_head.equals(tail));
        let has_room = Signal::state(&name("has_room"), 1, 1).when(pop, 1).when(push, !after_tail.equals(head));
        Self { depth, tail, head, has_item, has_room, push, pop }
    }

    /// Keeps `item` in the slot that a push claims. Returns the oldest item as of the last cycle with `read`.
    pub fn store<T: Bundle>(&self, name: &str, item: &T, read: Signal) -> T {
        let ram = Ram {
            depth: self.depth.into(),
            style: RamStyle::Any,
            write_lanes: self.push,
            write_address: self.tail,
            write_data: item.pack(),
            read,
            read_address: self.head,
            forget: Signal::low(),
        };
        item.unpack(name, ram.build("ram"))
    }
}

impl<T: Bundle> Stream<T> {
    /// Holds `depth` items and one more, and takes two cycles to cross.
    /// Its data comes straight from a RAM, which in block RAM leaves time for one LUT at most.
    pub fn fifo(self, name: &str, depth: u32) -> Self {
        module(name, || {
            let ring = Ring::new("slots", depth);
            let (is_pushed, item) = self.take_when(ring.has_room);
            let valid = Signal::flag("out_valid");
            let out = Stream::new("out", valid, ring.store("out", &item, ring.pop));
            let has_space = !valid | out.ready;
            ring.push.drive(is_pushed);
            ring.pop.drive(ring.has_item & has_space);
            valid.when(has_space, ring.has_item);
            out
        })
    }
}
