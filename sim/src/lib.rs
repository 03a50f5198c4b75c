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
mod build;
mod checker;
mod error;
mod host_memory;
mod litedram;
mod memory;
mod noise;
mod options;
mod profile;
mod register_port;
mod replay;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod serve;
mod simulation;
mod simulator;
mod store;
mod testbench;
mod timeline;

use std::path::Path;

pub use array::{Array, Header, Uploaded, random_bits};
pub use build::Build;
pub use checker::Burst;
pub use error::SimError;
pub use host_memory::ensure_memory;
pub use memory::BusCounters;
pub use options::{MemoryFault, Options};
pub use profile::{ChannelOrder, Profile};
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub use serve::serve;
pub use simulator::Simulator;
use tilewright_design::Design;
pub use tilewright_eda::{Recording, Stop};
use tilewright_host::Device;
pub use timeline::{Span, Timeline, Track, Work};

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
