//! `tilewright new`.

use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;
use tilewright_design::is_verilog_keyword;

use super::Report;
use crate::output_file::{holds, write_all};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to make; the design is named after it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The kind of kernel to start from
    #[arg(long, default_value = "formulas")]
    kernel: Template,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// What the kernel computes, in a few lines of Python
    Formulas,
    /// Verilog that sees each pixel's neighbours
    Window,
    /// Verilog that addresses its tiles
    Memory,
    /// Verilog on AXI4-Stream
    Stream,
    /// C++ for Vitis HLS, with Verilog to stand in until it has been synthesized
    Hls,
    /// A Rust-HDL block that sees each pixel's neighbours
    RustHdl,
}

/// Each file's name, and its text from `templates`.
macro_rules! files {
    ($($name:literal from $template:literal),+) => {
        vec![$(($name, include_str!(concat!("templates/", $template)))),+]
    };
}

impl Template {
    fn files(self) -> Vec<(&'static str, &'static str)> {
        let own = match self {
            Self::Formulas => files!["design.toml" from "formulas.toml", "reference.py" from "maximum.py"],
            Self::Window => {
                files!["design.toml" from "window.toml", "kernel.v" from "window.v", "reference.py" from "maximum.py"]
            }
            Self::Memory => {
                files!["design.toml" from "memory.toml", "kernel.v" from "memory.v", "reference.py" from "brighten.py"]
            }
            Self::Stream => {
                files!["design.toml" from "stream.toml", "kernel.v" from "stream.v", "reference.py" from "brighten.py"]
            }
            Self::Hls => {
                files!["design.toml" from "hls.toml", "kernel.v" from "hls.v", "kernel.cpp" from "hls.cpp", "reference.py" from "brighten.py"]
            }
            Self::RustHdl => files![
                "design.toml" from "rust-hdl.toml", "Cargo.toml" from "manifest.toml", "src/main.rs" from "rust-hdl.rs", "reference.py" from "maximum.py"
            ],
        };
        [own, files!["test.py" from "test.py", "README.md" from "README.md", ".gitignore" from "gitignore", ".github/workflows/ci.yml" from "ci.yml"]].concat()
    }
}

pub fn new(arguments: &Arguments) -> Result<Report> {
    let folder = &arguments.folder;
    let name = design_name(&path::absolute(folder)?.file_name().unwrap_or_default().to_string_lossy());
    let fill_in = |text: &str| text.replace("NAME", &name).replace("VERSION", env!("CARGO_PKG_VERSION"));
    let texts =
        Vec::from_iter(arguments.kernel.files().into_iter().map(|(file, text)| (file.to_owned(), fill_in(text))));
    for (path, text) in texts.iter().map(|(file, text)| (folder.join(file), text)) {
        ensure!(
            path.symlink_metadata().is_err() || holds(&path, text.as_bytes()),
            "{} exists already; choose a new or empty folder",
            path.display()
        );
    }
    let paths = write_all(folder, &texts)?;
    let next = format!("Try it: cd {} && python3 test.py", shell_words::quote(&folder.to_string_lossy()));
    Ok(Report::new(
        paths.iter().map(|path| format!("wrote {path}")).chain([next]).collect(),
        json!({ "name": name, "files": paths }),
    ))
}

/// The nearest name that Verilog and Cargo both accept.
fn design_name(folder: &str) -> String {
    let words = folder.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = Vec::from_iter(words).join("_").to_lowercase().chars().take(60).collect();
    if name.starts_with(char::is_alphabetic) && !is_verilog_keyword(&name) { name } else { format!("my_{name}") }
}
