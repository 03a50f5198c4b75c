//! Finds the files that a simulation asks for, and remembers which they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, iter};

use super::file_calls::{FileCall, split_number};
use super::memory_file::{Memory, Shortfall};
use crate::error::At;
use crate::{EdaError, cache};

/// Where a file that a source names is looked for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SearchPath {
    /// After the folder of that source.
    pub folders: Vec<PathBuf>,
    /// Names that the design file gives. They are not looked for beside the source first.
    pub given_names: Vec<String>,
}

/// The files that the instances of one model read. Each is read from its place once, so that all see the same.
#[derive(Debug)]
pub struct DataFiles {
    calls: Vec<FileCall>,
    search: SearchPath,
    opened: Mutex<BTreeMap<Request, Opened>>,
    told: Mutex<BTreeSet<String>>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    /// The number of the call.
    call: usize,
    name: String,
    /// What it fills, unless it is `$fopen`.
    memory: Option<Memory>,
}

#[derive(Clone, Debug)]
struct Opened {
    path: PathBuf,
    /// What the model is given: for a memory, a copy in plain text.
    copy: PathBuf,
    shortfall: Option<Shortfall>,
}

/// A file that a call has read.
pub(super) struct Read {
    pub call: usize,
    pub name: String,
    pub path: PathBuf,
}

impl SearchPath {
    pub fn find(&self, call: &FileCall, name: &str) -> Result<PathBuf, EdaError> {
        let beside_source = iter::once(&call.folder).filter(|_| !self.given_names.iter().any(|given| given == name));
        let found = beside_source.chain(&self.folders).map(|folder| folder.join(name)).find(|path| path.is_file());
        found.ok_or_else(|| EdaError::MissingFile(name.into()))
    }
}

/// Editors on Windows add a byte order mark, and PowerShell writes UTF-16. Verilator 5.006 needs the last line's end.
pub(super) fn plain_text(path: &Path) -> Result<String, EdaError> {
    let text = encoding_rs::UTF_8.decode(&fs::read(path).at(path)?).0.into_owned();
    Ok(text.lines().flat_map(|line| [line, "\n"]).collect())
}

impl DataFiles {
    pub(super) fn new(calls: Vec<FileCall>, search: SearchPath) -> Self {
        Self { calls, search, opened: Mutex::default(), told: Mutex::default() }
    }

    fn opened(&self) -> MutexGuard<'_, BTreeMap<Request, Opened>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The path that a model is to open for `numbered`, which is a name after the number of its call.
    pub(crate) fn open(&self, numbered: &str, memory: Option<&Memory>) -> Result<PathBuf, EdaError> {
        // Only the user's sources are numbered, and a netlist that stands in for them may read files too.
        let Some((call, name)) = split_number(numbered).filter(|(call, _)| *call < self.calls.len()) else {
            return Ok(numbered.into());
        };
        let (key, mut opened) = (Request { call, name: name.into(), memory: memory.copied() }, self.opened());
        if let Some(known) = opened.get(&key) {
            return Ok(known.copy.clone());
        }
        let file = match (self.search.find(&self.calls[call], name), memory) {
            (Ok(path), Some(memory)) => Self::for_memory(path, memory)?,
            (Ok(path), None) => Opened { copy: path.clone(), path, shortfall: None },
            (Err(missing), Some(_)) => return Err(missing),
            // $fopen may well be asked for a file that is not there, and answers 0.
            (Err(_), None) => return Ok(PathBuf::new()),
        };
        Ok(opened.entry(key).or_insert(file).copy.clone())
    }

    fn for_memory(path: PathBuf, memory: &Memory) -> Result<Opened, EdaError> {
        let text = plain_text(&path)?;
        let shortfall = match memory.check(&text) {
            Ok(shortfall) => shortfall,
            Err((line, problem)) => return Err(EdaError::MemoryFile { path, line, problem }),
        };
        let folder = cache::entry("data", &[&text], |folder| cache::write(folder, "words.mem", &text))?;
        Ok(Opened { path, copy: folder.join("words.mem"), shortfall })
    }

    /// A clause for each file that has left part of its memory unfilled.
    pub fn shortfalls(&self) -> Vec<String> {
        let describe = |file: &Opened| {
            let Shortfall { given, words } = file.shortfall?;
            Some(format!("{} has {given} words for a memory of {words}", file.path.display()))
        };
        let mut clauses = Vec::from_iter(self.opened().values().filter_map(describe));
        clauses.dedup();
        clauses
    }

    /// Those of [`DataFiles::shortfalls`] that no call before has returned.
    pub fn new_shortfalls(&self) -> Vec<String> {
        let (all, mut told) = (self.shortfalls(), self.told.lock().unwrap_or_else(PoisonError::into_inner));
        all.into_iter().filter(|shortfall| told.insert(shortfall.clone())).collect()
    }

    pub(super) fn reads(&self) -> Vec<Read> {
        let read = |(Request { call, name, .. }, file): (&Request, &Opened)| Read {
            call: *call,
            name: name.clone(),
            path: file.path.clone(),
        };
        let mut reads = Vec::from_iter(self.opened().iter().map(read));
        reads.dedup_by(|one, other| (one.call, &one.name) == (other.call, &other.name));
        reads
    }
}
