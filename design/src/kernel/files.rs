//! The files that a design file's paths stand for.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Invalid;

pub(super) fn existing(key: &str, path: PathBuf) -> Result<PathBuf, Invalid> {
    if path.exists() {
        return Ok(path);
    }
    let mut missing = Invalid::new(key, format!("there is no file or folder {}", path.display()));
    missing.is_absence = true;
    Err(missing)
}

/// The files in `folder` whose names end in one of `endings`, by name.
pub(super) fn files_in(folder: &Path, endings: &[&str]) -> Result<Vec<PathBuf>, Invalid> {
    let entries = fs::read_dir(Path::new(".").join(folder))
        .map_err(|error| Invalid::new("kernel.sources", format!("{}: {error}", folder.display())))?;
    let names = entries.flatten().map(|entry| entry.file_name());
    let mut files = Vec::from_iter(
        names
            .filter(|name| endings.iter().any(|ending| name.to_string_lossy().ends_with(ending)))
            .map(|name| folder.join(name)),
    );
    files.sort();
    Ok(files)
}

/// A folder stands for the Verilog files in it.
pub(super) fn verilog_files(key: &str, paths: &Option<Vec<PathBuf>>, folder: &Path) -> Result<Vec<PathBuf>, Invalid> {
    let mut files = Vec::new();
    for path in paths.iter().flatten() {
        let path = existing(key, folder.join(path))?;
        files.extend(if path.is_dir() { files_in(&path, &[".v", ".sv"])? } else { vec![path] });
    }
    Ok(files)
}
