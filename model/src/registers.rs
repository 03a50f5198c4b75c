//! The register map, apart from the [descriptor](crate::descriptor). Every register is 32 bits wide.

/// The width of a byte offset into the map.
pub const ADDRESS_BITS: u32 = 14;
/// What [`Register::Magic`] reads: "TILE", little-endian.
pub const MAGIC: u32 = u32::from_le_bytes(*b"TILE");
/// The version of the map and of the self-description.
pub const VERSION: u32 = 1;
/// The offset of the encoded [`Card`](crate::Card).
pub const DESCRIPTION: u32 = 0x2000;
/// The room that the encoded card has.
pub const DESCRIPTION_BYTES: u32 = 0x2000;
/// The offset of the two banks of [`Counter`]s.
pub const COUNTERS: u32 = 0x80;

/// Declares an enum whose doc comments are also the manual's text for its variants.
macro_rules! documented {
    ($(#[$meta:meta])* enum $name:ident { $($(#[doc = $doc:literal])+ $variant:ident $(= $value:literal)?,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($(#[doc = $doc])+ $variant $(= $value)?,)+ }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            /// Its name in snake case.
            pub fn name(self) -> alloc::string::String {
                <&str>::from(self).into()
            }

            /// What it means, as the manual says it.
            pub const fn meaning(self) -> &'static str {
                match self { $(Self::$variant => concat!($($doc),+).trim_ascii(),)+ }
            }
        }
    };
}
pub(crate) use documented;

documented! {
    /// A register for control or status. The discriminant is its offset.
    enum Register {
        /// Reads `TILE` in ASCII, little-endian.
        Magic = 0x00,
        /// Reads the version of this map.
        Version = 0x04,
        /// Reads the length of the self-description in bytes.
        DescriptionBytes = 0x08,
        /// Reads the status fields.
        Status = 0x0c,
        /// Reads the low 32 bits of the number of tiles that the kernel has released in the latest job.
        Progress = 0x10,
        /// Reads the low half of the address of the burst that failed.
        FaultAddressLow = 0x14,
        /// Reads the high half of that address.
        FaultAddressHigh = 0x18,
        /// With a host kernel, reads or writes four bytes of a tile, and advances the pointer.
        WindowData = 0x1c,
        /// Takes the command bits.
        Command = 0x20,
        /// With a host kernel, takes an operand's number in bits 31 to 28, and a byte offset in its tile, a multiple of 4.
        WindowPointer = 0x24,
        /// Takes 1 to enable the interrupt line, and 0 to disable it, as it is after reset.
        InterruptEnable = 0x28,
    }
}

/// The lowest bit of the operand's number in [`Register::WindowPointer`].
pub const WINDOW_OPERAND_SHIFT: u32 = 28;

documented! {
    /// A bit of [`Register::Command`]. The discriminant is its number.
    enum Command {
        /// Queues the descriptor as a job. Ignored after a fault.
        Start = 0,
        /// Ends the running job with a fault, and drops the queued one.
        Abort = 1,
        /// Clears a fault, once the engine has stopped running.
        Recover = 2,
        /// Lowers the interrupt, for a cycle at least, so that the next cause makes an edge.
        Acknowledge = 3,
        /// With a host kernel, gives back the tiles in the window.
        Release = 4,
        /// Together with `start`, on an engine with block buffers: the job moves blocks. Without it, the fields that describe those are ignored.
        Blocks = 5,
        /// Together with `start`, on such an engine: the job's reads and writes take turns on the bus.
        Turns = 6,
    }
}

impl Command {
    /// The value that gives this command.
    pub const fn mask(self) -> u32 {
        1 << self as u32
    }
}

documented! {
    /// A field of [`Register::Status`]. The discriminant is its lowest bit. Bit 31 reads 0, so that all ones means no card.
    enum Status {
        /// The jobs that have ended without a fault, modulo 256.
        Finished = 0,
        /// A job is running, or draining after a fault.
        Running = 8,
        /// A job is queued. The descriptor must not be written.
        Queued = 9,
        /// With a host kernel, the window holds a tile of every operand.
        WindowOpen = 10,
        /// A read burst is outstanding.
        Reading = 11,
        /// A write burst is outstanding.
        Writing = 12,
        /// The interrupt line is enabled. Reset clears this, so a driver can tell that it has happened.
        InterruptEnabled = 13,
        /// 0, or the code of the fault.
        Fault = 16,
        /// The number of the operand at fault.
        FaultOperand = 20,
    }
}

impl Status {
    /// Its width.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Finished => 8,
            Self::Fault => 3,
            Self::FaultOperand => 4,
            _ => 1,
        }
    }

    /// Its value in the register `status`.
    pub const fn of(self, status: u32) -> u32 {
        (status >> self as u32) & ((1 << self.bits()) - 1)
    }
}

documented! {
    /// What [`Status::Fault`] reads when it is not 0.
    enum Fault {
        /// A read got an error response.
        Read = 1,
        /// A write got an error response.
        Write = 2,
        /// The host gave the abort command.
        Abort = 3,
        /// The kernel read or wrote outside its tile's buffer, or while it held no tile.
        StrayAccess = 4,
        /// The kernel ended a packet before or after the end of its tile.
        PacketLength = 5,
    }
}

impl Fault {
    /// The fault in the register `status`.
    pub fn of(status: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|&fault| fault as u32 == Status::Fault.of(status))
    }
}

documented! {
    /// What the engine counts for each job.
    enum Counter {
        /// Cycles from the start command to the interrupt. A job that was queued counts from its turn.
        Cycles,
        /// Words read from the bus.
        ReadBeats,
        /// Words written to the bus.
        WriteBeats,
        /// Steps that the kernel has finished.
        Tiles,
        /// Cycles in which the kernel holds a tile of every operand, or its function runs, or it waits for nothing.
        KernelBusyCycles,
        /// Other cycles, in which an input has no tile for the kernel.
        ImportStallCycles,
        /// The others in which an output has no free buffer, or the last tiles are being exported.
        ExportStallCycles,
        /// Of both kinds of stall, the cycles in which an `hls` array that is waited for moves a word. Older engines read 0.
        CopyStallCycles,
    }
}

impl Counter {
    /// The offset of its low half, for the job that started when [`Status::Finished`] read `finished`.
    /// The high half follows. Jobs alternate between two banks, since the next may end before the host looks.
    pub const fn offset(self, finished: u32) -> u32 {
        COUNTERS + 0x40 * (finished % 2) + 8 * self as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_from_its_own_bits_only() {
        for &field in Status::ALL {
            let ones = (1 << field.bits()) - 1;
            assert_eq!([field.of(u32::MAX), field.of(!(ones << field as u32))], [ones, 0], "{field:?}");
        }
        assert_eq!([0, 3].map(|code| Fault::of(code << Status::Fault as u32)), [None, Some(Fault::Abort)]);
        assert!(Command::ALL.iter().all(|&command| command.mask() == 2u32.pow(command as u32)));
    }
}
