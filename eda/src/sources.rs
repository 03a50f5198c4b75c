//! A user's Verilog as one text, with the data files that it reads.

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::error::At;
use crate::{EdaError, Tool, cache};

static STRING: LazyLock<Regex> = LazyLock::new(|| {
    let (marker, comments) = (r#"(?m)^`line \d+ "(?<file>.*)" \d$"#, r"//.*|/\*(?s:.*?)\*/");
    Regex::new(&format!(r#"{marker}|{comments}|(?<reads>\$readmem[hb]\s*\(\s*)?"(?<text>(?:[^"\\\n]|\\.)*)""#))
        .expect("it is valid")
});

/// Where a user's Verilog is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFiles {
    /// Verilog and SystemVerilog files.
    pub files: Vec<PathBuf>,
    /// Folders for `` `include ``, after that of the including file.
    pub includes: Vec<PathBuf>,
    /// Macros, as `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The design's folder.
    pub folder: PathBuf,
}

/// Verilog with its includes and macros expanded. It depends on no file, so a cache can compare it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources {
    text: String,
    /// The contents of each file that a string in the text names, by the name that the text now has for it.
    pub data: BTreeMap<String, String>,
}

impl SourceFiles {
    /// Where a file that a source names is looked for, after that source's own folder.
    /// Those of all sources are here, since Verilator 5.006 loses track of a file whose path has a space.
    pub fn folders(&self) -> Vec<PathBuf> {
        let of_sources = self.files.iter().map(|file| file.with_file_name("."));
        let mut folders =
            Vec::from_iter(self.includes.iter().cloned().chain([self.folder.join(".")]).chain(of_sources));
        folders.dedup();
        folders
    }

    /// Expands the files, and gathers the data files that they name. Their new names start with `prefix`.
    pub fn expand(&self, for_synthesis: bool, prefix: &str) -> Result<Sources, EdaError> {
        let mut verilator = Tool::Verilator.command()?;
        verilator
            .args(["-E", "--pp-comments", "--relative-includes", "-Wno-fatal"])
            .args(self.defines.iter().map(|define| format!("-D{define}")));
        if for_synthesis {
            verilator.args(["-DSYNTHESIS", "-UVERILATOR", "-Uverilator"]);
        }
        for folder in &self.folders() {
            verilator.arg("-y").arg(path::absolute(folder).at(folder)?);
        }
        for file in &self.files {
            verilator.arg(path::absolute(file).at(file)?);
        }
        let mut sources = Sources::default();
        sources.text = sources.adopt_data(&Tool::Verilator.run(&mut verilator)?, &self.folders(), prefix)?;
        Ok(sources)
    }
}

impl Sources {
    /// Takes in each file that a string of `text` names, and returns the text with the new names.
    /// A simulator would look for them in its own working folder, and go on with zeros.
    pub fn adopt_data(&mut self, text: &str, folders: &[PathBuf], prefix: &str) -> Result<String, EdaError> {
        let (mut source, mut adopted, mut failure) = (None::<PathBuf>, 0, None);
        let renamed = STRING.replace_all(text, |found: &Captures| {
            source = found.name("file").map(|file| file.as_str().into()).or(source.take());
            let Some(name) = found.name("text").map(|name| name.as_str()) else { return found[0].to_owned() };
            let reads = found.name("reads").map_or("", |reads| reads.as_str());
            let beside_source = source.iter().map(|source| source.with_file_name(name));
            let path = beside_source.chain(folders.iter().map(|folder| folder.join(name))).find(|path| path.is_file());
            let is_data = !reads.is_empty()
                || path
                    .as_ref()
                    .and_then(|path| path.extension())
                    .is_some_and(|kind| DATA_EXTENSIONS.iter().any(|known| kind == *known));
            if !is_data {
                return found[0].to_owned();
            }
            let path = path.unwrap_or_else(|| folders.last().cloned().unwrap_or_default().join(name));
            let new_name = format!("{prefix}_data{adopted}.mem");
            adopted += 1;
            match fs::read_to_string(&path).at(&path) {
                Ok(contents) => drop(self.data.insert(new_name.clone(), contents)),
                Err(error) => failure = Some(error),
            }
            format!("{reads}\"{new_name}\"")
        });
        failure.map_or(Ok(renamed.into_owned()), Err)
    }

    /// Adds modules that need no expanding.
    pub fn append(&mut self, verilog: &str) {
        self.text += &format!("\n`line 1 \"generated.v\" 0\n{verilog}");
    }

    /// Whether some file defines `module`.
    pub fn defines(&self, module: &str) -> bool {
        Regex::new(&format!(r"\bmodule\s+{}\b", regex::escape(module)))
            .is_ok_and(|definition| definition.is_match(&self.text))
    }

    /// The text, for any tool that runs in a folder with the data files.
    pub fn portable_text(&self) -> String {
        self.text.split_inclusive('\n').filter(|line| !line.starts_with("`line")).collect()
    }

    /// The text with the marks that let Verilator's messages name the user's files and lines.
    pub(crate) fn marked_text(&self) -> &str {
        &self.text
    }

    /// All that a result can depend on.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{}{:?}", self.text, self.data)
    }

    pub(crate) fn write_data(&self, folder: &Path) -> Result<(), EdaError> {
        self.data.iter().try_for_each(|(name, contents)| cache::write(folder, name, contents))
    }

    /// `text` with each data file's name as a path into the cache, for a model that may run in any folder.
    pub(crate) fn with_cached_data(&self, text: &str) -> Result<String, EdaError> {
        if self.data.is_empty() {
            return Ok(text.into());
        }
        let folder = cache::entry("data", &[&format!("{:?}", self.data)], |folder| self.write_data(folder))?;
        Ok(self.data.keys().fold(text.into(), |text, name| {
            text.replace(&string_literal(name), &string_literal(&folder.join(name).to_string_lossy()))
        }))
    }
}

/// A string outside `$readmem` is taken for a data file only if it names a file like this.
const DATA_EXTENSIONS: [&str; 7] = ["bin", "dat", "hex", "mem", "mif", "txt", "vmem"];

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

    #[test]
    fn data_files_are_taken_in_and_a_missing_one_is_named() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a b.hex"), "12").unwrap();
        let mut sources = Sources::default();
        let text = sources
            .adopt_data(
                "// $readmemh(\"gone\")\nparameter F = \"./a b.hex\", G = \"gone.hex\";",
                &[folder.path().into()],
                "k",
            )
            .unwrap();
        assert_eq!(text, "// $readmemh(\"gone\")\nparameter F = \"k_data0.mem\", G = \"gone.hex\";");
        assert_eq!(sources.data["k_data0.mem"], "12");
        let error = sources.adopt_data("$readmemb (\"gone.hex\", rom);", &[folder.path().into()], "k").unwrap_err();
        assert!(error.to_string().contains("gone.hex"), "{error}");
    }
}
