//! Constants, ports, wires and registers.

use std::panic::Location;

use num_bigint::BigUint;

use super::netlist::{self, Node, Op};

/// An unsigned vector of bits. One of no bits is the constant 0 and costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Signal {
    index: u32,
    width: u32,
}

/// A signal, or a number that takes the width of the signal that it meets.
pub(crate) trait Value {
    fn at_width(self, width: u32) -> Signal;
}

impl Value for Signal {
    #[track_caller]
    fn at_width(self, width: u32) -> Signal {
        assert_eq!(self.width, width, "widths differ");
        self
    }
}

impl Value for u64 {
    /// The number is taken modulo 2^`width`, as a counter would.
    #[track_caller]
    fn at_width(self, width: u32) -> Signal {
        Signal::from_value(width, self.into())
    }
}

impl Signal {
    #[track_caller]
    pub(super) fn new(width: u32, op: Op, name: Option<&str>) -> Self {
        let op = if width == 0 { Op::Constant(BigUint::ZERO) } else { op };
        let origin = Location::caller();
        netlist::with(|netlist| {
            let mut node =
                Node { op, width, scope: netlist.scope, name: name.map(Into::into), is_steady: false, origin };
            // Logic on steady signals is not steady: it would make paths too long for one cycle.
            let is_wiring = matches!(node.op, Op::Constant(_) | Op::Slice { .. } | Op::Concat(_) | Op::Wire(Some(_)));
            node.is_steady = is_wiring && node.operands().iter().all(|&operand| netlist.node(operand).is_steady);
            netlist.nodes.push(node);
            Self { index: netlist.nodes.len() as u32 - 1, width }
        })
    }

    pub(super) fn index(self) -> usize {
        self.index as usize
    }

    pub(super) fn op(self) -> Op {
        netlist::with(|netlist| netlist.node(self).op.clone())
    }

    pub(super) fn value(self) -> Option<BigUint> {
        netlist::with(|netlist| match &netlist.node(self).op {
            Op::Constant(value) => Some(value.clone()),
            _ => None,
        })
    }

    pub(super) fn from_value(width: u32, value: BigUint) -> Self {
        Self::new(width, Op::Constant(value % (BigUint::from(1u8) << width)), None)
    }

    pub fn width(self) -> u32 {
        self.width
    }

    #[track_caller]
    pub fn constant(width: u32, value: u64) -> Self {
        assert!(tilewright_model::bits_for(value) <= width, "{value} does not fit {width} bits");
        value.at_width(width)
    }

    pub fn zero(width: u32) -> Self {
        Self::constant(width, 0)
    }

    pub fn ones(width: u32) -> Self {
        Self::from_value(width, (BigUint::from(1u8) << width) - 1u8)
    }

    pub fn low() -> Self {
        Self::zero(1)
    }

    pub fn high() -> Self {
        Self::ones(1)
    }

    /// An input of the top module.
    pub fn input(name: &str, width: u32) -> Self {
        Self::new(width, Op::Input, Some(name)).into_port()
    }

    /// Makes this an output of the top module.
    pub fn output(self, name: &str) {
        Self::new(self.width, Op::Wire(Some(self)), Some(name)).into_port();
    }

    fn into_port(self) -> Self {
        netlist::with(|netlist| {
            netlist.nodes[self.index()].scope = netlist::TOP;
            netlist.ports.push(self);
        });
        self
    }

    /// A signal that is used before [`Signal::drive`] says what it is.
    #[track_caller]
    pub fn wire(name: &str, width: u32) -> Self {
        Self::new(width, Op::Wire(None), Some(name))
    }

    #[track_caller]
    pub fn drive(self, value: Self) {
        let value = value.at_width(self.width);
        let was_open = netlist::with(|netlist| match &mut netlist.nodes[self.index()].op {
            Op::Wire(driver) => driver.replace(value).is_none(),
            _ => self.width == 0,
        });
        assert!(was_open, "only a wire can be driven, and only once");
    }

    /// The same value under a name, for waveforms and timing reports.
    pub fn named(self, name: &str) -> Self {
        if self.is_steady() { self } else { Self::new(self.width, Op::Wire(Some(self)), Some(name)) }
    }

    /// Itself if it has a name, and else [`Signal::named`].
    pub fn or_named(self, name: &str) -> Self {
        if netlist::with(|netlist| netlist.node(self).name.is_some()) { self } else { self.named(name) }
    }

    /// A register without a reset. It holds its value unless [`Signal::when`] says otherwise.
    #[track_caller]
    pub fn register(name: &str, width: u32) -> Self {
        Self::new(width, Op::Register(Vec::new()), Some(name))
    }

    /// A register that the reset sets to `initial`.
    #[track_caller]
    pub fn state(name: &str, width: u32, initial: impl Value) -> Self {
        let reset = netlist::with(|netlist| netlist.reset).expect("state needs a reset");
        Self::new(width, Op::Register(vec![(reset, initial.at_width(width))]), Some(name))
    }

    /// One bit that the reset clears.
    #[track_caller]
    pub fn flag(name: &str) -> Self {
        Self::state(name, 1, 0)
    }

    /// A count of the cycles in which `event` was high since the reset.
    #[track_caller]
    pub fn counter(name: &str, width: u32, event: Self) -> Self {
        let count = Self::state(name, width, 0);
        count.when(event, count + 1)
    }

    /// Has this register take `value` where `condition` holds. An earlier call, and the reset, win over a later one.
    #[track_caller]
    pub fn when(self, condition: Self, value: impl Value) -> Self {
        let update = (condition.at_width(1), value.at_width(self.width));
        let is_register = netlist::with(|netlist| match &mut netlist.nodes[self.index()].op {
            Op::Register(updates) => {
                updates.push(update);
                true
            }
            _ => self.width == 0,
        });
        assert!(is_register, "only a register can be updated");
        self
    }

    /// Has this register take `value` in every other cycle.
    #[track_caller]
    pub fn otherwise(self, value: impl Value) -> Self {
        self.when(Self::high(), value)
    }

    /// The value of the last cycle in which `enable` was high.
    #[track_caller]
    pub fn held(self, name: &str, enable: Self) -> Self {
        if self.is_steady() { self } else { Self::register(name, self.width).when(enable, self) }
    }

    /// The value of the cycle before.
    #[track_caller]
    pub fn delayed(self, name: &str) -> Self {
        self.held(name, Self::high())
    }

    /// An event one cycle later, unless the reset came between.
    #[track_caller]
    pub fn pulse(self, name: &str) -> Self {
        Self::flag(name).otherwise(self)
    }

    /// Promises that this register holds still while a job runs. Pipelines then use it where it is, and keep no copy.
    pub fn steady(self) -> Self {
        netlist::with(|netlist| netlist.nodes[self.index()].is_steady = true);
        self
    }

    pub fn is_constant(self) -> bool {
        self.value().is_some()
    }

    pub fn is_steady(self) -> bool {
        netlist::with(|netlist| netlist.node(self).is_steady)
    }
}
