//! The scratchpad's three ports. An address is that of a word in the buffer that the port is on.

use indexmap::IndexMap;
use tilewright_rtl::{Signal, bundle};

/// The cycles from an address to its word: one in the RAM, and one to choose among buffers.
pub(crate) const READ_LATENCY: u32 = 2;

bundle! {
    /// Writes the inputs' buffers.
    pub(crate) struct ImportPort {
        /// Which of the inputs.
        operand: Signal,
        /// A write enable for each byte, or one for the whole word.
        lanes: Signal,
        address: Signal,
        data: Signal,
        ends_tile: Signal,
        /// For each input, `ends_tile` will come in [`ImportPort::HANDOVER_LEAD`] cycles.
        hands_over: IndexMap<String, Signal>,
    }
}

impl ImportPort {
    /// A kernel takes at least this long to hear of a tile and ask for a word, so it is told that much too early.
    pub const HANDOVER_LEAD: u32 = 2;
}

bundle! {
    /// Reads the outputs' buffers.
    pub(crate) struct ExportPort {
        /// Which of the outputs.
        operand: Signal,
        enable: Signal,
        address: Signal,
        ends_tile: Signal,
    }
}

bundle! {
    /// Reads and writes one operand's buffer for the kernel.
    #[derive(Copy)]
    pub(crate) struct KernelPort {
        /// Gives up the buffer, after this cycle's read or write.
        releases: Signal,
        read: Signal,
        read_address: Signal,
        write_lanes: Signal,
        write_address: Signal,
        write_data: Signal,
    }
}

impl KernelPort {
    pub fn reading(releases: Signal, read: Signal, read_address: Signal) -> Self {
        let none = Signal::empty();
        Self { releases, read, read_address, write_lanes: none, write_address: none, write_data: none }
    }

    pub fn writing(releases: Signal, write_lanes: Signal, write_address: Signal, write_data: Signal) -> Self {
        Self { write_lanes, write_address, write_data, ..Self::reading(releases, Signal::low(), Signal::empty()) }
    }
}

/// What only some kernels ask of the scratchpad.
#[derive(Clone, Copy, Default)]
pub(crate) struct KernelNeeds {
    /// An output that has a fill must hold it when the kernel acquires a new tile.
    pub initializer: bool,
    /// In simulation, a buffer turns into noise once its tile has been used, since the kernel could leave holes in it
    /// or read what it was not given.
    pub scrambling: bool,
}
