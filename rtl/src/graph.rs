//! The circuit as a graph of nodes, each in a module. The one under construction is a thread-local, which is what
//! lets `a + b` add a node.

use std::cell::RefCell;
use std::panic::Location;

use num_bigint::BigUint;

/// An unsigned vector of bits. One of no bits is the constant 0 and costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Signal {
    index: u32,
    width: u32,
}

impl Signal {
    /// Its number of bits.
    pub fn width(self) -> u32 {
        self.width
    }
}

/// A port of the top module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// Its name.
    pub name: String,
    /// Its width.
    pub bits: u32,
    /// Whether the module reads it.
    pub is_input: bool,
    /// The interface that it belongs to.
    pub interface: Option<String>,
    /// Verilog attributes to print before it, without their `(*` and `*)`.
    pub attributes: Option<String>,
    pub(crate) signal: Signal,
}

/// What a RAM is made of, and what a read gives in the cycle that writes its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RamStyle {
    /// Block RAM. Such a read is undefined.
    Block,
    /// Whatever synthesis finds cheapest. Such a read is undefined.
    Any,
    /// Whatever synthesis finds cheapest. Such a read gives the old word.
    ReadFirst,
}

/// What synthesis must know of a RAM to choose its primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RamShape {
    /// Its depth.
    pub words: u64,
    /// Its width.
    pub bits: u32,
    /// The equal parts of a word that have a write enable each.
    pub lanes: u32,
    /// It has two ports that both read and write.
    pub is_dual_port: bool,
    /// What it asks synthesis for.
    pub style: RamStyle,
}

/// An index into [`Graph::scopes`].
pub(crate) type ScopeId = usize;
pub(crate) const TOP: ScopeId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// As wide as both operands together.
    SignedMul,
    Equal,
    Less,
    SignedLess,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Constant(BigUint),
    Input,
    /// Another name for its driver, once it has one.
    Wire(Option<Signal>),
    /// The first update whose condition holds wins.
    Register(Vec<Update>),
    Not(Signal),
    Any(Signal),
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
    /// A RAM. Its value is the read data of its ports, side by side.
    Memory(Box<Memory>),
    /// An output of the external module that is this node's scope.
    ExternalOutput,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Update {
    pub condition: Signal,
    pub value: Signal,
}

#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub shape: RamShape,
    pub writes: Vec<LaneWrite>,
    pub reads: Vec<Read>,
    /// In simulation only: every word turns into noise.
    pub scramble: Signal,
    /// In simulation only: this cycle's read gives noise.
    pub collision: Signal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneWrite {
    pub enable: Signal,
    pub address: Signal,
    pub lowest_bit: u32,
    pub data: Signal,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub enable: Signal,
    pub address: Signal,
}

impl Op {
    pub fn operands_mut(&mut self) -> Vec<&mut Signal> {
        match self {
            Self::Constant(_) | Self::Input | Self::ExternalOutput => Vec::new(),
            Self::Wire(driver) => driver.iter_mut().collect(),
            Self::Register(updates) => {
                updates.iter_mut().flat_map(|Update { condition, value }| [condition, value]).collect()
            }
            Self::Not(operand) | Self::Any(operand) | Self::Slice { of: operand, .. } => vec![operand],
            Self::Binary(_, left, right) => vec![left, right],
            Self::Mux { condition, high, low } => vec![condition, high, low],
            Self::Concat(parts) => parts.iter_mut().collect(),
            Self::Memory(memory) => {
                let Memory { writes, reads, scramble, collision, .. } = &mut **memory;
                let writes =
                    writes.iter_mut().flat_map(|LaneWrite { enable, address, data, .. }| [enable, address, data]);
                let reads = reads.iter_mut().flat_map(|Read { enable, address }| [enable, address]);
                writes.chain(reads).chain([scramble, collision]).collect()
            }
        }
    }

    pub fn operands(&self) -> Vec<Signal> {
        self.clone().operands_mut().into_iter().map(|operand| *operand).collect()
    }

    /// Whether its value changes only at the clock's edge.
    pub fn is_clocked(&self) -> bool {
        matches!(self, Self::Register(_) | Self::Memory(_))
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub scope: ScopeId,
    pub name: Option<String>,
    /// See [`Signal::quasi_static`].
    pub is_static: bool,
    /// The line that made it, for messages.
    pub origin: &'static Location<'static>,
}

/// A module.
#[derive(Debug)]
pub(crate) struct Scope {
    pub name: String,
    /// One line on its job.
    pub purpose: String,
    pub parent: ScopeId,
    pub external: Option<External>,
}

/// A module that is defined elsewhere, and what its ports are connected to.
#[derive(Debug)]
pub(crate) struct External {
    pub module: String,
    /// Each a name and a Verilog literal.
    pub parameters: Vec<(String, String)>,
    pub pins: Vec<(String, Signal)>,
}

/// What one module would call a signal that it has no other name for.
#[derive(Debug)]
pub(crate) struct Label {
    pub signal: Signal,
    pub scope: ScopeId,
    pub name: String,
    pub interface: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    pub scopes: Vec<Scope>,
    /// The clock comes first.
    pub ports: Vec<Port>,
    pub labels: Vec<Label>,
    /// Every signal that is used as a reset.
    pub resets: Vec<Signal>,
    /// The module and the reset of what is being described.
    pub current_scope: ScopeId,
    pub current_reset: Option<Signal>,
}

impl Graph {
    pub fn add(&mut self, width: u32, node: Node) -> Signal {
        self.nodes.push(node);
        Signal { index: self.nodes.len() as u32 - 1, width }
    }

    pub fn node(&self, signal: Signal) -> &Node {
        &self.nodes[signal.index as usize]
    }

    pub fn node_mut(&mut self, signal: Signal) -> &mut Node {
        &mut self.nodes[signal.index as usize]
    }

    pub fn constant(&self, signal: Signal) -> Option<&BigUint> {
        if let Op::Constant(value) = &self.node(signal).op { Some(value) } else { None }
    }

    pub fn clock(&self) -> Signal {
        self.ports[0].signal
    }

    /// Adds a module inside the current one.
    pub fn add_scope(&mut self, name: &str, purpose: &str, external: Option<External>) -> ScopeId {
        self.scopes.push(Scope { name: name.into(), purpose: purpose.into(), parent: self.current_scope, external });
        self.scopes.len() - 1
    }

    /// The child of `scope` that is or holds `target`.
    pub fn child_toward(&self, scope: ScopeId, mut target: ScopeId) -> Option<ScopeId> {
        while target != TOP {
            let parent = self.scopes[target].parent;
            if parent == scope {
                return Some(target);
            }
            target = parent;
        }
        None
    }

    /// What the world outside depends on, each with the module that hands it over.
    pub fn roots(&self) -> impl Iterator<Item = (Signal, ScopeId)> {
        let pins = self.scopes.iter().flat_map(|scope| {
            scope.external.iter().flat_map(|external| &external.pins).map(|&(_, signal)| (signal, scope.parent))
        });
        self.ports.iter().map(|port| (port.signal, TOP)).chain(pins)
    }
}

thread_local! {
    static GRAPH: RefCell<Graph> = RefCell::default();
}

/// The graph under construction.
pub(crate) fn with<R>(access: impl FnOnce(&mut Graph) -> R) -> R {
    GRAPH.with_borrow_mut(access)
}

/// Adds what `describe` builds to the module `scope`.
pub(crate) fn within<R>(scope: ScopeId, describe: impl FnOnce() -> R) -> R {
    let outer = with(|graph| std::mem::replace(&mut graph.current_scope, scope));
    let result = describe();
    with(|graph| graph.current_scope = outer);
    result
}
