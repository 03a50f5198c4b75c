//! Counted handles to DMA memory, views of them, and guards through which the CPU reaches them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use bytemuck::Pod;
use ndarray::{ArrayRef, ArrayViewD, ArrayViewMutD, IxDyn, ShapeBuilder, StrideShape};
use tilewright_model::Element;

use crate::Error;
use crate::allocation::{Allocation, Claim, Use};

/// A Rust type that a tensor can hold.
pub trait Scalar: Pod + Send + Sync {
    /// Its name on a card.
    const ELEMENT: Element;
}

macro_rules! scalars {
    ($($type:ty => $element:ident),+) => {$(
        impl Scalar for $type {
            const ELEMENT: Element = Element::$element;
        }
    )+};
}

scalars!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
scalars!(half::f16 => F16, f32 => F32, f64 => F64);

/// Runs `$body` with `$T` standing for the [`Scalar`] of the [`Element`] `$element`, for types known only at run time.
#[macro_export]
macro_rules! with_scalar {
    ($element:expr, $T:ident => $body:expr) => {
        $crate::with_scalar!(@ $element, $T, $body; u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16,
            i32 => I32, i64 => I64, $crate::half::f16 => F16, f32 => F32, f64 => F64)
    };
    (@ $element:expr, $T:ident, $body:expr; $($type:ty => $variant:ident),+) => {
        match $element {
            $($crate::Element::$variant => {
                type $T = $type;
                $body
            })+
        }
    };
}

/// An array in DMA memory. Clones and views share the memory, which lives while any of them or a job needs it.
#[derive(Clone)]
pub struct Tensor<T> {
    pub(crate) array: Arc<Array>,
    element: PhantomData<T>,
}

/// A tensor of any type. It lies wholly inside its allocation.
pub(crate) struct Array {
    pub allocation: Arc<Allocation>,
    pub element: Element,
    /// This and the strides count scalars.
    pub start: usize,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    /// From its first byte to its last, in the allocation.
    pub bytes: Range<usize>,
}

/// The scalars from the first element to the last, or `None` if that overflows.
fn reach(shape: &[usize], strides: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    shape.iter().zip(strides).try_fold(1usize, |reach, (size, stride)| reach.checked_add(stride.checked_mul(size - 1)?))
}

/// The bytes of a dense tensor, if a tensor may have that shape.
pub(crate) fn dense_bytes<T>(shape: &[usize]) -> Result<usize, Error> {
    let scalars = shape
        .iter()
        .try_fold(size_of::<T>(), |bytes, &size| bytes.checked_mul(u32::try_from(size).ok()?.max(1) as usize));
    let bytes = scalars
        .filter(|&bytes| isize::try_from(bytes).is_ok())
        .ok_or_else(|| Error::TensorTooLarge { shape: shape.into() })?;
    Ok(if shape.contains(&0) { 0 } else { bytes })
}

impl<T: Scalar> Tensor<T> {
    /// `allocation` holds [`dense_bytes`] of `shape`.
    pub(crate) fn dense(allocation: Arc<Allocation>, shape: &[usize]) -> Self {
        let strides = (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect();
        Self { array: Array::new(allocation, T::ELEMENT, 0, shape, strides), element: PhantomData }
    }

    /// Its shape, as numpy would give it.
    pub fn shape(&self) -> &[usize] {
        &self.array.shape
    }

    /// The address at which the engine finds its first element.
    pub fn bus_address(&self) -> u64 {
        self.array.bus_address()
    }

    /// A box of it, with a range for each axis of [`Tensor::shape`].
    /// A view is a tensor of its own: a job pads it at its own border.
    pub fn view(&self, ranges: &[Range<usize>]) -> Result<Self, Error> {
        let Array { shape, strides, .. } = &*self.array;
        let fits = |(range, &size): (&Range<usize>, &usize)| range.start <= range.end && range.end <= size;
        if ranges.len() != shape.len() || !ranges.iter().zip(shape).all(fits) {
            return Err(Error::ViewOutside { view: format!("{ranges:?}"), shape: shape.clone() });
        }
        let is_empty = ranges.iter().any(Range::is_empty);
        let start =
            if is_empty { 0 } else { ranges.iter().zip(strides).map(|(range, stride)| range.start * stride).sum() };
        self.strided(start, &ranges.iter().map(Range::len).collect::<Vec<_>>(), strides)
    }

    /// Its memory from scalar number `start` on, seen with another shape and with `strides` counted in scalars.
    pub fn strided(&self, start: usize, shape: &[usize], strides: &[usize]) -> Result<Self, Error> {
        dense_bytes::<T>(shape)?;
        let end = reach(shape, strides).and_then(|reach| reach.checked_add(start));
        if shape.len() != strides.len() || end.is_none() || end > reach(self.shape(), &self.array.strides) {
            return Err(Error::ViewOutside {
                view: format!("shape {shape:?} and strides {strides:?} from {start}"),
                shape: self.shape().into(),
            });
        }
        let array =
            Array::new(self.array.allocation.clone(), T::ELEMENT, self.array.start + start, shape, strides.into());
        Ok(Self { array, element: PhantomData })
    }

    /// Its elements. Refused while a job may write this memory.
    pub fn read(&self) -> Result<ReadGuard<T>, Error> {
        let claim = self.array.claim(Use::CpuRead)?;
        let (pointer, len, shape) = self.raw_parts();
        // SAFETY: the array lies in initialized, aligned memory, which the claim keeps alive and free of writers.
        // The view lives in the guard beside the claim, and only borrows of the guard leave it.
        let scalars = unsafe { std::slice::from_raw_parts(pointer, len) };
        let view = ArrayViewD::from_shape(shape, scalars).expect("the array was checked when it was made");
        Ok(ReadGuard { view, _claim: claim })
    }

    /// Its elements, to change. Refused while a job or another guard uses this memory.
    pub fn write(&self) -> Result<WriteGuard<T>, Error> {
        let claim = self.array.claim(Use::CpuWrite)?;
        let (pointer, len, shape) = self.raw_parts();
        // SAFETY: as in `read`, and this claim excludes every other.
        let scalars = unsafe { std::slice::from_raw_parts_mut(pointer, len) };
        Ok(WriteGuard {
            view: ArrayViewMutD::from_shape(shape, scalars).map_err(|_| Error::ViewOverlaps)?,
            _claim: claim,
        })
    }

    fn raw_parts(&self) -> (*mut T, usize, StrideShape<IxDyn>) {
        let Array { allocation, start, shape, strides, bytes, .. } = &*self.array;
        let len = bytes.len() / size_of::<T>();
        // The stride of an axis that is never stepped along can be anything, and ndarray would check it.
        let strides: Vec<_> =
            shape.iter().zip(strides).map(|(&size, &stride)| if len == 0 || size == 1 { 0 } else { stride }).collect();
        (
            allocation.memory.bytes().as_ptr().cast::<T>().wrapping_add(*start),
            len,
            IxDyn(shape).strides(IxDyn(&strides)),
        )
    }
}

impl Array {
    fn new(
        allocation: Arc<Allocation>,
        element: Element,
        start: usize,
        shape: &[usize],
        strides: Vec<usize>,
    ) -> Arc<Self> {
        let end = start + reach(shape, &strides).expect("the caller has checked that it fits");
        let bytes = start * element.bytes() as usize..end * element.bytes() as usize;
        Arc::new(Self { allocation, element, start, shape: shape.into(), strides, bytes })
    }

    pub fn claim(&self, purpose: Use) -> Result<Claim, Error> {
        self.allocation.claim(purpose, self.bytes.clone())
    }

    pub fn bus_address(&self) -> u64 {
        self.allocation.memory.bus_address() + self.start as u64 * u64::from(self.element.bytes())
    }
}

impl<T: Scalar> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor<{}>{:?} at {:#x}", T::ELEMENT, self.shape(), self.bus_address())
    }
}

/// A tensor's elements as an ndarray array. No job can write them while this lives.
pub struct ReadGuard<T: 'static> {
    view: ArrayViewD<'static, T>,
    _claim: Claim,
}

/// A tensor's elements as an ndarray array. No job can use them while this lives.
pub struct WriteGuard<T: 'static> {
    view: ArrayViewMutD<'static, T>,
    _claim: Claim,
}

impl<T> Deref for ReadGuard<T> {
    type Target = ArrayRef<T, IxDyn>;

    fn deref(&self) -> &Self::Target {
        &self.view
    }
}

impl<T> Deref for WriteGuard<T> {
    type Target = ArrayRef<T, IxDyn>;

    fn deref(&self) -> &Self::Target {
        &self.view
    }
}

impl<T> DerefMut for WriteGuard<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.view
    }
}
