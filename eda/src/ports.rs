//! A module's ports.

/// A port of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// Its name.
    pub name: String,
    /// Its width.
    pub bits: u32,
    /// Whether the module reads it.
    pub is_input: bool,
}

impl Port {
    pub(crate) fn declaration(&self) -> String {
        format!("{} logic [{}:0] {}", if self.is_input { "input" } else { "output" }, self.bits - 1, self.name)
    }
}

/// A module that has `ports` and nothing else.
pub fn stub(module: &str, ports: &[Port]) -> String {
    format!("module {module}({}); endmodule\n", Vec::from_iter(ports.iter().map(Port::declaration)).join(", "))
}
