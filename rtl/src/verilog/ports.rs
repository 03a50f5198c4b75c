//! The names within each module, and the ports that carry a signal from the module that makes it to one that reads it.
//!
//! A signal has one name in each module that it passes, so an instance's ports connect straight to its parent's nets.
//! On the way up a name gains that of the instance that it leaves: `valid` in `fifo` is `fifo_valid` in the parent.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexMap;

use super::keywords::is_keyword;
use super::nets::Nets;
use crate::graph::{Graph, Op, ScopeId, Signal, TOP};

pub(super) struct Hierarchy<'a> {
    graph: &'a Graph,
    nets: &'a Nets<'a>,
    pub scopes: Vec<Namespace>,
}

#[derive(Default)]
pub(super) struct Namespace {
    /// What its parent calls it.
    pub instance: String,
    taken: HashSet<String>,
    pub nets: IndexMap<Signal, Net>,
}

/// A signal as one module sees it.
pub(super) struct Net {
    pub name: String,
    pub role: Role,
    /// For each bit, that nothing reads it.
    unread: Vec<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    Output,
    Local,
}

/// The ports that are listed under one heading. The variants are in the order in which they are listed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Group {
    ClockAndReset,
    Interface(String),
    /// Other inputs, by the module that they come from.
    From(ScopeId),
    Outputs,
    /// Other ports of the top module.
    Other,
}

impl<'a> Hierarchy<'a> {
    pub fn new(graph: &'a Graph, nets: &'a Nets) -> Self {
        let mut hierarchy = Self { graph, nets, scopes: graph.scopes.iter().map(|_| Namespace::default()).collect() };
        // The names of the top module's ports are promised to users, so they are taken first.
        hierarchy.scopes[TOP].taken.extend(graph.ports.iter().map(|port| port.name.clone()));
        let (inputs, outputs) = graph.ports.iter().partition::<Vec<_>, _>(|port| port.is_input);
        inputs.into_iter().for_each(|port| hierarchy.add(TOP, port.signal, port.name.clone(), Role::Input));
        for (id, scope) in graph.scopes.iter().enumerate() {
            let instance = if id == TOP { scope.name.clone() } else { hierarchy.claim(scope.parent, &scope.name) };
            // Lint takes a signal that is named like its instance, or like the top, to hide it.
            hierarchy.scopes[id].taken.extend([instance.clone(), graph.scopes[TOP].name.clone()]);
            hierarchy.scopes[id].instance = instance;
        }
        for port in outputs.iter().filter(|port| nets.is_declared(port.signal)) {
            if !hierarchy.scopes[TOP].nets.contains_key(&port.signal) {
                hierarchy.add(TOP, port.signal, port.name.clone(), Role::Output);
            }
        }
        for (&signal, wish) in &nets.declared {
            let scope = graph.node(signal).scope;
            if !hierarchy.scopes[scope].nets.contains_key(&signal) {
                let is_ours = graph.scopes[scope].external.is_none();
                let name = if is_ours { hierarchy.claim(scope, wish) } else { wish.clone() };
                hierarchy.add(scope, signal, name, Role::Local);
            }
        }
        for port in outputs.iter().filter(|port| nets.is_declared(port.signal)) {
            graph
                .child_toward(TOP, graph.node(port.signal).scope)
                .inspect(|&child| _ = hierarchy.export(child, port.signal));
        }
        hierarchy
    }

    /// `wish`, with a number if that is taken.
    fn claim(&mut self, scope: ScopeId, wish: &str) -> String {
        let candidates = (1..).map(|number| if number == 1 { wish.into() } else { format!("{wish}_{number}") });
        let taken = &mut self.scopes[scope].taken;
        candidates
            .filter(|name| !is_keyword(name))
            .find(|name| taken.insert(name.clone()))
            .expect("numbers do not run out")
    }

    fn add(&mut self, scope: ScopeId, signal: Signal, name: String, role: Role) {
        self.scopes[scope]
            .nets
            .insert(signal, Net { name, role, unread: vec![role != Role::Output; signal.width() as usize] });
    }

    /// The name by which `scope` reads `bits` of `signal`. Adds the ports that it takes to get there.
    pub fn read(&mut self, scope: ScopeId, signal: Signal, bits: Range<u32>) -> String {
        if !self.scopes[scope].nets.contains_key(&signal) {
            let label = self.nets.label(scope, signal).map(|(_, label)| label.name.clone());
            let (wish, role) = match self.graph.child_toward(scope, self.graph.node(signal).scope) {
                Some(child) => {
                    let (port, instance) = (self.export(child, signal), &self.scopes[child].instance);
                    match self.graph.scopes[child].external {
                        // A `$` keeps the names in somebody else's module apart from ours.
                        Some(_) => (format!("{instance}${port}"), Role::Local),
                        None => (label.unwrap_or_else(|| format!("{instance}_{port}")), Role::Local),
                    }
                }
                None => {
                    let outer = self.read(self.graph.scopes[scope].parent, signal, 0..signal.width());
                    (label.unwrap_or(outer.replace('$', "_")), Role::Input)
                }
            };
            let name = self.claim(scope, &wish);
            self.add(scope, signal, name, role);
        }
        let net = &mut self.scopes[scope].nets[&signal];
        net.unread[bits.start as usize..bits.end as usize].fill(false);
        net.name.clone()
    }

    /// The output by which `signal` leaves `scope`.
    fn export(&mut self, scope: ScopeId, signal: Signal) -> String {
        let name = self.read(scope, signal, 0..signal.width());
        self.scopes[scope].nets[&signal].role = Role::Output;
        name
    }

    /// The signals that are ports of `scope`, which is not the top, under their headings.
    pub fn groups(&self, scope: ScopeId) -> IndexMap<Group, Vec<Signal>> {
        let place = |(&signal, net): (&Signal, &Net)| {
            let label =
                self.nets.label(scope, signal).and_then(|(index, label)| Some((index, label.interface.clone()?)));
            let (rank, group) = match label {
                _ if net.role == Role::Input && self.is_clock_or_reset(signal) => ((0, 0), Group::ClockAndReset),
                Some((index, interface)) => ((1, index), Group::Interface(interface)),
                None if net.role == Role::Input => ((2, 0), Group::From(self.sender(scope, signal))),
                None => ((3, 0), Group::Outputs),
            };
            (rank, signal, group)
        };
        let mut ports =
            Vec::from_iter(self.scopes[scope].nets.iter().filter(|(_, net)| net.role != Role::Local).map(place));
        ports.sort_by_key(|&(rank, signal, _)| (rank, signal));
        let mut groups = IndexMap::<_, Vec<_>>::new();
        ports.into_iter().for_each(|(_, signal, group)| groups.entry(group).or_default().push(signal));
        groups
    }

    /// The module around `scope` that makes `signal`, or the one beside such a module that it comes out of.
    fn sender(&self, scope: ScopeId, signal: Signal) -> ScopeId {
        let (maker, parent) = (self.graph.node(signal).scope, self.graph.scopes[scope].parent);
        if maker == parent {
            maker
        } else {
            self.graph.child_toward(parent, maker).unwrap_or_else(|| self.sender(parent, signal))
        }
    }

    pub fn is_clock_or_reset(&self, signal: Signal) -> bool {
        signal == self.graph.clock() || self.graph.resets.contains(&signal)
    }

    /// The comment above a group. None starts with a name, which could be a word that tools take for a directive.
    pub fn heading(&self, group: &Group) -> String {
        match group {
            Group::ClockAndReset => "Clock and reset".into(),
            Group::Interface(name) => format!("Interface {name}"),
            Group::From(scope) => format!("From {}", self.scopes[*scope].instance),
            Group::Outputs => "Outputs".into(),
            Group::Other => "Other ports".into(),
        }
    }

    /// The name of the definition of `scope`: the path of instances down to it.
    pub fn module_name(&self, scope: ScopeId) -> String {
        let instance = &self.scopes[scope].instance;
        if scope == TOP {
            instance.clone()
        } else {
            format!("{}${instance}", self.module_name(self.graph.scopes[scope].parent))
        }
    }

    /// The names and slices in `scope` that nothing reads.
    pub fn unread(&self, scope: ScopeId) -> Vec<String> {
        self.scopes[scope].nets.values().flat_map(Net::unread_runs).collect()
    }

    /// Whether `signal` is made by a statement of `scope`, and not by an instance in it or outside it.
    pub fn is_made_in(&self, scope: ScopeId, signal: Signal) -> bool {
        let node = self.graph.node(signal);
        node.scope == scope && !matches!(node.op, Op::Input)
    }
}

impl Net {
    fn unread_runs(&self) -> Vec<String> {
        let mut end = 0;
        let runs = self.unread.chunk_by(|a, b| a == b).filter_map(|run| {
            end += run.len();
            run[0].then(|| match run.len() {
                whole if whole == self.unread.len() => self.name.clone(),
                1 => format!("{}[{}]", self.name, end - 1),
                bits => format!("{}[{}:{}]", self.name, end - 1, end - bits),
            })
        });
        runs.collect()
    }
}
