//! A PCI function behind an IOMMU.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use memmap2::{Advice, MmapMut, MmapOptions, MmapRaw};
use rustix::param::page_size;
use vfio_bindings::bindings::vfio::{
    VFIO_PCI_BAR0_REGION_INDEX, VFIO_PCI_CONFIG_REGION_INDEX, VFIO_PCI_INTX_IRQ_INDEX, VFIO_PCI_MSI_IRQ_INDEX,
    VFIO_PCI_MSIX_IRQ_INDEX,
};
use vfio_ioctls::{VfioContainer, VfioDevice, VfioError};
use vmm_sys_util::eventfd::{EFD_CLOEXEC, EFD_NONBLOCK, EventFd};

use super::files;
use super::pci::{Function, locked_memory_advice, locked_memory_limit};
use crate::transport::error::OpenError;
use crate::transport::space::{Lease, Space};
use crate::{DmaMemory, Mmio, Registers, Transport, TransportError, Wake};

/// The best first.
const INTERRUPTS: [(&str, u32); 3] =
    [("msix", VFIO_PCI_MSIX_IRQ_INDEX), ("msi", VFIO_PCI_MSI_IRQ_INDEX), ("intx", VFIO_PCI_INTX_IRQ_INDEX)];
/// Nothing is mapped near 0, so that a lost address faults. Many IOMMUs translate no more than 39 bits.
const BUS_ADDRESSES: std::ops::Range<u64> = 0x10_0000..1 << 39;
const COMMAND_OFFSET: u64 = 4;
const MEMORY_AND_BUS_MASTER: u16 = 0b110;

/// When this is closed, by a kill if need be, the kernel stops the card's DMA before it unmaps any memory.
pub(crate) struct Vfio {
    registers: Mmio,
    _bar: MmapRaw,
    device: VfioDevice,
    container: Arc<VfioContainer>,
    space: Arc<Space>,
    interrupt: EventFd,
    is_intx: bool,
    /// The kernel masks INTx each time that it signals it.
    is_masked: AtomicBool,
}

impl Vfio {
    pub(in crate::transport) fn open(address: &str, interrupt_kind: Option<&str>) -> Result<Self, OpenError> {
        let function = Function::at(address)?;
        function.obstacle().map_or(Ok(()), Err)?;
        let container = Arc::new(VfioContainer::new(None)?);
        let device = match VfioDevice::new(&function.folder, container.clone(), false) {
            Err(VfioError::OpenGroup(cause, _)) if cause.kind() == ErrorKind::ResourceBusy => {
                return Err(OpenError::Busy);
            }
            device => device?,
        };
        device.reset();

        // The crate's own accessors hide errors. SAFETY: the device outlives this use of its descriptor.
        let file = File::from(unsafe { BorrowedFd::borrow_raw(device.as_raw_fd()) }.try_clone_to_owned()?);
        let (command_offset, mut command) =
            (device.get_region_offset(VFIO_PCI_CONFIG_REGION_INDEX) + COMMAND_OFFSET, [0; 2]);
        file.read_exact_at(&mut command, command_offset)?;
        file.write_all_at(&(u16::from_le_bytes(command) | MEMORY_AND_BUS_MASTER).to_le_bytes(), command_offset)?;
        if device.get_region_size(VFIO_PCI_BAR0_REGION_INDEX) < Mmio::BYTES as u64 {
            return Err(format!("its BAR 0 is too small for the {} bytes of an engine's registers", Mmio::BYTES).into());
        }
        let bar = MmapOptions::new()
            .offset(device.get_region_offset(VFIO_PCI_BAR0_REGION_INDEX))
            .len(Mmio::BYTES)
            .map_raw(&file)?;

        let interrupt = EventFd::new(EFD_NONBLOCK | EFD_CLOEXEC)?;
        let mut kinds = INTERRUPTS.into_iter().filter(|(name, _)| interrupt_kind.is_none_or(|wanted| wanted == *name));
        let (_, index) =
            kinds.find(|&(_, index)| device.enable_irq(index, vec![&interrupt]).is_ok()).ok_or_else(|| {
                format!(
                    "it has no interrupt of the kind {}; the kinds are msix, msi and intx",
                    interrupt_kind.unwrap_or("that we know")
                )
            })?;
        Ok(Self {
            // SAFETY: the mapping has that size, and is kept beside the pointer.
            registers: unsafe { Mmio::new(NonNull::new(bar.as_mut_ptr().cast()).ok_or("the BAR is mapped at 0")?) },
            _bar: bar,
            device,
            container,
            space: Space::new(BUS_ADDRESSES, function.reserved_addresses(), page_size() as u64),
            interrupt,
            is_intx: index == VFIO_PCI_INTX_IRQ_INDEX,
            is_masked: false.into(),
        })
    }

    /// Maps the pages that hold `memory`, with an unmapped one after them.
    ///
    /// # Safety
    ///
    /// As for [`Transport::map`].
    unsafe fn mapping(&self, memory: NonNull<[u8]>, address_bits: u32) -> Result<Mapping, TransportError> {
        let (pointer, lead) = (memory.cast::<u8>(), memory.addr().get() % page_size());
        let bytes = (lead + memory.len()).next_multiple_of(page_size());
        let lease = self.space.lease(bytes + page_size(), address_bits)?;
        // SAFETY: the engine touches only the bytes of its jobs' tensors, and not their neighbours in these pages.
        let mapped =
            unsafe { self.container.vfio_dma_map(lease.addresses.start, bytes, pointer.as_ptr().wrapping_sub(lead)) };
        mapped.map_err(|error| match (&error, locked_memory_limit()) {
            (VfioError::IommuDmaMap(cause), Some(limit))
                if cause.errno() == rustix::io::Errno::NOMEM.raw_os_error() =>
            {
                format!("cannot map a tensor of {} bytes: {}", memory.len(), locked_memory_advice(limit))
            }
            _ => format!("cannot map a tensor of {} bytes: {error}", memory.len()),
        })?;
        Ok(Mapping { container: self.container.clone(), lease, bytes, memory, lead, pages: None })
    }
}

impl Registers for Vfio {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.registers.read(offset)
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.registers.write(offset, value) }
    }
}

// SAFETY: the kernel lends a group to one user at a time, and the leases do not overlap.
unsafe impl Transport for Vfio {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let mut pages =
            MmapMut::map_anon(bytes.max(1)).map_err(|cause| format!("cannot allocate {bytes} bytes: {cause}"))?;
        // A child must not share pages that the engine writes. Huge ones spare the IOMMU misses, where there are any.
        pages.advise(Advice::DontFork)?;
        pages.advise(Advice::HugePage).ok();
        // SAFETY: the mapping keeps the pages.
        let mut mapping = unsafe { self.mapping(NonNull::from(&mut *pages), address_bits) }?;
        mapping.pages = Some(pages);
        Ok(Box::new(mapping))
    }

    unsafe fn map(
        &self,
        memory: NonNull<[u8]>,
        address_bits: u32,
    ) -> Result<Option<Box<dyn DmaMemory>>, TransportError> {
        if memory.is_empty() {
            return Ok(None);
        }
        // SAFETY: the caller's promise is the same.
        Ok(Some(Box::new(unsafe { self.mapping(memory, address_bits) }?)))
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        if self.is_masked.swap(false, Ordering::Relaxed) {
            self.device.unmask_irq(VFIO_PCI_INTX_IRQ_INDEX)?;
        }
        // SAFETY: the event outlives this use of its descriptor.
        if !files::becomes_readable(unsafe { BorrowedFd::borrow_raw(self.interrupt.as_raw_fd()) }, timeout)? {
            return Ok(Wake::Timeout);
        }
        self.interrupt.read()?;
        self.is_masked.store(self.is_intx, Ordering::Relaxed);
        Ok(Wake::Interrupt)
    }
}

/// Pages that the kernel has pinned and the IOMMU translates. PCIe keeps them coherent.
struct Mapping {
    container: Arc<VfioContainer>,
    lease: Lease,
    bytes: usize,
    memory: NonNull<[u8]>,
    /// Where `memory` lies in its page.
    lead: usize,
    /// Absent if they are the user's.
    pages: Option<MmapMut>,
}

// SAFETY: the pointer is to plain bytes, which the driver's claims guard.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

// SAFETY: the pages live as long as this does, and only this engine reaches them.
unsafe impl DmaMemory for Mapping {
    fn bytes(&self) -> NonNull<[u8]> {
        self.memory
    }

    fn bus_address(&self) -> u64 {
        self.lease.addresses.start + self.lead as u64
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // This fails only once the device has been closed, which has unmapped everything.
        self.container.vfio_dma_unmap(self.lease.addresses.start, self.bytes).ok();
    }
}
