//! From the netlist to rust-hdl's syntax tree, a process for each named signal.
//!
//! One process for a whole module would give Verilator false combinational loops.

use std::collections::BTreeMap;

use num_bigint::BigUint;
use rust_hdl_core::ast::{
    VerilogBlock, VerilogBlockOrConditional, VerilogConditional, VerilogExpression as Expression, VerilogOp,
    VerilogOpUnary, VerilogStatement as Statement,
};
use rust_hdl_core::verilog_gen::verilog_combinatorial;

use super::Signal;
use super::block::Module;
use super::hierarchy::Hierarchy;
use super::netlist::{Binary, Netlist, Node, Op, ScopeId, Unary};

pub(super) fn modules(netlist: &Netlist) -> Module {
    let mut lowering = Lowering { netlist, declared: declared_signals(netlist), hierarchy: Hierarchy::new(netlist) };
    let is_ours = |signal: &Signal| !matches!(netlist.node(*signal).op, Op::ExternalOutput);
    let signals: Vec<_> = lowering.declared.keys().copied().filter(is_ours).collect();
    for &signal in &signals {
        lowering.hierarchy.define(signal, &lowering.declared[&signal]);
    }
    lowering.connect_externals();
    for signal in signals {
        lowering.process(signal);
    }
    lowering.hierarchy.finish()
}

/// The signals that outputs depend on and that cannot be printed in the middle of an expression, each with a name.
pub(super) fn declared_signals(netlist: &Netlist) -> BTreeMap<Signal, String> {
    let externals = netlist.scopes.iter().filter_map(|scope| scope.external.as_ref());
    let pins = externals.flat_map(|external| &external.inputs).map(|(_, signal)| *signal);
    let mut pending: Vec<_> = netlist.ports.iter().copied().chain(pins).map(|root| (root, "")).collect();
    let mut declared = BTreeMap::new();
    let mut first_reader = BTreeMap::new();
    while let Some((signal, reader)) = pending.pop() {
        let node = netlist.node(signal);
        assert!(!matches!(node.op, Op::Wire(None)), "nothing drives the wire made at {}", node.origin);
        if let Some(name) = node.name.as_ref().filter(|_| !matches!(node.op, Op::Constant(_))) {
            declared.insert(signal, name.clone());
        }
        let name = node.name.as_deref().unwrap_or(reader);
        // A process assigns its own signal in every branch, so a choice or a concatenation can stand there.
        let branches = match &node.op {
            Op::Wire(driver) => driver.iter().copied().collect(),
            Op::Register(updates) => updates.iter().map(|&(_, value)| value).collect(),
            Op::Mux { high, low, .. } => vec![*high, *low],
            _ => Vec::new(),
        };
        for operand in node.operands() {
            let inner = netlist.node(operand);
            let is_shared = first_reader.contains_key(&operand);
            let reader = *first_reader.entry(operand).or_insert(name);
            let needs_name = match inner.op {
                Op::Constant(_) | Op::Slice { .. } => false,
                _ if matches!(node.op, Op::Slice { .. }) => true,
                Op::Unary(Unary::Not, of) if netlist.node(of).name.is_some() => false,
                Op::Mux { .. } | Op::Concat(_) if !branches.contains(&operand) => true,
                _ => is_shared || inner.scope != node.scope,
            };
            if needs_name && inner.name.is_none() {
                declared.insert(operand, widened_name(netlist, operand).unwrap_or_else(|| format!("{reader}_term")));
            }
            if !is_shared {
                pending.push((operand, name));
            }
        }
    }
    declared
}

/// A named signal with zeros above it is best called after that signal.
fn widened_name(netlist: &Netlist, signal: Signal) -> Option<String> {
    let Op::Concat(parts) = &netlist.node(signal).op else { return None };
    let [value, zeros] = parts[..] else { return None };
    let (name, lowest) = match netlist.node(value) {
        Node { op: Op::Slice { of, lowest }, .. } => (netlist.node(*of).name.as_ref()?, *lowest),
        node => (node.name.as_ref()?, 0),
    };
    let from = if lowest > 0 { format!("_from{lowest}") } else { String::new() };
    matches!(&netlist.node(zeros).op, Op::Constant(value) if *value == BigUint::ZERO)
        .then(|| format!("{name}{from}_as{}", signal.width()))
}

struct Lowering<'a> {
    netlist: &'a Netlist,
    declared: BTreeMap<Signal, String>,
    hierarchy: Hierarchy<'a>,
}

impl Lowering<'_> {
    fn connect_externals(&mut self) {
        let scopes = self.netlist.scopes.iter().enumerate();
        let externals = scopes.filter_map(|(id, scope)| Some((id, scope.parent, scope.external.as_ref()?)));
        for (id, _, external) in externals.clone() {
            external.outputs.iter().for_each(|(port, signal)| self.hierarchy.connect_output(id, port, *signal));
        }
        for (id, parent, external) in externals {
            for (port, signal) in &external.inputs {
                let outer = self.read(parent, *signal);
                self.hierarchy.connect_input(id, port, *signal, &outer);
            }
        }
    }

    fn read(&mut self, scope: ScopeId, signal: Signal) -> String {
        self.hierarchy.read(scope, signal, 0..signal.width())
    }

    fn process(&mut self, signal: Signal) {
        let node = self.netlist.node(signal);
        let (scope, name) = (node.scope, self.hierarchy.own_name(signal).to_owned());
        let code = match &node.op {
            Op::Input => return,
            Op::Memory(memory) => {
                let clock = self.read(scope, self.netlist.clock());
                memory.verilog(
                    &clock,
                    &Vec::from_iter(memory.inputs.iter().map(|&input| self.read(scope, input))),
                    &name,
                )
            }
            Op::Register(updates) => {
                assert!(!updates.is_empty(), "nothing updates the register made at {}", node.origin);
                let clock = self.read(scope, self.netlist.clock());
                // rust-hdl prints combinational processes only. A clocked one differs in these two tokens.
                let text = print(&self.updates(scope, &name, updates));
                text.replacen("@(*)", &format!("@(posedge {clock})"), 1).replace(" = ", " <= ")
            }
            Op::Wire(Some(driver)) => match &self.netlist.node(*driver).op {
                // A process that reads nothing never runs.
                Op::Constant(value) => {
                    self.hierarchy.make_net(signal);
                    format!("assign {name} = {};\n", literal(node.width, value))
                }
                _ => print(&self.assignment(scope, &name, *driver)),
            },
            _ => print(&self.computation(scope, &name, signal)),
        };
        self.hierarchy.add_code(scope, &code);
    }

    fn updates(&mut self, scope: ScopeId, target: &str, updates: &[(Signal, Signal)]) -> VerilogBlock {
        let Some((&(condition, value), rest)) = updates.split_first() else { return Vec::new() };
        match &self.netlist.node(condition).op {
            Op::Constant(always) if *always != BigUint::ZERO => self.assignment(scope, target, value),
            _ => choice(
                self.expression(scope, condition),
                self.assignment(scope, target, value),
                self.updates(scope, target, rest),
            ),
        }
    }

    fn assignment(&mut self, scope: ScopeId, target: &str, value: Signal) -> VerilogBlock {
        if self.declared.contains_key(&value) {
            return vec![Statement::Assignment(Expression::Signal(target.into()), self.expression(scope, value))];
        }
        self.computation(scope, target, value)
    }

    /// Statements that work `value` out, whether or not it has a name.
    fn computation(&mut self, scope: ScopeId, target: &str, value: Signal) -> VerilogBlock {
        let whole = || Expression::Signal(target.into());
        match &self.netlist.node(value).op {
            Op::Mux { condition, high, low } => choice(
                self.expression(scope, *condition),
                self.assignment(scope, target, *high),
                self.assignment(scope, target, *low),
            ),
            Op::Concat(parts) => {
                let mut end = 0;
                let assign = |&part: &Signal| {
                    end += part.width();
                    Statement::Assignment(
                        slice(whole(), end - part.width(), part.width()),
                        self.expression(scope, part),
                    )
                };
                parts.iter().map(assign).collect()
            }
            _ => vec![Statement::Assignment(whole(), self.operation(scope, value))],
        }
    }

    fn expression(&mut self, scope: ScopeId, signal: Signal) -> Expression {
        if self.declared.contains_key(&signal) {
            Expression::Signal(self.read(scope, signal))
        } else {
            self.operation(scope, signal)
        }
    }

    fn operation(&mut self, scope: ScopeId, signal: Signal) -> Expression {
        let netlist = self.netlist;
        let mut operand = |operand: Signal, within: Option<Binary>| {
            let expression = self.expression(scope, operand);
            let is_chain = matches!(within, Some(Binary::And | Binary::Or))
                && matches!(netlist.node(operand).op, Op::Binary(inner, ..) if Some(inner) == within);
            let is_ambiguous = match expression {
                Expression::Binary(..) => !is_chain,
                Expression::Unary(VerilogOpUnary::Not, _) => within.is_none(),
                Expression::Unary(..) => true,
                _ => false,
            };
            Box::new(if is_ambiguous { Expression::Paren(Box::new(expression)) } else { expression })
        };
        match &netlist.node(signal).op {
            // rust-hdl's own literals have their width in their type.
            Op::Constant(value) => Expression::Signal(literal(signal.width(), value)),
            Op::Unary(Unary::Not, inner) => Expression::Unary(VerilogOpUnary::Not, operand(*inner, None)),
            Op::Unary(Unary::Any, inner) => Expression::Unary(VerilogOpUnary::Any, operand(*inner, None)),
            Op::Binary(op, left, right) => {
                Expression::Binary(operand(*left, Some(*op)), operator(*op), operand(*right, Some(*op)))
            }
            Op::Slice { of, lowest } => slice(
                Expression::Signal(self.hierarchy.read(scope, *of, *lowest..lowest + signal.width())),
                *lowest,
                signal.width(),
            ),
            op => unreachable!("{op:?} has a name"),
        }
    }
}

fn operator(op: Binary) -> VerilogOp {
    match op {
        Binary::And => VerilogOp::BitAnd,
        Binary::Or => VerilogOp::BitOr,
        Binary::Xor => VerilogOp::BitXor,
        Binary::Add => VerilogOp::Add,
        Binary::Sub => VerilogOp::Sub,
        Binary::Mul => VerilogOp::Mul,
        Binary::Equal => VerilogOp::Eq,
        Binary::Less => VerilogOp::Lt,
        Binary::ShiftUp => VerilogOp::Shl,
        Binary::ShiftDown => VerilogOp::Shr,
    }
}

fn literal(width: u32, value: &BigUint) -> String {
    if value.bits() <= 8 { format!("{width}'d{value}") } else { format!("{width}'h{value:x}") }
}

fn slice(of: Expression, lowest: u32, width: u32) -> Expression {
    let range = if width == 1 { lowest.to_string() } else { format!("{}:{lowest}", lowest + width - 1) };
    Expression::Index(Box::new(of), Box::new(Expression::Signal(range)))
}

fn choice(test: Expression, then: VerilogBlock, mut rest: VerilogBlock) -> VerilogBlock {
    let otherwise = match rest.as_slice() {
        [] => VerilogBlockOrConditional::None,
        [Statement::If(_)] => VerilogBlockOrConditional::Conditional(Box::new(rest.remove(0))),
        _ => VerilogBlockOrConditional::Block(rest),
    };
    vec![Statement::If(VerilogConditional { test, then, otherwise })]
}

/// The process as text, without `begin` and `end` around a lone assignment.
fn print(block: &VerilogBlock) -> String {
    let text = verilog_combinatorial(block);
    let mut lines = text.trim_end().lines().collect::<Vec<_>>().into_iter();
    let mut tidy = String::new();
    while let Some(line) = lines.next() {
        match (line.strip_suffix("begin"), lines.as_slice()) {
            (Some(head), [only, end, ..]) if only.ends_with(';') && end.trim() == "end" => {
                tidy += &format!("{head}{}\n", only.trim());
                lines.nth(1);
            }
            _ => tidy += &format!("{line}\n"),
        }
    }
    tidy
}
