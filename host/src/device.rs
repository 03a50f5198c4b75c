//! An open engine.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{ArrayRef, Dimension};
use tilewright_model::Card;
use tilewright_model::registers::Register;

use crate::allocation::Allocation;
use crate::tensor::dense_bytes;
use crate::waiting::Shared;
use crate::{Error, Scalar, Tensor, Transport, transport};

/// An open engine. Clones share it, on any threads.
/// When the last clone, event and prepared job are dropped, unfinished jobs are aborted.
#[derive(Clone)]
pub struct Device(Arc<Open>);

struct Open {
    card: Card,
    shared: Arc<Shared>,
    id: u64,
}

impl Device {
    /// Opens a card by [its name](transport::open), such as `vfio:0000:03:00.0`.
    pub fn open(name: &str) -> Result<Self, Error> {
        Self::over(transport::open(name)?)
    }

    /// Reads the engine's description of itself, and stops whatever it was doing.
    /// An older device on the same engine fails with [`Error::TakenOver`] from then on.
    pub fn new(transport: impl Transport + 'static) -> Result<Self, Error> {
        Self::over(Arc::new(transport))
    }

    fn over(transport: Arc<dyn Transport>) -> Result<Self, Error> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let shared = Arc::new(Shared::new(transport)?);
        let card = shared.queue().engine.card().clone();
        Ok(Self(Arc::new(Open { card, shared, id: OPENED.fetch_add(1, Ordering::Relaxed) })))
    }

    /// The design that it was generated from.
    pub fn card(&self) -> &Card {
        &self.0.card
    }

    /// A dense tensor of zeros, with a shape as numpy would give it.
    pub fn tensor<T: Scalar>(&self, shape: &[usize]) -> Result<Tensor<T>, Error> {
        Ok(Tensor::dense(self.allocate(dense_bytes::<T>(shape)?)?.into(), shape))
    }

    /// A dense copy of `array`.
    pub fn tensor_from<T: Scalar, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<Tensor<T>, Error> {
        let tensor = self.tensor(array.shape())?;
        tensor.write()?.assign(array);
        Ok(tensor)
    }

    /// Ends every unfinished job with an error, resets the kernel, and leaves the engine ready.
    pub fn abort(&self) -> Result<(), Error> {
        self.shared().abort()
    }

    /// The low 32 bits of the number of tiles that the kernel has finished in the latest job.
    pub fn progress(&self) -> Result<u32, Error> {
        Ok(self.shared().transport.read(Register::Progress as u32)?)
    }

    pub(crate) fn allocate(&self, bytes: usize) -> Result<Allocation, Error> {
        let memory = self.shared().transport.allocate(bytes, self.card().address_bits)?;
        Allocation::new(memory, bytes, size_of::<u64>(), self.id())
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.shared.close();
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("design", &self.card().name).finish_non_exhaustive()
    }
}
