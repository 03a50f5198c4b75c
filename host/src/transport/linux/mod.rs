//! Cards that the Linux kernel lends to a process: PCI functions through VFIO, and SoC peripherals through UIO.

mod files;
mod found;
#[cfg_attr(not(target_pointer_width = "64"), expect(dead_code, reason = "there is no VFIO to use all of it"))]
mod pci;
mod u_dma_buf;
mod uio;
#[cfg(target_pointer_width = "64")]
mod vfio;

pub use found::Found;
pub use pci::{locked_memory_advice, locked_memory_limit};
pub(super) use uio::Uio;
#[cfg(target_pointer_width = "64")]
pub(super) use vfio::Vfio;

/// The PCI functions with [our identifiers](super::PCI_DEVICE), and the UIO devices whose names start with `tilewright`.
/// It opens none of them.
pub fn find_cards() -> Vec<Found> {
    pci::find().chain(uio::find()).collect()
}
