//! Names from a design file become Verilog identifiers and file names, so only plain ones pass.

use std::fmt::Display;

pub use tilewright_rtl::is_keyword as is_verilog_keyword;

use crate::error::Invalid;

const MAX_NAME_BYTES: usize = 100;

pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

pub(crate) fn check(key: impl Display, name: &str) -> Result<(), Invalid> {
    if is_plain(name) && name.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    Err(Invalid::new(
        key,
        format!("{name:?} is not a name: use a letter, then letters, digits and underscores, {MAX_NAME_BYTES} at most"),
    ))
}

/// A module's name stands alone in the Verilog, with nothing added to it.
pub(crate) fn check_module(key: &str, name: &str) -> Result<(), Invalid> {
    check(key, name)?;
    if is_verilog_keyword(name) {
        return Err(Invalid::new(
            key,
            format!("{name:?} is a Verilog keyword, so it cannot name a module; try \"{name}_engine\""),
        ));
    }
    Ok(())
}
