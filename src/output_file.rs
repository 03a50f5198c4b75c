//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;

/// A draft that replaces its destination on [`OutputFile::commit`]. Until then it has no name, where the file system
/// allows that, so a kill leaves nothing behind.
pub struct OutputFile {
    draft: AtomicWriteFile,
    path: PathBuf,
}

/// The file that a write to `path` reaches, whether or not it exists yet.
pub fn destination(path: &Path) -> Result<PathBuf> {
    soft_canonicalize::soft_canonicalize(path).with_context(|| path.display().to_string())
}

/// A rename would replace a file that an ordinary write could not, so that is asked first.
pub fn ensure_replaceable(path: &Path) -> Result<()> {
    let Ok(old) = fs::metadata(path) else { return Ok(()) };
    ensure!(old.is_file(), "{}: it is not a file, so it cannot be replaced", path.display());
    let is_denied =
        File::options().write(true).open(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
    ensure!(
        !is_denied && !old.permissions().readonly(),
        "{}: it is read-only; make it writable, or write elsewhere",
        path.display()
    );
    Ok(())
}

impl OutputFile {
    /// A link is written through, as by any other program.
    pub fn create(path: &Path) -> Result<Self> {
        ensure_replaceable(path)?;
        let destination = destination(path)?;
        ensure_replaceable(&destination)?;
        let folder = destination.parent().unwrap_or(&destination);
        ensure!(folder.is_dir(), "{}: there is no folder {}", path.display(), folder.display());
        let draft = AtomicWriteFile::open(&destination);
        Ok(Self { draft: draft.with_context(|| format!("{}: cannot write there", path.display()))?, path: path.into() })
    }

    /// A path at which other code in this process can open the draft.
    pub fn draft_path(&self) -> PathBuf {
        format!("/dev/fd/{}", self.draft.as_raw_fd()).into()
    }

    pub fn filled(mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut writer = BufWriter::new(&mut self.draft);
        write(&mut writer).and_then(|()| Ok(writer.flush()?)).with_context(|| self.path.display().to_string())?;
        drop(writer);
        Ok(self)
    }

    pub fn commit(self) -> Result<()> {
        self.draft.commit().with_context(|| format!("{}: cannot write it", self.path.display()))
    }
}

/// Whether the file at `path` holds exactly `contents`.
pub fn holds(path: &Path, contents: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == contents.len() as u64)
        && fs::read(path).is_ok_and(|found| found == contents)
}

/// Writes files under their names in `folder`, all or none, and returns their paths. One that is there already is left.
pub fn write_all<T: AsRef<[u8]>>(folder: &Path, files: &[(String, T)]) -> Result<Vec<String>> {
    let draft = |(name, contents): &(String, T)| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .with_context(|| format!("{}: cannot make the folder", folder.display()))?;
        OutputFile::create(&path)?.filled(|writer| Ok(writer.write_all(contents.as_ref())?))
    };
    let changed = files.iter().filter(|(name, contents)| !holds(&folder.join(name), contents.as_ref()));
    changed.map(draft).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(OutputFile::commit)?;
    Ok(files.iter().map(|(name, _)| folder.join(name).display().to_string()).collect())
}
