//! Modules that are defined elsewhere.

use crate::graph::{self, External, Op, ScopeId, Signal};

/// Named ports with something else behind them.
pub trait Pins {
    /// Sends `value` out through the port `name`.
    fn send(&self, name: &str, value: Signal);
    /// What comes in through the port `name`.
    fn receive(&self, name: &str, width: u32) -> Signal;
}

/// The ports of the top module.
pub struct TopPins;

impl Pins for TopPins {
    fn send(&self, name: &str, value: Signal) {
        value.output(name);
    }

    fn receive(&self, name: &str, width: u32) -> Signal {
        Signal::input(name, width)
    }
}

/// An instance of a module that is defined elsewhere. The wire on its output `port` is called `name$port`.
pub struct Instance(ScopeId);

impl Instance {
    /// The instance `name` of `module`. Each of `parameters` is a name and a Verilog literal.
    pub fn new(name: &str, module: &str, parameters: &[(String, String)]) -> Self {
        let external = External { module: module.into(), parameters: parameters.into(), pins: Vec::new() };
        Self(graph::with(|graph| graph.add_scope(name, "", Some(external))))
    }

    fn connect(&self, name: &str, signal: Signal) {
        graph::with(|graph| {
            graph.scopes[self.0].external.as_mut().expect("it is an instance").pins.push((name.into(), signal))
        });
    }
}

impl Pins for Instance {
    fn send(&self, name: &str, value: Signal) {
        graph::within(self.0, || value.label(name, None));
        self.connect(name, value);
    }

    fn receive(&self, name: &str, width: u32) -> Signal {
        let output = graph::within(self.0, || Signal::new(width, Op::ExternalOutput, Some(name)));
        self.connect(name, output);
        output
    }
}
