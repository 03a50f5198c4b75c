//! Bus addresses, handed out in whole pages.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use range_alloc::RangeAllocator;

use crate::TransportError;
use crate::sync::lock;

pub(super) struct Space {
    free: Mutex<RangeAllocator<u64>>,
    page_bytes: u64,
}

/// Addresses that are free again once this is dropped.
pub(super) struct Lease {
    space: Arc<Space>,
    pub addresses: Range<u64>,
}

impl Space {
    /// The whole pages of `addresses` that meet none of `reserved`.
    pub fn new(addresses: Range<u64>, mut reserved: Vec<Range<u64>>, page_bytes: u64) -> Arc<Self> {
        let mut free = RangeAllocator::new(0..addresses.end.max(1));
        free.allocate_range(addresses.end.max(1)).expect("all of it is free");
        reserved.sort_by_key(|hole| hole.start);
        let mut start = addresses.start;
        for hole in reserved.into_iter().chain(std::iter::once(addresses.end..u64::MAX)) {
            let (first, end) = (start.div_ceil(page_bytes), hole.start.min(addresses.end) / page_bytes);
            if first < end {
                free.free_range(first * page_bytes..end * page_bytes);
            }
            start = start.max(hole.end);
        }
        Arc::new(Self { free: Mutex::new(free), page_bytes })
    }

    pub fn lease(self: &Arc<Self>, bytes: usize, address_bits: u32) -> Result<Lease, TransportError> {
        let length = (bytes.max(1) as u64).next_multiple_of(self.page_bytes);
        let mut free = lock(&self.free);
        let left = free.total_available();
        let addresses = free.allocate_range(length).map_err(|_| {
            format!("there is no room for a tensor of {bytes} bytes: {left} bytes of DMA memory are free")
        })?;
        if u128::from(addresses.end) > 1 << address_bits {
            free.free_range(addresses);
            let limit = format!("{address_bits}-bit addresses (bus.address_width)");
            return Err(format!("there is no room for a tensor of {bytes} bytes in the design's {limit}").into());
        }
        Ok(Lease { space: self.clone(), addresses })
    }
}

impl Lease {
    pub fn bytes(&self) -> usize {
        (self.addresses.end - self.addresses.start) as usize
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&self.space.free).free_range(self.addresses.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leases_avoid_holes_and_come_back() {
        let space = Space::new(0x0800..0x9800, vec![0x4fff..0x5001, 0x20000..0x30000, 0x3000..0x4800], 0x1000);
        let [first, second] = [0x1001, 0x3000].map(|bytes| space.lease(bytes, 32).unwrap());
        assert_eq!((&first.addresses, &second.addresses), (&(0x1000..0x3000), &(0x6000..0x9000)));
        assert!(space.lease(0, 32).err().unwrap().to_string().contains("0 bytes of DMA memory are free"));
        drop(first);
        assert_eq!(space.lease(0, 32).unwrap().addresses, 0x1000..0x2000);
    }

    #[test]
    fn a_narrow_design_gets_only_what_it_can_reach() {
        let space = Space::new((1 << 32) - 0x1000..1 << 33, Vec::new(), 0x1000);
        assert!(space.lease(0x1001, 32).err().unwrap().to_string().contains("32-bit addresses"));
        assert_eq!(space.lease(0x1000, 32).unwrap().addresses.end, 1 << 32);
    }
}
