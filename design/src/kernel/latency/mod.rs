//! The latency of a `window` kernel: measured where it can be, and otherwise held against what the kernel does.
//!
//! A probe only ever shows that a result does depend on something, and never that it does not. So a stated latency is
//! refused for a dependence that it cannot explain, or where every dependence that was found has one other delay.

mod probe;

use std::collections::BTreeSet;

use tilewright_eda::{EdaError, memoized};
use tilewright_model::Card;

use self::probe::{Cause, Effect, Effects, MAX_LATENCY, Observed, Probe};
use super::VerilogKernel;
use crate::error::{Invalid, in_range};

const KEY: &str = "kernel.latency";
/// The cache cannot see what a probe does, other than by its text.
const PROBE: &str = include_str!("probe.rs");

/// Returns the latency, and a warning if the kernel seems to contradict it.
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
    let evidence = Evidence { card, period, all: observed.settings.iter().flatten().copied().collect(), observed };
    let result = match stated {
        None => evidence.measure().map(|latency| (latency, None)),
        Some(stated) => evidence.confirm(stated).map(|warning| (stated, warning)),
    };
    result.map_err(|problem| Invalid::new(KEY, problem))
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
    memoized("latencies", &[PROBE, &context, &sources], || {
        Probe { model: &kernel.alone(&kernel.simulated)?, roles: &roles, card, lanes, period }.run()
    })
}

struct Evidence<'a> {
    card: &'a Card,
    period: u32,
    observed: Observed,
    /// The effects of all settings together.
    all: Effects,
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
    /// The delays at which results follow valid windows.
    fn delays(&self) -> BTreeSet<u32> {
        self.all.iter().filter(|effect| matches!(effect.cause, Cause::Window(_))).map(|effect| effect.delay).collect()
    }

    /// What has been seen, as a clause.
    fn finding(&self) -> String {
        match self.delays() {
            delays if delays.is_empty() => "no result was seen to follow a window".into(),
            delays => format!("results follow windows after {}", cycles(&delays)),
        }
    }

    fn measure(&self) -> Result<u32, String> {
        let unknown =
            |why: String| format!("it cannot be measured, since {why}; state the cycles from a window to its result");
        if let Some(why) = &self.observed.cut_short {
            return Err(unknown(why.clone()));
        }
        let delays = self.delays();
        let (&first, &last) = delays.first().zip(delays.last()).ok_or_else(|| unknown(self.finding()))?;
        if let Some(contradiction) = self.contradiction(first, &self.all) {
            return Err(unknown(format!("{}, but {contradiction}", self.finding())));
        }
        // A kernel may hold a result until its next window. That is still one result, and its first cycle counts.
        let ignores_idle_cycles = !self.all.iter().any(|effect| matches!(effect.cause, Cause::IdleWindow(_)));
        let is_held = last - first < self.period && ignores_idle_cycles;
        if first == last || is_held { Ok(first) } else { Err(unknown(self.finding())) }
    }

    /// Returns a warning if the kernel seems to contradict `stated`, short of a proof.
    fn confirm(&self, stated: u32) -> Result<Option<String>, String> {
        let (delays, finding) = (self.delays(), self.finding());
        if let Some(right) = self.measure().ok().filter(|_| !delays.contains(&stated)) {
            return Err(format!("it is {stated}, but {finding}; write latency = {right}, or leave it out"));
        }
        let settings = self.observed.settings.iter().filter(|effects| !effects.is_empty());
        let contradictions = Vec::from_iter(settings.map(|effects| self.contradiction(stated, effects)));
        let warning = match contradictions.iter().flatten().next() {
            Some(first) if contradictions.iter().all(Option::is_some) => {
                return Err(format!("it is {stated}, but {first}; {finding}"));
            }
            Some(first) => format!("with some values of the parameters, {first}"),
            None if delays.is_empty() || delays.contains(&stated) => return Ok(None),
            None => "no result was seen to depend on its own window".into(),
        };
        Ok(Some(format!("{KEY} is {stated}, but {warning}; {finding}")))
    }

    /// What `latency` cannot explain.
    fn contradiction(&self, latency: u32, effects: &Effects) -> Option<String> {
        // The engine takes a result `latency` cycles after each window, and nothing in between.
        let reaches_another_result =
            |effect: &&Effect| effect.delay != latency && effect.delay.abs_diff(latency).is_multiple_of(self.period);
        effects.iter().filter(reaches_another_result).find_map(|&Effect { cause, output, delay }| {
            let name = |operand: usize| &self.card.operands[operand].name;
            let (is_later, after) = (delay < latency, cycles(&[delay].into()));
            let follows_own = |input| effects.contains(&Effect { cause: Cause::Window(input), output, delay: latency });
            let predicate = match cause {
                Cause::Window(input) if is_later => {
                    format!("follows `{}` after {after}, so a result would depend on a later window", name(input))
                }
                Cause::Position if is_later => {
                    format!("follows the position after {after}; delay the position along with its window")
                }
                Cause::Valid if is_later => {
                    format!("follows `valid` after {after}; the pipeline must go on while `valid` is low")
                }
                Cause::IdleWindow(input) if !follows_own(input) => {
                    format!(
                        "takes `{}` from {after} before, whether or not that was a window, and not its own",
                        name(input)
                    )
                }
                _ => return None,
            };
            Some(format!("`{}` {predicate}", name(output)))
        })
    }
}
