//! How to simulate.

use std::path::PathBuf;

use crate::{ChannelOrder, Profile, Recording};

/// How to simulate.
#[derive(Clone, Debug)]
pub struct Options {
    /// The timing of the memory.
    pub memory: Profile,
    /// An order of channels for the memory to keep, whatever its timing.
    pub order: Option<ChannelOrder>,
    /// Decides the noise, and the hostile memory's timing.
    pub seed: u64,
    /// What to write to which file. That is complete once the simulator and its device are dropped.
    pub record: Option<(Recording, PathBuf)>,
    /// Whether to record a [`Timeline`](crate::Timeline). It takes a build of its own.
    pub records_timeline: bool,
    /// The bus address from which tensors are allocated.
    pub first_address: u64,
    /// A job whose bus has been idle for this many cycles hangs.
    pub hang_cycles: u64,
    /// A fault to inject into the memory.
    pub fault: Option<MemoryFault>,
    /// Called before a build that is not in the cache.
    pub on_build: fn(),
    /// Called with each of [`Design::warnings`](tilewright_design::Design::warnings), and for each memory file that is short. By default it prints them on standard error.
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
    /// SLVERR on the response to this write burst, which takes no effect.
    WriteError(u64),
    /// No R and no B ever again, from this cycle on.
    Silence(u64),
}
