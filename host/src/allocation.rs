//! Who may touch a block of DMA memory, and when.
//!
//! The CPU and jobs take claims on a whole block. The CPU may read while jobs only read, and may write while nobody
//! else has a claim. Jobs never conflict with each other, since they run in order. A claim keeps its block alive.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{DmaMemory, Error};

pub(crate) struct Allocation {
    pub memory: Box<dyn DmaMemory>,
    /// The device that can reach it.
    pub device: u64,
    /// The number of claims for each [`Use`].
    claims: Mutex<[usize; 4]>,
}

#[derive(Clone, Copy)]
pub(crate) enum Use {
    CpuRead,
    CpuWrite,
    JobRead,
    JobWrite,
}

impl Use {
    fn conflicts(self) -> &'static [Self] {
        match self {
            Self::CpuRead => &[Self::CpuWrite, Self::JobWrite],
            Self::CpuWrite => &[Self::CpuRead, Self::CpuWrite, Self::JobRead, Self::JobWrite],
            Self::JobRead => &[Self::CpuWrite],
            Self::JobWrite => &[Self::CpuRead, Self::CpuWrite],
        }
    }

    fn obstacle(self) -> &'static str {
        match self {
            Self::CpuRead => "drop the guard from read() first",
            Self::CpuWrite => "drop the guard from write() first",
            Self::JobRead => "a job may still read it; wait for the job first",
            Self::JobWrite => "a job may still write it; wait for the job first",
        }
    }
}

pub(crate) struct Claim {
    allocation: Arc<Allocation>,
    purpose: Use,
}

impl Allocation {
    pub fn new(memory: Box<dyn DmaMemory>, device: u64) -> Arc<Self> {
        Arc::new(Self { memory, device, claims: Mutex::default() })
    }

    pub fn claim(self: &Arc<Self>, purpose: Use) -> Result<Claim, Error> {
        let mut claims = self.claims();
        if let Some(other) = purpose.conflicts().iter().find(|&&other| claims[other as usize] > 0) {
            return Err(Error::InUse(other.obstacle()));
        }
        claims[purpose as usize] += 1;
        Ok(Claim { allocation: self.clone(), purpose })
    }

    fn claims(&self) -> MutexGuard<'_, [usize; 4]> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.allocation.claims()[self.purpose as usize] -= 1;
    }
}
