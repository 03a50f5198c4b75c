//! Modules that are defined elsewhere.

use super::Signal;
use super::netlist::{self, External, Op, ScopeId};

/// Named ports with something else behind them.
pub(crate) trait Pins {
    /// Sends `value` out through the port `name`.
    fn send(&self, name: &str, value: Signal);
    /// What comes in through the port `name`.
    fn receive(&self, name: &str, width: u32) -> Signal;
}

/// The ports of the top module.
pub(crate) struct TopPins;

impl Pins for TopPins {
    fn send(&self, name: &str, value: Signal) {
        value.output(name);
    }

    fn receive(&self, name: &str, width: u32) -> Signal {
        Signal::input(name, width)
    }
}

/// An instance of a module that is defined elsewhere.
pub(crate) struct Instance(ScopeId);

impl Instance {
    pub fn new(name: &str, module: &str) -> Self {
        let external = External { module: module.into(), inputs: Vec::new(), outputs: Vec::new() };
        Self(netlist::with(|netlist| netlist.add_scope(name, Some(external))))
    }

    fn edit(&self, edit: impl FnOnce(&mut External)) {
        netlist::with(|netlist| netlist.scopes[self.0].external.as_mut().map(edit));
    }
}

impl Pins for Instance {
    fn send(&self, name: &str, value: Signal) {
        // Only a signal with a name can be wired to a port.
        let value = Signal::new(value.width(), Op::Wire(Some(value)), Some(name));
        self.edit(|external| external.inputs.push((name.into(), value)));
    }

    fn receive(&self, name: &str, width: u32) -> Signal {
        let output = Signal::new(width, Op::ExternalOutput, Some(name));
        netlist::with(|netlist| netlist.nodes[output.index()].scope = self.0);
        self.edit(|external| external.outputs.push((name.into(), output)));
        output
    }
}
