//! The values of `kernel.defines` and `kernel.parameters`, as Verilog.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde::Deserialize;
use tilewright_eda::string_literal;

use crate::error::Invalid;
use crate::names;

static BASED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<minus>-)?\s*(?<size>\d[\d_]*)?\s*'(?<signed>[sS])?(?<base>[bodhBODH])\s*(?<digits>[[:xdigit:]][[:xdigit:]_]*)$")
        .expect("it is valid")
});
/// What starts like a number or a concatenation, and is no name of a file or a mode.
static LOOKS_LIKE_A_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^(?:[-+]?\s*[\d_]*\s*'|\{|(?:[-+]?\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?|0[xXbB][[:xdigit:]_]+|true|false)$)",
    )
    .expect("it is valid")
});
/// Verilog promises vectors of this width, and no more.
const MAX_BITS: usize = 1 << 16;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
pub(super) enum Literal {
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(String),
}

pub(super) type Literals = Option<IndexMap<String, Literal>>;

impl Literal {
    fn verilog(&self) -> Result<String, String> {
        Ok(match self {
            Self::Flag(flag) => u8::from(*flag).to_string(),
            Self::Whole(whole) if i32::try_from(*whole).is_ok() => whole.to_string(),
            Self::Whole(whole) => format!("64'sh{whole:x}"),
            Self::Real(real) if real.is_finite() => format!("{real:?}"),
            Self::Real(real) => return Err(format!("Verilog has no literal for {real}")),
            Self::Text(text) => match (self.string(), BASED.captures(text.trim())) {
                (Some(string), _) => string_literal(string),
                (None, Some(number)) => based_number(&number)
                    .ok_or_else(|| format!("{text:?} has digits that its base or its size does not allow"))?,
                (None, None) => {
                    return Err(format!(
                        "{text:?} could be a value or a string. Write a value without quotes, or as a literal with a base, such as \"8'h03\"; \
                        write a string with quotes of its own, as {:?}",
                        format!("\"{text}\"")
                    ));
                }
            },
        })
    }

    /// The text, if it is meant as a Verilog string.
    pub fn string(&self) -> Option<&str> {
        let Self::Text(text) = self else { return None };
        let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        quoted.or((!LOOKS_LIKE_A_VALUE.is_match(text.trim())).then_some(text))
    }
}

/// The number in hexadecimal, if it fits its size. Verilator takes no minus before a parameter on its command line.
fn based_number(number: &regex::Captures) -> Option<String> {
    let plain = |name| number.name(name).map(|text| text.as_str().replace('_', ""));
    let size = plain("size").map_or(Some(32), |size| size.parse().ok()).filter(|size| (1..=MAX_BITS).contains(size))?;
    let radix = [("b", 2), ("o", 8), ("d", 10), ("h", 16)]
        .into_iter()
        .find(|(base, _)| number["base"].eq_ignore_ascii_case(base))?
        .1;
    let value =
        num_bigint::BigUint::parse_bytes(plain("digits").filter(|digits| digits.len() <= MAX_BITS)?.as_bytes(), radix)?;
    let modulus = num_bigint::BigUint::from(1u8) << size;
    let value = Some(value).filter(|value| *value < modulus)?;
    let value = if number.name("minus").is_some() { (&modulus - value) % modulus } else { value };
    Some(format!("{size}'{}h{value:x}", if number.name("signed").is_some() { "s" } else { "" }))
}

/// Each name of the table `key` with its value.
pub(super) fn literals<'a>(
    key: &str,
    table: impl IntoIterator<Item = (&'a String, &'a Literal)>,
) -> Result<Vec<(String, String)>, Invalid> {
    let entry = |(name, value): (&String, &Literal)| {
        names::check(key, name)?;
        Ok((name.clone(), value.verilog().map_err(|problem| Invalid::new(format!("{key}.{name}"), problem))?))
    };
    table.into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verilog(text: &str) -> Result<String, String> {
        Literal::Text(text.into()).verilog()
    }

    #[test]
    fn a_literal_with_a_base_is_a_number_and_other_text_a_string() {
        let texts = [
            ("8'h03", "8'h3"),
            (" 12 'B 1010_0101 ", "12'ha5"),
            ("'d17", "32'h11"),
            ("-8'sd3", "8'shfd"),
            ("72'o1000000000000000000000000", ""),
            ("80'hFFFF_0000_0000_0000_0001", "80'hffff0000000000000001"),
            ("7SERIES", "\"7SERIES\""),
            ("bob's 8'h03.hex", "\"bob's 8'h03.hex\""),
            ("\"16\"", "\"16\""),
            ("TRUE", "\"TRUE\""),
            ("", "\"\""),
        ];
        texts
            .into_iter()
            .for_each(|(text, expected)| assert_eq!(verilog(text).unwrap_or_default(), expected, "{text}"));
    }

    #[test]
    fn what_could_be_either_is_refused() {
        for text in ["16", "-3", "0x10", "1.5", "false", "'1", "8'hxx", "8'h1; $finish", "{4'h1, 4'h2}"] {
            assert!(verilog(text).unwrap_err().contains("could be a value or a string"), "{text}");
        }
        for text in ["8'h1ff", "4'b12", "0'h0", "99999999'h1"] {
            assert!(verilog(text).unwrap_err().contains("does not allow"), "{text}");
        }
    }
}
