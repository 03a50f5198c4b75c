//! Registers at a pointer.

use core::ptr::NonNull;

use tilewright_model::registers::ADDRESS_BITS;

use crate::{Registers, TransportError};

/// An engine's registers in the CPU's address space.
///
/// A write comes after all earlier writes to memory, and a read before all later accesses to it. So a job sees the
/// inputs that were stored before its start, and the CPU the outputs of a job that it has seen end.
#[derive(Debug)]
pub struct Mmio(NonNull<u32>);

// SAFETY: each access is one whole bus transaction, which any thread may make.
unsafe impl Send for Mmio {}
// SAFETY: as above.
unsafe impl Sync for Mmio {}

impl Mmio {
    /// The size of the register map.
    pub const BYTES: usize = 1 << ADDRESS_BITS;

    /// # Safety
    ///
    /// `base` is an aligned mapping of [`Mmio::BYTES`] of device memory, which outlives the result. No other
    /// driver uses that engine meanwhile.
    pub const unsafe fn new(base: NonNull<u32>) -> Self {
        Self(base)
    }

    fn register(&self, offset: u32) -> *mut u32 {
        self.0.as_ptr().wrapping_add(offset as usize % Self::BYTES / 4)
    }
}

impl Registers for Mmio {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        // SAFETY: the register lies in the mapping.
        let value = unsafe { self.register(offset).read_volatile() };
        barrier();
        Ok(u32::from_le(value))
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        barrier();
        // SAFETY: the register lies in the mapping.
        unsafe { self.register(offset).write_volatile(value.to_le()) };
        Ok(())
    }
}

/// Orders accesses to memory and to the device, as the device sees them. An atomic fence would not do on Arm or RISC-V,
/// where it covers the CPUs only.
#[inline]
fn barrier() {
    // SAFETY: these instructions have no effect but the ordering.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        core::arch::asm!("dmb osh", options(nostack, preserves_flags));
    }
    // SAFETY: as above.
    #[cfg(target_arch = "arm")]
    unsafe {
        core::arch::asm!("dsb sy", options(nostack, preserves_flags));
    }
    // SAFETY: as above.
    #[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
    unsafe {
        core::arch::asm!("fence iorw, iorw", options(nostack, preserves_flags));
    }
    // x86 keeps uncached accesses in order by itself, so there this only holds the compiler back.
    core::sync::atomic::fence(core::sync::atomic::Ordering::AcqRel);
}
