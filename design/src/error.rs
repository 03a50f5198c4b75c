//! Messages that name the file, the key and the value at fault.

use std::fmt::Display;
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tilewright_eda::EdaError;

/// Why a design cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum DesignError {
    #[error("{}: cannot read the design file: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {problem}", path.display())]
    Malformed { path: PathBuf, line: usize, problem: String },
    #[error("{}: {key}: {problem}", path.display())]
    Invalid { path: PathBuf, key: String, problem: String },
}

/// A key with a value that is well formed but wrong.
pub(crate) struct Invalid {
    key: String,
    pub problem: String,
    /// A source or a tool is not on this machine, so the design itself may be sound.
    pub is_absence: bool,
}

impl Invalid {
    pub fn new(key: impl Display, problem: impl Display) -> Self {
        Self { key: key.to_string(), problem: problem.to_string(), is_absence: false }
    }

    pub fn from_tool(key: &str, error: EdaError) -> Self {
        Self { is_absence: error.is_absence(), ..Self::new(key, error) }
    }

    /// The same, if it is about a key of `[kernel]`, for that key in the table `table`.
    pub fn moved_to(self, table: &str) -> Self {
        let [key, problem] = [self.key, self.problem].map(|text| moved(&text, table));
        Self { key, problem, ..self }
    }

    pub fn in_file(self, path: &Path) -> DesignError {
        DesignError::Invalid { path: path.into(), key: self.key, problem: self.problem }
    }
}

/// `text`, with each key of `[kernel]` that it names as one of `table`.
pub(crate) fn moved(text: &str, table: &str) -> String {
    let keys = regex::Regex::new(
        r"(^|\s)kernel\.(latency|top|sources|simulation_sources|crate|includes|defines|parameters|reset_each_job)",
    );
    keys.expect("the pattern is valid").replace_all(text, format!("${{1}}{table}.$2")).into()
}

/// Reads the TOML `text` of the file at `path`, with errors that name the line and the key.
pub fn deserialize<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, DesignError> {
    let malformed = |error: &toml::de::Error, key: Option<String>| {
        let start = error.span().map_or(0, |span| span.start);
        let line = text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        let problem = match key {
            Some(key) if key == "." => with_nearest(error.message()),
            Some(key) => format!("{key}: {}", with_nearest(error.message())),
            None => format!(
                "{} in `{:.80}`",
                error.message(),
                text.lines().nth(line).unwrap_or_default().trim().replace(char::is_control, " ")
            ),
        };
        DesignError::Malformed { path: path.into(), line: line + 1, problem }
    };
    let deserializer = toml::Deserializer::parse(text).map_err(|error| malformed(&error, None))?;
    serde_path_to_error::deserialize(deserializer)
        .map_err(|error| malformed(error.inner(), Some(error.path().to_string())))
}

/// serde quotes an unknown key or word, and then the valid ones. This adds the nearest of them.
fn with_nearest(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2).filter(|_| message.starts_with("unknown "));
    let given = quoted.next().unwrap_or_default().to_lowercase();
    let nearest = quoted.max_by(|a, b| strsim::jaro_winkler(&given, a).total_cmp(&strsim::jaro_winkler(&given, b)));
    nearest.map_or(message.into(), |nearest| format!("{message}; the nearest is `{nearest}`"))
}

pub(crate) fn in_range(key: impl Display, value: u32, range: RangeInclusive<u32>) -> Result<u32, Invalid> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Invalid::new(key, format!("{value} is not between {} and {}", range.start(), range.end())))
}

pub(crate) fn power_of_two(key: &str, value: u32, range: RangeInclusive<u32>) -> Result<u32, Invalid> {
    if value.is_power_of_two() && range.contains(&value) {
        return Ok(value);
    }
    Err(Invalid::new(key, format!("{value} is not a power of two from {} to {}", range.start(), range.end())))
}

/// `names` as "a, b, c".
pub(crate) fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(names).join(", ")
}
