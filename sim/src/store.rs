//! The bytes behind the bus: blocks of memory with unmapped pages around them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw, UncheckedAdvice};
use range_alloc::RangeAllocator;
use tilewright_host::DmaMemory;

use crate::host_memory::Reservation;

const PAGE_BYTES: u64 = 4096;

/// The driver's claims keep the CPU off its bytes while a job may conflict.
struct Block {
    address: u64,
    bytes: MmapRaw,
    /// The numbers of its pages and of the unmapped one after them, unless it is a virtual machine's.
    pages: Option<Range<u64>>,
}

impl Block {
    fn end(&self) -> u64 {
        self.address + self.bytes.len() as u64
    }
}

struct Handle {
    block: Arc<Block>,
    _reservation: Reservation,
}

impl Drop for Handle {
    /// The store forgets a block only at its next allocation, which may never come, so the pages go back now.
    fn drop(&mut self) {
        // SAFETY: nothing refers to the bytes any more, and they stay mapped.
        unsafe { self.block.bytes.unchecked_advise(UncheckedAdvice::DontNeed) }.ok();
    }
}

// SAFETY: the block is zeroed, aligned and alive, and only the simulated engine reaches it.
unsafe impl DmaMemory for Handle {
    fn bytes(&self) -> NonNull<[u8]> {
        let start = NonNull::new(self.block.bytes.as_mut_ptr()).expect("nothing is mapped at 0");
        NonNull::slice_from_raw_parts(start, self.block.bytes.len())
    }

    fn bus_address(&self) -> u64 {
        self.block.address
    }
}

pub(crate) struct Store {
    /// Low while a PCI function may not master the bus.
    pub is_reachable: bool,
    free_pages: RangeAllocator<u64>,
    blocks: BTreeMap<u64, Arc<Block>>,
}

impl Store {
    pub fn new(first_address: u64) -> Self {
        let free_pages = RangeAllocator::new(first_address / PAGE_BYTES..u64::MAX / PAGE_BYTES + 1);
        Self { is_reachable: true, free_pages, blocks: BTreeMap::new() }
    }

    pub fn allocate(&mut self, bytes: usize, address_bits: u32) -> Option<Box<dyn DmaMemory>> {
        let unused = self.blocks.extract_if(.., |_, block| Arc::strong_count(block) == 1);
        unused.filter_map(|(_, block)| block.pages.clone()).for_each(|pages| self.free_pages.free_range(pages));
        let size = (bytes.max(1) as u64).checked_next_multiple_of(PAGE_BYTES)?;
        let (_reservation, bytes) = (Reservation::new(size)?, MmapMut::map_anon(size.try_into().ok()?).ok()?.into());
        let pages = self.free_pages.allocate_range(size / PAGE_BYTES + 1).ok()?;
        let block = Arc::new(Block { address: pages.start * PAGE_BYTES, bytes, pages: Some(pages) });
        self.blocks.insert(block.address, block.clone());
        // A block that is out of the engine's reach gets no handle, and so is freed like any other.
        (u128::from(block.end()) <= 1 << address_bits).then(|| Box::new(Handle { block, _reservation }) as _)
    }

    /// Puts a virtual machine's memory on the bus. A store that does so allocates nothing.
    pub fn attach(&mut self, address: u64, bytes: MmapRaw) {
        self.blocks.insert(address, Arc::new(Block { address, bytes, pages: None }));
    }

    pub fn detach(&mut self, addresses: Range<u64>) {
        self.blocks.extract_if(addresses, |_, _| true).for_each(drop);
    }

    fn locate(&self, address: u64, bytes: usize) -> Option<*mut u8> {
        let (_, block) = self.blocks.range(..=address).next_back().filter(|_| self.is_reachable)?;
        (address.checked_add(bytes as u64)? <= block.end())
            .then(|| block.bytes.as_mut_ptr().wrapping_add((address - block.address) as usize))
    }

    /// Returns whether the bytes are mapped.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> bool {
        // SAFETY: they lie in a live block, which the CPU does not write while a job reads it.
        self.locate(address, bytes.len())
            .map(|from| unsafe { ptr::copy_nonoverlapping(from, bytes.as_mut_ptr(), bytes.len()) })
            .is_some()
    }

    /// Returns whether the bytes are mapped.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> bool {
        // SAFETY: they lie in a live block, which the CPU does not touch while a job writes it.
        self.locate(address, bytes.len())
            .map(|to| unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), to, bytes.len()) })
            .is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_have_unmapped_neighbours_and_their_addresses_are_used_again() {
        let mut store = Store::new(0x1000);
        let [first, second] = [4096, 1].map(|bytes| store.allocate(bytes, 32).unwrap());
        assert_eq!((first.bus_address(), second.bus_address()), (0x1000, 0x3000));
        assert!(store.write(0x1fff, &[7]) && !store.write(0x1fff, &[7, 7]) && !store.read(0xfff, &mut [0]));
        drop(first);
        assert_eq!(store.allocate(4097, 32).unwrap().bus_address(), 0x5000);
        assert_eq!(store.allocate(10, 32).unwrap().bus_address(), 0x1000);
        assert!(store.allocate(1 << 32, 32).is_none());
    }

    #[test]
    fn the_last_page_in_reach_is_used_after_a_refusal() {
        let mut store = Store::new((1 << 32) - PAGE_BYTES);
        assert!(store.allocate(4097, 32).is_none());
        assert_eq!(store.allocate(4096, 32).unwrap().bus_address(), (1 << 32) - PAGE_BYTES);
        assert!(Store::new(u64::MAX).allocate(1, 64).is_none());
    }
}
