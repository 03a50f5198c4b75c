//! DMA memory that the CPU cannot use in place, and so keeps a copy of.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;

use crate::{DmaMemory, TransportError};

/// The engine's side of [`Staged`] memory. It is moved in aligned words, in the order of their bytes in memory.
pub trait Remote: Send + Sync {
    /// Where the engine finds it.
    fn bus_address(&self) -> u64;

    /// Fetches `words`, from word number `first` on.
    fn read(&self, first: usize, words: &mut [u32]) -> Result<(), TransportError>;

    /// Stores `words`, from word number `first` on.
    fn write(&self, first: usize, words: &[u32]) -> Result<(), TransportError>;
}

/// A copy in ordinary memory of what lies across a slow link, or in an uncached mapping.
pub struct Staged<R> {
    remote: R,
    copy: NonNull<u32>,
    layout: Layout,
}

// SAFETY: the copy is plain bytes, which the driver's claims guard.
unsafe impl<R: Send> Send for Staged<R> {}
// SAFETY: as above.
unsafe impl<R: Sync> Sync for Staged<R> {}

impl<R: Remote> Staged<R> {
    /// `bytes` of zeros. `remote` has room for them in whole words.
    pub fn new(remote: R, bytes: usize) -> Result<Self, TransportError> {
        let layout = Layout::from_size_align(bytes.max(1), 8)?.pad_to_align();
        // SAFETY: the layout is not empty.
        let copy = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }.cast());
        Ok(Self {
            remote,
            copy: copy.ok_or_else(|| format!("there is no memory for a copy of {bytes} bytes"))?,
            layout,
        })
    }

    /// The number of the first word that holds one of `bytes`, and all such words.
    fn words(&self, bytes: Range<usize>) -> (usize, NonNull<[u32]>) {
        let (first, end) = (bytes.start / 4, bytes.end.div_ceil(4));
        assert!(first <= end && 4 * end <= self.layout.size());
        // SAFETY: that was just checked.
        (first, NonNull::slice_from_raw_parts(unsafe { self.copy.add(first) }, end - first))
    }
}

// SAFETY: the copy lives as long as this does, and only `to_cpu` writes it.
unsafe impl<R: Remote> DmaMemory for Staged<R> {
    fn pointer(&self) -> NonNull<u8> {
        self.copy.cast()
    }

    fn bus_address(&self) -> u64 {
        self.remote.bus_address()
    }

    unsafe fn to_engine(&self, bytes: Range<usize>) -> Result<(), TransportError> {
        let (first, words) = self.words(bytes);
        // SAFETY: nobody writes the copy meanwhile.
        self.remote.write(first, unsafe { words.as_ref() })
    }

    unsafe fn to_cpu(&self, bytes: Range<usize>) -> Result<(), TransportError> {
        let (first, mut words) = self.words(bytes);
        // SAFETY: nobody touches the copy meanwhile.
        self.remote.read(first, unsafe { words.as_mut() })
    }
}

impl<R> Drop for Staged<R> {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.copy.as_ptr().cast(), self.layout) }
    }
}
