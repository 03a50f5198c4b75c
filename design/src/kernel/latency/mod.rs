//! The latency of a `window` kernel: measured where it can be, and otherwise held against what the kernel does.
//!
//! A probe only ever shows that a result does depend on something, and never that it does not. So a stated latency is
//! refused for a dependence that it cannot explain, or where every dependence that was found has one other delay.

mod probe;

use std::collections::BTreeSet;

use tilewright_eda::{EdaError, remembered};
use tilewright_model::Card;

use self::probe::{Cause, Effect, Effects, Observed, Probe};
use super::VerilogKernel;
use crate::error::{Invalid, in_range};

const MAX_LATENCY: u32 = 1024;
const KEY: &str = "kernel.latency";
/// The cache cannot see what a probe does, other than by its text.
const PROBE: &str = include_str!("probe.rs");

/// Returns the latency, and a warning if the kernel gives reason to doubt it.
pub(super) fn check(
    kernel: &VerilogKernel,
    card: &Card,
    lanes: u32,
    stated: Option<u32>,
) -> Result<(u32, Option<String>), Invalid> {
    stated.map(|stated| in_range(KEY, stated, 0..=MAX_LATENCY)).transpose()?;
    let group_bytes =
        card.operands.iter().filter_map(|operand| operand.format.element_bytes()).map(|bytes| bytes as u32 * lanes);
    let period = group_bytes.max().unwrap_or(1).div_ceil(card.word_bytes);
    let observed = observe(kernel, card, lanes, period).map_err(|error| Invalid::from_tool("kernel.sources", error))?;
    Evidence { card, period, observed }.judge(stated).map_err(|problem| Invalid::new(KEY, problem))
}

fn observe(kernel: &VerilogKernel, card: &Card, lanes: u32, period: u32) -> Result<Observed, EdaError> {
    // The models of AMD's cores belong to the generator, so such a kernel does not run alone.
    if !kernel.cores.is_empty() {
        return Ok(Observed { cut_short: Some("the kernel uses AMD's cores".into()), ..Observed::default() });
    }
    let roles = Vec::from_iter(kernel.wiring.wires().map(|(_, role)| role));
    let context = format!("{:?}", (&card.operands, &card.params, card.tile(), &kernel.wiring, lanes, period));
    // The sources for synthesis are what holds the memory files.
    let sources = format!("{:?}", (kernel.simulated.hash(&kernel.top), &kernel.parameters, kernel.hash(&[])));
    remembered("latencies", &[PROBE, &context, &sources], || {
        Probe { model: &kernel.alone(&kernel.simulated)?, roles: &roles, card, lanes, period }.run()
    })
}

struct Evidence<'a> {
    card: &'a Card,
    period: u32,
    observed: Observed,
}

/// The delays at which results follow valid windows.
fn delays<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> BTreeSet<u32> {
    effects.into_iter().filter(|effect| matches!(effect.cause, Cause::Window(_))).map(|effect| effect.delay).collect()
}

/// "1 cycle", or "2, 3, 4 and more cycles".
fn cycles(delays: &BTreeSet<u32>) -> String {
    let mut words = Vec::from_iter(delays.iter().take(3).map(u32::to_string));
    words.extend((delays.len() > 3).then(|| "more".into()));
    match words.split_last() {
        Some((only, [])) => format!("{only} cycle{}", if only == "1" { "" } else { "s" }),
        Some((last, others)) => format!("{} and {last} cycles", others.join(", ")),
        None => "no delay".into(),
    }
}

impl Evidence<'_> {
    fn judge(&self, stated: Option<u32>) -> Result<(u32, Option<String>), String> {
        let all = Effects::from_iter(self.observed.settings.iter().flatten().copied());
        let (found, measured) = (delays(&all), self.only_latency(&all).filter(|_| self.observed.cut_short.is_none()));
        let Some(stated) = stated else {
            let why = match found.first().map(|&first| self.contradiction(first, &all)) {
                Some(Some(contradiction)) => {
                    format!("results follow windows after {}, but {contradiction}", cycles(&found))
                }
                Some(None) => format!("results follow windows after {}", cycles(&found)),
                None => "no result was seen to follow a window".into(),
            };
            let why = self.observed.cut_short.as_ref().unwrap_or(&why);
            let missing =
                || format!("it cannot be measured, since {why}; state the cycles from a window to its result");
            return measured.map(|latency| (latency, None)).ok_or_else(missing);
        };
        if let Some(right) = measured.filter(|_| !found.contains(&stated)) {
            return Err(format!(
                "it is {stated}, but results follow windows after {}; write latency = {right}, or leave it out",
                cycles(&found)
            ));
        }

        let contradictions = self
            .observed
            .settings
            .iter()
            .filter(|effects| !effects.is_empty())
            .map(|effects| self.contradiction(stated, effects));
        let contradictions = Vec::from_iter(contradictions);
        let seen =
            if found.is_empty() { String::new() } else { format!("; results follow windows after {}", cycles(&found)) };
        let doubt = match contradictions.iter().flatten().next() {
            Some(first) if contradictions.iter().all(Option::is_some) => {
                return Err(format!("it is {stated}, but {first}{seen}"));
            }
            Some(first) => Some(format!("with some values of the parameters, {first}")),
            None => (!found.is_empty() && !found.contains(&stated))
                .then(|| "no result was seen to depend on its own window".into()),
        };
        Ok((stated, doubt.map(|doubt| format!("{KEY} is {stated}, but {doubt}{seen}"))))
    }

    /// The latency, if there is just one. A kernel may hold a result until its next window, and the first cycle counts then.
    fn only_latency(&self, effects: &Effects) -> Option<u32> {
        let found = delays(effects);
        let (first, last) = (*found.first()?, *found.last()?);
        let holds =
            last - first < self.period && !effects.iter().any(|effect| matches!(effect.cause, Cause::IdleWindow(_)));
        Some(first).filter(|_| (first == last || holds) && self.contradiction(first, effects).is_none())
    }

    /// What `latency` cannot explain.
    fn contradiction(&self, latency: u32, effects: &Effects) -> Option<String> {
        let name = |operand: usize| &self.card.operands[operand].name;
        effects.iter().find_map(|&Effect { cause, output, delay }| {
            // Otherwise the engine does not take what changed.
            if delay == latency || !delay.abs_diff(latency).is_multiple_of(self.period) {
                return None;
            }
            let after = cycles(&[delay].into());
            Some(match cause {
                Cause::Window(input) if delay < latency => {
                    format!(
                        "`{}` follows `{}` after {after}, so a result would depend on a later window",
                        name(output),
                        name(input)
                    )
                }
                Cause::Position if delay < latency => {
                    format!(
                        "`{}` follows the position after {after}; delay the position along with its window",
                        name(output)
                    )
                }
                Cause::Valid if delay < latency => {
                    format!(
                        "`{}` follows `valid` after {after}; the pipeline must go on while `valid` is low",
                        name(output)
                    )
                }
                Cause::IdleWindow(input)
                    if !effects.contains(&Effect { cause: Cause::Window(input), output, delay: latency }) =>
                {
                    format!(
                        "`{}` takes `{}` from {after} before, whether or not that was a window, and not from its own",
                        name(output),
                        name(input)
                    )
                }
                _ => return None,
            })
        })
    }
}
