//! A kernel's files, and the ports that Verilator finds in them.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use tilewright_eda::{EdaError, Port, SourceFiles, Sources, read_ports, string_literal, verilog_of_crate};

use super::{FloatCore, Interface, KernelTable, Wiring, cores};
use crate::error::Invalid;
use crate::{KernelCycles, names};

/// A module of the user's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VerilogKernel {
    /// Its name.
    pub top: String,
    /// The kind of ports that it has.
    pub interface: Interface,
    /// What each port is for.
    pub wiring: Wiring,
    /// Its Verilog parameters, each with a literal.
    pub parameters: Vec<(String, String)>,
    /// AMD's floating-point cores that it instantiates, and that no source defines.
    pub cores: Vec<FloatCore>,
    /// What a step costs it, if the design file says.
    pub cycles: Option<KernelCycles>,
    /// Its sources as a simulator gets them.
    pub simulated: Sources,
    /// Its files, less those for simulation only.
    pub files: SourceFiles,
    /// The parameters as the design file has them, before their data files are taken in.
    given_parameters: Vec<(String, String)>,
    data_prefix: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
pub(super) enum Literal {
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(String),
}

impl Literal {
    fn verilog(&self) -> String {
        match self {
            Self::Flag(flag) => u8::from(*flag).to_string(),
            Self::Whole(whole) if i32::try_from(*whole).is_ok() => whole.to_string(),
            Self::Whole(whole) => format!("64'sh{whole:x}"),
            Self::Real(real) => format!("{real:?}"),
            Self::Text(text) => string_literal(text),
        }
    }
}

impl VerilogKernel {
    /// Returns a kernel whose interface and wiring have yet to be set, and its ports.
    pub(super) fn read(table: &KernelTable, design_name: &str, folder: &Path) -> Result<(Self, Vec<Port>), Invalid> {
        let default_top = table.rust_crate.as_ref().map(|_| format!("{design_name}_kernel"));
        let top = table
            .top
            .clone()
            .or(default_top)
            .ok_or_else(|| Invalid::new("kernel.top", "it is missing: name the kernel's module"))?;
        names::check_module("kernel.top", &top)?;
        if top == design_name {
            return Err(Invalid::new(
                "kernel.top",
                format!("{top:?} is also the design's name, which the generated module takes"),
            ));
        }

        let mut files = SourceFiles {
            files: verilog_files("kernel.sources", &table.sources, folder)?,
            includes: table
                .includes
                .iter()
                .flatten()
                .map(|include| existing("kernel.includes", folder.join(include)))
                .collect::<Result<_, _>>()?,
            defines: literals("kernel.defines", &table.defines)?
                .into_iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect(),
            folder: folder.into(),
        };
        if let Some(path) = &table.rust_crate {
            let manifest = existing("kernel.crate", Path::new(".").join(folder).join(path).join("Cargo.toml"))?;
            files.files.push(
                verilog_of_crate(&manifest.with_file_name(""), &top)
                    .map_err(|error| Invalid::new("kernel.crate", error))?,
            );
        }
        if files.files.is_empty() {
            return Err(Invalid::new("kernel.sources", format!("list the files that define {top}")));
        }
        let simulated_files =
            [verilog_files("kernel.simulation_sources", &table.simulation_sources, folder)?, files.files.clone()]
                .concat();

        let mut kernel = Self {
            top,
            interface: Interface::Memory,
            wiring: Wiring::default(),
            parameters: Vec::new(),
            cores: cores::described_beside(&files.files)?,
            cycles: table.cycles,
            simulated: Sources::default(),
            files,
            given_parameters: literals("kernel.parameters", &table.parameters)?,
            data_prefix: design_name.into(),
        };
        let ports = kernel.elaborate(simulated_files).map_err(|error| match error {
            EdaError::MissingModule(module) => Invalid::new("kernel.sources", cores::explain_missing(&module)),
            error => Invalid::new("kernel.sources", error),
        })?;
        Ok((kernel, ports))
    }

    fn elaborate(&mut self, files: Vec<PathBuf>) -> Result<Vec<Port>, EdaError> {
        (self.simulated, self.parameters) = self.expand(&SourceFiles { files, ..self.files.clone() }, false)?;
        self.cores.retain(|core| !self.simulated.defines(&core.module));
        let opaque = Vec::from_iter(self.cores.iter().map(|core| (core.module.as_str(), core.ports())));
        read_ports(&self.simulated, &self.top, &self.parameters, &opaque)
    }

    fn expand(&self, files: &SourceFiles, for_synthesis: bool) -> Result<(Sources, Vec<(String, String)>), EdaError> {
        let mut sources = files.expand(for_synthesis, &self.data_prefix)?;
        // Named after the parameter, so that the name is the same for simulation and for synthesis.
        let adopt = |(name, value): &(String, String)| {
            Ok((name.clone(), sources.adopt_data(value, &files.folders(), &format!("{}_{name}", self.data_prefix))?))
        };
        let parameters = self.given_parameters.iter().map(adopt).collect::<Result<_, EdaError>>()?;
        Ok((sources, parameters))
    }

    /// Its sources as a synthesizer gets them.
    pub fn synthesized(&self) -> Result<Sources, EdaError> {
        Ok(self.expand(&self.files, true)?.0)
    }

    /// Vitis names every state like this.
    pub(super) fn is_from_vitis(&self) -> bool {
        self.simulated.portable_text().contains("ap_ST_fsm_")
    }
}

fn literals(key: &str, table: &Option<IndexMap<String, Literal>>) -> Result<Vec<(String, String)>, Invalid> {
    table
        .iter()
        .flatten()
        .map(|(name, value)| names::check(key, name).map(|()| (name.clone(), value.verilog())))
        .collect()
}

fn existing(key: &str, path: PathBuf) -> Result<PathBuf, Invalid> {
    if path.exists() {
        Ok(path)
    } else {
        Err(Invalid::new(key, format!("there is no file or folder {}", path.display())))
    }
}

/// The files in `folder` whose names end in one of `endings`, by name.
pub(super) fn files_in(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, Invalid> {
    let entries = fs::read_dir(Path::new(".").join(folder))
        .map_err(|error| Invalid::new("kernel.sources", format!("{}: {error}", folder.display())))?;
    let names = entries.flatten().map(|entry| entry.file_name());
    let mut files = Vec::from_iter(
        names
            .filter(|name| endings.iter().any(|ending| name.to_string_lossy().ends_with(ending)))
            .map(|name| folder.join(name)),
    );
    files.sort();
    Ok(files)
}

/// A folder stands for the Verilog files in it.
fn verilog_files(key: &str, paths: &Option<Vec<PathBuf>>, folder: &Path) -> Result<Vec<PathBuf>, Invalid> {
    let mut files = Vec::new();
    for path in paths.iter().flatten() {
        let path = existing(key, folder.join(path))?;
        files.extend(if path.is_dir() { files_in(&path, &[".v", ".sv"])? } else { vec![path] });
    }
    Ok(files)
}
