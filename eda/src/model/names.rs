//! The names that Verilator gives things in C++.

use std::sync::LazyLock;

use regex::Regex;

static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("__SYM__|__0([0-9A-Fa-f]{2})").expect("it is valid"));

/// The Verilog name of what Verilator's C++ calls `mangled`.
pub(super) fn demangled(mangled: &str) -> String {
    let unescape = |escape: &regex::Captures| {
        escape
            .get(1)
            .and_then(|code| u8::from_str_radix(code.as_str(), 16).ok())
            .map_or(String::new(), |byte| char::from(byte).into())
    };
    let path = mangled.replace("__DOT__", ".").replace("__BRA__", "[").replace("__KET__", "]");
    ESCAPE.replace_all(&path, unescape).into_owned()
}
