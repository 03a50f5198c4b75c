//! Files that appear whole or not at all.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A file beside its destination, which it replaces on [`OutputFile::commit`] and leaves alone otherwise.
pub struct OutputFile {
    pub draft: NamedTempFile,
    destination: PathBuf,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self> {
        // A link is written through, as by any other program.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        ensure!(
            !destination.exists() || destination.is_file(),
            "{}: it is not a file, so it cannot be replaced",
            path.display()
        );
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "{}: there is no folder {}", path.display(), folder.display());
        // Not the private mode of a temporary file: the user's umask decides.
        let draft = tempfile::Builder::new().prefix(".tilewright").make_in(folder, |path| fs::File::create_new(path));
        Ok(Self { draft: draft.with_context(|| format!("{}: cannot write there", path.display()))?, destination })
    }

    pub fn filled(mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let mut writer = BufWriter::new(self.draft.as_file_mut());
        write(&mut writer)
            .and_then(|()| Ok(writer.flush()?))
            .with_context(|| self.destination.display().to_string())?;
        drop(writer);
        Ok(self)
    }

    pub fn commit(self) -> Result<()> {
        let failed = || format!("{}: cannot write it", self.destination.display());
        if let Ok(old) = fs::metadata(&self.destination) {
            self.draft.as_file().set_permissions(old.permissions()).with_context(failed)?;
        }
        self.draft.persist(&self.destination).map(drop).map_err(|error| error.error).with_context(failed)
    }
}

/// Writes files under their names in `folder`, all or none, and returns their paths.
pub fn write_all<T: AsRef<[u8]>>(folder: &Path, files: &[(String, T)]) -> Result<Vec<String>> {
    let draft = |(name, contents): &(String, T)| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .with_context(|| format!("{}: cannot make the folder", folder.display()))?;
        OutputFile::create(&path)?.filled(|writer| Ok(writer.write_all(contents.as_ref())?))
    };
    files.iter().map(draft).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(OutputFile::commit)?;
    Ok(files.iter().map(|(name, _)| folder.join(name).display().to_string()).collect())
}
