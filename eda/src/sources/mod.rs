//! A user's Verilog as one text, with the data files that it reads.

mod data_files;
mod definitions;
mod file_calls;
mod memory_file;
mod portable;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};

pub use data_files::DataFiles;
pub(crate) use memory_file::Memory;
pub use tokens::string_literal;

use self::data_files::SearchPath;
use self::file_calls::{file_calls, numbered};
use self::tokens::{edited, marked_file, tokens};
use crate::error::At;
use crate::lint::{self, GENERATED};
use crate::{EdaError, Tool, Warning, cache};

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
    /// The strings that the design gives as parameters. A file of such a name is not looked for beside a source first.
    pub given_names: Vec<String>,
}

/// Verilog with its includes and macros expanded, and with one definition of each module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sources {
    text: String,
    search: SearchPath,
    /// After [`Sources::with_data`], the contents of each file that the text reads, by the name that it now has for it.
    pub data: BTreeMap<String, String>,
    /// Where those came from.
    data_paths: Vec<PathBuf>,
    /// What the preprocessor said.
    pub warnings: Vec<Warning>,
}

impl SourceFiles {
    /// Where a file that a source names is looked for, after that source's own folder.
    /// Those of all sources are here, since Verilator 5.006 loses track of a file whose path has a space.
    fn folders(&self) -> Result<Vec<PathBuf>, EdaError> {
        let of_sources = self.files.iter().map(|file| file.with_file_name("."));
        let mut folders =
            Vec::from_iter(self.includes.iter().cloned().chain([self.folder.join(".")]).chain(of_sources));
        folders.dedup();
        folders.iter().map(|folder| path::absolute(folder).at(folder)).collect()
    }

    /// Expands the files as a simulator would, or as a synthesizer would.
    pub fn expand(&self, for_synthesis: bool) -> Result<Sources, EdaError> {
        let search = SearchPath { folders: self.folders()?, given_names: self.given_names.clone() };
        let mut verilator = Tool::Verilator.command()?;
        verilator
            .args(["-E", "--pp-comments", "--relative-includes", "-Wno-fatal"])
            .args(self.defines.iter().map(|define| format!("-D{define}")));
        if for_synthesis {
            verilator.args(["-DSYNTHESIS", "-UVERILATOR", "-Uverilator"]);
        }
        for folder in &search.folders {
            verilator.arg("-y").arg(folder);
        }
        for file in &self.files {
            verilator.arg(path::absolute(file).at(file)?);
        }
        let (text, log) = Tool::Verilator.run_with_stderr(&mut verilator)?;
        Ok(Sources {
            text: definitions::without_copies(&text)?,
            search,
            warnings: lint::parse(&log),
            ..Sources::default()
        })
    }
}

impl Sources {
    /// Adds modules that need no expanding.
    pub fn append(&mut self, verilog: &str) {
        self.text += &format!("\n`line 1 \"{GENERATED}\" 0\n{verilog}");
    }

    /// Both texts, with the files of both in reach.
    fn followed_by(&self, other: &Self) -> Self {
        let folders = [&self.search.folders[..], &other.search.folders].concat();
        let search = SearchPath { folders, ..self.search.clone() };
        Self { text: format!("{}\n{}", self.text, other.text), search, ..Self::default() }
    }

    /// Both texts with their data, and still one definition of each module.
    pub fn joined(&self, other: &Self) -> Result<Self, EdaError> {
        let mut both = self.followed_by(other);
        both.search.given_names.extend(other.search.given_names.iter().cloned());
        Ok(Self {
            text: definitions::without_copies(&both.text)?,
            data: self.data.clone().into_iter().chain(other.data.clone()).collect(),
            data_paths: [&self.data_paths[..], &other.data_paths].concat(),
            ..both
        })
    }

    /// The name of each module or package that it defines, and the file that does so.
    pub fn definitions(&self) -> BTreeMap<String, String> {
        let tokens = tokens(&self.text);
        definitions::definitions(&tokens).iter().map(|found| (found.name.text.into(), found.name.file.into())).collect()
    }

    /// Whether `module` declares its input `port` with a sign. Verilator's header does not tell.
    pub fn has_signed_input(&self, module: &str, port: &str) -> bool {
        let tokens = tokens(&self.text);
        definitions::definitions(&tokens).iter().any(|found| found.name.text == module && found.has_signed_input(port))
    }

    /// The files that went into it, and those that it is known to read.
    pub fn paths(&self) -> BTreeSet<PathBuf> {
        let marked = self.text.lines().filter_map(marked_file).filter(|&file| file != GENERATED).map(PathBuf::from);
        marked.chain(self.literal_reads().flatten().map(|read| read.path)).chain(self.data_paths.clone()).collect()
    }

    /// The text, for any tool that runs in a folder with the data files.
    pub fn portable_text(&self) -> String {
        self.text.split_inclusive('\n').filter(|line| !line.starts_with("`line")).collect()
    }

    /// A hash of `context`, the text and the data, which does not depend on comments, on spacing or on any path.
    pub fn hash(&self, context: &str) -> [u8; 16] {
        let words = tokens(&self.text).into_iter().map(|token| token.text);
        let data = self.data.values().flat_map(|contents| contents.split_whitespace().chain([""]));
        *cache::hash([context].into_iter().chain(words).chain(data)).as_bytes().first_chunk().expect("a hash is longer")
    }

    /// The text with the marks that let Verilator's messages name the user's files and lines.
    pub(crate) fn marked_text(&self) -> &str {
        &self.text
    }

    /// The marked text for a model, which asks [`Sources::data_files`] for each file.
    pub(crate) fn simulated_text(&self) -> String {
        let calls = file_calls(&self.text).into_iter().enumerate();
        edited(&self.text, calls.map(|(number, call)| (call.name.clone(), numbered(number, &self.text[call.name]))))
    }

    pub(crate) fn data_files(&self) -> DataFiles {
        DataFiles::new(file_calls(&self.text), self.search.clone())
    }

    /// All that a synthesizer's result can depend on.
    pub(crate) fn fingerprint(&self) -> String {
        format!("{}{:?}", self.text, self.data)
    }

    pub(crate) fn write_data(&self, folder: &Path) -> Result<(), EdaError> {
        self.data.iter().try_for_each(|(name, contents)| cache::write(folder, name, contents))
    }
}
