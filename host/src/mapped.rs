//! Tensors in memory that the user already holds.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::allocation::Allocation;
use crate::tensor::dense_bytes;
use crate::{Device, Error, Scalar, Tensor};

/// A tensor that has taken over a buffer of the user's.
pub struct Mapped<T, B> {
    tensor: Tensor<T>,
    is_copy: bool,
    buffer: PhantomData<B>,
}

/// A buffer that does not move, and to which no reference exists while the engine may write it.
struct Pinned<B>(NonNull<B>);

// SAFETY: it owns the buffer, and gives no access to it through a reference.
unsafe impl<B: Send> Send for Pinned<B> {}
// SAFETY: as above.
unsafe impl<B: Send> Sync for Pinned<B> {}

impl<B> Drop for Pinned<B> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl Device {
    /// Makes a dense tensor of `buffer`, such as a `Vec` or a memory map.
    ///
    /// Behind an IOMMU the engine works on the buffer itself. Other transports cannot reach it, so they take a copy.
    pub fn map<T: Scalar, B>(&self, buffer: B, shape: &[usize]) -> Result<Mapped<T, B>, Error>
    where
        B: AsMut<[T]> + Send + 'static,
    {
        let (bytes, mut owner) = (dense_bytes::<T>(shape)?, Pinned(NonNull::from(Box::leak(Box::new(buffer)))));
        // SAFETY: nothing else refers to the buffer until `owner` is dropped or opened.
        let scalars = unsafe { owner.0.as_mut() }.as_mut();
        if size_of_val(scalars) != bytes {
            return Err(Error::BufferLength { found: scalars.len(), shape: shape.into() });
        }
        let contents = NonNull::from(bytemuck::cast_slice_mut::<T, u8>(scalars));
        // SAFETY: the allocation keeps `owner` for longer than the mapping.
        let mapping = unsafe { self.shared().transport.map(contents, self.card().address_bits) }?;
        let is_copy = mapping.is_none();
        let allocation = match mapping {
            Some(memory) => Allocation::new(memory, bytes, align_of::<T>(), self.id())?,
            None => self.allocate(bytes)?,
        };
        if is_copy {
            // SAFETY: both are `bytes` long, and the allocation is new.
            unsafe { allocation.memory.bytes().cast::<u8>().copy_from_nonoverlapping(contents.cast(), bytes) };
        }
        let tensor = Tensor::dense(allocation.holding(Box::new(owner)).into(), shape);
        Ok(Mapped { tensor, is_copy, buffer: PhantomData })
    }
}

impl<T: Scalar, B: AsMut<[T]> + Send + 'static> Mapped<T, B> {
    /// Gives the buffer back, with what jobs have written. It returns itself while a job, a clone, a view or a guard
    /// uses the tensor.
    pub fn into_buffer(self) -> Result<B, Self> {
        let is_alone =
            Arc::strong_count(&self.tensor.array) == 1 && Arc::strong_count(&self.tensor.array.allocation) == 1;
        // The guard brings the engine's writes to the CPU.
        if !is_alone || self.tensor.read().is_err() {
            return Err(self);
        }
        let array = Arc::into_inner(self.tensor.array).expect("there is no clone");
        let Allocation { memory, owner, .. } = Arc::into_inner(array.allocation).expect("there is no view or job");
        let copy = self.is_copy.then_some(memory);
        let owner = owner.and_then(|owner| owner.downcast::<Pinned<B>>().ok()).expect("map stored it");
        // SAFETY: the pointer came from a box, which nothing else drops, and any mapping of it has been dropped.
        let mut buffer = *unsafe { Box::from_raw(std::mem::ManuallyDrop::new(*owner).0.as_ptr()) };
        if let Some(copy) = copy {
            // SAFETY: these are the allocation's bytes, which nothing else uses.
            let bytes = unsafe { std::slice::from_raw_parts(copy.bytes().cast::<u8>().as_ptr(), array.bytes.len()) };
            bytemuck::cast_slice_mut(buffer.as_mut()).copy_from_slice(bytes);
        }
        Ok(buffer)
    }
}

impl<T, B> Deref for Mapped<T, B> {
    type Target = Tensor<T>;

    fn deref(&self) -> &Tensor<T> {
        &self.tensor
    }
}
