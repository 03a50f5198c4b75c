//! Valid/ready streams, and the blocks that join them.
//!
//! Inside the engine an item is taken in a cycle where `valid` and `ready` are both high, and either may depend on the
//! other, but not both ways. Only the output of a stage or FIFO also holds still until it is taken, as AXI demands.

mod fifo;
mod repeat;

pub(crate) use fifo::Ring;

use crate::rtl::{Bundle, Signal};

#[must_use = "a stream's consumer drives its ready"]
pub(crate) struct Stream<T> {
    pub valid: Signal,
    pub ready: Signal,
    pub data: T,
}

impl<T> Stream<T> {
    #[track_caller]
    pub fn new(name: &str, valid: Signal, data: T) -> Self {
        Self { valid: valid.or_named(&format!("{name}_valid")), ready: Signal::wire(&format!("{name}_ready"), 1), data }
    }

    pub fn is_taken(&self) -> Signal {
        self.valid & self.ready
    }

    /// Ends the stream. Returns whether an item is taken, and the item.
    pub fn take_when(self, ready: Signal) -> (Signal, T) {
        self.ready.drive(ready);
        (self.valid & ready, self.data)
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Stream<U> {
        Stream { valid: self.valid, ready: self.ready, data: change(self.data) }
    }

    /// Drops the items for which `keep` is low.
    pub fn filter(self, keep: impl FnOnce(&T) -> Signal) -> Self {
        Self { valid: self.valid & keep(&self.data), ..self }
    }

    /// Holds items back while `is_open` is low.
    pub fn gate(self, name: &str, is_open: Signal) -> Self {
        let gated = Stream::new(name, self.valid & is_open, self.data);
        self.ready.drive(gated.ready & is_open);
        gated
    }

    /// Takes an item of `other` along with each item for which `needs` is high.
    pub fn join_when<U>(self, name: &str, other: Stream<U>, needs: Signal) -> Stream<(T, U)> {
        let joined = self.gate(name, other.valid | !needs);
        let (_, partner) = other.take_when(joined.is_taken() & needs);
        joined.map(|item| (item, partner))
    }
}

impl<T: Bundle> Stream<T> {
    /// Hands each item to two consumers in the same cycle. Neither's `ready` may wait for its `valid`.
    pub fn fork(self, names: [&str; 2]) -> [Self; 2] {
        let ready = names.map(|name| Signal::wire(&format!("{name}_ready"), 1));
        self.ready.drive(ready[0] & ready[1]);
        [0, 1].map(|side| Self { valid: self.valid & ready[1 - side], ready: ready[side], data: self.data.clone() })
    }

    /// A register for `valid` and `data`. `ready` passes straight through.
    pub fn stage(self, name: &str) -> Self {
        let valid = Signal::flag(&format!("{name}_valid"));
        let staged = Stream::new(name, valid, self.data.held(name, self.ready));
        self.ready.drive(!valid | staged.ready);
        valid.when(self.ready, self.valid);
        staged
    }

    /// A register for `ready`, at a multiplexer a bit. `valid` and `data` pass straight through.
    pub fn skid(self, name: &str) -> Self {
        let is_empty = Signal::state(&format!("{name}_empty"), 1, 1);
        let data = self.data.map(name, &mut |name, signal| {
            is_empty.mux(signal, signal.held(&format!("{name}_spare"), is_empty)).named(name)
        });
        let out = Stream::new(name, self.valid | !is_empty, data);
        is_empty.otherwise(out.ready | !out.valid);
        self.ready.drive(is_empty);
        out
    }

    /// A stage that offers its item once `is_allowed`, which is kept off the path to `valid`.
    /// What is allowed must stay allowed, since the answer is a cycle old.
    pub fn wait_until(self, name: &str, is_allowed: impl Fn(&T) -> Signal) -> Self {
        let [is_held, valid] = ["held", "valid"].map(|flag| Signal::flag(&format!("{name}_{flag}")));
        let staged = Stream::new(name, valid, self.data.held(name, self.ready));
        self.ready.drive(!is_held | staged.is_taken());
        is_held.when(self.ready, self.valid);
        valid.when(self.ready, self.valid & is_allowed(&self.data)).otherwise(is_allowed(&staged.data));
        staged
    }
}
