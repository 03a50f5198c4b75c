//! The forms of argument that several commands share.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use tilewright_design::{Design, ExpectedCard};
use tilewright_model::{KernelKind, Scheme};
use tilewright_sim::{Options, Profile, Recording};

use crate::output_file::OutputFile;
use crate::progress;

/// `NAME=VALUE`.
#[derive(Clone, Debug)]
pub struct Named<T> {
    pub name: String,
    pub value: T,
}

impl<T: FromStr<Err: Display>> FromStr for Named<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
        Ok(Self {
            name: name.trim().into(),
            value: value.trim().parse().map_err(|error| format!("{value:?}: {error}"))?,
        })
    }
}

/// A design file, and what the command line changes in it.
#[derive(clap::Args)]
pub struct DesignArguments {
    /// The design file
    pub design: PathBuf,
    /// Use this scheme, and not the file's: duplex, simplex or double
    #[arg(long)]
    pub scheme: Option<Scheme>,
}

impl DesignArguments {
    pub fn load(&self) -> Result<Design> {
        with_scheme(load(&self.design)?, self.scheme)
    }

    /// A design that can do a job with no program of the user's.
    pub fn load_with_kernel(&self) -> Result<Design> {
        self.with_kernel(self.load()?)
    }

    /// What a card must hold to do the design's jobs.
    pub fn load_expected_card(&self) -> Result<ExpectedCard> {
        let mut expected = ExpectedCard::load(&self.design, self.scheme)?;
        expected.design.warnings().iter().for_each(|warning| progress::warn(warning));
        expected.design = self.with_kernel(expected.design)?;
        Ok(expected)
    }

    fn with_kernel(&self, design: Design) -> Result<Design> {
        ensure!(
            design.card.kernel != KernelKind::Host,
            "{}: its kernel is your own program, which drives it through tilewright-host",
            self.design.display()
        );
        Ok(design)
    }
}

/// How to simulate.
#[derive(clap::Args)]
pub struct SimArguments {
    /// The seed of all that is random
    #[arg(long, default_value_t = Options::default().seed)]
    seed: u64,
    /// Write every signal to this VCD file
    #[arg(long, value_name = "FILE")]
    pub wave: Option<PathBuf>,
    /// Call it a hang when the bus has been idle for this many cycles
    #[arg(long, value_name = "N", default_value_t = Options::default().hang_cycles)]
    hang_cycles: u64,
    /// Simulate once only, so that a result that depends on an unset register or word goes unnoticed
    #[arg(long)]
    no_noise_check: bool,
}

impl SimArguments {
    /// Also returns the waveform's file, to commit once the simulator has been dropped.
    pub fn options(&self, memory: Profile) -> Result<(Options, Option<OutputFile>)> {
        let file = self.wave.as_deref().map(OutputFile::create).transpose()?;
        let (record, checks_noise) =
            (file.as_ref().map(|file| (Recording::Wave, file.draft_path())), !self.no_noise_check);
        Ok((Options { seed: self.seed, record, hang_cycles: self.hang_cycles, checks_noise, ..options(memory) }, file))
    }
}

/// Loads a design, and shows its warnings.
pub fn load(path: &Path) -> Result<Design> {
    let design = Design::load(path)?;
    design.warnings().iter().for_each(|warning| progress::warn(warning));
    Ok(design)
}

/// How every command simulates.
pub fn options(memory: Profile) -> Options {
    Options { memory, on_build: progress::announce_build, on_warning: progress::warn, ..Options::default() }
}

pub fn with_scheme(design: Design, scheme: Option<Scheme>) -> Result<Design> {
    Ok(match scheme {
        Some(scheme) => design.with_scheme(scheme)?,
        None => design,
    })
}

/// The value that `given` has for each of `names`. Any other name, or one given twice, is an error of `flag`.
pub fn by_name<'a, T>(flag: &str, given: &'a [Named<T>], names: &[&str]) -> Result<Vec<Option<&'a T>>> {
    let mut values = vec![None; names.len()];
    for Named { name, value } in given {
        let known = || if names.is_empty() { "none".into() } else { names.join(", ") };
        let index = names
            .iter()
            .position(|known| known == name)
            .with_context(|| format!("{flag} {name}: the design has no such name; it has {}", known()))?;
        ensure!(values[index].replace(value).is_none(), "{flag} {name} is given twice");
    }
    Ok(values)
}
