//! Puts each module's statements together with its ports, its declarations and the instances of its children.

use std::collections::HashSet;

use rust_hdl_core::ast::VerilogExpression as Expression;

use super::lower::{self, Body};
use super::nets::Nets;
use super::ports::{Group, Hierarchy, Role};
use super::syntax::{Declaration, Instance, Item, Module, Port, PortGroup};
use crate::graph::{self, Graph, ScopeId, Signal, TOP};

/// Every module that is not empty, each before those inside it.
pub(super) fn modules(graph: &Graph, nets: &Nets) -> Vec<Module> {
    let mut hierarchy = Hierarchy::new(graph, nets);
    let bodies = (0..graph.scopes.len()).map(|scope| lower::body(graph, nets, &mut hierarchy, scope)).collect();
    // Only now are all ports known, since any module may have asked another for a signal.
    let mut modules = Vec::new();
    Assembly { graph, hierarchy, bodies }.add(TOP, &mut modules);
    modules
}

struct Assembly<'a> {
    graph: &'a Graph,
    hierarchy: Hierarchy<'a>,
    bodies: Vec<Body>,
}

impl Assembly<'_> {
    fn add(&mut self, scope: ScopeId, modules: &mut Vec<Module>) {
        let Body { items, variables } = std::mem::take(&mut self.bodies[scope]);
        let (graph, hierarchy) = (self.graph, &self.hierarchy);
        let nets = &hierarchy.scopes[scope].nets;
        let declaration = |signal: Signal| Declaration {
            name: nets[&signal].name.clone(),
            width: signal.width(),
            is_variable: variables.contains(&signal),
        };
        let is_local = |signal: &Signal| nets[signal].role == Role::Local;
        let is_assigned = |signal: &Signal| hierarchy.is_made_in(scope, *signal) && !variables.contains(signal);
        let mut declared =
            Vec::from_iter(nets.keys().copied().filter(|signal| is_local(signal) && !is_assigned(signal)));
        declared.sort_by_key(|&signal| (graph.child_toward(scope, graph.node(signal).scope), signal));

        let items = items.into_iter().map(|item| match item {
            (Some(signal), Item::Assign(_, value)) if is_local(&signal) => Item::Wire(declaration(signal), value),
            (_, item) => item,
        });
        let children = (TOP + 1..graph.scopes.len()).filter(|&child| graph.scopes[child].parent == scope);
        let children = Vec::from_iter(
            children.filter(|&child| graph.scopes[child].external.is_none() && self.has_hardware(child)),
        );
        modules.push(Module {
            name: hierarchy.module_name(scope),
            purpose: graph.scopes[scope].purpose.clone(),
            ports: if scope == TOP { self.top_ports(&variables) } else { self.ports(scope, declaration) },
            declarations: declared.into_iter().map(declaration).collect(),
            items: items.chain(children.iter().map(|&child| Item::Instance(self.instance(child)))).collect(),
            unread: hierarchy.unread(scope),
        });
        children.into_iter().for_each(|child| self.add(child, modules));
    }

    fn has_hardware(&self, scope: ScopeId) -> bool {
        !self.hierarchy.scopes[scope].nets.is_empty()
    }

    fn ports(&self, scope: ScopeId, declaration: impl Fn(Signal) -> Declaration) -> Vec<PortGroup> {
        let port = |signal| Port {
            is_input: self.hierarchy.scopes[scope].nets[&signal].role == Role::Input,
            attributes: None,
            declaration: declaration(signal),
        };
        let group = |(group, signals): (Group, Vec<Signal>)| PortGroup {
            heading: self.hierarchy.heading(&group),
            ports: signals.into_iter().map(port).collect(),
        };
        self.hierarchy.groups(scope).into_iter().map(group).collect()
    }

    /// These keep the order in which they were described.
    fn top_ports(&self, variables: &HashSet<Signal>) -> Vec<PortGroup> {
        let nets = &self.hierarchy.scopes[TOP].nets;
        let group = |port: &graph::Port| match &port.interface {
            Some(interface) => Group::Interface(interface.clone()),
            None if port.is_input && self.hierarchy.is_clock_or_reset(port.signal) => Group::ClockAndReset,
            None => Group::Other,
        };
        let port = |port: &graph::Port| {
            let is_variable = variables.contains(&port.signal) && nets[&port.signal].name == port.name;
            let declaration = Declaration { name: port.name.clone(), width: port.bits, is_variable };
            Port { is_input: port.is_input, attributes: port.attributes.clone(), declaration }
        };
        let runs = self.graph.ports.chunk_by(|a, b| group(a) == group(b));
        runs.map(|run| PortGroup {
            heading: self.hierarchy.heading(&group(&run[0])),
            ports: run.iter().map(port).collect(),
        })
        .collect()
    }

    fn instance(&self, child: ScopeId) -> Instance {
        let [inner, outer] = [child, self.graph.scopes[child].parent].map(|scope| &self.hierarchy.scopes[scope]);
        let connect = |signal| (inner.nets[&signal].name.clone(), Expression::Signal(outer.nets[&signal].name.clone()));
        Instance {
            module: self.hierarchy.module_name(child),
            parameters: Vec::new(),
            name: inner.instance.clone(),
            connections: self.hierarchy.groups(child).into_values().flatten().map(connect).collect(),
        }
    }
}
