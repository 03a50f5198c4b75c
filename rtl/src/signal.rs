//! Constants, ports, wires and names.

use std::panic::Location;

use num_bigint::BigUint;

use crate::graph::{self, Label, Node, Op, Port, Signal, TOP};

/// A signal, or a number that takes the width of the signal that it meets.
pub trait Value {
    /// A signal must have `width` already. A number is taken modulo 2^`width`, as a counter would.
    fn at_width(self, width: u32) -> Signal;
}

impl Value for Signal {
    #[track_caller]
    fn at_width(self, width: u32) -> Signal {
        assert_eq!(self.width(), width, "widths differ");
        self
    }
}

impl Value for u64 {
    fn at_width(self, width: u32) -> Signal {
        Signal::from_value(width, self.into())
    }
}

/// Whether `number` can be written in `width` bits.
pub(crate) fn fits(number: u64, width: u32) -> bool {
    number.unbounded_shr(width) == 0
}

impl Signal {
    #[track_caller]
    pub(crate) fn new(width: u32, op: Op, name: Option<&str>) -> Self {
        let op = if width == 0 { Op::Constant(BigUint::ZERO) } else { op };
        let origin = Location::caller();
        graph::with(|graph| {
            // Logic on static signals is not static: it would make paths too long for one cycle.
            let is_wiring = matches!(op, Op::Constant(_) | Op::Slice { .. } | Op::Concat(_));
            let is_static = is_wiring && op.operands().iter().all(|&operand| graph.node(operand).is_static);
            graph.add(width, Node { op, scope: graph.current_scope, name: name.map(Into::into), is_static, origin })
        })
    }

    /// What it is made of, for folding. A signal with a name is not looked into, so that the name stays in the Verilog.
    pub(crate) fn anonymous_op(self) -> Option<Op> {
        graph::with(|graph| {
            let node = graph.node(self);
            (node.name.is_none() || matches!(node.op, Op::Constant(_))).then(|| node.op.clone())
        })
    }

    pub(crate) fn value(self) -> Option<BigUint> {
        graph::with(|graph| graph.constant(self).cloned())
    }

    pub(crate) fn from_value(width: u32, value: BigUint) -> Self {
        Self::new(width, Op::Constant(value % (BigUint::from(1u8) << width)), None)
    }

    /// `value`, which must fit.
    #[track_caller]
    pub fn constant(width: u32, value: u64) -> Self {
        assert!(fits(value, width), "{value} does not fit {width} bits");
        value.at_width(width)
    }

    /// `value`, in as few bits as it takes.
    pub fn narrowest(value: u64) -> Self {
        value.at_width(u64::BITS - value.leading_zeros())
    }

    /// All zeros.
    pub fn zero(width: u32) -> Self {
        Self::constant(width, 0)
    }

    /// All ones.
    pub fn ones(width: u32) -> Self {
        Self::from_value(width, (BigUint::from(1u8) << width) - 1u8)
    }

    /// No bits: a field that a design has no use for.
    pub fn empty() -> Self {
        Self::zero(0)
    }

    /// The bit 0.
    pub fn low() -> Self {
        Self::zero(1)
    }

    /// The bit 1.
    pub fn high() -> Self {
        Self::ones(1)
    }

    /// Whether its value is known without running the circuit.
    pub fn is_constant(self) -> bool {
        self.value().is_some()
    }

    /// An input of the top module.
    pub fn input(name: &str, width: u32) -> Self {
        let input = graph::within(TOP, || Self::new(width, Op::Input, Some(name)));
        input.add_port(name, true);
        input
    }

    /// Makes this an output of the top module.
    pub fn output(self, name: &str) {
        self.add_port(name, false);
    }

    fn add_port(self, name: &str, is_input: bool) {
        if self.width() > 0 {
            let port = Port {
                name: name.into(),
                bits: self.width(),
                is_input,
                interface: None,
                attributes: None,
                signal: self,
            };
            graph::with(|graph| graph.ports.push(port));
        }
    }

    /// A signal that is used before [`Signal::drive`] says what it is.
    #[track_caller]
    pub fn wire(name: &str, width: u32) -> Self {
        Self::new(width, Op::Wire(None), Some(name))
    }

    /// Gives a [`Signal::wire`] its one driver.
    #[track_caller]
    pub fn drive(self, value: Self) {
        let value = value.at_width(self.width());
        let was_open = graph::with(|graph| match &mut graph.node_mut(self).op {
            Op::Wire(driver) => driver.replace(value).is_none(),
            _ => self.width() == 0,
        });
        assert!(was_open, "only a wire can be driven, and only once");
    }

    /// Names it for the Verilog, waveforms and timing reports. The first name that a signal gets is the one that it
    /// keeps.
    /// If another module makes it, this is only what the current one calls it.
    pub fn named(self, name: &str) -> Self {
        let is_foreign = graph::with(|graph| {
            let (scope, node) = (graph.current_scope, graph.node_mut(self));
            if node.scope == scope && !node.is_static {
                node.name.get_or_insert_with(|| name.into());
            }
            node.scope != scope
        });
        if is_foreign { self.label(name, None) } else { self }
    }

    /// Says what the current module calls it, unless that has been said or it has a name here.
    pub(crate) fn label(self, name: &str, interface: Option<&str>) -> Self {
        let (name, interface) = (name.into(), interface.map(Into::into));
        graph::with(|graph| {
            if !graph.node(self).is_static {
                graph.labels.push(Label { signal: self, scope: graph.current_scope, name, interface });
            }
        });
        self
    }
}
