//! Folders that are built once for each content, and are whole or absent.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{At, read_report};
use crate::{EdaError, Tool};

/// Where builds and installed tools are kept: `TILEWRIGHT_HOME`, or `tilewright` in the user's cache folder.
pub fn home() -> PathBuf {
    let named = env::var_os("TILEWRIGHT_HOME").and_then(|home| path::absolute(home).ok());
    named.unwrap_or_else(|| dirs::cache_dir().unwrap_or_else(env::temp_dir).join("tilewright"))
}

/// The folder that `build` fills for `inputs`, which must hold all that its result depends on.
pub(crate) fn entry(
    kind: &str,
    inputs: &[&str],
    build: impl FnOnce(&Path) -> Result<(), EdaError>,
) -> Result<PathBuf, EdaError> {
    entry_in(&home().join(kind), inputs, build)
}

/// The result of `work` for `inputs`, which must hold all that it depends on. An error is not kept.
pub fn memoized<T: Serialize + DeserializeOwned>(
    kind: &str,
    inputs: &[&str],
    work: impl FnOnce() -> Result<T, EdaError>,
) -> Result<T, EdaError> {
    let folder = entry(kind, inputs, |folder| write(folder, "result.json", serde_json::json!(work()?).to_string()))?;
    read_report(Tool::Verilator, &folder.join("result.json"))
}

pub(crate) fn hash<'a>(inputs: impl IntoIterator<Item = &'a str>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for input in inputs {
        hasher.update(&(input.len() as u64).to_le_bytes()).update(input.as_bytes());
    }
    hasher.finalize()
}

fn entry_in(
    parent: &Path,
    inputs: &[&str],
    build: impl FnOnce(&Path) -> Result<(), EdaError>,
) -> Result<PathBuf, EdaError> {
    let folder = parent.join(&hash(inputs.iter().copied()).to_hex()[..32]);
    if folder.is_dir() {
        return Ok(folder);
    }

    // The lock only saves work. It is the rename that keeps an interrupted build out of the cache.
    fs::create_dir_all(parent).at(parent)?;
    let lock_path = folder.with_extension("lock");
    let lock = File::create(&lock_path).at(&lock_path)?;
    lock.lock().at(&lock_path)?;
    if !folder.is_dir() {
        // Its name is fixed, so that the next build clears away what an interrupted one has left.
        let scratch = folder.with_extension("unfinished");
        fs::remove_dir_all(&scratch).ok();
        fs::create_dir_all(&scratch).at(&scratch)?;
        build(&scratch).map_err(|error| match error {
            EdaError::Failed { tool, output } => {
                EdaError::Failed { tool, output: format!("{output}\nIts files and logs are in {}.", scratch.display()) }
            }
            error => error,
        })?;
        fs::rename(&scratch, &folder).at(&folder)?;
    }
    Ok(folder)
}

pub(crate) fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> Result<(), EdaError> {
    let path = folder.join(name);
    fs::write(&path, contents).at(&path)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn many_callers_share_one_build() {
        let (parent, builds) = (tempfile::tempdir().unwrap(), AtomicU32::new(0));
        let build = |folder: &Path| {
            builds.fetch_add(1, Ordering::Relaxed);
            write(folder, "result", "whole")
        };
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    let folder = entry_in(parent.path(), &["ab", "c"], build).unwrap();
                    assert_eq!(fs::read_to_string(folder.join("result")).unwrap(), "whole");
                });
            }
        });
        assert_eq!(builds.load(Ordering::Relaxed), 1);
        entry_in(parent.path(), &["a", "bc"], build).unwrap();
        assert_eq!(builds.load(Ordering::Relaxed), 2);
    }

    #[test]
    fn a_failed_build_leaves_nothing_behind() {
        let parent = tempfile::tempdir().unwrap();
        let fails = |folder: &Path| write(folder, "half", "").and(Err(EdaError::Missing(Tool::Yosys)));
        assert!(entry_in(parent.path(), &[], fails).is_err());
        let folder = entry_in(parent.path(), &[], |folder| write(folder, "whole", "")).unwrap();
        assert!(folder.join("whole").exists() && !folder.join("half").exists());
    }
}
