//! Which signals are declared in the Verilog, and what they would like to be called.

use std::collections::{BTreeMap, HashMap};

use crate::graph::{Binary, Graph, Label, Op, ScopeId, Signal};

/// The most different parts of a concatenation that is still written out wherever it is read.
const MOST_INLINE_PARTS: usize = 3;

/// An invented name is made of others, so without a limit they would double in length along a path.
const MOST_INVENTED_BYTES: usize = 40;

pub(super) struct Nets<'a> {
    graph: &'a Graph,
    labels: HashMap<Signal, Vec<usize>>,
    /// The declared signals in the order in which they were described, each with its name in its own module.
    pub declared: BTreeMap<Signal, String>,
}

/// A place where a signal is read.
struct Use {
    scope: ScopeId,
    /// Verilog can take a slice only of a name.
    is_sliced: bool,
}

impl<'a> Nets<'a> {
    pub fn new(graph: &'a Graph, live: &[Signal]) -> Self {
        let mut uses = HashMap::<Signal, Vec<Use>>::new();
        graph.roots().for_each(|(root, scope)| uses.entry(root).or_default().push(Use { scope, is_sliced: false }));
        for node in live.iter().map(|&signal| graph.node(signal)) {
            let (mut operands, is_sliced) = (node.op.operands(), matches!(node.op, Op::Slice { .. }));
            if matches!(node.op, Op::Concat(_)) {
                // Copies side by side are printed once.
                operands.dedup();
            }
            for operand in operands {
                uses.entry(operand).or_default().push(Use { scope: node.scope, is_sliced });
            }
        }

        let mut nets = Self { graph, labels: HashMap::new(), declared: BTreeMap::new() };
        for (index, label) in graph.labels.iter().enumerate() {
            nets.labels.entry(label.signal).or_default().push(index);
        }
        nets.labels
            .values_mut()
            .for_each(|labels| labels.sort_by_key(|&index| graph.labels[index].interface.is_none()));
        for &signal in live.iter().filter(|&&signal| graph.constant(signal).is_none()) {
            let needs_name = || nets.needs_name(signal, &uses[&signal]);
            if let Some(name) = nets.given_name(signal).or_else(|| needs_name().then(|| nets.invented_name(signal))) {
                nets.declared.insert(signal, name);
            }
        }
        nets
    }

    pub fn is_declared(&self, signal: Signal) -> bool {
        self.declared.contains_key(&signal)
    }

    /// What `scope` would call `signal`, and the place of that label among all.
    pub fn label(&self, scope: ScopeId, signal: Signal) -> Option<(usize, &'a Label)> {
        self.labels_of(signal).find(|(_, label)| label.scope == scope)
    }

    /// Those of interfaces come first. Those of wires come last, the nearest to the driver first.
    fn labels_of(&self, signal: Signal) -> impl Iterator<Item = (usize, &'a Label)> {
        self.labels.get(&signal).into_iter().flatten().map(|&index| (index, &self.graph.labels[index]))
    }

    fn given_name(&self, signal: Signal) -> Option<String> {
        let node = self.graph.node(signal);
        let own = || Some(self.label(node.scope, signal)?.1.name.clone());
        // Logic that only feeds the port of an instance is called after that port.
        let foreign = || {
            let (_, label) = self.labels_of(signal).next()?;
            let is_external = self.graph.scopes[label.scope].external.is_some();
            Some(match self.graph.child_toward(node.scope, label.scope).or(is_external.then_some(label.scope)) {
                Some(child) => format!("{}_{}", self.graph.scopes[child].name, label.name),
                None => label.name.clone(),
            })
        };
        node.name.clone().or_else(own).or_else(foreign)
    }

    fn needs_name(&self, signal: Signal, uses: &[Use]) -> bool {
        let node = self.graph.node(signal);
        let is_brief = match node.op {
            // In a wider expression its operands would not be sign-extended to its own width.
            Op::Binary(Binary::SignedMul, ..) => return true,
            Op::Binary(Binary::And | Binary::Or, left, right) => {
                signal.width() == 1 && self.is_wiring(left) && self.is_wiring(right)
            }
            _ => false,
        };
        let is_foreign = uses.iter().any(|place| place.scope != node.scope);
        uses.iter().any(|place| place.is_sliced)
            || !self.is_wiring(signal) && (is_foreign || uses.len() > 1 && !is_brief)
    }

    /// Whether it is a name, or so little more that any module may spell it out.
    fn is_wiring(&self, signal: Signal) -> bool {
        match &self.graph.node(signal).op {
            _ if self.is_declared(signal) => true,
            Op::Constant(_) | Op::Slice { .. } => true,
            Op::Not(operand) | Op::Any(operand) => self.is_wiring(*operand),
            Op::Concat(parts) => {
                parts.chunk_by(|a, b| a == b).count() <= MOST_INLINE_PARTS
                    && parts.iter().all(|&part| self.is_wiring(part))
            }
            _ => false,
        }
    }

    /// A name that says what a signal is made of, such as `limit_minus_position`, or at least what it is.
    fn invented_name(&self, signal: Signal) -> String {
        let kind = match self.graph.node(signal).op {
            Op::Binary(Binary::Add, ..) => "sum",
            Op::Binary(Binary::Sub, ..) => "difference",
            Op::Binary(Binary::Mul | Binary::SignedMul, ..) => "product",
            Op::Binary(Binary::ShiftLeft | Binary::ShiftRight, ..) => "shifted",
            Op::Mux { .. } => "choice",
            _ if signal.width() == 1 => "condition",
            _ => "bits",
        };
        Some(self.describe(signal, 2)).filter(|name| name.len() <= MOST_INVENTED_BYTES).unwrap_or(kind.into())
    }

    /// What a signal is made of, with at most `levels` operators.
    fn describe(&self, signal: Signal, levels: u32) -> String {
        let operand = |operand: &Signal, levels| match self.declared.get(operand) {
            Some(name) => name.clone(),
            None => self.describe(*operand, levels),
        };
        let is_variable = |signal: &&Signal| self.graph.constant(**signal).is_none();
        match &self.graph.node(signal).op {
            Op::Constant(value) if value.bits() <= 16 => value.to_string(),
            Op::Slice { of, .. } => operand(of, levels),
            Op::Not(inner) if levels > 0 => format!("not_{}", operand(inner, levels)),
            Op::Any(inner) if levels > 0 => format!("any_{}", operand(inner, levels)),
            Op::Binary(op, left, right) if levels > 0 => {
                let (left, right) = (operand(left, levels - 1), operand(right, 0));
                let from = if left.starts_with(|first: char| first.is_ascii_digit()) { "from_" } else { "" };
                format!("{from}{left}_{}_{right}", word(*op))
            }
            Op::Mux { condition, .. } if levels > 0 => format!("chosen_by_{}", operand(condition, 0)),
            Op::Concat(parts) if levels > 1 => {
                format!("joined_{}", parts.iter().find(is_variable).map(|part| operand(part, 0)).unwrap_or_default())
            }
            op => op.operands().iter().find(is_variable).map_or("constant".into(), |first| operand(first, 0)),
        }
    }
}

fn word(op: Binary) -> &'static str {
    match op {
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Xor => "xor",
        Binary::Add => "plus",
        Binary::Sub => "minus",
        Binary::Mul | Binary::SignedMul => "times",
        Binary::Equal => "equals",
        Binary::Less | Binary::SignedLess => "below",
        Binary::ShiftLeft => "shifted_left_by",
        Binary::ShiftRight => "shifted_right_by",
    }
}
