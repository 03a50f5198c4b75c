//! Whether this machine has the memory for something, asked before it is taken.
//!
//! Linux grants more than it has, and kills the process that then uses it, so a failed allocation comes too late.

use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::MmapMut;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::SimError;

/// To ask takes longer than a small job, and a machine that lacks this much is lost anyway.
const SMALL_BYTES: u64 = 16 << 20;

/// The bytes of all [`Reservation`]s.
static RESERVED: AtomicU64 = AtomicU64::new(0);

/// Bytes of memory and swap, within the limit of a container.
struct Capacity {
    total: u64,
    available: u64,
}

impl Capacity {
    fn now() -> Self {
        let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
        if system.total_memory() == 0 {
            // The system does not say, as where /proc is not mounted.
            return Self { total: u64::MAX, available: u64::MAX };
        }
        let (total, available) = (system.total_memory(), system.available_memory());
        match system.cgroup_limits().filter(|limits| limits.total_memory < total) {
            // Its own figure for what is free counts cached files as used.
            Some(limits) => Self {
                total: limits.total_memory,
                available: available.min(limits.total_memory.saturating_sub(limits.rss)),
            },
            None => Self { total: total + system.total_swap(), available: available + system.free_swap() },
        }
    }
}

/// Fails unless this process can take and use `bytes` more of memory.
pub fn ensure_memory(bytes: u64) -> Result<(), SimError> {
    // A mapping that is never touched costs nothing, and meets the limits of `ulimit`.
    let can_be_mapped = || usize::try_from(bytes).is_ok_and(|bytes| MmapMut::map_anon(bytes).is_ok());
    let fits = bytes <= SMALL_BYTES || (bytes <= Capacity::now().available && can_be_mapped());
    if fits { Ok(()) } else { Err(SimError::TooLarge { bytes }) }
}

/// Memory that has been handed out, and that the system does not count as used until it is touched.
pub(crate) struct Reservation(u64);

impl Reservation {
    /// Returns `None` unless `bytes` are available, and fit in the machine beside all other reservations.
    pub fn new(bytes: u64) -> Option<Self> {
        ensure_memory(bytes).ok()?;
        let (all, reservation) = (RESERVED.fetch_add(bytes, Ordering::Relaxed) + bytes, Self(bytes));
        (bytes <= SMALL_BYTES || all <= Capacity::now().total).then_some(reservation)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        RESERVED.fetch_sub(self.0, Ordering::Relaxed);
    }
}
