//! From an array in numpy's terms to a tensor in an operand's.

use tilewright_model::{Card, Element, Format, Layout, MAX_RANK, Operand, PerAxis, Shape, Tensor};

use crate::Error;
use crate::tensor::{Array, dense_bytes};

/// How an array's axes stand to an operand's.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// How many of the operand's axes the array has.
    rank: usize,
    /// A bit for each axis of the operand that is not among those.
    broadcast_axes: u8,
    /// The lengths of the axes after those, which lie within an element: its channels, or those of a table.
    inner: Shape,
    inner_rank: usize,
}

impl Form {
    fn new(operand: &Operand, rank: usize, inner: impl IntoIterator<Item = usize>) -> Self {
        let broadcast_axes = operand.broadcast_axes.iter().fold(0, |bits, own| bits | 1 << own);
        let mut form = Self { rank, broadcast_axes, inner: Shape::default(), inner_rank: 0 };
        for size in inner {
            (form.inner[form.inner_rank], form.inner_rank) = (size as u32, form.inner_rank + 1);
        }
        form
    }

    /// The operand's axes that the array can have, from the innermost on.
    fn own_axes(self) -> impl Iterator<Item = usize> {
        (0..MAX_RANK).filter(move |own| self.broadcast_axes >> own & 1 == 0)
    }

    /// Where the array's shape has the operand's axis `own`.
    fn numpy_axis(self, own: usize) -> Option<usize> {
        self.rank.checked_sub(self.own_axes().position(|each| each == own)? + 1)
    }

    fn inner_shape(&self) -> impl Iterator<Item = usize> {
        self.inner[..self.inner_rank].iter().map(|&size| size as usize)
    }

    /// The form of an array of `found` elements and the numpy shape `shape`, if `operand` takes it.
    /// A raw operand takes fewer axes than it has, or one more for channels.
    pub fn of(card: &Card, operand: &Operand, found: Element, shape: &[usize]) -> Result<Self, Error> {
        dense_bytes::<u8>(shape)?;
        let rank = operand.array_axes().count();
        let last_axis = shape.last().copied().filter(|_| shape.len() == rank + 1);
        let channels = match operand.format {
            Format::Raw { .. } if shape.len() <= rank => return Ok(Self::new(operand, shape.len(), None)),
            Format::Raw { .. } => last_axis.unwrap_or(1).max(1),
            Format::Typed { element, .. } if element != found => {
                return Err(Error::WrongElement { operand: operand.name.clone(), expected: element, found });
            }
            Format::Typed { channels, .. } => channels as usize,
        };
        if let Some(table) = &operand.table {
            let (form, operand) = (Self::declared(operand), operand.name.clone());
            let wrong = || Error::WrongShape {
                operand,
                expected: format!("{table:?}"),
                found: shape.into(),
                hint: String::new(),
            };
            return Some(form).filter(|form| form.inner_shape().eq(shape.iter().copied())).ok_or_else(wrong);
        }
        if last_axis == Some(channels) || (shape.len() == rank && channels == 1) {
            return Ok(Self::new(operand, rank, last_axis));
        }
        let axes = operand.array_axes().rev().map(|(own, _)| card.axis_name(operand, own).to_owned());
        let expected = Vec::from_iter(axes.chain((channels > 1).then(|| channels.to_string()))).join(", ");
        let hint = last_axis
            .map(|found| format!("; for {found} channels the design needs channels = {found}"))
            .unwrap_or_default();
        Err(Error::WrongShape {
            operand: operand.name.clone(),
            expected: format!("[{expected}]"),
            found: shape.into(),
            hint,
        })
    }

    /// The numpy shape of an array of this form.
    pub fn array_shape(self, shape: Shape) -> Vec<usize> {
        let sizes = Vec::from_iter(self.own_axes().map(|own| shape[own] as usize));
        // A halo can give a tile an axis that its tensor lacks.
        let rank = sizes.iter().rposition(|&size| size > 1).map_or(0, |axis| axis + 1).max(self.rank);
        sizes[..rank].iter().rev().copied().chain(self.inner_shape()).collect()
    }

    /// The form that the design gives `operand`. A raw one has no channels.
    pub fn declared(operand: &Operand) -> Self {
        let rank = operand.array_axes().count();
        match (&operand.table, operand.format) {
            (Some(shape), _) => Self::new(operand, 0, shape.iter().map(|&size| size as usize)),
            (_, Format::Typed { channels, .. }) if channels > 1 => Self::new(operand, rank, [channels as usize]),
            _ => Self::new(operand, rank, None),
        }
    }

    /// The scalars in an element.
    pub fn channels(self) -> usize {
        self.inner_shape().product()
    }

    /// The size on the operand's axes of an array of this form.
    pub fn shape(self, array_shape: &[usize]) -> Shape {
        Shape::from_fn(|axis| self.numpy_axis(axis).map_or(1, |axis| array_shape[axis] as u32))
    }

    pub(crate) fn tensor(self, operand: &Operand, array: &Array) -> Result<Tensor, Error> {
        let channels = self.channels();
        let has_stride = |axis: usize, stride| array.shape[axis] == 1 || array.strides[axis] == stride;
        let is_dense = |inner: usize| has_stride(self.rank + inner, self.inner_shape().skip(inner + 1).product());
        let is_contiguous =
            self.numpy_axis(0).is_none_or(|axis| has_stride(axis, channels)) && (0..self.inner_rank).all(is_dense);
        if !is_contiguous && !array.shape.contains(&0) {
            return Err(Error::NotContiguous { operand: operand.name.clone(), strides: array.strides.clone() });
        }
        let stride =
            |axis| if axis == 0 { channels } else { self.numpy_axis(axis).map_or(0, |axis| array.strides[axis]) };
        Ok(Tensor {
            address: array.bus_address(),
            shape: self.shape(&array.shape),
            layout: Layout {
                pitch_bytes: PerAxis::from_fn(|axis| (stride(axis) as u64).wrapping_mul(array.element.bytes().into())),
            },
        })
    }
}
