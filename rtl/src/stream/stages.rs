//! The registers that cut a stream's paths. Each passes an item in every cycle, unless the stream says otherwise.

use super::{Depth, Stream};
use crate::bundle::{Bundle, field_name};
use crate::graph::Signal;

impl<T: Bundle> Stream<T> {
    /// For items that are rare. From here to the next FIFO, a [stage](Stream::stage) takes an item only when it is
    /// empty. Its `ready` is then a register, so it needs no [skid buffer](Stream::skid), and those are left out.
    pub fn at_half_rate(self) -> Self {
        Self { depth: Depth { is_half_rate: true, ..self.depth }, ..self }
    }

    /// Ends [`Stream::at_half_rate`].
    pub fn at_full_rate(self) -> Self {
        Self { depth: Depth { is_half_rate: false, ..self.depth }, ..self }
    }

    /// A pipeline register for `valid` and `data`. `ready` passes straight through.
    pub fn stage(self, name: &str) -> Self {
        if self.depth.is_half_rate {
            return self.half_rate_stage(name);
        }
        let valid = Signal::flag(&field_name(name, "valid"));
        let staged = Self::at_depth(self.depth.plus(1, 1), name, valid, self.data.staged(name, self.ready));
        self.ready.drive((!valid | staged.ready).label(&field_name(name, "loads"), None));
        valid.when(self.ready, self.valid);
        staged
    }

    fn half_rate_stage(self, name: &str) -> Self {
        let is_empty = Signal::state(&field_name(name, "is_empty"), 1, 1);
        let staged = Self::at_depth(self.depth.plus(1, 1), name, !is_empty, self.data.staged(name, is_empty));
        is_empty.otherwise(is_empty.mux(!self.valid, staged.ready));
        self.ready.drive(is_empty);
        staged
    }

    /// A skid buffer: a register for `ready`, at a multiplexer a bit. `valid` and `data` pass straight through.
    ///
    /// The producer hears of a stall a cycle late, so the item that it has sent by then waits in a spare register.
    pub fn skid(self, name: &str) -> Self {
        if self.depth.is_half_rate {
            return self;
        }
        let is_empty = Signal::state(&field_name(name, "skid_is_empty"), 1, 1);
        let spare = self.data.staged(&field_name(name, "skid"), is_empty);
        let data = self.data.zip(&spare, |fresh, spare| is_empty.mux(fresh, spare)).named(name);
        let out = Self::at_depth(self.depth.plus(0, 1), name, self.valid | !is_empty, data);
        is_empty.otherwise(out.ready | !out.valid);
        self.ready.drive(is_empty);
        out
    }

    /// A [stage](Stream::stage) that offers its item only once `is_allowed`, which is kept off the path to `valid`.
    /// What is allowed must stay allowed, since the answer is a cycle old.
    pub fn wait_until(self, name: &str, is_allowed: impl Fn(&T) -> Signal) -> Self {
        let [is_full, valid] = ["is_full", "valid"].map(|flag| Signal::flag(&field_name(name, flag)));
        let staged = Self::at_depth(self.depth.plus(1, 1), name, valid, self.data.staged(name, self.ready));
        self.ready.drive((!is_full | staged.is_taken()).label(&field_name(name, "loads"), None));
        is_full.when(self.ready, self.valid);
        valid.when(self.ready, self.valid & is_allowed(&self.data)).otherwise(is_allowed(&staged.data));
        staged
    }
}
