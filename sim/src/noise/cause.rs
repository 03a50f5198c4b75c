//! Which noise a result depends on, found by playing the log again with half of the suspects changed, and half of those.

use std::sync::Arc;

use indexmap::IndexSet;
use tilewright_eda::{Noise, VariableKind};
use tilewright_hdl::Unknown;

use super::replica::Replica;
use crate::replay::Segment;
use crate::{Build, Options};

/// A kernel's variable, or all of the engine's that mean the same.
type Suspect = (Unknown, Option<VariableKind>);

/// A clause on why a replica that starts with `noise` parts from `log`.
pub(super) fn find(build: &Build, options: &Options, noise: Noise, log: &[Arc<Segment>]) -> Option<String> {
    let suspect = |(unknown, variable): (&Option<Unknown>, &tilewright_eda::Variable)| {
        let is_own = matches!(unknown, Some(Unknown::InKernel(_))) || variable.path.is_empty();
        Some((unknown.clone()?, is_own.then_some(variable.kind)))
    };
    let of_variable = Vec::from_iter(build.unknowns.as_ref()?.iter().zip(build.model.variables()).map(suspect));
    let suspects = Vec::from_iter(IndexSet::<_>::from_iter(of_variable.iter().flatten()));
    let ranks = Vec::from_iter(
        of_variable.iter().map(|own| suspects.iter().position(|&suspect| Some(suspect) == own.as_ref())),
    );
    let agrees = |&changed: &usize| {
        let noise =
            |variable: usize| if ranks[variable].is_some_and(|rank| rank < changed) { noise } else { Noise::Random };
        let mut replica = Replica::new(build, options, u64::MAX, noise);
        log.iter().all(|segment| replica.follow(segment).is_ok())
    };
    let first_to_differ = Vec::from_iter(0..=suspects.len()).partition_point(agrees);
    Some(describe(build, suspects.get(first_to_differ.checked_sub(1)?)?))
}

fn describe(build: &Build, (unknown, kind): &Suspect) -> String {
    let (operands, short_files) = (&build.design.card.operands, build.model.files().shortfalls().join(", and "));
    match (unknown, kind) {
        (_, Some(VariableKind::UnknownInFile)) => "a memory file has x or z in a word that the kernel uses".into(),
        (_, Some(VariableKind::DivisionByZero)) => "the kernel divides by zero, and uses what that gives".into(),
        (Unknown::InKernel(path), Some(VariableKind::Unknown)) => {
            let place = if path.is_empty() { "the kernel".into() } else { format!("the kernel's `{path}`") };
            format!("{place} uses an x, or an index outside its array or vector")
        }
        (Unknown::InKernel(path), Some(VariableKind::Memory)) if short_files.is_empty() => {
            format!("the kernel reads a word of its memory `{path}` that nothing has written")
        }
        (Unknown::InKernel(path), Some(VariableKind::Memory)) => {
            format!("the kernel reads a word of its memory `{path}` that nothing has filled: {short_files}")
        }
        (Unknown::InKernel(path), _) => {
            format!(
                "the kernel uses `{path}` before anything has set it; give it a reset or an initial value, or a driver if it is a wire"
            )
        }
        (&Unknown::Unwritten(output), _) => {
            let name = &operands[output].name;
            format!(
                "the kernel leaves part of a tile of `{name}` unwritten, or reads it before its write has landed; write all of it, or give output.{name}.init"
            )
        }
        (&Unknown::OutsideTile(operand), _) => {
            let operand = &operands[operand];
            format!(
                "the kernel uses what it reads outside its tile of `{}`; is the halo or the tile smaller than it was written for?",
                operand.name
            )
        }
        (Unknown::Idle, _) => "the kernel uses what a port carries while that is not valid".into(),
    }
}

/// What it may be, where [`find`] cannot tell.
pub(super) fn guess(build: &Build) -> String {
    let usual =
        ["a register without a reset", "an output that is not written", "a read outside a tile"].map(String::from);
    format!("look for these: {}", [build.model.files().shortfalls(), usual.into()].concat().join("; "))
}
