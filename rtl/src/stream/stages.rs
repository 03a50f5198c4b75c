//! The registers that cut a stream's paths. Each passes an item in every cycle.

use super::Stream;
use crate::bundle::{Bundle, field_name};
use crate::graph::Signal;

impl<T: Bundle> Stream<T> {
    /// A pipeline register for `valid` and `data`. `ready` passes straight through.
    pub fn stage(self, name: &str) -> Self {
        let valid = Signal::flag(&field_name(name, "valid"));
        let staged = Self::at_depth(self.depth.plus(1, 1), name, valid, self.data.staged(name, self.ready));
        self.ready.drive((!valid | staged.ready).label(&field_name(name, "loads"), None));
        valid.when(self.ready, self.valid);
        staged
    }

    /// A skid buffer: a register for `ready`, at a multiplexer a bit. `valid` and `data` pass straight through.
    ///
    /// The producer hears of a stall a cycle late, so the item that it has sent by then waits in a spare register.
    pub fn skid(self, name: &str) -> Self {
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
