//! From Verilog to a shared library with the C interface of `shim.cpp`, by way of Verilator's C++.

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use super::compiler::Compiler;
use super::instrument::instrument;
use super::stop::LOOP_SECONDS;
use super::{Library, Recording};
use crate::error::{At, read_report};
use crate::{EdaError, Port, Rtl, Tool, cache};

const HOOKS: &str = include_str!("hooks.h");
/// The cache cannot see what this does to a model, other than by its text.
const INSTRUMENT: &str = include_str!("instrument.rs");
const SHIM: &str = include_str!("shim.cpp");
/// The delays and lint of a user's kernel must not stop a build. The shim counts time in these picoseconds.
pub(super) const COMMON_FLAGS: &str = "--no-timing -Wno-fatal --timescale-override 1ps/1ps";
const VERILATOR_FLAGS: &str = "--cc --prefix Vdut --Mdir obj -Wno-lint -Wno-style --assert -O3 --x-assign unique --x-initial unique --output-split 0";

/// A module to simulate.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    /// The module.
    pub rtl: Rtl<'a>,
    /// Its clock.
    pub clock: &'a str,
    /// The ports to drive and to watch.
    pub ports: &'a [Port],
    /// What it writes to a file.
    pub recording: Option<Recording>,
    /// Whether it will run long enough to pay for the compiler's optimizer.
    pub is_optimized: bool,
}

impl Model<'_> {
    /// Compiles and loads it. `on_build` is called first if it is not in the cache.
    pub fn build(&self, on_build: impl FnOnce()) -> Result<Library, EdaError> {
        let library = self.shared_library(on_build)?;
        let variables = read_report(Tool::Verilator, &library.with_file_name("variables.json"))?;
        Library::load(&library, self.ports, variables, self.rtl.sources.data_files())
    }

    /// Compiles it only, and returns the file.
    pub fn shared_library(&self, on_build: impl FnOnce()) -> Result<PathBuf, EdaError> {
        let compiler = Compiler::new(self.is_optimized, self.recording)?;
        let ports: String = self.ports.iter().map(|port| format!("&dut.{}, ", port.name)).collect();
        let header =
            format!("#define CLOCK {}\n#define PORTS {ports}\n#define LOOP_SECONDS {LOOP_SECONDS}\n", self.clock);
        let (verilog, sources) = (self.rtl.verilog, self.rtl.sources.simulated_text());
        let inputs = [
            &compiler.fingerprint(),
            VERILATOR_FLAGS,
            HOOKS,
            INSTRUMENT,
            SHIM,
            &header,
            self.rtl.top,
            verilog,
            COMMON_FLAGS,
            &sources,
        ];
        let library = format!("dut{DLL_SUFFIX}");
        let folder = cache::entry("models", &inputs, |folder| {
            on_build();
            cache::write(folder, "ports.h", &header)?;
            cache::write(folder, "design.v", verilog)?;
            cache::write(folder, "kernel.sv", &sources)?;
            self.compile(folder, &compiler, &library)
        })?;
        Ok(folder.join(library))
    }

    fn compile(&self, folder: &Path, compiler: &Compiler, library: &str) -> Result<(), EdaError> {
        let mut verilator = Tool::Verilator.command()?;
        verilator
            .current_dir(folder)
            .args(VERILATOR_FLAGS.split(' '))
            .args(COMMON_FLAGS.split(' '))
            .args(self.recording.map(|recording| recording.names()[0]));
        Tool::Verilator.run(verilator.args(["--top-module", self.rtl.top, "design.v", "kernel.sv"]))?;

        // One translation unit reads Verilator's headers once, and they are most of the work.
        let generated = folder.join("obj");
        let paths = fs::read_dir(&generated).at(&generated)?.flatten().map(|entry| entry.path());
        let mut parts = Vec::from_iter(paths.filter(|path| path.extension() == Some("cpp".as_ref())));
        parts.sort();
        let parts = parts.iter().map(|path| Ok(String::from_utf8_lossy(&fs::read(path).at(path)?).into_owned()));
        let (cpp, variables) = instrument(&parts.collect::<Result<String, EdaError>>()?);
        cache::write(folder, "model.cpp", format!("#include \"ports.h\"\n{HOOKS}{cpp}{SHIM}"))?;
        cache::write(folder, "variables.json", serde_json::json!(variables).to_string())?;

        compiler.compile(folder, library)?;
        for path in ["model.o", "model.cpp"].map(|name| folder.join(name)) {
            fs::remove_file(&path).at(&path)?;
        }
        fs::remove_dir_all(&generated).at(&generated)
    }
}
