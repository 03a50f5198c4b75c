//! The circuit under construction.

use std::cell::RefCell;
use std::collections::HashSet;
use std::panic::Location;

use num_bigint::BigUint;
use tilewright_design::Port;

use super::ram::{Memory, RamShape};
use super::{Signal, block, lower};
use crate::HdlError;

/// Verilog, with the ports of its top module.
#[derive(Clone, Debug)]
pub struct Circuit {
    /// The top module's name.
    pub top: String,
    /// The top module's ports.
    pub ports: Vec<Port>,
    /// Every module.
    pub verilog: String,
}

pub(super) type ScopeId = usize;
pub(super) const TOP: ScopeId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    Equal,
    Less,
    ShiftUp,
    ShiftDown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unary {
    Not,
    Any,
}

#[derive(Clone, Debug)]
pub(super) enum Op {
    Constant(BigUint),
    Input,
    Wire(Option<Signal>),
    /// Conditions and values. The first update whose condition holds wins.
    Register(Vec<(Signal, Signal)>),
    Unary(Unary, Signal),
    Binary(Binary, Signal, Signal),
    Mux {
        condition: Signal,
        high: Signal,
        low: Signal,
    },
    Slice {
        of: Signal,
        lowest: u32,
    },
    /// The lowest bits first.
    Concat(Vec<Signal>),
    Memory(Memory),
    /// An output of the external module that is this node's scope.
    ExternalOutput,
}

#[derive(Debug)]
pub(super) struct Node {
    pub op: Op,
    pub width: u32,
    pub scope: ScopeId,
    pub name: Option<String>,
    /// It holds still while a job runs, so pipelines need not carry it.
    pub is_steady: bool,
    pub origin: &'static Location<'static>,
}

impl Node {
    pub fn operands(&self) -> Vec<Signal> {
        match &self.op {
            Op::Constant(_) | Op::Input | Op::ExternalOutput => Vec::new(),
            Op::Wire(driver) => driver.iter().copied().collect(),
            Op::Register(updates) => updates.iter().flat_map(|&(condition, value)| [condition, value]).collect(),
            Op::Unary(_, operand) | Op::Slice { of: operand, .. } => vec![*operand],
            Op::Binary(_, left, right) => vec![*left, *right],
            Op::Mux { condition, high, low } => vec![*condition, *high, *low],
            Op::Concat(parts) => parts.clone(),
            Op::Memory(memory) => memory.inputs.clone(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Scope {
    pub name: String,
    pub parent: ScopeId,
    pub external: Option<External>,
}

/// A module that is defined elsewhere.
#[derive(Debug)]
pub(super) struct External {
    pub module: String,
    pub inputs: Vec<(String, Signal)>,
    pub outputs: Vec<(String, Signal)>,
}

#[derive(Debug, Default)]
pub(super) struct Netlist {
    pub nodes: Vec<Node>,
    pub scopes: Vec<Scope>,
    /// The top module's ports: inputs, and wires that are outputs.
    pub ports: Vec<Signal>,
    pub scope: ScopeId,
    pub reset: Option<Signal>,
}

impl Netlist {
    pub fn node(&self, signal: Signal) -> &Node {
        &self.nodes[signal.index()]
    }

    /// The first port of every circuit.
    pub fn clock(&self) -> Signal {
        self.ports[0]
    }

    pub fn add_scope(&mut self, name: &str, external: Option<External>) -> ScopeId {
        self.scopes.push(Scope { name: name.into(), parent: self.scope, external });
        self.scopes.len() - 1
    }

    fn top_ports(&self) -> Vec<Port> {
        let port = |&signal| {
            let node = self.node(signal);
            Port {
                name: node.name.clone().unwrap_or_default(),
                bits: node.width,
                is_input: matches!(node.op, Op::Input),
            }
        };
        self.ports.iter().map(port).collect()
    }

    /// All other names give way to one another, but those of ports are promised to users.
    fn check_port_names(&self, top_ports: &[Port]) -> Result<(), HdlError> {
        let top = top_ports.iter().map(|port| &port.name).chain([&self.scopes[TOP].name]).collect();
        let externals = self.scopes.iter().filter_map(|scope| scope.external.as_ref());
        let pins =
            externals.map(|external| external.inputs.iter().chain(&external.outputs).map(|(name, _)| name).collect());
        pins.chain([top]).try_for_each(|names: Vec<&String>| {
            let mut seen = HashSet::new();
            names
                .into_iter()
                .find(|&name| !seen.insert(name))
                .map_or(Ok(()), |name| Err(HdlError::NameClash(name.clone())))
        })
    }
}

thread_local! {
    static NETLIST: RefCell<Netlist> = RefCell::default();
}

pub(super) fn with<R>(access: impl FnOnce(&mut Netlist) -> R) -> R {
    NETLIST.with_borrow_mut(access)
}

/// Turns what `describe` builds into the Verilog of a module `top`, whose one clock is `aclk`.
pub(crate) fn elaborate(top: &str, describe: impl FnOnce()) -> Result<Circuit, HdlError> {
    let netlist = netlist_of(top, describe);
    let ports = netlist.top_ports();
    netlist.check_port_names(&ports)?;
    Ok(Circuit { top: top.into(), ports, verilog: block::print(&lower::modules(&netlist)) })
}

/// The RAMs among what `describe` builds that an output depends on.
pub(crate) fn rams(describe: impl FnOnce()) -> Vec<RamShape> {
    let netlist = netlist_of("", describe);
    let shape = |signal| match &netlist.node(signal).op {
        Op::Memory(memory) => Some(memory.shape),
        _ => None,
    };
    lower::declared_signals(&netlist).into_keys().filter_map(shape).collect()
}

fn netlist_of(top: &str, describe: impl FnOnce()) -> Netlist {
    NETLIST.take();
    with(|netlist| netlist.add_scope(top, None));
    Signal::input("aclk", 1);
    describe();
    NETLIST.take()
}

/// The circuit's clock.
pub(crate) fn clock() -> Signal {
    with(|netlist| netlist.clock())
}

/// Puts what `describe` builds into a module of its own.
pub(crate) fn module<R>(name: &str, describe: impl FnOnce() -> R) -> R {
    within(with(|netlist| netlist.add_scope(name, None)), describe)
}

/// Makes `reset` the synchronous reset of the state that `describe` builds.
pub(crate) fn with_reset<R>(reset: Signal, describe: impl FnOnce() -> R) -> R {
    let outer = with(|netlist| netlist.reset.replace(reset));
    let result = describe();
    with(|netlist| netlist.reset = outer);
    result
}

impl Signal {
    /// Adds what `describe` builds to the module of this signal: the way to close a loop between two modules.
    pub fn beside<R>(self, describe: impl FnOnce() -> R) -> R {
        within(with(|netlist| netlist.node(self).scope), describe)
    }
}

fn within<R>(scope: ScopeId, describe: impl FnOnce() -> R) -> R {
    let outer = with(|netlist| std::mem::replace(&mut netlist.scope, scope));
    let result = describe();
    with(|netlist| netlist.scope = outer);
    result
}
