//! Why a simulation could not start or go on.

use std::path::PathBuf;

use tilewright_design::DesignError;

/// Why a simulation could not start or go on.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum SimError {
    #[error(transparent)]
    Design(#[from] DesignError),
    #[error(transparent)]
    Hdl(#[from] tilewright_hdl::HdlError),
    #[error(transparent)]
    Tool(#[from] tilewright_eda::EdaError),
    #[error("cannot load the simulator: {0}")]
    Load(String),
    #[error("{}: cannot write there: {cause}", path.display())]
    Record { path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Driver(#[from] tilewright_host::Error),
    #[error("{}: cannot serve there: {problem}", socket.display())]
    Serve { socket: PathBuf, problem: String },
    #[error("in cycle {cycle}, {problem}")]
    Violation { cycle: u64, problem: String },
    #[error("{0}")]
    Noise(String),
    #[error(
        "there is no room for a tensor of {bytes} bytes in {address_bits}-bit addresses (bus.address_width) or in this machine's memory"
    )]
    OutOfMemory { bytes: usize, address_bits: u32 },
    #[error(
        "it is too large for this machine: it needs at least {:.1} GiB of memory, and less is free; take a smaller shape",
        *bytes as f64 / f64::from(1 << 30)
    )]
    TooLarge { bytes: u64 },
}
