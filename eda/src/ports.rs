//! A module's ports, as Verilator finds them.

use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use crate::error::At;
use crate::verilator::LENIENCE;
use crate::{EdaError, Sources, Tool, cache};

/// Verilator's XML and JSON each exist in only some versions, but its C++ header has always declared ports like this.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"VL_(?<direction>INOUT|IN|OUT)(?:8|16|64|W)?\((?<open>\()?&(?<name>\w+)[^,]*,(?<high>-?\d+),(?<low>-?\d+)|VlUnpacked<.*&(?<array>\w+);").expect("it is valid")
});
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("__SYM__|__0([0-9A-Fa-f]{2})").expect("it is valid"));
static MISSING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("Cannot find file containing module: '([^']+)'").expect("it is valid"));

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

/// The ports of `top` with `parameters`, each a name and a Verilog literal. `opaque` modules are known by their ports only.
pub fn read_ports(
    sources: &Sources,
    top: &str,
    parameters: &[(String, String)],
    opaque: &[(&str, Vec<Port>)],
) -> Result<Vec<Port>, EdaError> {
    let stubs: String = opaque.iter().map(|(module, ports)| stub(module, ports)).collect();
    let text = format!("{}{stubs}\n", sources.marked_text());
    let mut flags = Vec::from_iter(
        LENIENCE
            .split(' ')
            .chain(["--cc", "--prefix", "Vdut", "--Mdir", "obj", "-O0", "--top-module", top])
            .map(String::from),
    );
    flags.extend(parameters.iter().map(|(name, value)| format!("-G{name}={value}")));
    let folder = cache::entry("ports", &[&Tool::Verilator.version()?, &text, &flags.join("\n")], |folder| {
        cache::write(folder, "kernel.sv", &text)?;
        Tool::Verilator
            .run(Tool::Verilator.command()?.current_dir(folder).args(&flags).arg("kernel.sv"))
            .map_err(name_missing_module)?;
        let generated = folder.join("obj");
        fs::rename(generated.join("Vdut.h"), folder.join("Vdut.h")).at(&generated)?;
        fs::remove_dir_all(&generated).at(&generated)
    })?;
    let path = folder.join("Vdut.h");
    DECLARATION.captures_iter(&fs::read_to_string(&path).at(&path)?).map(|found| port(&found)).collect()
}

fn stub(module: &str, ports: &[Port]) -> String {
    let declare =
        |port: &Port| format!("{} [{}:0] {}", if port.is_input { "input" } else { "output" }, port.bits - 1, port.name);
    format!("\nmodule {module}({}); endmodule", Vec::from_iter(ports.iter().map(declare)).join(", "))
}

fn port(found: &regex::Captures) -> Result<Port, EdaError> {
    let mangled = found.name("name").or(found.name("array")).map_or("", |name| name.as_str());
    let unescape = |escape: &regex::Captures| {
        escape
            .get(1)
            .and_then(|code| u8::from_str_radix(code.as_str(), 16).ok())
            .map_or(String::new(), |byte| char::from(byte).into())
    };
    let name = ESCAPE.replace_all(mangled, unescape).into_owned();
    let bound = |name| found.name(name).and_then(|bound| bound.as_str().parse::<i32>().ok());
    match (bound("high").zip(bound("low")), found.name("open")) {
        (Some((high, low)), None) if &found["direction"] != "INOUT" => {
            Ok(Port { name, bits: high.abs_diff(low) + 1, is_input: &found["direction"] == "IN" })
        }
        _ => Err(EdaError::UnusablePort(name)),
    }
}

fn name_missing_module(error: EdaError) -> EdaError {
    let missing = MISSING.captures(&error.to_string()).map(|found| found[1].to_owned());
    missing.map_or(error, EdaError::MissingModule)
}
