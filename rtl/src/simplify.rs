//! Finishes the graph once it has been described: checks it, folds what only now is known to be constant, and takes out
//! the wires, so that nothing in the Verilog merely copies.

use std::collections::HashMap;

use num_bigint::BigUint;

use crate::graph::{self, Graph, Label, Op, Signal};
use crate::ops::{binary, concat};

/// Returns the nodes that an output depends on, each after the logic that it reads. None of them is a wire.
pub(crate) fn simplify() -> Vec<Signal> {
    graph::with(|graph| evaluation_order(graph)).into_iter().for_each(fold_again);
    graph::with(|graph| {
        bypass_wires(graph);
        evaluation_order(graph)
    })
}

/// What `signal` is, behind any wires. It is a wire only if that is open.
fn source(graph: &Graph, mut signal: Signal) -> Signal {
    while let Op::Wire(Some(driver)) = graph.node(signal).op {
        signal = driver;
    }
    signal
}

/// A `ready` is often tied high long after the logic that reads it was described.
fn fold_again(signal: Signal) {
    let (mut op, scope) = graph::with(|graph| (graph.node(signal).op.clone(), graph.node(signal).scope));
    let mut has_new_constant = false;
    for operand in op.operands_mut() {
        let source = graph::with(|graph| source(graph, *operand));
        if source != *operand && source.is_constant() {
            (*operand, has_new_constant) = (source, true);
        }
    }
    let folded = graph::within(scope, || match op {
        _ if !has_new_constant => None,
        Op::Not(operand) => Some(!operand),
        Op::Any(operand) => Some(operand.any()),
        Op::Binary(op, left, right) => Some(binary(op, left, right)),
        Op::Mux { condition, high, low } => Some(condition.mux(high, low)),
        Op::Slice { of, lowest } => Some(of.bits(lowest..lowest + signal.width())),
        Op::Concat(parts) => Some(concat(parts)),
        _ => None,
    });
    if folded.is_some() {
        graph::with(|graph| graph.node_mut(signal).op = Op::Wire(folded));
    }
}

/// Has everything read its sources. The name of a wire becomes a label of its source.
fn bypass_wires(graph: &mut Graph) {
    for signal in evaluation_order(graph) {
        let mut op = graph.node(signal).op.clone();
        op.operands_mut().into_iter().for_each(|operand| *operand = source(graph, *operand));
        let node = graph.node(signal);
        match (&mut op, &node.name) {
            (Op::Wire(_), Some(name)) => {
                graph.labels.push(Label { signal, scope: node.scope, name: name.clone(), interface: None });
            }
            (Op::Register(updates), _) => {
                let holds = |condition| graph.constant(condition).map(|value| *value != BigUint::ZERO);
                let last = updates.iter().position(|update| holds(update.condition) == Some(true));
                updates.truncate(last.map_or(updates.len(), |last| last + 1));
                // One must stay, or nothing would drive the register.
                if updates.iter().any(|update| holds(update.condition) != Some(false)) {
                    updates.retain(|update| holds(update.condition) != Some(false));
                }
            }
            _ => {}
        }
        graph.node_mut(signal).op = op;
    }
    let sources = Vec::from_iter(graph.references().into_iter().map(|signal| *signal));
    let sources = Vec::from_iter(sources.into_iter().map(|signal| source(graph, signal)));
    graph.references().into_iter().zip(sources).for_each(|(signal, source)| *signal = source);
}

impl Graph {
    /// Every mention of a signal outside the nodes.
    fn references(&mut self) -> Vec<&mut Signal> {
        let externals = self.scopes.iter_mut().filter_map(|scope| scope.external.as_mut());
        let pins = externals.flat_map(|external| &mut external.pins).map(|(_, signal)| signal);
        let ports = self.ports.iter_mut().map(|port| &mut port.signal);
        pins.chain(ports).chain(self.labels.iter_mut().map(|label| &mut label.signal)).chain(&mut self.resets).collect()
    }
}

/// The nodes that an output depends on, each after the logic that it reads within a cycle.
fn evaluation_order(graph: &Graph) -> Vec<Signal> {
    let roots = graph.roots().map(|(signal, _)| signal).collect();
    let mut search = Search { graph, roots, is_done: HashMap::new(), path: Vec::new(), order: Vec::new() };
    while let Some(root) = search.roots.pop() {
        search.visit(root);
    }
    search.order
}

/// A depth-first search through logic. The inputs of a register are roots of their own.
struct Search<'a> {
    graph: &'a Graph,
    roots: Vec<Signal>,
    is_done: HashMap<Signal, bool>,
    path: Vec<Signal>,
    order: Vec<Signal>,
}

impl Search<'_> {
    fn visit(&mut self, signal: Signal) {
        match self.is_done.get(&signal) {
            Some(true) => return,
            Some(false) => panic!("there is a combinational loop through {}", self.describe_loop(signal)),
            None => _ = self.is_done.insert(signal, false),
        }
        let op = &self.graph.node(signal).op;
        let operands = op.operands();
        let needs_driver = matches!(op, Op::Wire(_) | Op::Register(_));
        assert!(!(needs_driver && operands.is_empty()), "nothing drives {}", self.describe(signal).unwrap_or_default());
        if op.is_clocked() {
            self.roots.extend(operands);
        } else {
            self.path.push(signal);
            operands.into_iter().for_each(|operand| self.visit(operand));
            self.path.pop();
        }
        self.is_done.insert(signal, true);
        self.order.push(signal);
    }

    fn describe(&self, signal: Signal) -> Option<String> {
        let node = self.graph.node(signal);
        Some(format!("`{}` in `{}`, made at {}", node.name.as_ref()?, self.graph.scopes[node.scope].name, node.origin))
    }

    fn describe_loop(&self, start: Signal) -> String {
        let members = self.path.iter().skip_while(|&&signal| signal != start);
        Vec::from_iter(members.filter_map(|&signal| self.describe(signal))).join("; ")
    }
}
