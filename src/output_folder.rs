//! A folder that a command fills for a design, and in which it replaces only its own unedited files.
//!
//! The hash of all that has been written is kept in the folder, in a record for each design: `NAME.written`. A file is
//! ours if any record there has its name with its present hash, since designs can share a folder and some file names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tilewright_design::Design;
use walkdir::WalkDir;

use crate::output_file::{ensure_replaceable, holds, write_all};
use crate::own_files::OwnFiles;

const RECORD_EXTENSION: &str = "written";
const RECORD_HEADING: &str = "# Tilewright replaces these files only while they have these BLAKE3 hashes.\n";

/// The hash of each file, by its name in the folder.
type Record = BTreeMap<String, String>;

pub struct OutputFolder {
    path: PathBuf,
    design_files: OwnFiles,
    record_name: String,
}

impl OutputFolder {
    /// The folder need not exist yet.
    pub fn new(path: &Path, design_path: &Path, design: &Design) -> Result<Self> {
        ensure!(!path.exists() || path.is_dir(), "{} is not a folder; name another", path.display());
        let (design_files, name) = (OwnFiles::of_design(design_path, design)?, &design.card.name);
        Ok(Self { path: path.into(), design_files, record_name: format!("{name}.{RECORD_EXTENSION}") })
    }

    /// Whether all of `files` are there already.
    pub fn holds<T: AsRef<[u8]>>(&self, files: &[(String, T)]) -> bool {
        files.iter().all(|(name, contents)| holds(&self.path.join(name), contents.as_ref()))
    }

    /// Whether nobody's work is lost if `name` is replaced: it is absent, or ours and unedited.
    pub fn is_free(&self, name: &str) -> Result<bool> {
        let path = self.path.join(name);
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
            // We make no links, so what one leads to is somebody's.
            Ok(found) if found.is_symlink() => return Ok(false),
            found => found.with_context(|| path.display().to_string())?,
        };
        if name == self.record_name {
            return Ok(read_record(&path).is_some());
        }
        let paths = fs::read_dir(Path::new(".").join(&self.path))?.flatten().map(|entry| entry.path());
        let records = paths.filter(|path| path.extension() == Some(RECORD_EXTENSION.as_ref()));
        let hashes = Vec::from_iter(records.filter_map(|path| read_record(&path)?.remove(name)));
        Ok(!hashes.is_empty() && hashes.contains(&hash(&path)?))
    }

    /// Fails unless `files` can be written, and also the files `later`, whose contents are not known yet.
    pub fn check<T: AsRef<[u8]>>(&self, files: &[(String, T)], later: &[String]) -> Result<()> {
        let known = files.iter().map(|(name, contents)| (name, holds(&self.path.join(name), contents.as_ref())));
        let mut obstacles = BTreeSet::new();
        for (name, is_there) in known.chain(later.iter().chain([&self.record_name]).map(|name| (name, false))) {
            let path = self.path.join(name);
            self.design_files.ensure_spared(&path)?;
            if !is_there && !self.is_free(name)? {
                obstacles.insert(path.display().to_string());
            } else if !is_there && path.is_file() {
                ensure_replaceable(&path)?;
            }
        }
        ensure!(
            obstacles.is_empty(),
            "this would replace what was edited, or is not on record as written by Tilewright: {}; \
            move or delete that, or name another folder with -o",
            Vec::from_iter(obstacles).join(", ")
        );
        Ok(())
    }

    /// Writes all or none of `files`, and returns their paths.
    pub fn write<T: AsRef<[u8]>>(&self, files: &[(String, T)]) -> Result<Vec<String>> {
        self.check(files, &[])?;
        let paths = write_all(&self.path, files)?;
        self.record(files.iter().map(|(name, contents)| (name.clone(), blake3::hash(contents.as_ref()).to_string())))?;
        Ok(paths)
    }

    /// Records those of `names` that a tool has written, as they are now.
    pub fn adopt(&self, names: &[String]) -> Result<()> {
        let written = names.iter().filter(|name| self.path.join(name).exists());
        let hashes = written.map(|name| Ok((name.clone(), hash(&self.path.join(name))?)));
        self.record(hashes.collect::<Result<Record>>()?)
    }

    /// Deletes the file `name`, if it is ours and unedited.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        if path.exists() && self.is_free(name)? {
            fs::remove_file(&path).with_context(|| format!("{}: cannot delete it", path.display()))?;
        }
        Ok(())
    }

    fn record(&self, hashes: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let mut record = read_record(&self.path.join(&self.record_name)).unwrap_or_default();
        record.extend(hashes);
        let text = format!("{RECORD_HEADING}{}", toml::to_string(&record)?);
        write_all(&self.path, &[(self.record_name.clone(), text)]).map(drop)
    }
}

fn read_record(path: &Path) -> Option<Record> {
    let text = path.is_file().then(|| fs::read_to_string(path))?.ok()?;
    toml::from_str(text.strip_prefix(RECORD_HEADING.trim_end())?).ok()
}

/// Of a file's contents, or of the names and contents of all the files in a folder.
fn hash(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let mut add = |entry: walkdir::Result<walkdir::DirEntry>| -> io::Result<()> {
        let entry = entry?;
        hasher.update(entry.path().strip_prefix(path).unwrap_or(path).as_os_str().as_encoded_bytes());
        if entry.file_type().is_file() {
            hasher.update_reader(File::open(entry.path())?)?;
        }
        Ok(())
    };
    WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .try_for_each(&mut add)
        .with_context(|| path.display().to_string())?;
    Ok(hasher.finalize().to_string())
}
