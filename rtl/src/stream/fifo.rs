//! The one FIFO, and the ring of slots beneath it.

use super::{Depth, Stream};
use crate::bundle::{Bundle, field_name};
use crate::flow::Flow;
use crate::graph::{RamStyle, Signal};
use crate::hierarchy::module;
use crate::interface::Interface;
use crate::ram::Ram;

/// The pointers and flags of a ring buffer, whose slots are claimed and freed in order. With no storage, it counts
/// credits.
///
/// Its flags are registers, so they suit the start of a long path.
pub struct Ring {
    depth: u32,
    /// The slot that the next push claims.
    pub tail: Signal,
    /// The oldest claimed slot.
    pub head: Signal,
    /// A slot is claimed.
    pub has_item: Signal,
    /// A slot is free.
    pub has_room: Signal,
    /// A wire that claims a slot. It may be high only with `has_room`.
    pub push: Signal,
    /// A wire that frees the oldest. It may be high only with `has_item`.
    pub pop: Signal,
}

impl Ring {
    /// The cycles from a push or a pop until the flags show it.
    pub const FLAG_LATENCY: u32 = 1;

    /// `depth` is a power of two.
    #[track_caller]
    pub fn new(name: &str, depth: u32) -> Self {
        assert!(depth.is_power_of_two(), "the depth of a ring is a power of two, not {depth}");
        let name = |part: &str| field_name(name, part);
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

    /// Keeps `item` in the slot that a push claims. Returns, as `name`, the oldest item as of the last cycle with
    /// `read`.
    pub fn store<T: Bundle>(&self, name: &str, item: &T, read: Signal) -> T {
        let ram = Ram {
            depth: self.depth.into(),
            style: RamStyle::Any,
            write_lanes: self.push,
            write_address: self.tail,
            write_data: item.pack(),
            read,
            read_address: self.head,
            scramble: Signal::low(),
        };
        item.unpack(name, ram.build("ram", "The storage of a ring buffer, with the fields of an item side by side."))
    }
}

impl<T: Bundle> Stream<T> {
    /// A FIFO, as the module `name`. It holds `depth` items, a power of two, and one more at its output. From a depth
    /// of 2 it passes an item in every cycle.
    ///
    /// Its data comes straight from a RAM, which in block RAM leaves time for one LUT at most.
    #[track_caller]
    pub fn fifo(self, name: &str, purpose: &str, depth: u32) -> Self {
        module(name, purpose, || {
            self.as_ports("in");
            let ring = Ring::new("slots", depth);
            let behind = Depth { is_half_rate: false, ..self.depth.plus(Ring::FLAG_LATENCY + 1, depth + 1) };
            let pushed = self.take_when(ring.has_room);
            let valid = Signal::flag("out_valid");
            let out = Self::at_depth(behind, "out", valid, ring.store("out", &pushed.data, ring.pop));
            let loads = (!valid | out.ready).named("out_loads");
            ring.push.drive(pushed.valid);
            ring.pop.drive(ring.has_item & loads);
            valid.when(loads, ring.has_item);
            out.as_ports("out");
            out
        })
    }
}

impl<T: Bundle> Flow<T> {
    /// A [FIFO](Stream::fifo) behind a pipeline that cannot stall. The caller sees to it that no more than `depth`
    /// items are ever on their way or inside, usually by credits. One that finds it full is lost.
    #[track_caller]
    pub fn fifo(self, name: &str, purpose: &str, depth: u32) -> Stream<T> {
        let start = Depth { latency: self.latency(), ..Depth::default() };
        Stream::at_depth(start, &field_name(name, "in"), self.valid, self.data).fifo(name, purpose, depth)
    }
}
