//! The emitted Verilog under Verilator, as one more transport for the driver.
//!
//! ```no_run
//! let device = tilewright_sim::open("design.toml")?;
//! println!("{} has {} operands", device.card().name, device.card().operands.len());
//! # Ok::<(), tilewright_sim::SimError>(())
//! ```
//!
//! Simulated time passes only inside the driver's calls. The AXI rules and the tensors' bounds are checked in every
//! cycle. All that has no reset starts as noise, and a job whose result depends on that noise fails.

mod array;
mod axi;
mod bench;
mod build;
mod checker;
mod host_memory;
mod memory;
mod noise;
mod profile;
mod register_port;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod serve;
mod simulator;
mod store;
mod tape;
mod timeline;
mod traffic;

use std::path::{Path, PathBuf};

pub use array::{Array, Header, Uploaded, random_bits};
pub use build::Build;
pub use host_memory::ensure_memory;
pub use memory::Tally;
pub use profile::{ChannelOrder, Profile};
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub use serve::serve;
pub use simulator::Simulator;
use tilewright_design::{Design, DesignError};
pub use tilewright_eda::{Recording, Stop};
use tilewright_host::Device;
pub use timeline::{Span, Timeline, Track, Work};
pub use traffic::Burst;

/// How to simulate.
#[derive(Clone, Debug)]
pub struct Options {
    /// The timing of the memory.
    pub memory: Profile,
    /// An order of channels for the memory to keep, whatever its timing.
    pub order: Option<ChannelOrder>,
    /// Decides the noise, and the hostile memory's moods.
    pub seed: u64,
    /// What to write to which file. That is complete once the simulator and its device are dropped.
    pub record: Option<(Recording, PathBuf)>,
    /// Whether to record a [`Timeline`]. It takes a build of its own.
    pub records_timeline: bool,
    /// The bus address from which tensors are allocated.
    pub first_address: u64,
    /// A job whose bus has been idle for this many cycles hangs.
    pub hang_cycles: u64,
    /// A failure for the memory to stage.
    pub fault: Option<MemoryFault>,
    /// Called before a build that is not in the cache.
    pub on_build: fn(),
    /// Called with each of [`Design::warnings`], and for each memory file that is short. By default it prints them on standard error.
    pub on_warning: fn(&str),
    /// Whether a kernel of the user's is also simulated from other noise, on other threads, and must give the same bytes.
    pub checks_noise: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            memory: Profile::Ddr,
            order: None,
            seed: 1,
            record: None,
            records_timeline: false,
            first_address: 0x1_0000,
            hang_cycles: 10_000_000,
            fault: None,
            on_build: || (),
            on_warning: |warning| eprintln!("warning: {warning}"),
            checks_noise: true,
        }
    }
}

/// A failure of the memory. Beats and bursts are counted from 0 over the simulator's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryFault {
    /// SLVERR on this beat of R.
    ReadError(u64),
    /// SLVERR on the answer to this write burst, which takes no effect.
    WriteError(u64),
    /// No R and no B ever again, from this cycle on.
    Silence(u64),
}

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

/// Simulates the design in the file `path`, with the default [`Options`].
/// Given a card's name, such as `vfio:0000:03:00.0`, it opens that card, so one program runs on either.
pub fn open(path: impl AsRef<Path>) -> Result<Device, SimError> {
    match path.as_ref().to_str().filter(|name| tilewright_host::transport::is_card_name(name)) {
        Some(name) => Ok(Device::open(name)?),
        None => open_with(&Design::load(path)?, &Options::default()),
    }
}

/// Simulates `design`.
pub fn open_with(design: &Design, options: &Options) -> Result<Device, SimError> {
    Ok(Device::new(Simulator::new(design, options)?)?)
}
