//! An open engine.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ndarray::{ArrayRef, Dimension};
use tilewright_model::Card;
use tilewright_model::registers::{DESCRIPTION, DESCRIPTION_BYTES, MAGIC, Register, VERSION};

use crate::allocation::Allocation;
use crate::queue::Queue;
use crate::tensor::dense_bytes;
use crate::{Error, JobBuilder, Scalar, Tensor, Transport};

/// An open engine. Clones share it. When the last clone and the last event are dropped, unfinished jobs are aborted.
#[derive(Clone)]
pub struct Device {
    card: Arc<Card>,
    queue: Arc<Mutex<Queue>>,
    pub(crate) id: u64,
}

impl Device {
    /// Reads the engine's description of itself, and stops whatever it was doing.
    pub fn new(transport: impl Transport + 'static) -> Result<Self, Error> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let mut transport: Box<dyn Transport> = Box::new(transport);
        let card = Arc::new(read_card(transport.as_mut())?);
        let queue = Arc::new(Mutex::new(Queue::new(transport, card.clone())?));
        Ok(Self { card, queue, id: OPENED.fetch_add(1, Ordering::Relaxed) })
    }

    /// The design that it was generated from.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// A dense tensor of zeros, with a shape as numpy would give it.
    pub fn tensor<T: Scalar>(&self, shape: &[usize]) -> Result<Tensor<T>, Error> {
        let bytes = dense_bytes::<T>(shape)?;
        let memory = self.queue().transport.allocate(bytes, self.card.address_bits)?;
        Ok(Tensor::dense(Allocation::new(memory, self.id), shape))
    }

    /// A dense copy of `array`.
    pub fn tensor_from<T: Scalar, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<Tensor<T>, Error> {
        let tensor = self.tensor(array.shape())?;
        tensor.write()?.assign(array);
        Ok(tensor)
    }

    /// Starts to describe a job.
    pub fn job(&self) -> JobBuilder<'_> {
        JobBuilder::new(self)
    }

    /// Ends every unfinished job with an error, resets the kernel, and leaves the engine ready.
    pub fn abort(&self) -> Result<(), Error> {
        self.queue().abort()
    }

    /// The low 32 bits of the number of tiles that the kernel has finished in the latest job.
    pub fn progress(&self) -> Result<u32, Error> {
        Ok(self.queue().transport.read(Register::Progress as u32)?)
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("design", &self.card.name).finish_non_exhaustive()
    }
}

fn read_card(transport: &mut dyn Transport) -> Result<Card, Error> {
    match transport.read(Register::Magic as u32)? {
        MAGIC => {}
        u32::MAX => return Err(Error::DeviceLost),
        magic => return Err(Error::NotAnEngine { magic }),
    }
    let found = transport.read(Register::Version as u32)?;
    if found != VERSION {
        return Err(Error::UnknownVersion { found, known: VERSION });
    }
    let length = transport.read(Register::DescriptionBytes as u32)?.min(DESCRIPTION_BYTES);
    let words = (0..length).step_by(4).map(|offset| transport.read(DESCRIPTION + offset).map(u32::to_le_bytes));
    Ok(Card::decode(words.collect::<Result<Vec<_>, _>>()?.as_flattened())?)
}
