//! Why a tool gave no result.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;

use crate::{Stop, Tool, Warning};

/// Why a tool gave no result.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum EdaError {
    #[error("{} was not found on the PATH; {}", .0.name(), .0.advice())]
    Missing(Tool),
    #[error("{} {version} is too old; {}", tool.name(), tool.advice())]
    TooOld { tool: Tool, version: String },
    #[error("{} failed:\n{output}", tool.name())]
    Failed { tool: Tool, output: String },
    #[error("{0:?} is no ECP5 in a caBGA package, such as LFE5U-85F-6BG381C")]
    UnknownPart(String),
    #[error("no source defines the module `{0}`")]
    MissingModule(String),
    #[error("`{name}` is defined in {first}, and differently in {second}; a tool would use one and hide the other")]
    DefinedTwice { name: String, first: String, second: String },
    #[error(
        "the kernel reads {0:?}, and there is no such file beside its source, in kernel.includes or beside the design"
    )]
    MissingFile(String),
    #[error("{}:{line}: {problem}", path.display())]
    MemoryFile { path: PathBuf, line: usize, problem: String },
    #[error("{}: cannot load the simulator: {cause}", path.display())]
    Load { path: PathBuf, cause: libloading::Error },
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error(
        "the port `{0}` is an inout or an unpacked array; only inputs and outputs that are vectors can be connected"
    )]
    UnusablePort(String),
    #[error("the crate in {} printed no module `top`; its main must print rust-hdl's generate_verilog of the kernel", .0.display())]
    NoVerilog(PathBuf),
    #[error("{0}")]
    Mistranslated(Warning),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: this report is not what {} was expected to write", path.display(), tool.name())]
    Report { tool: Tool, path: PathBuf },
}

impl EdaError {
    /// Whether this machine lacks a tool or a file, where another might not.
    pub fn is_absence(&self) -> bool {
        matches!(
            self,
            Self::Missing(_) | Self::TooOld { .. } | Self::MissingFile(_) | Self::Stopped(Stop::MissingFile(_))
        )
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, EdaError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, EdaError> {
        self.map_err(|cause| EdaError::Io { path: path.into(), cause })
    }
}

pub(crate) fn read_report<T: DeserializeOwned>(tool: Tool, path: &Path) -> Result<T, EdaError> {
    serde_json::from_slice(&fs::read(path).at(path)?).map_err(|_| EdaError::Report { tool, path: path.into() })
}
