//! Whether two results are the same.

use tilewright_host::Number;
use tilewright_sim::Array;

/// Two numbers agree if they differ by at most `absolute + relative * |reference|`. NaN agrees with NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// In the numbers' own unit.
    pub absolute: f64,
    /// As a fraction of the reference.
    pub relative: f64,
}

impl Tolerance {
    /// The numpy index of the first scalar that disagrees, and its two values. The arrays have one header.
    pub(crate) fn first_difference(self, found: &Array, reference: &Array) -> Option<(Vec<usize>, Number, Number)> {
        if found.bytes == reference.bytes {
            return None;
        }
        let [ours, theirs] = [found, reference].map(Array::numbers);
        let (mut rest, (ours, theirs)) =
            ours.zip(theirs).enumerate().find(|&(_, (ours, theirs))| !self.agrees(ours, theirs))?;
        let mut place = found.header.shape.clone();
        for size in place.iter_mut().rev() {
            (*size, rest) = (rest % *size, rest / *size);
        }
        Some((place, ours, theirs))
    }

    fn agrees(self, found: Number, reference: Number) -> bool {
        let distance = match (found, reference) {
            (Number::Whole(found), Number::Whole(reference)) => found.abs_diff(reference) as f64,
            _ => (found.to_f64() - reference.to_f64()).abs(),
        };
        let are_nan = found.to_f64().is_nan() && reference.to_f64().is_nan();
        found == reference
            || are_nan
            || (distance.is_finite() && distance <= self.absolute + self.relative * reference.to_f64().abs())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_agree_within_the_tolerance_only() {
        let (exact, loose) = (Tolerance::default(), Tolerance { absolute: 1.0, relative: 0.5 });
        assert!(!exact.agrees(u64::MAX.into(), (u64::MAX - 1).into()));
        assert!(
            exact.agrees(f32::NAN.into(), f32::NAN.into()) && exact.agrees(f32::INFINITY.into(), f32::INFINITY.into())
        );
        assert!(loose.agrees(16.into(), 10.into()) && !loose.agrees(17.into(), 10.into()));
        assert!(!loose.agrees(f32::NAN.into(), 1.0.into()) && !loose.agrees(1.0.into(), f32::INFINITY.into()));
    }
}
