//! Modules.

use crate::graph::{self, ScopeId};

/// A module that hardware can be added to more than once, which is the way to close a loop between two modules.
#[derive(Clone, Copy, Debug)]
pub struct Module(ScopeId);

impl Module {
    /// An empty module inside the current one. `purpose` is one sentence on its job, which opens it in the Verilog.
    pub fn new(name: &str, purpose: &str) -> Self {
        Self(graph::with(|graph| graph.add_scope(name, purpose, None)))
    }

    /// Puts what `describe` builds into it.
    pub fn describe<R>(self, describe: impl FnOnce() -> R) -> R {
        graph::within(self.0, describe)
    }
}

/// Puts what `describe` builds into a new [`Module`].
pub fn module<R>(name: &str, purpose: &str, describe: impl FnOnce() -> R) -> R {
    Module::new(name, purpose).describe(describe)
}
