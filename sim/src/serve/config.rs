//! The configuration space of a PCI function with an engine in BAR 0.

use tilewright_host::Mmio;
use tilewright_host::transport::{PCI_DEVICE, PCI_VENDOR};

pub(super) const BYTES: usize = 256;
/// BAR 1 holds only the MSI-X table, which the virtual machine's monitor keeps for us.
pub(super) const TABLE_BYTES: usize = 4096;

const COMMAND: usize = 0x04;
const STATUS: usize = 0x06;
const MSI: usize = 0x40;
const MSI_X: usize = 0x50;
/// "Advanced features", which give a conventional function its reset.
const FEATURES: usize = 0x60;

/// Each as its offset, its value after reset, and its writable bits.
const DWORDS: [(usize, u32, u32); 15] = [
    (0x00, (PCI_DEVICE as u32) << 16 | PCI_VENDOR as u32, 0),
    // It has capabilities. Memory space, bus mastering and the INTx switch can be set.
    (COMMAND, 0x0010_0000, 0x0406),
    // A processing accelerator.
    (0x08, 0x1200_0000, 0),
    (0x10, 0, !(Mmio::BYTES as u32 - 1)),
    (0x14, 0, !(TABLE_BYTES as u32 - 1)),
    (0x34, MSI as u32, 0),
    // INTA.
    (0x3c, 0x0100, 0xff),
    // One vector, with a 64-bit address.
    (MSI, 0x0080_0005 | (MSI_X as u32) << 8, 0x0001_0000),
    (MSI + 4, 0, !3),
    (MSI + 8, 0, !0),
    (MSI + 12, 0, 0xffff),
    (MSI_X, 0x11 | (FEATURES as u32) << 8, 0xc000_0000),
    // The table and the pending bits, each as an offset and a BAR.
    (MSI_X + 4, 1, 0),
    (MSI_X + 8, 0x800 | 1, 0),
    (FEATURES, 0x0306_0013, 0),
];

pub(super) struct Config([u8; BYTES]);

fn bytes_of(part: impl Fn(u32, u32) -> u32) -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    for (offset, value, writable) in DWORDS {
        bytes[offset..][..4].copy_from_slice(&part(value, writable).to_le_bytes());
    }
    bytes
}

impl Config {
    pub fn new() -> Self {
        Self(bytes_of(|value, _| value))
    }

    pub fn read(&self, offset: usize, data: &mut [u8], is_interrupting: bool) {
        for (offset, byte) in (offset..).zip(data) {
            *byte = self.0.get(offset).copied().unwrap_or(0) | u8::from(offset == STATUS && is_interrupting) << 3;
        }
    }

    /// Returns whether the write asks for a reset of the function.
    pub fn write(&mut self, offset: usize, data: &[u8]) -> bool {
        let writable = bytes_of(|_, writable| writable);
        for ((byte, writable), new) in self.0.iter_mut().zip(writable).skip(offset).zip(data) {
            *byte = *byte & !writable | new & writable;
        }
        (FEATURES + 4).checked_sub(offset).and_then(|index| data.get(index)).is_some_and(|control| control & 1 == 1)
    }

    pub fn masters_bus(&self) -> bool {
        self.0[COMMAND] & 4 != 0
    }

    pub fn allows_intx(&self) -> bool {
        self.0[COMMAND + 1] & 4 == 0
    }
}
