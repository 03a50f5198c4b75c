//! The files of `$readmemh` and `$readmemb` (IEEE 1800, 21.4), held against the memory that they fill.

use std::sync::LazyLock;

use regex::Regex;

/// Verilator also takes `#` for a comment.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?://|#).*|/\*(?s:.*?)\*/|[^\s/#]+|/").expect("it is valid"));

/// The memory of one call. `hooks.h` fills it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub(crate) struct Memory {
    is_hex: bool,
    bits: u32,
    /// Its addresses. An associative array has all of them.
    lowest: u64,
    highest: u64,
    /// The addresses that the call gives, or 0 and all ones.
    start: u64,
    end: u64,
}

/// A file that leaves part of what its call fills as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shortfall {
    pub given: u64,
    pub words: u64,
}

impl Memory {
    /// The error is a line of `text`, and what is wrong there.
    pub(super) fn check(&self, text: &str) -> Result<Option<Shortfall>, (usize, String)> {
        if self.start > self.end {
            return Err((
                1,
                "the call's last address is below its first, and Verilator fills a memory upwards only".into(),
            ));
        }
        let (first, last) = (self.start.max(self.lowest), self.highest.min(self.end));
        let (mut address, mut given) = (first, 0);
        for word in
            WORD.find_iter(text).filter(|word| !["//", "/*", "#"].iter().any(|mark| word.as_str().starts_with(mark)))
        {
            let (digits, quoted) =
                (word.as_str().replace('_', ""), format!("`{:.40}`", word.as_str().escape_debug().to_string()));
            let problem = |problem: String| (1 + text[..word.start()].matches('\n').count(), problem);
            if let Some(digits) = digits.strip_prefix('@') {
                address = u64::from_str_radix(digits, 16).map_err(|_| problem(format!("{quoted} is no address")))?;
                continue;
            }
            self.check_value(&digits).map_err(|fault| problem(format!("{quoted} {fault}")))?;
            if !(self.lowest..=last).contains(&address) {
                return Err(problem(format!(
                    "{quoted} is for address {address}, and the call fills {first} to {last}"
                )));
            }
            (address, given) = (address.wrapping_add(1), given + 1);
        }
        let words = Some(last).filter(|&last| last < u64::MAX).map(|last| (last + 1).saturating_sub(first));
        Ok(words.filter(|&words| given < words).map(|words| Shortfall { given, words }))
    }

    fn check_value(&self, digits: &str) -> Result<(), String> {
        let (radix, kind, task) =
            if self.is_hex { (16, "hexadecimal", "$readmemh") } else { (2, "binary", "$readmemb") };
        // `0x12` would pass as three unknown and known digits, and mean something else in each tool.
        let has_prefix =
            digits.len() > 2 && digits[..].to_lowercase().starts_with("0x") && !digits[2..].contains(['x', 'X']);
        let values = digits.chars().map(|digit| digit.to_digit(radix).or("xXzZ".contains(digit).then_some(0)));
        let Some(values) = Option::<Vec<_>>::from_iter(values).filter(|_| !(has_prefix && self.is_hex)) else {
            return Err(format!(
                "is not what {task} reads: {kind} digits with no prefix, and spaces or lines between words"
            ));
        };
        let bits = Vec::from_iter(
            values.iter().flat_map(|value| (0..radix.ilog2()).rev().map(move |bit| value >> bit & 1 == 1)),
        );
        if !crate::lint::fits(&bits, self.bits) {
            return Err(format!("does not fit the memory's {} bits; {task} reads {kind}", self.bits));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BYTES: Memory = Memory { is_hex: true, bits: 8, lowest: 0, highest: 3, start: 0, end: u64::MAX };

    #[test]
    fn words_are_counted_past_comments_and_addresses() {
        assert_eq!(BYTES.check("@2 a_B/* 1\n2 */ffffff80 // 3\r\n@0 0 xx"), Ok(None));
        assert_eq!(BYTES.check("1\n2\n# 3\n"), Ok(Some(Shortfall { given: 2, words: 4 })));
        assert_eq!(Memory { start: 1, end: 2, ..BYTES }.check("1 2"), Ok(None));
        assert_eq!(Memory { highest: u64::MAX, ..BYTES }.check("1"), Ok(None));
    }

    #[test]
    fn what_would_be_misread_is_refused_with_its_line() {
        let mistakes = [
            ("1\n255", 2, "does not fit the memory's 8 bits"),
            ("1,2", 1, "`1,2` is not what $readmemh reads"),
            ("0x12", 1, "no prefix"),
            ("-3", 1, "hexadecimal digits"),
            ("1 2 3\n4\n5", 3, "`5` is for address 4, and the call fills 0 to 3"),
            ("@g", 1, "no address"),
        ];
        for (text, line, problem) in mistakes {
            let found = BYTES.check(text).unwrap_err();
            assert!(found.0 == line && found.1.contains(problem), "{found:?}");
        }
        assert!(Memory { is_hex: false, ..BYTES }.check("12").is_err());
    }
}
