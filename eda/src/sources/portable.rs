//! Sources for a synthesizer: one text, and beside it the files that it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Sources;
use super::data_files::{Read, plain_text};
use super::file_calls::{file_calls, renamed};
use super::tokens::edited;
use crate::{EdaError, Library, Noise, Start, Stop};

/// The cycles with every input low, and then high, in which a model is watched. One of the two is a reset.
const WATCHED_CYCLES: u32 = 4;

impl Sources {
    /// The same text, with the files that it reads in [`Sources::data`] under new names that start with `prefix`.
    ///
    /// Where the text alone does not tell which files those are, `simulate` is asked for a model of the text with
    /// `models` after it. A file that only one of those opens keeps its name, which a vendor's cell will be given.
    pub fn with_data(
        &self,
        prefix: &str,
        models: &Self,
        simulate: impl FnOnce(&Self) -> Result<Library, EdaError>,
    ) -> Result<Self, EdaError> {
        let whole = self.followed_by(models);
        let mut reads = match Option::from_iter(whole.literal_reads()) {
            Some(reads) => reads,
            None => watch(&simulate(&whole)?)?,
        };
        let (calls, all_calls) = (file_calls(&self.text), file_calls(&whole.text));
        // A name that a model spells out is of a file of its own.
        reads.retain(|read| read.call < calls.len() || all_calls[read.call].literal.is_none());
        // In the order of the calls, so that the names do not depend on where the files lie.
        let mut seen = BTreeSet::new();
        let paths = Vec::from_iter(reads.iter().map(|read| &read.path).filter(|&path| seen.insert(path)));
        // Names of one length can be chosen among by `?:` with no padding.
        let digits = paths.len().saturating_sub(1).to_string().len();
        let new_names: BTreeMap<&PathBuf, String> = paths
            .iter()
            .enumerate()
            .map(|(index, &path)| (path, format!("{prefix}_data{index:0digits$}.mem")))
            .collect();

        let mut data = BTreeMap::new();
        for Read { call, name, path } in &reads {
            let kept_name = || PathBuf::from(name).file_name().unwrap_or_default().display().to_string();
            data.insert(if *call < calls.len() { new_names[path].clone() } else { kept_name() }, plain_text(path)?);
        }
        let edits = calls.iter().enumerate().map(|(number, call)| {
            let own = reads.iter().filter(|read| read.call == number);
            let renamings = Vec::from_iter(own.map(|read| (read.name.as_str(), new_names[&read.path].as_str())));
            (call.name.clone(), renamed(&self.text[call.name.clone()], &renamings))
        });
        Ok(Self {
            text: edited(&self.text, edits),
            data,
            data_paths: paths.into_iter().cloned().collect(),
            ..self.clone()
        })
    }

    /// For each call that may read a file, that file, if a plain string names it and it is there.
    pub(super) fn literal_reads(&self) -> impl Iterator<Item = Option<Read>> {
        let calls = file_calls(&self.text).into_iter().enumerate().filter(|(_, call)| call.may_read);
        calls.map(|(number, call)| {
            let name = call.literal.clone()?;
            Some(Read { call: number, path: self.search.find(&call, &name).ok()?, name })
        })
    }
}

fn watch(model: &Library) -> Result<Vec<Read>, EdaError> {
    let mut instance = model.start(Start { seed: 0, noise: &|_| Noise::Zeros, is_silent: true, record: None });
    for level in [0, 0xff] {
        for (index, port) in model.ports().iter().enumerate().filter(|(_, port)| port.is_input) {
            instance.set(index, &vec![level; port.bits.div_ceil(8) as usize]);
        }
        // Any other stop may be the fault of these inputs, and comes after the initial blocks.
        if let Err(stop @ (Stop::MissingFile(_) | Stop::BadFile(_))) =
            (0..WATCHED_CYCLES).try_for_each(|_| instance.cycle())
        {
            return Err(stop.into());
        }
    }
    Ok(model.files().reads())
}
