//! The timing of the simulated memory.

use std::fmt;
use std::str::FromStr;

use fastrand::Rng;

/// The timing of the simulated memory. The three steady ones differ in latency only: each takes a request and moves a
/// beat every cycle in each direction, and keeps up to 64 bursts open in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// On-chip RAM: 3 cycles.
    Near,
    /// DRAM: 32 cycles.
    Ddr,
    /// Host memory behind PCIe: 250 cycles.
    Pcie,
    /// Seeded stalls on every channel, changing latencies, and every order of channels that AXI allows.
    Hostile,
}

impl Profile {
    /// The profiles that benchmarks use.
    pub const STEADY: [Self; 3] = [Self::Near, Self::Ddr, Self::Pcie];

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        ["near", "ddr", "pcie", "hostile"][self as usize]
    }

    /// How the memory behaves next.
    pub(crate) fn mood(self, rng: &mut Rng) -> Mood {
        let steady = |latency| Mood {
            cycles: u64::MAX,
            latency,
            jitter: 0,
            max_open: 64,
            stalls: [0; 5],
            order: ChannelOrder::Free,
            ready_waits: false,
            writes_early: false,
        };
        match self {
            Self::Near => steady(3),
            Self::Ddr => steady(32),
            Self::Pcie => steady(250),
            Self::Hostile => {
                let mut pick = |options: &[u64]| options[rng.usize(..options.len())];
                Mood {
                    cycles: pick(&[20, 100, 400, 1500]),
                    latency: pick(&[1, 1, 1, 2, 3, 8, 30, 500]),
                    jitter: pick(&[0, 0, 4, 40]),
                    max_open: pick(&[1, 6, 64, 1024, 1024]) as usize,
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
pub(crate) struct Mood {
    pub cycles: u64,
    pub latency: u64,
    /// The most cycles that an answer is later than `latency`.
    pub jitter: u64,
    pub max_open: usize,
    /// The chance, in 256, that AR, AW, W, R and B each stall in a cycle.
    pub stalls: [u8; 5],
    pub order: ChannelOrder,
    /// READY rises only once VALID has.
    pub ready_waits: bool,
    /// A write takes effect with its last beat, and not only with its answer.
    pub writes_early: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ChannelOrder {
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
        f.pad(self.name())
    }
}

impl FromStr for Profile {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::STEADY
            .into_iter()
            .chain([Self::Hostile])
            .find(|profile| profile.name() == name)
            .ok_or("expected near, ddr, pcie or hostile")
    }
}
