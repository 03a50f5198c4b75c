//! From a model's C++ to a shared library. What all models have in common is compiled once, and kept in the cache.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use super::Recording;
use crate::{EdaError, Tool, cache};

/// Hidden symbols let several models live in one process. What a kernel prints stays off standard output.
const COMPILER_FLAGS: &str = "-std=gnu++17 -fPIC -fvisibility=hidden -faligned-new -w -pthread -DVL_TIME_CONTEXT -DVL_USER_WARN -DVL_USER_FATAL -DVL_PRINTF(...)=fprintf(stderr,__VA_ARGS__)";
/// A model is one function with thousands of stores to one struct. GCC spends half of its time searching those for
/// aliases and redundancy, and the model is no faster for it.
const GCC_FLAGS: &str = "--param=sccvn-max-alias-queries-per-access=30 --param=dse-max-alias-queries-per-store=8 --param=ipa-max-aa-steps=100 -fno-tree-pre -fno-code-hoisting -fno-gcse";
const PRELUDE: &str = "#include \"verilated.h\"\n";

/// The C++ compiler, as one model needs it.
pub(super) struct Compiler {
    /// Those of Verilator and of the compiler.
    versions: String,
    optimization: &'static str,
    recording: Option<Recording>,
}

impl Compiler {
    pub fn new(is_optimized: bool, recording: Option<Recording>) -> Result<Self, EdaError> {
        // The optimizer takes minutes over the counters of coverage.
        let optimization = if is_optimized && recording != Some(Recording::Coverage) { "-O2" } else { "-O0" };
        Ok(Self { versions: Tool::Verilator.version()? + &Tool::Compiler.version()?, optimization, recording })
    }

    /// All but the source that its result depends on.
    pub fn fingerprint(&self) -> String {
        format!("{} {COMPILER_FLAGS} {GCC_FLAGS} {} {:?}", self.versions, self.optimization, self.recording)
    }

    /// Makes `library` of `model.cpp` in `folder`, by way of `model.o`.
    pub fn compile(&self, folder: &Path, library: &str) -> Result<(), EdaError> {
        let root = Tool::Verilator.run(Tool::Verilator.command()?.args(["--getenv", "VERILATOR_ROOT"]))?;
        let include = Path::new(root.trim()).join("include");
        let is_gcc = is_gcc()?;
        let runtime = thread::scope(|scope| {
            let runtime = scope.spawn(|| self.runtime(&include));
            let mut compiler = command(folder, &include, self.recording)?;
            if is_gcc {
                compiler.args(GCC_FLAGS.split(' ')).arg("-include").arg(self.precompiled_header(&include)?);
            }
            Tool::Compiler.run(compiler.args([self.optimization, "-Iobj", "-c", "model.cpp"]))?;
            runtime.join().expect("compiling does not panic")
        })?;
        let link = |libraries: &[&str]| {
            let mut linker = command(folder, &include, self.recording)?;
            Tool::Compiler
                .run(linker.args(["-shared", "-o", library, "model.o"]).arg(&runtime).args(libraries))
                .map(drop)
        };
        // Clang leaves a call of Verilator's to libatomic, on the systems that have one.
        if is_gcc { link(&[]) } else { link(&["-latomic"]).or_else(|_| link(&[])) }
    }

    /// Verilator's own library, as an object file.
    fn runtime(&self, include: &Path) -> Result<PathBuf, EdaError> {
        let recorder = self.recording.map(|recording| recording.names()[2]);
        let parts = ["verilated", "verilated_threads"].into_iter().chain(recorder);
        let text: String = parts.map(|part| format!("#include \"{part}.cpp\"\n")).collect();
        let folder = cache::entry("runtimes", &[&self.versions, COMPILER_FLAGS, &text], |folder| {
            cache::write(folder, "runtime.cpp", &text)?;
            Tool::Compiler.run(command(folder, include, self.recording)?.args(["-O1", "-c", "runtime.cpp"])).map(drop)
        })?;
        Ok(folder.join("runtime.o"))
    }

    /// Verilator's header, with its compiled form beside it. GCC reads the text where that form does not suit.
    /// Clang stops with an error instead, as after any update of the system's headers, so it is given none.
    fn precompiled_header(&self, include: &Path) -> Result<PathBuf, EdaError> {
        let inputs = [&self.versions, COMPILER_FLAGS, GCC_FLAGS, self.optimization, PRELUDE];
        let folder = cache::entry("runtimes", &inputs, |folder| {
            cache::write(folder, "prelude.h", PRELUDE)?;
            // GCC optimizes a model by the flags that the header was compiled with, whatever the model's own are.
            let mut compiler = command(folder, include, None)?;
            compiler.arg(self.optimization).args(GCC_FLAGS.split(' '));
            Tool::Compiler.run(compiler.args(["-x", "c++-header", "prelude.h"])).map(drop)
        })?;
        Ok(folder.join("prelude.h"))
    }
}

/// Its name does not tell, since `c++` and even `g++` may be Clang. Only GCC takes GCC's flags.
fn is_gcc() -> Result<bool, EdaError> {
    let mut compiler = Tool::Compiler.command()?;
    Ok(Tool::Compiler.run(compiler.args(GCC_FLAGS.split(' ')).args(["-fsyntax-only", "-x", "c++", "-"])).is_ok())
}

fn command(folder: &Path, include: &Path, recording: Option<Recording>) -> Result<Command, EdaError> {
    let mut command = Tool::Compiler.command()?;
    command.current_dir(folder).args(COMPILER_FLAGS.split(' ')).args(recording.map(|recording| recording.names()[1]));
    command.arg("-I").arg(include).arg("-I").arg(include.join("vltstd"));
    Ok(command)
}
