//! Valid/ready streams, and the blocks that join them.

mod fifo;
mod repeat;
mod stages;
#[cfg(test)]
mod tests;

use std::ops::Sub;

pub use fifo::Ring;
pub use repeat::Iteration;

use crate::bundle::{Bundle, field_name};
use crate::flow::Flow;
use crate::graph::Signal;
use crate::interface::{Direction, Flipped, Interface};

/// Items that pass in each cycle where `valid` and `ready` are both high.
///
/// Either may depend on the other, but not both ways: [`elaborate`](crate::elaborate) refuses that loop. Only the
/// output of a [stage](Stream::stage) or a [FIFO](Stream::fifo) is also sure to hold still until it is taken, as AXI
/// demands.
#[must_use = "a stream's consumer drives its ready"]
pub struct Stream<T> {
    /// An item is offered.
    pub valid: Signal,
    /// A wire for the consumer to drive.
    pub ready: Signal,
    /// The item.
    pub data: T,
    depth: Depth,
}

/// What lies between the start of a stream and a point on it. Subtract two to get what lies between those.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    /// The cycles that an item takes if nothing stalls.
    pub latency: u32,
    /// The items that it holds when it is stalled.
    pub capacity: u32,
    /// The stages that come next pass an item in every other cycle. See [`Stream::at_half_rate`].
    pub is_half_rate: bool,
}

impl Sub for Depth {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self { latency: self.latency - earlier.latency, capacity: self.capacity - earlier.capacity, ..self }
    }
}

impl Depth {
    /// With a block of `latency` and `capacity` after it.
    pub fn plus(self, latency: u32, capacity: u32) -> Self {
        Self { latency: self.latency + latency, capacity: self.capacity + capacity, ..self }
    }
}

impl<T> Stream<T> {
    /// The start of a stream.
    #[track_caller]
    pub fn new(name: &str, valid: Signal, data: T) -> Self {
        Self::at_depth(Depth::default(), name, valid, data)
    }

    /// The output of a block with a handshake of its own, which lies at `depth` from the start of its input.
    #[track_caller]
    pub fn at_depth(depth: Depth, name: &str, valid: Signal, data: T) -> Self {
        let (valid, ready) = (valid.named(&field_name(name, "valid")), Signal::wire(&field_name(name, "ready"), 1));
        Self { valid, ready, data, depth }
    }

    /// What lies between its start and here.
    pub fn depth(&self) -> Depth {
        self.depth
    }

    /// An item passes in this cycle.
    pub fn is_taken(&self) -> Signal {
        self.valid & self.ready
    }

    /// Ends the handshake. The items that are taken go on in a pipeline that never stalls.
    #[track_caller]
    pub fn take_when(self, ready: Signal) -> Flow<T> {
        self.ready.drive(ready);
        Flow::at_latency(self.depth.latency, self.valid & ready, self.data)
    }

    /// Takes each item as soon as it is offered.
    #[track_caller]
    pub fn into_flow(self) -> Flow<T> {
        self.take_when(Signal::high())
    }

    /// Changes each item, within the cycle.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Stream<U> {
        Stream { valid: self.valid, ready: self.ready, data: change(self.data), depth: self.depth }
    }

    /// Takes and drops the items for which `keep` is low, whether or not the consumer is ready.
    pub fn filter(self, name: &str, keep: impl FnOnce(&T) -> Signal) -> Self {
        let keep = keep(&self.data);
        let kept = Self::at_depth(self.depth, name, self.valid & keep, self.data);
        self.ready.drive(kept.ready | !keep);
        kept
    }

    /// Holds items back while `is_open` is low.
    pub fn gate(self, name: &str, is_open: Signal) -> Self {
        let gated = Self::at_depth(self.depth, name, self.valid & is_open, self.data);
        self.ready.drive(gated.ready & is_open);
        gated
    }

    /// Offers an item once more if `again` is high as it is taken.
    pub fn repeat_while(self, name: &str, again: Signal) -> Self {
        let repeated = Self::at_depth(self.depth, name, self.valid, self.data);
        self.ready.drive(repeated.ready & !again);
        repeated
    }

    /// Takes an item of `other` along with each of its own for which `needs` is high. Also returns that item.
    pub fn join_when<U>(self, name: &str, other: Stream<U>, needs: Signal) -> (Self, U) {
        let joined = self.gate(name, other.valid | !needs);
        let partner = other.take_when(joined.is_taken() & needs).data;
        (joined, partner)
    }
}

impl<T: Bundle> Stream<T> {
    /// A stream of open wires, as wide as the signals of `shape`: a port, before anything is connected to it.
    pub fn open(name: &str, shape: &T) -> Self {
        Self::new(name, Signal::wire(&field_name(name, "valid"), 1), shape.like_wires(name))
    }

    /// An input stream of the top module, whose signals are as wide as those of `shape`.
    pub fn input(name: &str, shape: &T) -> Self {
        let stream = Self::open(name, shape);
        Flipped(&stream).expose(name);
        stream
    }

    /// Makes this the source of `sink`, which is [open](Stream::open).
    #[track_caller]
    pub fn connect_to(self, sink: Self) {
        sink.valid.drive(self.valid);
        sink.data.drive(&self.data);
        self.ready.drive(sink.ready);
    }

    /// Hands each item to two consumers in the same cycle. Neither's `ready` may wait for its `valid`.
    pub fn fork(self, names: [&str; 2]) -> [Self; 2] {
        let ready = names.map(|name| Signal::wire(&field_name(name, "ready"), 1));
        self.ready.drive(ready[0] & ready[1]);
        [0, 1].map(|side| Self {
            valid: (self.valid & ready[1 - side]).named(&field_name(names[side], "valid")),
            ready: ready[side],
            data: self.data.clone(),
            depth: self.depth,
        })
    }
}

impl<T: Bundle> Interface for Stream<T> {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        self.data.visit(name, visit);
        visit(&field_name(name, "valid"), Direction::Forward, self.valid);
        visit(&field_name(name, "ready"), Direction::Backward, self.ready);
    }
}
