//! A module as it will be printed. Its statements and expressions are rust-hdl's. What surrounds them is ours, since
//! rust-hdl has no syntax for a clocked process, a continuous assignment, an array or a port connection.

use rust_hdl_core::ast::{VerilogBlock, VerilogExpression};

pub(super) struct Module {
    pub name: String,
    pub purpose: String,
    pub ports: Vec<PortGroup>,
    /// The registers, and the wires that instances drive. Other wires are declared where they are assigned.
    pub declarations: Vec<Declaration>,
    pub items: Vec<Item>,
    /// The names and slices that nothing reads.
    pub unread: Vec<String>,
}

pub(super) struct PortGroup {
    pub heading: String,
    pub ports: Vec<Port>,
}

pub(super) struct Port {
    pub is_input: bool,
    pub attributes: Option<String>,
    pub declaration: Declaration,
}

#[derive(Clone)]
pub(super) struct Declaration {
    pub name: String,
    pub width: u32,
    /// A process assigns it, so it is a `reg`.
    pub is_variable: bool,
}

pub(super) enum Item {
    /// `wire name = value;`
    Wire(Declaration, VerilogExpression),
    /// `assign name = value;`, for an output.
    Assign(String, VerilogExpression),
    /// `always @(*)`, for a tree of choices.
    Combinational(VerilogBlock),
    Clocked {
        clock: String,
        body: VerilogBlock,
    },
    /// Declarations that are written by hand: the array of a RAM.
    Verbatim(String),
    Instance(Instance),
}

pub(super) struct Instance {
    pub module: String,
    pub parameters: Vec<(String, String)>,
    pub name: String,
    pub connections: Vec<(String, VerilogExpression)>,
}
