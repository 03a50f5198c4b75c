//! Those of Verilator's warnings that mean that a circuit does something other than what its text seems to say.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

/// The file that modules of our own are said to come from. Its warnings are not the user's business.
pub(crate) const GENERATED: &str = "generated.v";

static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^%Warning-(?<code>\w+): (?<file>.*?):(?<line>\d+):(?:\d+:)? (?<message>.*)(?<details>(?:\n .*)*)")
        .expect("it is valid")
});
/// Verilator 5.006 has the one code `WIDTH` for bits that are lost and bits that are added, so the message decides.
static WIDTHS: LazyLock<Regex> = LazyLock::new(|| {
    let constant = r"CONST '\??\d+\??'s?h(?<digits>[0-9a-f]+)'";
    Regex::new(&format!(
        r"expects (?:\d+ or )?(?<room>\d+) bits .*?(?:{constant} )?generates (?:\d+ or )?(?<given>\d+) bits"
    ))
    .expect("it is valid")
});

/// The rest are about style, speed, or delays that synthesis ignores too.
const CHANGE_RESULTS: &str = "ALWCOMBORDER BLKANDNBLK CASEOVERLAP CASEWITHX CMPCONST COMBDLY DEFOVERRIDE ENUMVALUE IMPLICIT \
    IMPLICITSTATIC INFINITELOOP LATCH MULTIDRIVEN REALCVT REDEFMACRO SELRANGE SIDEEFFECT UNDRIVEN UNSIGNED ZEROREPL";

/// One warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Its name, as `/* verilator lint_off NAME */` takes it.
    pub code: String,
    /// The source that it is about.
    pub file: String,
    /// The line in that.
    pub line: String,
    /// Verilator's words.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {} [{}]", self.file, self.line, self.message, self.code)
    }
}

impl Warning {
    /// Whether it is about bits that are cut off or missing.
    pub fn is_about_width(&self) -> bool {
        self.code.starts_with("WIDTH")
    }

    fn changes_results(&self) -> bool {
        let Some(widths) = WIDTHS.captures(&self.message).filter(|_| self.is_about_width()) else {
            return CHANGE_RESULTS.split_whitespace().any(|code| code == self.code);
        };
        let [room, given] = ["room", "given"].map(|name| widths[name].parse::<u32>().unwrap_or(u32::MAX));
        match widths.name("digits") {
            Some(digits) => {
                let digits = format!("{:0>1$}", digits.as_str(), given.div_ceil(4) as usize);
                let nibbles = digits.chars().filter_map(|digit| digit.to_digit(16));
                let bits = Vec::from_iter(nibbles.flat_map(|nibble| [8, 4, 2, 1].map(|bit| nibble & bit != 0)));
                !fits(&bits[bits.len().saturating_sub(given as usize)..], room)
            }
            // A narrow wire on a port is mostly one that was declared wrongly, whichever way the port goes.
            None => given > room || self.message.contains("port connection"),
        }
    }
}

/// Whether the last line of source that a warning quotes declares an output where its `^` points. Verilator 5.006 does not
/// quote the port of a missing pin, so there an open output gets a warning too.
fn points_at_output(details: &str) -> bool {
    let lines = Vec::from_iter(details.lines());
    let before_mark = lines.windows(2).rev().find_map(|pair| pair[0].get(..pair[1].find('^')?)).unwrap_or_default();
    before_mark.rfind("output") > before_mark.rfind("input")
}

/// Whether a number, top bit first, loses nothing in `room` bits: what is cut off is zeros, or copies of its sign.
pub(crate) fn fits(bits: &[bool], room: u32) -> bool {
    let lost = bits.len().saturating_sub(room as usize);
    !bits[..lost].contains(&true) || bits.iter().take(lost + 1).all(|&bit| bit)
}

/// The warnings in `log` that change results, each once.
pub(crate) fn parse(log: &str) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for found in WARNING.captures_iter(log) {
        let [code, file, line, message] = ["code", "file", "line", "message"].map(|name| found[name].to_owned());
        let warning = Warning { code, file, line, message };
        let changes_results =
            warning.changes_results() || (warning.code == "PINMISSING" && !points_at_output(&found["details"]));
        if warning.file != GENERATED && changes_results && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_pin_matters_unless_it_is_known_to_be_an_output() {
        let log = |mark: usize| {
            let declaration = "    1 | module s(input a, output b);";
            format!(
                "%Warning-PINMISSING: k.v:3:1: Instance has missing pin\n{declaration}\n      |{}^\n",
                " ".repeat(mark)
            )
        };
        assert_eq!([16, 26].map(|mark| parse(&log(mark)).len()), [1, 0]);
    }

    #[test]
    fn only_widths_that_lose_something_are_kept() {
        let initial = |value: &str| {
            format!(
                "Operator VAR 'P' expects 8 bits on the Initial value, but Initial value's CONST '32'h{value}' generates 32 bits."
            )
        };
        let messages = [
            (initial("3"), false),
            (initial("ffffffff"), false),
            (initial("ffffff7f"), true),
            (initial("12c"), true),
            ("Operator ADD expects 32 or 8 bits on the RHS, but RHS's VARREF 'a' generates 1 bits.".into(), false),
            ("Operator ASSIGNW expects 8 bits on the Assign RHS, but Assign RHS's ADD generates 32 or 9 bits.".into(), true),
            ("Output port connection 'b' expects 8 bits on the pin connection, but pin connection's VARREF 'n' generates 1 bits.".into(), true),
        ];
        for (message, is_kept) in messages {
            assert_eq!(
                parse(&format!("%Warning-WIDTH: /a b/k.v:3:14: {message}\n")).len(),
                usize::from(is_kept),
                "{message}"
            );
        }
    }
}
