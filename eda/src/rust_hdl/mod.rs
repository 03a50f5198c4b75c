//! The Verilog that a user's Rust-HDL crate prints.

mod traps;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

use crate::{EdaError, Tool, Warning, cache};

/// Runs the crate in `folder`, which prints `generate_verilog` of its block, and returns a file with that Verilog,
/// and warnings where it may differ from the Rust.
/// Rust-HDL calls every top module `top`, so it and those below it are renamed after `name`.
pub fn verilog_of_crate(folder: &Path, name: &str) -> Result<(PathBuf, Vec<Warning>), EdaError> {
    let printed = Tool::Cargo.run(Tool::Cargo.command()?.args(["run", "--quiet"]).current_dir(folder))?;
    let verilog = renamed(&printed, name).ok_or_else(|| EdaError::NoVerilog(folder.into()))?;
    let file = format!("{name}.v");
    let cached = cache::entry("crates", &[&verilog], |folder| cache::write(folder, &file, &verilog))?;
    Ok((cached.join(file), traps::check(folder)?))
}

fn renamed(verilog: &str, name: &str) -> Option<String> {
    let definition = Regex::new(r"(?m)^module top(\S*?)\(").expect("it is valid");
    let suffixes: HashSet<_> =
        definition.captures_iter(verilog).filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let mention = Regex::new(r"(?m)^(?<before>module |endmodule // | +)top(?<suffix>[\w$]*)(?<after>\(| [\w$]+\($|$)")
        .expect("it is valid");
    let rename = |found: &Captures| {
        let top = if suffixes.contains(&found["suffix"]) { name } else { "top" };
        format!("{}{top}{}{}", &found["before"], &found["suffix"], &found["after"])
    };
    suffixes.contains("").then(|| mention.replace_all(verilog, rename).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_are_renamed_and_signals_are_not() {
        let verilog = "module TOP(top);\n    TOP$top top(\n    top$d = top;\nendmodule // TOP\nmodule TOP$top(d);\n";
        assert_eq!(renamed(&verilog.replace("TOP", "top"), "k"), Some(verilog.replace("TOP", "k")));
        assert_eq!(renamed("Hello, world!", "k"), None);
    }
}
