//! The words of preprocessed Verilog: enough to find a module or a call, and no grammar.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let (marker, comment) = (r"^`line .*$", r"//.*|/\*(?s:.*?)\*/");
    let string = r#""(?:[^"\\\n]|\\(?s:.))*""#;
    let attribute = format!(r#"\(\*\s*[A-Za-z_](?:{string}|[^"])*?\*\)"#);
    Regex::new(&format!(r"(?m){marker}|{comment}|{string}|{attribute}|\\\S+|[A-Za-z0-9_$`]+|\S")).expect("it is valid")
});

/// A name, a number, a string, an attribute or one sign.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// Its offset in the preprocessed text.
    pub start: usize,
    /// The file that it came from.
    pub file: &'a str,
}

/// The part of the text from the first of `tokens` to the last.
pub(super) fn span(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.start + last.text.len())
}

/// The file that a `` `line `` marker names.
pub(super) fn marked_file(line: &str) -> Option<&str> {
    Some(line.strip_prefix("`line ")?.split_once('"')?.1.rsplit_once('"')?.0)
}

/// The tokens of `text`, without its comments.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut file = "";
    let token = |found: regex::Match<'_>| {
        let word = &text[found.range()];
        file = marked_file(word).unwrap_or(file);
        let is_skipped = ["`line ", "//", "/*"].iter().any(|start| word.starts_with(start));
        (!is_skipped).then_some(Token { text: word, start: found.start(), file })
    };
    TOKEN.find_iter(text).filter_map(token).collect()
}

/// `text` with each range replaced. The ranges are in order and apart.
pub(super) fn edited(text: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (range, replacement) in edits {
        result.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    result + &text[copied..]
}

/// `text` as a Verilog string.
pub fn string_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'`' | ..b' ' | 127.. => format!("\\{byte:03o}"),
        _ => char::from(byte).into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_a_string() {
        assert_eq!(string_literal("a\"); $x `y\\\né"), r#""a\042); $x \140y\134\012\303\251""#);
    }
}
