//! A module's ports, as Verilator finds them, and what else it says on the way.

use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use super::Module;
use super::build::COMMON_FLAGS;
use super::names::demangled;
use crate::error::At;
use crate::{EdaError, Port, Tool, Warning, cache, lint};

/// Verilator's XML and JSON each exist in only some versions, but its C++ header has always declared ports like this.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"VL_(?<direction>INOUT|IN|OUT)(?:8|16|64|W)?\((?<open>\()?&(?<name>\w+)[^,]*,(?<high>-?\d+),(?<low>-?\d+)|VlUnpacked<.*&(?<array>\w+);").expect("it is valid")
});
static MISSING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("Cannot find file containing module: '([^']+)'").expect("it is valid"));

impl Module<'_> {
    /// Its ports, and Verilator's warnings of what changes its results.
    pub fn elaborate(&self) -> Result<(Vec<Port>, Vec<Warning>), EdaError> {
        let text = self.sources.marked_text();
        let own = ["--cc", "--prefix", "Vdut", "--Mdir", "obj", "-O0", "-Wwarn-UNDRIVEN", "--top-module", self.top];
        let mut flags = Vec::from_iter(COMMON_FLAGS.split(' ').chain(own).map(String::from));
        flags.extend(self.parameters.iter().map(|(name, value)| format!("-G{name}={value}")));
        let folder = cache::entry("ports", &[&Tool::Verilator.version()?, text, &flags.join("\n")], |folder| {
            cache::write(folder, "kernel.sv", text)?;
            let (_, log) = Tool::Verilator
                .run_with_stderr(Tool::Verilator.command()?.current_dir(folder).args(&flags).arg("kernel.sv"))
                .map_err(name_missing_module)?;
            cache::write(folder, "verilator.log", log)?;
            let generated = folder.join("obj");
            fs::rename(generated.join("Vdut.h"), folder.join("Vdut.h")).at(&generated)?;
            fs::remove_dir_all(&generated).at(&generated)
        })?;
        let [header, log] =
            ["Vdut.h", "verilator.log"].map(|name| folder.join(name)).map(|path| fs::read_to_string(&path).at(&path));
        let ports = DECLARATION.captures_iter(&header?).map(|found| port(&found)).collect::<Result<_, _>>()?;
        Ok((ports, lint::parse(&log?)))
    }
}

fn port(found: &regex::Captures) -> Result<Port, EdaError> {
    let name = demangled(found.name("name").or(found.name("array")).map_or("", |name| name.as_str()));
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
