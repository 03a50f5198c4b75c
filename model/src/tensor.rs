//! Where a tensor's elements lie in memory.

use core::array;
use core::ops::Range;

use bytemuck::Pod;

use crate::{MAX_RANK, Offset, PerAxis, Shape, Tile};

/// The distance in bytes between neighbours on each axis. On the first it is the element's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Element size, row pitch, plane pitch and so on.
    pub pitch_bytes: PerAxis<u64, 0>,
}

impl Layout {
    /// No gap between rows or planes.
    pub fn dense(element_bytes: u32, shape: Shape) -> Self {
        let pitch = |axis| {
            shape[..axis].iter().fold(u64::from(element_bytes), |bytes, &size| bytes.saturating_mul(size.into()))
        };
        Self { pitch_bytes: PerAxis::from_fn(pitch) }
    }

    /// TTL's layout: rows and planes that start so many elements apart.
    pub fn spaced(element_bytes: u32, row_spacing: u32, plane_spacing: u32) -> Self {
        let bytes = |elements| u64::from(elements) * u64::from(element_bytes);
        Self { pitch_bytes: [1, row_spacing, plane_spacing].map(bytes).into() }
    }

    /// The size of one element, with all its channels.
    pub fn element_bytes(&self) -> u64 {
        self.pitch_bytes[0]
    }
}

/// A shape laid out at an address. It owns no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tensor {
    /// The address of its first element.
    pub address: u64,
    /// Its size.
    pub shape: Shape,
    /// Its pitches.
    pub layout: Layout,
}

/// A box of a parent tensor, split into the part inside the parent and the padding around that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubTensor {
    /// The whole box in the parent's layout. Its address wraps where the box starts before address 0.
    pub whole: Tensor,
    /// The part that lies in the parent, which may be empty.
    pub inside: Tensor,
    /// The padding before `inside` on each axis.
    pub lead: PerAxis<u32, 0>,
}

impl Tensor {
    /// The address of the element at `position`, which may lie outside the tensor, modulo 2^64.
    pub fn address_of(&self, position: [i64; MAX_RANK]) -> u64 {
        let steps = position.iter().zip(*self.layout.pitch_bytes);
        steps.fold(self.address, |address, (&index, pitch)| address.wrapping_add((index as u64).wrapping_mul(pitch)))
    }

    /// The size of one row.
    pub fn row_bytes(&self) -> u64 {
        self.layout.element_bytes().saturating_mul(self.shape[0].into())
    }

    /// The addresses from its first byte to its last, gaps included. The end stops at `u64::MAX`.
    pub fn bounds(&self) -> Range<u64> {
        let bytes = if self.shape.is_empty() { 0 } else { self.reach(MAX_RANK) };
        self.address..self.address.saturating_add(bytes)
    }

    /// The bytes from first to last of a slice along the first `rank` axes.
    fn reach(&self, rank: usize) -> u64 {
        (1..rank).fold(self.row_bytes(), |bytes, axis| bytes.saturating_add(self.travel(axis)))
    }

    fn travel(&self, axis: usize) -> u64 {
        self.layout.pitch_bytes[axis].saturating_mul(u64::from(self.shape[axis] - 1))
    }

    /// The box `tile` of this tensor.
    pub fn sub_tensor(&self, tile: Tile) -> SubTensor {
        self.sub_tensor_at(tile.offset.map(i64::from), tile.shape)
    }

    pub(crate) fn sub_tensor_at(&self, start: [i64; MAX_RANK], shape: Shape) -> SubTensor {
        let clamp = |axis: usize, position: i64| position.clamp(0, self.shape[axis].into());
        let first: [i64; MAX_RANK] = array::from_fn(|axis| clamp(axis, start[axis]));
        let inside = Shape::from_fn(|axis| (clamp(axis, start[axis] + i64::from(shape[axis])) - first[axis]) as u32);
        SubTensor {
            whole: Self { address: self.address_of(start), shape, ..*self },
            inside: Self { address: self.address_of(first), shape: inside, ..*self },
            lead: PerAxis::from_fn(|axis| (-start[axis]).clamp(0, shape[axis].into()) as u32),
        }
    }

    /// The element at `position` in `memory`, which starts at address 0. `None` if it is not there or is no `T`.
    pub fn read<T: Pod>(&self, memory: &[u8], position: Offset) -> Option<T> {
        memory.get(self.element::<T>(position)?).map(bytemuck::pod_read_unaligned)
    }

    /// Stores the element that [`Tensor::read`] would return. `None` if there is no such element.
    pub fn write<T: Pod>(&self, memory: &mut [u8], position: Offset, value: T) -> Option<()> {
        memory.get_mut(self.element::<T>(position)?).map(|bytes| bytes.copy_from_slice(bytemuck::bytes_of(&value)))
    }

    fn element<T>(&self, offset: Offset) -> Option<Range<usize>> {
        let bytes = self.sub_tensor(Tile { offset, shape: Shape::default() }).inside.bounds();
        let bytes = usize::try_from(bytes.start).ok()?..usize::try_from(bytes.end).ok()?;
        (bytes.len() == size_of::<T>()).then_some(bytes)
    }

    /// The addresses of each row, y fastest.
    pub fn rows(&self) -> impl Iterator<Item = Range<u64>> {
        let count = if self.shape.is_empty() {
            0
        } else {
            self.shape[1..].iter().map(|&size| u64::from(size)).fold(1, u64::saturating_mul)
        };
        (0..count).map(|mut rest| {
            let mut position = [0; MAX_RANK];
            for (index, &size) in position.iter_mut().zip(self.shape.iter()).skip(1) {
                *index = (rest % u64::from(size)) as i64;
                rest /= u64::from(size);
            }
            let start = self.address_of(position);
            start..start + self.row_bytes()
        })
    }

    /// A row that has a byte in `addresses`, as the position of the first such element and the row's addresses.
    pub fn find(&self, addresses: &Range<u64>) -> Option<([i64; MAX_RANK], Range<u64>)> {
        let mut position = [0; MAX_RANK];
        let bounds = self.bounds();
        if bounds.start.max(addresses.start) >= bounds.end.min(addresses.end) {
            return None;
        }
        let outermost = self.shape.iter().rposition(|&size| size > 1).unwrap_or(0);
        let row = self.find_in_slice(outermost, self.address, addresses, &mut position)?;
        position[0] = (addresses.start.saturating_sub(row) / self.layout.element_bytes()) as i64;
        Some((position, row..row + self.row_bytes()))
    }

    /// Searches the slice at `start` that spans the axes up to `axis`, and whose bounds meet `addresses`.
    fn find_in_slice(
        &self,
        axis: usize,
        start: u64,
        addresses: &Range<u64>,
        position: &mut [i64; MAX_RANK],
    ) -> Option<u64> {
        if axis == 0 {
            return Some(start);
        }
        let pitch = self.layout.pitch_bytes[axis];
        let candidates = if self.travel(axis) == 0 {
            0..=0
        } else {
            let first = (addresses.start + 1).saturating_sub(start + self.reach(axis)).div_ceil(pitch);
            first..=((addresses.end - 1 - start) / pitch).min(u64::from(self.shape[axis] - 1))
        };
        candidates.into_iter().find_map(|index| {
            position[axis] = index as i64;
            self.find_in_slice(axis - 1, start + index * pitch, addresses, position)
        })
    }

    /// Whether the two have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.bounds(), other.bounds());
        ours.start.max(theirs.start) < ours.end.min(theirs.end) && self.rows().any(|row| other.find(&row).is_some())
    }

    /// Whether each axis steps over all that the axes of smaller pitch span, so that no two elements meet.
    pub fn is_nested(&self) -> bool {
        if self.shape.is_empty() {
            return true;
        }
        let mut axes: [usize; MAX_RANK - 1] = array::from_fn(|index| index + 1);
        axes.sort_unstable_by_key(|&axis| self.layout.pitch_bytes[axis]);
        let mut spanned = self.row_bytes();
        axes.into_iter().filter(|&axis| self.shape[axis] > 1).all(|axis| {
            let steps_over = self.layout.pitch_bytes[axis] >= spanned;
            spanned = spanned.saturating_add(self.travel(axis));
            steps_over
        })
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use super::*;

    fn random_tensor(rng: &mut fastrand::Rng) -> Tensor {
        let shape = Shape::new([rng.u32(0..5), rng.u32(1..4), rng.u32(1..4)]);
        Tensor { address: rng.u64(0..40), shape, layout: Layout::spaced(rng.u32(1..4), rng.u32(0..12), rng.u32(0..30)) }
    }

    fn bytes(tensor: &Tensor) -> BTreeSet<u64> {
        let [element, row, plane, ..] = *tensor.layout.pitch_bytes;
        let [width, height, depth, ..] = tensor.shape.map(u64::from);
        let starts = (0..depth).flat_map(|z| (0..height).map(move |y| tensor.address + y * row + z * plane));
        starts.flat_map(|start| start..start + width * element).collect()
    }

    #[test]
    fn overlap_is_exact() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (a, b) = (random_tensor(&mut rng), random_tensor(&mut rng));
            assert_eq!(a.overlaps(&b), !bytes(&a).is_disjoint(&bytes(&b)), "{a:?} {b:?}");
            if a.is_nested() {
                assert_eq!(bytes(&a).len() as u64, a.row_bytes() * u64::from(a.shape[1] * a.shape[2]), "{a:?}");
            }
        }
    }

    #[test]
    fn an_element_past_two_gibibytes_lies_after_the_base() {
        let shape = Shape::new([65_536, 65_536]);
        let tensor = Tensor { address: 16, shape, layout: Layout::dense(1, shape) };
        assert_eq!(tensor.address_of([0, 32_768, 0, 0, 0, 0, 0, 0]), 16 + (1 << 31));
    }

    #[test]
    fn a_sub_tensor_knows_its_padding() {
        let shape = Shape::new([10, 4]);
        let parent = Tensor { address: 100, shape, layout: Layout::dense(2, shape) };
        let corner = parent.sub_tensor(Tile { offset: [-1, 2].into(), shape: [4, 5].into() });
        assert_eq!((corner.lead, corner.inside.shape), ([1, 0].into(), [3, 2].into()));
        assert_eq!((corner.whole.address, corner.inside.address), (138, 140));
        assert!(parent.sub_tensor(Tile { offset: [20, -9].into(), shape }).inside.shape.is_empty());
    }

    #[test]
    fn elements_are_reached_with_a_range_check() {
        let tensor = Tensor { address: 1, shape: [2, 2].into(), layout: Layout::spaced(2, 3, 0) };
        let mut memory = [0; 12];
        assert_eq!(tensor.write(&mut memory, [1, 1].into(), -2i16), Some(()));
        assert_eq!(memory[9..11], [0xfe, 0xff]);
        assert_eq!(tensor.read::<i16>(&memory, [1, 1].into()), Some(-2));
        assert_eq!(tensor.read::<i16>(&memory, [2, 0].into()), None);
        assert_eq!(tensor.read::<u8>(&memory, [0, 0].into()), None);
    }

    #[test]
    fn an_address_is_found_in_its_row_and_interleaved_rows_are_not_nested() {
        let tensor = Tensor { address: 10, shape: [4, 3].into(), layout: Layout::spaced(2, 5, 0) };
        assert_eq!(tensor.find(&(35..36)), Some(([2, 2, 0, 0, 0, 0, 0, 0], 30..38)));
        assert!(tensor.is_nested() && !Tensor { shape: [6, 3].into(), ..tensor }.is_nested());
        assert_eq!(tensor.sub_tensor(Tile { offset: [3].into(), shape: [9].into() }).whole.shape, [9].into());
    }
}
