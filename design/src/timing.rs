//! A memory, as the simulator and the prediction both take it.

use std::fmt;
use std::str::FromStr;

/// A memory that takes a request and moves a beat every cycle, in each direction. Its text is such as
/// `latency=32,open_bursts=64,burst_cycles=0`, in which any key may be left at this value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The cycles from a read's request to its first beat, and from a write's address and last beat to its response.
    pub latency: u32,
    /// The most bursts that await their response in each direction.
    pub open_bursts: u32,
    /// The idle cycles on a data channel after each burst.
    pub burst_cycles: u32,
}

impl Default for Timing {
    fn default() -> Self {
        Self { latency: 32, open_bursts: 64, burst_cycles: 0 }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "latency={},open_bursts={},burst_cycles={}", self.latency, self.open_bursts, self.burst_cycles)
    }
}

impl FromStr for Timing {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const LIMIT: u32 = 100_000;
        let mut timing = Self::default();
        for setting in text.split(',') {
            let (key, value) = setting.split_once('=').map_or((setting, ""), |(key, value)| (key.trim(), value.trim()));
            let (field, least) = match key {
                "latency" => (&mut timing.latency, 1),
                "open_bursts" => (&mut timing.open_bursts, 1),
                "burst_cycles" => (&mut timing.burst_cycles, 0),
                _ => return Err(format!("{key:?} is none of latency, open_bursts and burst_cycles")),
            };
            let number = value.parse().ok().filter(|number| (least..=LIMIT).contains(number));
            *field = number.ok_or_else(|| format!("{key} is {value:?}, and must be from {least} to {LIMIT}"))?;
        }
        Ok(timing)
    }
}
