//! Our modules as rust-hdl blocks. rust-hdl checks their connections, and prints their ports, instances and statements.

use rust_hdl_core::ast::{BlackBox, Verilog, VerilogLiteral};
use rust_hdl_core::atom::{Atom, AtomKind};
use rust_hdl_core::block::Block;
use rust_hdl_core::check_connected::check_connected;
use rust_hdl_core::constraint::PinConstraint;
use rust_hdl_core::logic::Logic;
use rust_hdl_core::module_defines::ModuleDefines;
use rust_hdl_core::probe::Probe;
use rust_hdl_core::synth::VCDValue;
use rust_hdl_core::type_descriptor::{TypeDescriptor, TypeKind};

#[derive(Default)]
pub(super) struct Module {
    pub name: String,
    /// The name of the module's definition, if that is elsewhere.
    pub external: Option<String>,
    pub declarations: Vec<Declaration>,
    pub code: String,
    pub children: Vec<Module>,
}

pub(super) struct Declaration {
    pub name: String,
    pub kind: AtomKind,
    pub width: u32,
    /// Unique in the circuit.
    pub id: usize,
    pub is_driven: bool,
}

pub(super) fn print(top: &Module) -> String {
    check_connected(top).expect("every signal has a driver");
    let mut defines = ModuleDefines::default();
    top.accept(&top.name, &mut defines);
    defines.defines()
}

impl Logic for Module {
    // The circuit is simulated as Verilog, never by rust-hdl.
    fn update(&mut self) {}

    fn hdl(&self) -> Verilog {
        match &self.external {
            Some(name) => Verilog::Blackbox(BlackBox { name: name.clone(), code: String::new() }),
            None => Verilog::Custom(self.code.clone()),
        }
    }
}

impl Block for Module {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        probe.visit_start_scope(name, self);
        for declaration in &self.declarations {
            probe.visit_atom(&declaration.name, declaration);
        }
        for child in &self.children {
            child.accept(&child.name, probe);
        }
        probe.visit_end_scope(name, self);
    }
}

impl Atom for Declaration {
    fn bits(&self) -> usize {
        self.width as usize
    }

    fn connected(&self) -> bool {
        self.is_driven
    }

    fn changed(&self) -> bool {
        false
    }

    fn kind(&self) -> AtomKind {
        self.kind
    }

    fn descriptor(&self) -> TypeDescriptor {
        TypeDescriptor { name: "Bits".into(), kind: TypeKind::Bits(self.bits()) }
    }

    fn vcd(&self) -> VCDValue {
        false.into()
    }

    fn id(&self) -> usize {
        self.id
    }

    fn verilog(&self) -> VerilogLiteral {
        false.into()
    }

    fn constraints(&self) -> Vec<PinConstraint> {
        Vec::new()
    }
}
