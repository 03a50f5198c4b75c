//! Names within modules, and the ports that carry a signal from its own module to another.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use rust_hdl_core::atom::AtomKind;
use tilewright_design::is_verilog_keyword;

use super::Signal;
use super::block::{Declaration, Module};
use super::netlist::{Netlist, Op, ScopeId, TOP};

/// The modules of a netlist while they are being filled.
pub(super) struct Hierarchy<'a> {
    netlist: &'a Netlist,
    drafts: Vec<Draft>,
    declared: usize,
}

#[derive(Default)]
struct Draft {
    module: Module,
    taken: HashSet<String>,
    /// What each signal that is visible here is called.
    names: HashMap<Signal, String>,
    /// The bits of each name that nothing has read yet.
    unread: BTreeMap<String, Vec<bool>>,
    /// Copies between this module's signals and ports, and those of its children.
    connections: String,
}

impl<'a> Hierarchy<'a> {
    pub fn new(netlist: &'a Netlist) -> Self {
        let mut hierarchy =
            Self { netlist, drafts: netlist.scopes.iter().map(|_| Draft::default()).collect(), declared: 0 };
        for &port in &netlist.ports {
            let node = netlist.node(port);
            let is_input = matches!(node.op, Op::Input);
            let name = node.name.clone().unwrap_or_default();
            hierarchy.declare(
                TOP,
                &name,
                port,
                if is_input { AtomKind::InputParameter } else { AtomKind::OutputParameter },
            );
            hierarchy.introduce(TOP, port, name.clone());
            if !is_input {
                hierarchy.drafts[TOP].unread.remove(&name);
            }
        }
        for (id, scope) in netlist.scopes.iter().enumerate() {
            let name = if id == TOP { scope.name.clone() } else { hierarchy.fresh_name(scope.parent, &scope.name) };
            // Lint takes a signal that is named like its instance, or like the top, to hide it.
            hierarchy.drafts[id].taken.extend([name.clone(), netlist.scopes[TOP].name.clone()]);
            hierarchy.drafts[id].module.name = name;
            hierarchy.drafts[id].module.external = scope.external.as_ref().map(|external| external.module.clone());
        }
        hierarchy
    }

    fn fresh_name(&mut self, scope: ScopeId, wish: &str) -> String {
        let candidates = (1..).map(|number| if number == 1 { wish.into() } else { format!("{wish}_{number}") });
        let taken = &mut self.drafts[scope].taken;
        candidates
            .filter(|name| !is_verilog_keyword(name))
            .find(|name| taken.insert(name.clone()))
            .expect("numbers do not run out")
    }

    fn declare(&mut self, scope: ScopeId, name: &str, signal: Signal, kind: AtomKind) {
        self.declared += 1;
        let is_driven = !matches!(self.netlist.node(signal).op, Op::Wire(None));
        let draft = &mut self.drafts[scope];
        draft.taken.insert(name.into());
        draft.module.declarations.push(Declaration {
            name: name.into(),
            kind,
            width: signal.width(),
            id: self.declared,
            is_driven,
        });
    }

    fn introduce(&mut self, scope: ScopeId, signal: Signal, name: String) {
        self.drafts[scope].unread.insert(name.clone(), vec![true; signal.width() as usize]);
        self.drafts[scope].names.insert(signal, name);
    }

    /// Gives `signal` a name in its own module, unless it is a port and has one.
    pub fn define(&mut self, signal: Signal, wish: &str) {
        let scope = self.netlist.node(signal).scope;
        if !self.drafts[scope].names.contains_key(&signal) {
            let name = self.fresh_name(scope, wish);
            self.declare(scope, &name, signal, AtomKind::LocalSignal);
            self.introduce(scope, signal, name);
        }
    }

    /// The name of `signal` in its own module.
    pub fn own_name(&self, signal: Signal) -> &str {
        &self.drafts[self.netlist.node(signal).scope].names[&signal]
    }

    /// Has `signal` declared as a net, which an `assign` can drive.
    pub fn make_net(&mut self, signal: Signal) {
        let declaration = self.declaration(signal);
        declaration.kind =
            if declaration.kind.is_parameter() { AtomKind::OutputPassthrough } else { AtomKind::StubOutputSignal };
    }

    fn declaration(&mut self, signal: Signal) -> &mut Declaration {
        let name = self.own_name(signal).to_owned();
        let declarations = &mut self.drafts[self.netlist.node(signal).scope].module.declarations;
        declarations.iter_mut().find(|declaration| declaration.name == name).expect("it was defined")
    }

    /// The name by which `scope` reads `bits` of `signal`. Adds the ports that it takes to get there.
    pub fn read(&mut self, scope: ScopeId, signal: Signal, bits: Range<u32>) -> String {
        if !self.drafts[scope].names.contains_key(&signal) {
            let name = match self.child_toward(scope, self.netlist.node(signal).scope) {
                Some(child) => {
                    let port = self.export(child, signal);
                    format!("{}${port}", self.drafts[child].module.name)
                }
                None => {
                    let outer = self.read(self.netlist.scopes[scope].parent, signal, 0..signal.width());
                    let port = self.fresh_name(scope, &self.travelling_name(signal));
                    self.connect_input(scope, &port, signal, &outer);
                    port
                }
            };
            self.introduce(scope, signal, name);
        }
        let draft = &mut self.drafts[scope];
        let name = draft.names[&signal].clone();
        if let Some(unread) = draft.unread.get_mut(&name) {
            unread[bits.start as usize..bits.end as usize].fill(false);
        }
        name
    }

    /// Adds the input `port` to `scope`, fed by what its parent calls `outer`.
    pub fn connect_input(&mut self, scope: ScopeId, port: &str, signal: Signal, outer: &str) {
        self.declare(scope, port, signal, AtomKind::InputParameter);
        let line = format!("always @(*) {}${port} = {outer};\n", self.drafts[scope].module.name);
        self.drafts[self.netlist.scopes[scope].parent].connections += &line;
    }

    /// Adds the output `port` to an external module.
    pub fn connect_output(&mut self, scope: ScopeId, port: &str, signal: Signal) {
        self.declare(scope, port, signal, AtomKind::OutputParameter);
        let stub = format!("{}${port}", self.drafts[scope].module.name);
        self.introduce(self.netlist.scopes[scope].parent, signal, stub);
    }

    /// The output by which `signal` leaves `scope`.
    fn export(&mut self, scope: ScopeId, signal: Signal) -> String {
        let inner = self.read(scope, signal, 0..signal.width());
        if self.netlist.node(signal).scope == scope {
            let declaration = self.declaration(signal);
            declaration.kind =
                if declaration.kind.is_stub() { AtomKind::OutputPassthrough } else { AtomKind::OutputParameter };
            return inner;
        }
        let port = self.fresh_name(scope, &self.travelling_name(signal));
        self.declare(scope, &port, signal, AtomKind::OutputParameter);
        self.drafts[scope].connections += &format!("always @(*) {port} = {inner};\n");
        port
    }

    /// Outside its module a signal bears that module's name too.
    fn travelling_name(&self, signal: Signal) -> String {
        let node = self.netlist.node(signal);
        let name = if matches!(node.op, Op::ExternalOutput) {
            node.name.as_deref().unwrap_or_default()
        } else {
            self.own_name(signal)
        };
        if node.scope == TOP { name.into() } else { format!("{}_{name}", self.drafts[node.scope].module.name) }
    }

    /// The child of `scope` that is or holds `target`.
    fn child_toward(&self, scope: ScopeId, mut target: ScopeId) -> Option<ScopeId> {
        while target != TOP {
            let parent = self.netlist.scopes[target].parent;
            if parent == scope {
                return Some(target);
            }
            target = parent;
        }
        None
    }

    pub fn add_code(&mut self, scope: ScopeId, code: &str) {
        self.drafts[scope].module.code += code;
    }

    /// The top module, holding all others that are not empty.
    pub fn finish(mut self) -> Module {
        loop {
            let Draft { mut module, unread, connections, .. } = self.drafts.pop().expect("the top is left");
            module.code += &connections;
            // Lint accepts bits that go unread on purpose if they feed a net of this name.
            let unread: Vec<_> = unread.iter().flat_map(|(name, bits)| unread_runs(name, bits)).collect();
            if !unread.is_empty() {
                module.code += &format!("wire unused$bits = &{{1'b0, {}}};\n", unread.join(", "));
            }
            module.children.reverse();
            match self.drafts.len() {
                TOP => return module,
                _ if module.declarations.is_empty() => {}
                id => self.drafts[self.netlist.scopes[id].parent].module.children.push(module),
            }
        }
    }
}

fn unread_runs(name: &str, unread: &[bool]) -> Vec<String> {
    let mut end = 0;
    let runs = unread.chunk_by(|a, b| a == b).filter_map(|run| {
        end += run.len();
        run[0].then(|| {
            if run.len() == unread.len() { name.into() } else { format!("{name}[{}:{}]", end - 1, end - run.len()) }
        })
    });
    runs.collect()
}
