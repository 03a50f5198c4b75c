//! Who may touch a block of DMA memory, and when.
//!
//! The CPU and jobs take claims on a whole block. The CPU may read while jobs only read, and may write while nobody
//! else has a claim. Jobs never conflict with each other, since they run in order. A claim keeps its block alive.
//!
//! Caches and copies are brought up to date when a block changes sides, so a chain of jobs pays nothing for them.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::sync::lock;
use crate::{DmaMemory, Error};

pub(crate) struct Allocation {
    pub memory: Box<dyn DmaMemory>,
    /// What holds the bytes, if they are the user's. It is dropped after `memory` has been unmapped.
    pub owner: Option<Box<dyn Any + Send + Sync>>,
    /// The device that can reach it.
    pub device: u64,
    state: Mutex<State>,
}

struct State {
    /// The number of claims for each [`Use`].
    claims: [usize; 4],
    /// What one side may have written, and the other has not been shown.
    unseen: Option<(Side, Range<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Cpu,
    Engine,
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
    /// Refuses `memory` unless it has `bytes` and starts at a multiple of `alignment`.
    pub fn new(memory: Box<dyn DmaMemory>, bytes: usize, alignment: usize, device: u64) -> Result<Self, Error> {
        let (found, address) = (memory.bytes().len(), memory.bytes().addr().get());
        if found < bytes || !address.is_multiple_of(alignment) {
            return Err(Error::UnfitMemory { wanted: bytes, alignment, found, address });
        }
        let state = State { claims: [0; 4], unseen: Some((Side::Cpu, 0..bytes)) };
        Ok(Self { memory, owner: None, device, state: Mutex::new(state) })
    }

    pub fn holding(self, owner: Box<dyn Any + Send + Sync>) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// A claim to write is for `bytes` only, though it shuts others out of the whole block.
    pub fn claim(self: &Arc<Self>, purpose: Use, bytes: Range<usize>) -> Result<Claim, Error> {
        let mut state = lock(&self.state);
        if let Some(other) = purpose.conflicts().iter().find(|&&other| state.claims[other as usize] > 0) {
            return Err(Error::InUse(other.obstacle()));
        }
        let side = if matches!(purpose, Use::CpuRead | Use::CpuWrite) { Side::Cpu } else { Side::Engine };
        if let Some((_, unseen)) = state.unseen.clone().filter(|(writer, _)| *writer != side) {
            // SAFETY: the bytes lie in the block. The other side wrote them and has no claim to write now, so this side
            // has had no claim since.
            unsafe { if side == Side::Cpu { self.memory.to_cpu(unseen) } else { self.memory.to_engine(unseen) } }?;
            state.unseen = None;
        }
        if matches!(purpose, Use::CpuWrite | Use::JobWrite) && !bytes.is_empty() {
            let (_, unseen) = state.unseen.get_or_insert((side, bytes.clone()));
            *unseen = unseen.start.min(bytes.start)..unseen.end.max(bytes.end);
        }
        state.claims[purpose as usize] += 1;
        Ok(Claim { allocation: self.clone(), purpose })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        lock(&self.allocation.state).claims[self.purpose as usize] -= 1;
    }
}
