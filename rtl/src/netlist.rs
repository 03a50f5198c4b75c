//! From a description to a finished circuit.

use std::collections::HashSet;

use crate::graph::{self, Graph, Op, Port, RamShape, Signal, TOP};
use crate::simplify::simplify;
use crate::verilog;

/// A finished circuit.
#[derive(Debug)]
pub struct Netlist {
    graph: Graph,
    /// The nodes that an output depends on, each after the logic that it reads.
    live: Vec<Signal>,
}

/// Two ports of one module, or a port and the top module, have this name. Other names give way to one another.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` stands for two things in one module")]
pub struct NameClash(pub String);

/// Makes a module `top` of what `describe` builds. `purpose` is one sentence on its job.
/// Also returns what `describe` does, in which no [`Signal`] may be used any more.
pub fn elaborate<R>(top: &str, purpose: &str, describe: impl FnOnce() -> R) -> (Netlist, R) {
    graph::with(|graph| {
        *graph = Graph::default();
        graph.add_scope(top, purpose, None);
    });
    Signal::input("aclk", 1);
    let result = describe();
    let live = simplify();
    (Netlist { graph: graph::with(std::mem::take), live }, result)
}

impl Netlist {
    /// The top module's name.
    pub fn top(&self) -> &str {
        &self.graph.scopes[TOP].name
    }

    /// The top module's ports, the clock first.
    pub fn ports(&self) -> &[Port] {
        &self.graph.ports
    }

    /// Sets the [attributes](Port::attributes) of each of those.
    pub fn set_port_attributes(&mut self, attributes: impl Fn(&Port) -> Option<String>) {
        self.graph.ports.iter_mut().for_each(|port| port.attributes = attributes(port));
    }

    /// Its RAMs.
    pub fn rams(&self) -> Vec<RamShape> {
        let shape =
            |&signal| if let Op::Memory(memory) = &self.graph.node(signal).op { Some(memory.shape) } else { None };
        self.live.iter().filter_map(shape).collect()
    }

    /// Every module, as Verilog-2005, the top one first.
    pub fn verilog(&self) -> Result<String, NameClash> {
        check_unique(self.ports().iter().map(|port| port.name.as_str()).chain([self.top()]))?;
        for external in self.graph.scopes.iter().filter_map(|scope| scope.external.as_ref()) {
            check_unique(external.pins.iter().map(|(name, _)| name.as_str()))?;
        }
        Ok(verilog::print(&self.graph, &self.live))
    }
}

fn check_unique<'a>(mut names: impl Iterator<Item = &'a str>) -> Result<(), NameClash> {
    let mut seen = HashSet::new();
    names.find(|&name| !seen.insert(name)).map_or(Ok(()), |name| Err(NameClash(name.into())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Flow, Stream, module};

    #[test]
    #[should_panic(expected = "nothing drives `forgotten` in `inner`, made at rtl/src/netlist.rs")]
    fn an_open_wire_is_named() {
        elaborate("top", "", || module("inner", "", || Signal::wire("forgotten", 1)).output("out"));
    }

    #[test]
    #[should_panic(expected = "nothing drives `stuck` in `top`")]
    fn so_is_a_register_that_is_never_updated() {
        elaborate("top", "", || Signal::register("stuck", 1).output("out"));
    }

    #[test]
    #[should_panic(expected = "there is a combinational loop through `to_left_valid` in `top`")]
    fn a_valid_and_a_ready_may_not_wait_for_each_other() {
        elaborate("top", "", || {
            let [left, right] = Stream::input("in", &()).fork(["to_left", "to_right"]);
            left.valid.output("out");
            [left, right].into_iter().for_each(|side| side.ready.drive(side.valid));
        });
    }

    #[test]
    #[should_panic(expected = "widths differ")]
    fn widths_must_be_equal() {
        elaborate("top", "", || Signal::input("a", 2) + Signal::input("b", 3));
    }

    #[test]
    #[should_panic(expected = "the latencies of two flows that join differ")]
    fn flows_join_only_at_equal_latencies() {
        elaborate("top", "", || {
            let flow = Flow::new(Signal::high(), ());
            crate::with_reset(Signal::low(), || flow.clone().stage("late").zip(flow, |(), ()| ()))
        });
    }

    #[test]
    fn ports_keep_their_names_or_there_is_no_verilog() {
        for (output, clash) in [("a", "a"), ("top", "top")] {
            let (netlist, ()) = elaborate("top", "", || Signal::input("a", 1).output(output));
            assert_eq!(netlist.verilog(), Err(NameClash(clash.into())));
        }
    }
}
