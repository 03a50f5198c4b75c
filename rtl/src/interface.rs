//! Named groups of ports, each with a direction.

use crate::bundle::Bundle;
use crate::graph::{self, Signal};

/// Which way a signal of an [`Interface`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the source, or manager, like `valid`.
    Forward,
    /// Toward it, like `ready`.
    Backward,
}

/// Signals that belong together, of which some may go against the others: a stream, or a bus of several streams.
pub trait Interface {
    /// Calls `visit` with each signal's name, which starts with `name`, its direction, and the signal.
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal));

    /// Lists its signals together, as the interface `name`, among the ports of the module that is being described.
    /// That adds no hardware. A signal that this module makes and has named keeps that name.
    fn as_ports(&self, name: &str) {
        self.visit(name, &mut |port, _, signal| _ = signal.label(port, Some(name)));
    }

    /// Makes it the interface `name` of the top module. What goes forward is output, and each signal that goes
    /// backward, which must be an open wire, is driven by an input.
    fn expose(&self, name: &str) {
        let first = graph::with(|graph| graph.ports.len());
        self.visit(name, &mut |port, direction, signal| match direction {
            Direction::Forward => signal.output(port),
            Direction::Backward => signal.drive(Signal::input(port, signal.width())),
        });
        graph::with(|graph| graph.ports[first..].iter_mut().for_each(|port| port.interface = Some(name.into())));
    }
}

impl<T: Bundle> Interface for T {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        self.map(name, &mut |name, signal| {
            visit(name, Direction::Forward, signal);
            signal
        });
    }
}

/// An interface as its other end sees it.
pub struct Flipped<'a, I: ?Sized>(pub &'a I);

impl<I: Interface + ?Sized> Interface for Flipped<'_, I> {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        self.0.visit(name, &mut |name, direction, signal| match direction {
            Direction::Forward => visit(name, Direction::Backward, signal),
            Direction::Backward => visit(name, Direction::Forward, signal),
        });
    }
}
