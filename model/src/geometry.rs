//! Shapes, offsets, halos and loop orders.

use core::array;
use core::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

/// The most axes that a design may have.
pub const MAX_RANK: usize = 8;

/// One value for each axis, the contiguous one first. Axes that are left out hold `OMITTED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PerAxis<T, const OMITTED: u8>([T; MAX_RANK]);

/// A size in elements.
pub type Shape = PerAxis<u32, 1>;
/// A position in elements, which may lie outside its tensor.
pub type Offset = PerAxis<i32, 0>;
/// How many elements neighbouring tiles have in common.
pub type Overlap = PerAxis<u32, 0>;

impl<T: Copy + From<u8>, const OMITTED: u8> PerAxis<T, OMITTED> {
    /// Takes the leading axes.
    pub fn new<const RANK: usize>(values: [T; RANK]) -> Self {
        const { assert!(RANK <= MAX_RANK) };
        Self::from_fn(|axis| values.get(axis).copied().unwrap_or(OMITTED.into()))
    }

    /// Asks `value` for every axis.
    pub fn from_fn(value: impl FnMut(usize) -> T) -> Self {
        Self(array::from_fn(value))
    }
}

impl<T: Copy + From<u8>, const OMITTED: u8> Default for PerAxis<T, OMITTED> {
    fn default() -> Self {
        Self::new([])
    }
}

impl<T: Copy + From<u8>, const OMITTED: u8, const RANK: usize> From<[T; RANK]> for PerAxis<T, OMITTED> {
    fn from(values: [T; RANK]) -> Self {
        Self::new(values)
    }
}

impl<T, const OMITTED: u8> Deref for PerAxis<T, OMITTED> {
    type Target = [T; MAX_RANK];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T, const OMITTED: u8> DerefMut for PerAxis<T, OMITTED> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Shape {
    /// Whether any axis has no elements.
    pub fn is_empty(&self) -> bool {
        self.contains(&0)
    }
}

/// A box within, across or outside a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Its first element.
    pub offset: Offset,
    /// Its size.
    pub shape: Shape,
}

/// Extra elements before and after each axis: TTL's augmentation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Halo {
    /// Left, top, front.
    pub before: PerAxis<u32, 0>,
    /// Right, bottom, back.
    pub after: PerAxis<u32, 0>,
}

impl Halo {
    /// `width` elements on both sides of the first `rank` axes.
    pub fn uniform(rank: usize, width: u32) -> Self {
        let side = PerAxis::from_fn(|axis| if axis < rank { width } else { 0 });
        Self { before: side, after: side }
    }

    /// Both sides of `axis` together.
    pub fn total(&self, axis: usize) -> u32 {
        self.before[axis].saturating_add(self.after[axis])
    }

    /// Whether it adds nothing.
    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }

    /// The widest side.
    pub fn widest(&self) -> u32 {
        self.before.iter().chain(self.after.iter()).fold(0, |widest, &side| widest.max(side))
    }

    /// `shape` with the halo around it. A size that overflows stays at `u32::MAX`, past every limit.
    pub fn around(&self, shape: Shape) -> Shape {
        Shape::from_fn(|axis| shape[axis].saturating_add(self.total(axis)))
    }
}

/// A loop nest over the axes, innermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Order([u8; MAX_RANK]);

impl Order {
    /// Along x, then y, then z.
    pub const ROW_MAJOR: Self = Self([0, 1, 2, 3, 4, 5, 6, 7]);
    /// Along y, then x, then z.
    pub const COLUMN_MAJOR: Self = Self([1, 0, 2, 3, 4, 5, 6, 7]);

    /// The order that starts with `axes`, if they are a permutation of the first `axes.len()` axes.
    pub fn new(axes: &[usize]) -> Option<Self> {
        let is_permutation = axes.len() <= MAX_RANK && (0..axes.len()).all(|axis| axes.contains(&axis));
        is_permutation.then(|| Self(array::from_fn(|level| *axes.get(level).unwrap_or(&level) as u8)))
    }

    /// The axes, innermost first.
    pub fn axes(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().map(usize::from)
    }

    /// The axes whose loops lie inside that of `axis`.
    pub fn inside(self, axis: usize) -> impl Iterator<Item = usize> {
        self.axes().take_while(move |&inner| inner != axis)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn omitted_axes_have_size_one_and_offset_zero() {
        assert_eq!(*Shape::new([7, 3]), [7, 3, 1, 1, 1, 1, 1, 1]);
        assert_eq!(*Offset::new([-2]), [-2, 0, 0, 0, 0, 0, 0, 0]);
    }

    #[test]
    fn a_shape_is_empty_on_any_axis() {
        assert!(Shape::new([3, 0, 1]).is_empty());
        assert!(!Shape::default().is_empty());
    }

    #[test]
    fn an_order_is_a_permutation() {
        assert_eq!(Order::new(&[1, 0]), Some(Order::COLUMN_MAJOR));
        assert_eq!(Order::new(&[0, 0]), None);
        assert_eq!(Order::new(&[2, 0]), None);
    }
}
