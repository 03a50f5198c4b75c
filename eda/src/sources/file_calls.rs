//! The calls of `$readmemh`, `$readmemb` and `$fopen` in a text.
//!
//! A file's name may come from a parameter, a concatenation or `$sformatf`, so only a simulation can tell it. In the
//! simulated text each name has the number of its call put before it, and the model asks [`DataFiles`] for the path.
//!
//! [`DataFiles`]: super::DataFiles

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::tokens::{Token, span, string_literal, tokens};

#[derive(Clone, Debug)]
pub(super) struct FileCall {
    /// The expression that gives the file's name.
    pub name: Range<usize>,
    /// That name, if the expression is a plain string.
    pub literal: Option<String>,
    /// The folder of the source that has the call.
    pub folder: PathBuf,
    /// It is not known to open its file for writing.
    pub may_read: bool,
}

pub(super) fn file_calls(text: &str) -> Vec<FileCall> {
    if !text.contains("$readmem") && !text.contains("$fopen") {
        return Vec::new();
    }
    let tokens = tokens(text);
    let call = |index: usize| {
        let [function, opener, rest @ ..] = &tokens[index..] else { return None };
        if !["$readmemh", "$readmemb", "$fopen"].contains(&function.text) || opener.text != "(" {
            return None;
        }
        let (name, after) = rest.split_at(first_argument(rest)?);
        let mode = after.get(1).filter(|_| after[0].text == ",").map(|mode| mode.text);
        let reads = mode.is_some_and(|mode| !mode.starts_with("\"w") && !mode.starts_with("\"a"));
        Some(FileCall {
            name: span(name),
            literal: plain_string(name),
            folder: Path::new(function.file).with_file_name(""),
            may_read: reads || function.text != "$fopen",
        })
    };
    (0..tokens.len()).filter_map(call).collect()
}

/// The number of tokens before the comma or bracket that ends it.
fn first_argument(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let is_end = |token: &Token| {
        let is_end = depth == 0 && matches!(token.text, "," | ")");
        depth += i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
        is_end
    };
    tokens.iter().position(is_end).filter(|&length| length > 0)
}

fn plain_string(expression: &[Token]) -> Option<String> {
    let [token] = expression else { return None };
    token.text.strip_prefix('"')?.strip_suffix('"').filter(|name| !name.contains('\\')).map(String::from)
}

/// What a simulation gets in place of the `name` of call `number`.
pub(super) fn numbered(number: usize, name: &str) -> String {
    format!("{{\"{number}:\", string'({name})}}")
}

/// The number of the call and the name, from what a model made of [`numbered`].
pub(super) fn split_number(numbered: &str) -> Option<(usize, &str)> {
    let (number, name) = numbered.split_once(':')?;
    Some((number.parse().ok()?, name))
}

/// An expression that gives the new name of the file that `name` stands for. A call in a module with several instances
/// has several `renamings`, each an old name and a new one.
pub(super) fn renamed(name: &str, renamings: &[(&str, &str)]) -> String {
    let Some(((_, last), others)) = renamings.split_last() else { return name.into() };
    let choices =
        others.iter().map(|(old, new)| format!("({name}) == {} ? {} : ", string_literal(old), string_literal(new)));
    String::from_iter(choices) + &string_literal(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_found_and_other_strings_are_left_alone() {
        let text = "`line 1 \"/a/k.v\" 1\n// $readmemh(\"gone\", m);\nparameter F = \"x.hex\"; $readmemb (\"a, b\", m);
            $readmemh($sformatf(\"%0d)\", f(1, 2)), m); $fopen(LOG, \"w\"); $fopen(\"log\"); $fopen({F, \".txt\"}, \"r\");";
        let calls = file_calls(text);
        let found =
            Vec::from_iter(calls.iter().map(|call| (&text[call.name.clone()], call.literal.as_deref(), call.may_read)));
        let expected = [
            ("\"a, b\"", Some("a, b"), true),
            ("$sformatf(\"%0d)\", f(1, 2))", None, true),
            ("LOG", None, false),
            ("\"log\"", Some("log"), false),
            ("{F, \".txt\"}", None, true),
        ];
        assert_eq!((found, calls[0].folder.as_path()), (expected.to_vec(), Path::new("/a")));
    }
}
