//! DMA memory that the CPU cannot use in place, and so keeps a copy of.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;

use crate::{DmaMemory, TransportError};

/// The engine's side of [`Staged`] memory. It is moved in aligned words, in the order of their bytes in memory.
///
/// # Safety
///
/// Until the value is dropped, the engine finds the same `words` from `bus_address` on, and they are nobody else's.
///
/// ```compile_fail,E0200
/// # use tilewright_host::{TransportError, transport::Remote};
/// struct Unchecked;
/// impl Remote for Unchecked {
///     fn bus_address(&self) -> u64 { 0 }
///     fn words(&self) -> usize { usize::MAX }
/// #   unsafe fn read(&self, _: usize, _: &mut [u32]) -> Result<(), TransportError> { unreachable!() }
/// #   unsafe fn write(&self, _: usize, _: &[u32]) -> Result<(), TransportError> { unreachable!() }
/// }
/// ```
pub unsafe trait Remote: Send + Sync {
    /// Where the engine finds it.
    fn bus_address(&self) -> u64;

    /// Its length.
    fn words(&self) -> usize;

    /// Fetches `words`, from word number `first` on.
    ///
    /// # Safety
    ///
    /// They lie within its length.
    unsafe fn read(&self, first: usize, words: &mut [u32]) -> Result<(), TransportError>;

    /// Stores `words`, from word number `first` on.
    ///
    /// # Safety
    ///
    /// They lie within its length.
    unsafe fn write(&self, first: usize, words: &[u32]) -> Result<(), TransportError>;
}

/// A copy in ordinary memory of what lies across a slow link, or in an uncached mapping.
pub struct Staged<R> {
    remote: R,
    copy: NonNull<u32>,
    bytes: usize,
    layout: Layout,
}

// SAFETY: the copy is plain bytes, which the driver's claims guard.
unsafe impl<R: Send> Send for Staged<R> {}
// SAFETY: as above.
unsafe impl<R: Sync> Sync for Staged<R> {}

impl<R: Remote> Staged<R> {
    /// `bytes` of zeros. It fails unless `remote` has room for them.
    pub fn new(remote: R, bytes: usize) -> Result<Self, TransportError> {
        if remote.words() < bytes.div_ceil(4) {
            return Err(format!("{} words of the engine's memory cannot hold {bytes} bytes", remote.words()).into());
        }
        let layout = Layout::from_size_align(bytes.max(1), 8)?.pad_to_align();
        // SAFETY: the layout is not empty.
        let copy = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }.cast());
        Ok(Self {
            remote,
            copy: copy.ok_or_else(|| format!("there is no memory for a copy of {bytes} bytes"))?,
            bytes,
            layout,
        })
    }

    /// The number of the first word that holds one of `bytes`, and all such words.
    fn words(&self, bytes: Range<usize>) -> (usize, NonNull<[u32]>) {
        let (first, end) = (bytes.start / 4, bytes.end.div_ceil(4));
        assert!(first <= end && end <= self.bytes.div_ceil(4));
        // SAFETY: that was just checked.
        (first, NonNull::slice_from_raw_parts(unsafe { self.copy.add(first) }, end - first))
    }
}

// SAFETY: the copy lives as long as this does, and only `to_cpu` writes it.
unsafe impl<R: Remote> DmaMemory for Staged<R> {
    fn bytes(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(self.copy.cast(), self.bytes)
    }

    fn bus_address(&self) -> u64 {
        self.remote.bus_address()
    }

    unsafe fn to_engine(&self, bytes: Range<usize>) -> Result<(), TransportError> {
        let (first, words) = self.words(bytes);
        // SAFETY: nobody writes the copy meanwhile, and the remote has room for all of it.
        unsafe { self.remote.write(first, words.as_ref()) }
    }

    unsafe fn to_cpu(&self, bytes: Range<usize>) -> Result<(), TransportError> {
        let (first, mut words) = self.words(bytes);
        // SAFETY: nobody touches the copy meanwhile, and the remote has room for all of it.
        unsafe { self.remote.read(first, words.as_mut()) }
    }
}

impl<R> Drop for Staged<R> {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.copy.as_ptr().cast(), self.layout) }
    }
}
