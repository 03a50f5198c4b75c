//! Arrays whose type is known only at run time, as those of files and of `verify` are.

use std::borrow::Cow;

use fastrand::Rng;
use ndarray::ArrayViewD;
use tilewright_host::{Device, Element, Error, Form, JobBuilder, Number, Scalar, Tensor, TransportError, with_scalar};
use tilewright_model::{Card, Direction, Format, Job, Operand, Shape};

use crate::{SimError, ensure_memory};

/// What a dense array is, without its contents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The type of its scalars.
    pub element: Element,
    /// As numpy gives it.
    pub shape: Vec<usize>,
}

/// A dense array, little-endian, with its last axis contiguous.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// Its type and shape.
    pub header: Header,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// A tensor on a device, whatever its type.
pub trait Uploaded {
    /// Gives it to `job` as `operand`.
    fn bind<'a>(&self, job: JobBuilder<'a>, operand: &Operand) -> JobBuilder<'a>;

    /// Its contents.
    fn download(&self) -> Result<Array, Error>;
}

impl Array {
    /// Its scalars, in the order of memory.
    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        let element = self.header.element;
        let scalars = self.bytes.chunks(element.bytes() as usize);
        scalars.map(move |bytes| element.decode(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    }

    /// Uploads one of `arrays` for each operand, as [`Header::upload`] does. Returns a job on them, and its outputs.
    pub fn job<'a>(
        device: &'a Device,
        arrays: &[Self],
        params: impl IntoIterator<Item = Option<Number>>,
        mut scatter: Option<&mut Rng>,
    ) -> Result<(JobBuilder<'a>, Vec<Box<dyn Uploaded>>), Error> {
        let params = device.card().params.iter().zip(params).filter_map(|(param, value)| Some((&param.name, value?)));
        let (mut job, mut outputs) =
            (params.fold(device.job(), |job, (name, value)| job.param(name, value)), Vec::new());
        for (operand, array) in device.card().operands.iter().zip(arrays) {
            let tensor = array.header.upload(device, operand, &array.bytes, scatter.as_deref_mut())?;
            job = tensor.bind(job, operand);
            outputs.extend((operand.direction == Direction::Output).then_some(tensor));
        }
        Ok((job, outputs))
    }
}

/// The bits of a random `element`. Floats are small and exact, so that a kernel's sums stay finite.
pub fn random_bits(element: Element, rng: &mut Rng) -> u64 {
    let float = Number::Real(f64::from(rng.i32(-512..512)) / 128.0);
    element.encode(float).filter(|_| element.is_float()).unwrap_or_else(|| rng.u64(..) >> (64 - 8 * element.bytes()))
}

impl Header {
    /// The size of its contents, or `u64::MAX` if that is less.
    pub fn bytes(&self) -> u64 {
        self.shape.iter().fold(self.element.bytes().into(), |bytes: u64, &size| bytes.saturating_mul(size as u64))
    }

    /// Fails unless this machine has the memory for so many `copies` of each of the arrays `headers`.
    pub fn ensure_memory<'a>(headers: impl IntoIterator<Item = &'a Self>, copies: u64) -> Result<(), SimError> {
        ensure_memory(headers.into_iter().map(Self::bytes).fold(0, u64::saturating_add).saturating_mul(copies))
    }

    /// An array of noise, if there is memory for it.
    pub fn random(self, rng: &mut Rng) -> Result<Array, SimError> {
        ensure_memory(self.bytes())?;
        let mut bytes = vec![0; self.bytes() as usize];
        for scalar in bytes.chunks_mut(self.element.bytes() as usize) {
            scalar.copy_from_slice(&random_bits(self.element, rng).to_le_bytes()[..scalar.len()]);
        }
        Ok(Array { bytes, header: self })
    }

    /// An array with no bytes, which uploads as zeros.
    pub fn blank(self) -> Array {
        Array { header: self, bytes: Vec::new() }
    }

    /// The array that `operand` takes for a tensor of `shape`. A raw operand takes its element from `like`.
    pub fn of_operand(
        card: &Card,
        operand: &Operand,
        shape: Shape,
        like: Option<(&Operand, &Self)>,
    ) -> Result<Self, Error> {
        Ok(match (operand.format, like) {
            (Format::Raw { .. }, Some((other, like))) if other.axes.len() == operand.axes.len() => {
                Self { element: like.element, shape: like.form(card, other)?.array_shape(shape) }
            }
            _ => Self { element: operand.format.scalar(), shape: Form::declared(operand).array_shape(shape) },
        })
    }

    /// How its axes stand to those of `operand`, if that takes it.
    pub fn form(&self, card: &Card, operand: &Operand) -> Result<Form, Error> {
        Form::of(card, operand, self.element, &self.shape)
    }

    /// A job on arrays like `headers`, one for each operand, to try the rules on.
    pub fn job<'a>(card: &Card, headers: impl IntoIterator<Item = &'a Self>) -> Result<Job, Error> {
        let tensors = card.operands.iter().zip(headers).map(|(operand, header)| {
            let form = header.form(card, operand)?;
            Ok((form.shape(&header.shape), header.element.bytes().saturating_mul(form.channels() as u32)))
        });
        Ok(Job::of_dense(tensors.collect::<Result<Vec<_>, Error>>()?))
    }

    /// A tensor for `operand` that holds `bytes`, or zeros if there are none.
    /// With `scatter` it starts at a random offset, and has random gaps between its rows.
    pub fn upload(
        &self,
        device: &Device,
        operand: &Operand,
        bytes: &[u8],
        scatter: Option<&mut Rng>,
    ) -> Result<Box<dyn Uploaded>, Error> {
        let row_axes =
            usize::from(!operand.is_broadcast(0)) + self.shape.len().saturating_sub(operand.array_axes().count());
        with_scalar!(self.element, T => {
            let tensor = match scatter {
                Some(rng) => scattered::<T>(device, &self.shape, row_axes, rng)?,
                None => device.tensor(&self.shape)?,
            };
            if !bytes.is_empty() {
                let scalars = bytemuck::try_cast_slice::<u8, T>(bytes)
                    .map_or_else(|_| Cow::Owned(bytemuck::pod_collect_to_vec(bytes)), Cow::Borrowed);
                tensor.write()?.assign(&ArrayViewD::from_shape(self.shape.clone(), &scalars).expect("an array has the bytes of its shape"));
            }
            Ok(Box::new(tensor))
        })
    }
}

/// The last `row_axes` of `shape` stay dense.
fn scattered<T: Scalar>(device: &Device, shape: &[usize], row_axes: usize, rng: &mut Rng) -> Result<Tensor<T>, Error> {
    let (start, mut strides, mut length) = (rng.usize(..4096), vec![0; shape.len()], 1usize);
    for (inner_axes, axis) in (0..shape.len()).rev().enumerate() {
        strides[axis] = length.saturating_add(if inner_axes < row_axes { 0 } else { rng.usize(..10) });
        length = strides[axis].saturating_mul(shape[axis]);
    }
    device.tensor(&[length.saturating_add(start)])?.strided(start, shape, &strides)
}

impl<T: Scalar> Uploaded for Tensor<T> {
    fn bind<'a>(&self, job: JobBuilder<'a>, operand: &Operand) -> JobBuilder<'a> {
        match operand.direction {
            Direction::Input => job.input(&operand.name, self),
            Direction::Output => job.output(&operand.name, self),
        }
    }

    fn download(&self) -> Result<Array, Error> {
        let header = Header { element: T::ELEMENT, shape: self.shape().into() };
        ensure_memory(header.bytes()).map_err(TransportError::from)?;
        let (scalars, mut bytes) = (self.read()?, Vec::with_capacity(header.bytes() as usize));
        match scalars.as_slice() {
            Some(dense) => bytes.extend_from_slice(bytemuck::cast_slice(dense)),
            None => scalars.iter().for_each(|scalar| bytes.extend_from_slice(bytemuck::bytes_of(scalar))),
        }
        Ok(Array { header, bytes })
    }
}
