//! From the declared signals to the items of each module.
//!
//! Items stand in the order in which they were described, except that a wire comes before its first reader. Each wire
//! is an assignment of its own, since one process for a whole module would give Verilator false combinational loops.

use std::collections::HashSet;

use num_bigint::BigUint;
use rust_hdl_core::ast::{
    VerilogBlock as Block, VerilogExpression as Expression, VerilogLoop, VerilogStatement as Statement,
};

use super::expression::{Reader, choice, slice};
use super::nets::Nets;
use super::ports::Hierarchy;
use super::syntax::{Declaration, Instance, Item};
use crate::graph::{Graph, Memory, Op, RamStyle, ScopeId, Signal, TOP, Update};

/// The statements of the module `scope`. That adds the ports which they need to `hierarchy`.
pub(super) fn body<'a>(graph: &'a Graph, nets: &'a Nets, hierarchy: &mut Hierarchy<'a>, scope: ScopeId) -> Body {
    Lowering { reader: Reader { graph, nets, hierarchy, scope }, body: Body::default(), lowered: HashSet::new() }.run()
}

#[derive(Default)]
pub(super) struct Body {
    /// A wire's item has its signal, since it is still open whether that is an output.
    pub items: Vec<(Option<Signal>, Item)>,
    /// The signals that processes assign.
    pub variables: HashSet<Signal>,
}

struct Lowering<'a, 'b> {
    reader: Reader<'a, 'b>,
    body: Body,
    lowered: HashSet<Signal>,
}

impl<'a> Lowering<'a, '_> {
    fn run(mut self) -> Body {
        let Reader { graph, nets, scope, .. } = self.reader;
        if graph.scopes[scope].external.is_some() {
            return self.body;
        }
        let own = Vec::from_iter(
            nets.declared.keys().copied().filter(|&signal| self.reader.hierarchy.is_made_in(scope, signal)),
        );
        // Neighbouring registers that load together share a process.
        let load_together =
            |&a: &Signal, &b: &Signal| self.conditions(a).is_some() && self.conditions(a) == self.conditions(b);
        for run in Vec::from_iter(own.chunk_by(load_together)) {
            match &graph.node(run[0]).op {
                Op::Register(_) => self.registers(run),
                Op::Memory(memory) => self.memory(run[0], memory),
                _ => self.wires_for(run[0]),
            }
        }
        (0..graph.scopes.len())
            .filter(|&child| graph.scopes[child].parent == scope)
            .for_each(|child| self.external(child));
        if scope == TOP {
            self.outputs();
        }
        self.body
    }

    fn updates(&self, register: Signal) -> Option<&'a [Update]> {
        if let Op::Register(updates) = &self.reader.graph.node(register).op { Some(updates) } else { None }
    }

    /// The conditions of a register's updates. One that always holds is `None`.
    fn conditions(&self, register: Signal) -> Option<Vec<Option<Signal>>> {
        let is_open =
            |&condition: &Signal| self.reader.graph.constant(condition).is_none_or(|value| *value == BigUint::ZERO);
        Some(self.updates(register)?.iter().map(|update| Some(update.condition).filter(is_open)).collect())
    }

    fn own_name(&self, signal: Signal) -> String {
        self.reader.hierarchy.scopes[self.reader.scope].nets[&signal].name.clone()
    }

    /// Assigns each wire of this module that `signal` is or is made of.
    fn wires_for(&mut self, signal: Signal) {
        let Reader { graph, nets, scope, .. } = self.reader;
        let (op, is_declared) = (&graph.node(signal).op, nets.is_declared(signal));
        if op.is_clocked()
            || is_declared && !(self.reader.hierarchy.is_made_in(scope, signal) && self.lowered.insert(signal))
        {
            return;
        }
        op.operands().into_iter().for_each(|operand| self.wires_for(operand));
        if !is_declared {
            return;
        }
        let name = self.own_name(signal);
        if self.reader.is_tree_of_choices(signal) {
            self.body.variables.insert(signal);
            self.body.items.push((None, Item::Combinational(self.reader.choices(&Expression::Signal(name), signal))));
        } else {
            self.body.items.push((Some(signal), Item::Assign(name, self.reader.operation(signal))));
        }
    }

    fn process(&mut self, variables: &[Signal], body: impl FnOnce(&mut Self) -> Block) {
        let graph = self.reader.graph;
        variables.iter().flat_map(|&signal| graph.node(signal).op.operands()).for_each(|input| self.wires_for(input));
        self.body.variables.extend(variables);
        let (body, clock) = (body(self), self.reader.name(graph.clock()));
        self.body.items.push((None, Item::Clocked { clock, body }));
    }

    fn registers(&mut self, registers: &[Signal]) {
        let conditions = self.conditions(registers[0]).expect("it is a register");
        self.process(registers, |this| {
            conditions.iter().enumerate().rfold(Vec::new(), |otherwise, (index, condition)| {
                let assignments = registers.iter().flat_map(|&register| {
                    let value = this.updates(register).expect("it is a register")[index].value;
                    let target = Expression::Signal(this.own_name(register));
                    this.reader.assignment(&target, value)
                });
                let assignments = assignments.collect();
                match condition {
                    Some(condition) => choice(this.reader.expression(*condition), assignments, otherwise),
                    None => assignments,
                }
            })
        });
    }

    fn memory(&mut self, read_data: Signal, memory: &Memory) {
        let (shape, scrambles) = (memory.shape, self.reader.graph.constant(memory.scramble).is_none());
        let attributes = match shape.style {
            RamStyle::Block => "(* no_rw_check, ram_style = \"block\" *) ",
            RamStyle::Any => "(* no_rw_check *) ",
            RamStyle::ReadFirst => "",
        };
        let array = format!("{attributes}reg [{}:0] words [0:{}];", shape.bits - 1, shape.words - 1);
        // Verilator 5.006 takes no `<=` to an array in a loop.
        let with_noise =
            format!("/* verilator lint_off BLKANDNBLK */\n{array}\nreg [{}:0] unknown;\ninteger word;", shape.bits - 1);
        self.body.items.push((None, Item::Verbatim(if scrambles { with_noise } else { array })));

        // Yosys makes flip-flops of an array that is written only at literal addresses, whatever its attributes say.
        let first_address = memory.writes[0].address;
        let is_fixed = self.reader.graph.constant(first_address).is_some();
        if is_fixed {
            let wire = Declaration { name: "fixed_address".into(), width: first_address.width(), is_variable: false };
            self.body.items.push((None, Item::Wire(wire, self.reader.expression(first_address))));
        }

        let named = |name: &str| Expression::Signal(name.into());
        let word = |address| Expression::Index(Box::new(named("words")), Box::new(address));
        let part = |of, whole, lowest, width| if width == whole { of } else { slice(of, lowest, width) };
        let output = named(&self.own_name(read_data));
        self.process(&[read_data], |Self { reader, .. }| {
            let when =
                |reader: &mut Reader, enable, statement| choice(reader.expression(enable), vec![statement], Vec::new());
            let mut body = Vec::new();
            for write in &memory.writes {
                let is_fixed = is_fixed && write.address == first_address;
                let address = if is_fixed { named("fixed_address") } else { reader.expression(write.address) };
                let target = part(word(address), shape.bits, write.lowest_bit, write.data.width());
                let assignment = Statement::Assignment(target, reader.expression(write.data));
                body.extend(when(reader, write.enable, assignment));
            }
            for (port, read) in (0..).zip(&memory.reads) {
                let target = part(output.clone(), read_data.width(), port * shape.bits, shape.bits);
                let assignment = Statement::Assignment(target, word(reader.expression(read.address)));
                body.extend(when(reader, read.enable, assignment));
            }
            if scrambles {
                if reader.graph.constant(memory.collision).is_none() {
                    body.extend(when(reader, memory.collision, Statement::Assignment(output, named("unknown"))));
                }
                let block = vec![Statement::Assignment(word(named("word")), named("unknown"))];
                let every_word = VerilogLoop { index: "word".into(), from: 0u64.into(), to: shape.words.into(), block };
                body.extend(when(reader, memory.scramble, Statement::Loop(every_word)));
            }
            body
        });
    }

    fn external(&mut self, child: ScopeId) {
        let graph = self.reader.graph;
        let Some(external) = &graph.scopes[child].external else { return };
        let connect = |(port, signal): &(String, Signal)| {
            // The wire on an output is declared here, but that does not read it.
            let wire = if graph.node(*signal).scope == child && self.reader.nets.declared.get(signal) == Some(port) {
                Expression::Signal(self.reader.hierarchy.read(self.reader.scope, *signal, 0..0))
            } else {
                self.reader.expression(*signal)
            };
            (port.clone(), wire)
        };
        let instance = Instance {
            connections: external.pins.iter().map(connect).collect(),
            module: external.module.clone(),
            parameters: external.parameters.clone(),
            name: self.reader.hierarchy.scopes[child].instance.clone(),
        };
        self.body.items.push((None, Item::Instance(instance)));
    }

    /// Assigns the top module's outputs that are not a net of their own name.
    fn outputs(&mut self) {
        for port in self.reader.graph.ports.iter().filter(|port| !port.is_input) {
            if !self.reader.nets.is_declared(port.signal) || self.own_name(port.signal) != port.name {
                self.body.items.push((None, Item::Assign(port.name.clone(), self.reader.expression(port.signal))));
            }
        }
    }
}
