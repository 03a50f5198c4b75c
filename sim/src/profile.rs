//! The timing of the simulated memory.

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};
use tilewright_design::{Design, Timing};

/// The timing of the simulated memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    /// On-chip RAM: a latency of 3 cycles.
    Near,
    /// An ideal DRAM, with no rows or banks: 32 cycles.
    Ddr,
    /// Host memory behind PCIe: 250 cycles.
    Pcie,
    /// LiteDRAM's DDR3 controller, simulated cycle by cycle. Generating it needs LiteX.
    LiteDram,
    /// Seeded stalls on every channel, changing latencies, and every order of channels that AXI allows.
    Hostile,
    /// A steady memory of the user's.
    #[strum(disabled)]
    Described(Timing),
}

impl Profile {
    /// The profiles that benchmarks use.
    pub const STEADY: [Self; 3] = [Self::Near, Self::Ddr, Self::Pcie];

    /// Its timing, unless that changes.
    pub fn timing(self) -> Option<Timing> {
        let latency = match self {
            Self::Near => 3,
            Self::Ddr => 32,
            Self::Pcie => 250,
            Self::LiteDram | Self::Hostile => return None,
            Self::Described(timing) => return Some(timing),
        };
        Some(Timing { latency, ..Timing::default() })
    }

    /// `design` as it should be for this memory. Where reads and writes share one data bus, they take turns.
    pub fn suit(self, design: Design) -> Design {
        if self == Self::LiteDram { design.taking_turns(true) } else { design }
    }

    /// For a report, such as "near memory".
    pub fn description(self) -> String {
        format!("{self} memory{}", if self == Self::Ddr { " (ideal, with no rows or banks)" } else { "" })
    }

    /// How the memory behaves next.
    pub(crate) fn phase(self, rng: &mut Rng) -> Phase {
        // The controller does all the waiting itself.
        let at_once = Timing { latency: 0, open_bursts: u32::MAX, burst_cycles: 0 };
        match if self == Self::LiteDram { Some(at_once) } else { self.timing() } {
            Some(timing) => Phase {
                cycles: u64::MAX,
                latency: timing.latency.into(),
                jitter: 0,
                max_outstanding: timing.open_bursts as usize,
                burst_cycles: timing.burst_cycles.into(),
                stalls: [0; 5],
                order: ChannelOrder::Free,
                ready_waits: false,
                writes_early: false,
            },
            None => {
                let mut pick = |options: &[u64]| options[rng.usize(..options.len())];
                Phase {
                    cycles: pick(&[20, 100, 400, 1500]),
                    latency: pick(&[1, 1, 1, 2, 3, 8, 30, 500]),
                    jitter: pick(&[0, 0, 4, 40]),
                    max_outstanding: pick(&[1, 6, 64, 1024, 1024]) as usize,
                    burst_cycles: 0,
                    stalls: [(); 5].map(|()| pick(&[0, 0, 0, 25, 128, 230]) as u8),
                    order: [
                        ChannelOrder::Free,
                        ChannelOrder::DataFirst,
                        ChannelOrder::AddressFirst,
                        ChannelOrder::OneBurst,
                    ][pick(&[0, 0, 0, 1, 2, 3]) as usize],
                    ready_waits: pick(&[0, 0, 1]) == 1,
                    writes_early: pick(&[0, 1]) == 1,
                }
            }
        }
    }
}

/// How the memory behaves for a while.
pub(crate) struct Phase {
    pub cycles: u64,
    pub latency: u64,
    /// The most cycles that a response is later than `latency`.
    pub jitter: u64,
    pub max_outstanding: usize,
    pub burst_cycles: u64,
    /// The chance, in 256, that AR, AW, W, R and B each stall in a cycle.
    pub stalls: [u8; 5],
    pub order: ChannelOrder,
    /// READY rises only once VALID has.
    pub ready_waits: bool,
    /// A write takes effect with its last beat, and not only with its response.
    pub writes_early: bool,
}

/// How the channels of a memory wait for one another. AXI allows each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    /// Not at all.
    Free,
    /// AW is taken only once W has been offered.
    DataFirst,
    /// W is taken only after its AW.
    AddressFirst,
    /// One burst at a time over both directions, reads first.
    OneBurst,
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Described(timing) => f.pad(&timing.to_string()),
            named => f.pad(named.into()),
        }
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match Self::iter().find(|named| <&str>::from(named) == text) {
            Some(named) => Ok(named),
            None if text.contains('=') => text.parse().map(Self::Described),
            None => {
                Err(format!("expected near, ddr, pcie, litedram, hostile, or a memory such as {}", Timing::default()))
            }
        }
    }
}
