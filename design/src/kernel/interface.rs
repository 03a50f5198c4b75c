//! The kinds of ports that a kernel can have.

use serde::Deserialize;

use super::HlsArray;

/// The ports of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interface {
    /// A RAM port and a handshake for each operand.
    Memory,
    /// Neighbourhoods in, results out.
    Window {
        /// The elements of a row that it takes a cycle.
        lanes: u32,
        /// The cycles from a neighbourhood to its result.
        latency: u32,
    },
    /// AXI4-Stream, a tile a packet.
    Stream,
    /// Vitis HLS ports.
    Hls {
        /// The operands that are arrays or scalars. The others are streams.
        arrays: Vec<HlsArray>,
        /// Whether a read outside an array is let pass.
        allows_stray_reads: bool,
    },
}

/// An interface as the design file names it.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum InterfaceName {
    Memory,
    Window,
    Stream,
    Hls,
    Host,
}
