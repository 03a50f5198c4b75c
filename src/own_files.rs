//! The files that belong to a design or to a job, which nothing that a command writes may replace.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tilewright_design::Design;

use crate::arguments::Named;
use crate::output_file::destination;

/// Each file with all links resolved, so that no other name gets round it, and what it is, in words.
pub struct OwnFiles(Vec<(PathBuf, String)>);

/// All that the design in the file `path` is read from.
fn design_files(path: &Path, design: &Design) -> Vec<PathBuf> {
    let sources = design.kernel.modules().flat_map(|kernel| kernel.paths());
    let formulas = design.kernel.formulas().and_then(|kernel| kernel.file.clone());
    [path.into()].into_iter().chain(sources).chain(formulas).collect()
}

impl OwnFiles {
    pub fn of_design(path: &Path, design: &Design) -> Result<Self> {
        let own = |file: PathBuf| Ok((destination(&file)?, format!("the design's own {}", file.display())));
        design_files(path, design).into_iter().map(own).collect::<Result<_>>().map(Self)
    }

    /// Fails if a write to `path` would replace one of them.
    pub fn ensure_spared(&self, path: &Path) -> Result<()> {
        let destination = destination(path)?;
        match self.0.iter().find(|(own, _)| *own == destination) {
            Some((_, role)) => bail!("{} would replace {role}; write elsewhere", path.display()),
            None => Ok(()),
        }
    }

    /// Adds the files that `flag` gives to be read.
    pub fn reading(mut self, flag: &str, files: &[Named<PathBuf>]) -> Result<Self> {
        for Named { name, value } in files {
            self.0.push((destination(value)?, format!("the file of {flag} {name}={}", value.display())));
        }
        Ok(self)
    }

    /// Adds the file, if any, that `flag` gives to be written. It must be none of the others.
    pub fn writing(mut self, flag: &str, path: Option<&Path>) -> Result<Self> {
        if let Some(path) = path {
            self.ensure_spared(path)?;
            self.0.push((destination(path)?, format!("the file of {flag} {}", path.display())));
        }
        Ok(self)
    }
}
