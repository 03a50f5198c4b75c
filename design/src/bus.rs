//! The `[bus]` table.

use serde::Deserialize;

use crate::error::{Invalid, in_range, power_of_two};

/// How the engine uses its AXI4 port. The port's widths are on the card.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bus {
    /// The longest burst in beats: a power of two that fits a page.
    pub max_burst: u32,
    /// The most bursts open in each direction: a power of two.
    pub outstanding: u32,
    /// The depth in words of the FIFO that reads run ahead into: a power of two.
    pub read_ahead: u32,
    /// AxCACHE.
    pub cache: u32,
    /// AxPROT.
    pub prot: u32,
    /// The clock rate that turns cycles into time.
    pub clock_mhz: f64,
    /// `max_burst` without block buffers, and with them.
    max_bursts: [u32; 2],
}

impl Bus {
    /// No AXI burst may cross a multiple of this.
    pub const PAGE_BYTES: u32 = 4096;

    pub(crate) fn with_blocks(self, has_blocks: bool) -> Self {
        Self { max_burst: self.max_bursts[usize::from(has_blocks)], ..self }
    }

    pub(crate) fn clock_khz(&self) -> u32 {
        (1000.0 * self.clock_mhz).round() as u32
    }
}

/// What a board asks of any design's bus: the `[bus]` table of a board's file.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BoardBus {
    /// The clock that it gives the engine.
    pub clock_mhz: f64,
    /// The width of its addresses.
    pub address_width: u32,
    max_burst: Option<u32>,
    outstanding: Option<u32>,
    cache: Option<u32>,
    prot: Option<u32>,
}

impl BoardBus {
    /// The board's maxima cap the design's, and the rest replaces what the design says.
    pub(crate) fn limit(&self, bus: Bus, word_bytes: u32) -> Result<Bus, Invalid> {
        let max_bursts = bus.max_bursts.map(|own| self.max_burst.map_or(own, |most| most.min(own)));
        let table = BusTable {
            data_width: 8 * word_bytes,
            address_width: self.address_width,
            max_burst: Some(max_bursts[0]),
            outstanding: self.outstanding.map_or(bus.outstanding, |most| most.min(bus.outstanding)),
            read_ahead: Some(bus.read_ahead),
            cache: self.cache.unwrap_or(bus.cache),
            prot: self.prot.unwrap_or(bus.prot),
            clock_mhz: self.clock_mhz,
        };
        let limited = Bus { max_bursts, ..table.check()? };
        power_of_two("bus.max_burst", max_bursts[1], 1..=256)?;
        Ok(limited)
    }
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BusTable {
    pub data_width: u32,
    pub address_width: u32,
    max_burst: Option<u32>,
    outstanding: u32,
    read_ahead: Option<u32>,
    cache: u32,
    prot: u32,
    clock_mhz: f64,
}

impl Default for BusTable {
    fn default() -> Self {
        Self {
            data_width: 64,
            address_width: 32,
            max_burst: None,
            outstanding: 128,
            read_ahead: None,
            // Normal memory, modifiable and bufferable, as AMD recommends for its interconnect.
            cache: 0b0011,
            // Unprivileged, non-secure data.
            prot: 0b010,
            clock_mhz: 100.0,
        }
    }
}

impl BusTable {
    pub fn check(&self) -> Result<Bus, Invalid> {
        let word_bytes = power_of_two("bus.data_width", self.data_width, 32..=512)? / 8;
        in_range("bus.address_width", self.address_width, 32..=64)?;
        let longest = |default| {
            Ok(power_of_two("bus.max_burst", self.max_burst.unwrap_or(default), 1..=256)?
                .min(Bus::PAGE_BYTES / word_bytes))
        };
        // Only a block buffer has room for the longest that AXI allows.
        let max_bursts @ [max_burst, _] = [longest(64)?, longest(256)?];
        // Reads stop two bursts short of a full FIFO.
        let least_ahead = 4 * max_burst;
        if !(1.0..=2000.0).contains(&self.clock_mhz) {
            return Err(Invalid::new("bus.clock_mhz", format!("{} is not between 1 and 2000", self.clock_mhz)));
        }
        Ok(Bus {
            max_burst,
            outstanding: power_of_two("bus.outstanding", self.outstanding, 1..=512)?,
            read_ahead: power_of_two(
                "bus.read_ahead",
                self.read_ahead.unwrap_or(least_ahead.max(512)),
                least_ahead..=16_384,
            )?,
            cache: in_range("bus.cache", self.cache, 0..=15)?,
            prot: in_range("bus.prot", self.prot, 0..=7)?,
            clock_mhz: self.clock_mhz,
            max_bursts,
        })
    }
}
