//! The types of element that a tensor may hold.

use core::fmt;
use core::str::FromStr;

use half::f16;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// A little-endian number.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, strum::VariantNames, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum Element {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Element {
    /// Every element type.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.as_array().unwrap();

    /// Its name in a design file.
    pub const fn name(self) -> &'static str {
        <Self as strum::VariantNames>::VARIANTS[self as usize]
    }

    /// The type that a design file calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Its size.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it is an integer type with a sign.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The bits of `number` in this type. A float is rounded, and an integer must be exact. `None` if it does not fit.
    pub fn encode(self, number: Number) -> Option<u64> {
        let real = number.to_f64();
        let (bits, rounded) = match (self, number) {
            (Self::F16, _) => (f16::from_f64(real).to_bits().into(), f16::from_f64(real).to_f64()),
            (Self::F32, _) => ((real as f32).to_bits().into(), f64::from(real as f32)),
            (Self::F64, _) => (real.to_bits(), real),
            (_, Number::Real(_)) => {
                return self.encode(Number::Whole(Some(real as i128).filter(|&whole| whole as f64 == real)?));
            }
            (_, Number::Whole(whole)) => {
                let bits = whole as u64 & (u64::MAX >> (64 - 8 * self.bytes()));
                return (self.decode(bits) == number).then_some(bits);
            }
        };
        (rounded.is_finite() == real.is_finite()).then_some(bits)
    }

    /// The number that `bits` stand for in this type.
    pub fn decode(self, bits: u64) -> Number {
        let spare_bits = 64 - 8 * self.bytes();
        match self {
            Self::F16 => Number::Real(f16::from_bits(bits as u16).to_f64()),
            Self::F32 => Number::Real(f32::from_bits(bits as u32).into()),
            Self::F64 => Number::Real(f64::from_bits(bits)),
            _ if self.is_signed() => Number::Whole((((bits << spare_bits) as i64) >> spare_bits).into()),
            _ => Number::Whole(bits.into()),
        }
    }
}

/// A number as a user gives it, before it meets a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer.
    Whole(i128),
    /// A float.
    Real(f64),
}

impl Number {
    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

macro_rules! numbers_from {
    ($variant:ident: $($type:ty),+) => {$(
        impl From<$type> for Number {
            fn from(number: $type) -> Self {
                Self::$variant(number.into())
            }
        }
    )+};
}

numbers_from!(Whole: u8, u16, u32, u64, i8, i16, i32, i64);
numbers_from!(Real: f16, f32, f64);

impl FromStr for Number {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let hexadecimal = text.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
        let whole = hexadecimal.or(text.parse().ok()).map(Self::Whole);
        whole.or(text.parse().ok().map(Self::Real)).ok_or("expected a number")
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_fits_its_type_exactly_or_is_refused() {
        let encode = |element: Element, text: &str| element.encode(text.parse().unwrap());
        assert_eq!(encode(Element::I8, "-128"), Some(0x80));
        assert_eq!(encode(Element::U64, "0xffffffffffffffff"), Some(u64::MAX));
        assert_eq!(encode(Element::U8, "3.0"), Some(3));
        assert_eq!(encode(Element::F32, "1.5"), Some(0x3fc0_0000));
        assert_eq!(encode(Element::F16, "-inf"), Some(0xfc00));
        for (element, text) in [
            (Element::I8, "128"),
            (Element::U8, "-1"),
            (Element::U8, "1.5"),
            (Element::I32, "nan"),
            (Element::F16, "70000"),
        ] {
            assert_eq!(encode(element, text), None, "{text} as {element}");
        }
    }

    #[test]
    fn each_type_has_its_name_and_gives_back_its_numbers() {
        for element in Element::ALL {
            let name = alloc::format!("{element}");
            assert_eq!((Element::from_name(&name), name[1..].parse()), (Some(element), Ok(8 * element.bytes())));
            assert_eq!((element.is_float(), element.is_signed()), (name.starts_with('f'), name.starts_with('i')));
            let text = if element.is_float() {
                "-2.5"
            } else if element.is_signed() {
                "-100"
            } else {
                "200"
            };
            assert_eq!(alloc::format!("{}", element.decode(element.encode(text.parse().unwrap()).unwrap())), text);
        }
    }
}
