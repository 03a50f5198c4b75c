//! Runs a `window` kernel alone, twice, with inputs that differ in one cycle, and sees in which cycles its results differ.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use tilewright_eda::{EdaError, Instance, Library, Noise, Start, Stop};
use tilewright_model::{Card, Direction, Element, Number};

use crate::kernel::{Pin, Role};

pub(super) const MAX_LATENCY: u32 = 1024;
const SETTINGS: u32 = 6;
const TRIALS: u32 = 8;
/// These first trials of each cause watch every delay. The others watch a little past those that have been found.
const LONG_TRIALS: u32 = 2;
/// A kernel that has shown nothing by then may react to one value in 256, so it gets these many trials more.
const SHORT_TRIALS: usize = 3000;
const SHORT_HORIZON: u32 = 32;
const RESET_CYCLES: u32 = 4;

/// What differs between the two runs of a trial. Numbers are indices of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Cause {
    /// An input's window, while it is valid.
    Window(usize),
    /// What its port carries while `valid` is low.
    IdleWindow(usize),
    Position,
    /// Whether there is a window at all.
    Valid,
}

/// An output has been seen to change, `delay` cycles after `cause`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Effect {
    pub cause: Cause,
    pub output: usize,
    pub delay: u32,
}

/// All that has been seen with one setting of the job's parameters.
pub(super) type Effects = BTreeSet<Effect>;

/// All that a probe has seen.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Observed {
    /// A parameter may choose among paths of different length, so each setting is kept apart.
    pub settings: Vec<Effects>,
    /// Why it ended early. That may be the fault of its inputs, and then no job would meet it.
    pub cut_short: Option<String>,
}

pub(super) struct Probe<'a> {
    pub model: &'a Library,
    /// For each of the model's ports.
    pub roles: &'a [Role],
    pub card: &'a Card,
    pub lanes: u32,
    /// The fewest cycles from one window to the next. A kernel may count on them.
    pub period: u32,
}

/// Noise alone saturates an edge detector and passes no narrow threshold, so a trial draws its windows in one of these ways.
#[derive(Clone, Copy, VariantArray)]
enum Pattern {
    Noise,
    Small,
    Extremes,
    Flat,
    Zeros,
}

impl Pattern {
    fn scalar(self, element: Element, rng: &mut Rng) -> u64 {
        let number = |number: Number| element.encode(number).unwrap_or(0);
        match self {
            Self::Zeros => 0,
            Self::Small => number(rng.u8(..4).into()),
            _ if element.is_float() => number((f64::from(rng.i32(-512..512)) / 128.0).into()),
            Self::Extremes => 0u64.wrapping_sub(rng.bool().into()),
            Self::Noise | Self::Flat => rng.u64(..),
        }
    }

    fn window(self, element: Element, bits: u32, rng: &mut Rng) -> Vec<u8> {
        let flat = self.scalar(element, rng);
        let scalars = (0..bits / 8 / element.bytes())
            .map(|_| if matches!(self, Self::Flat) { flat } else { self.scalar(element, rng) });
        scalars.flat_map(|scalar| scalar.to_le_bytes().into_iter().take(element.bytes() as usize)).collect()
    }
}

impl Probe<'_> {
    pub fn run(&self) -> Result<Observed, EdaError> {
        let mut settings = Vec::new();
        let cut_short = match self.observe(&mut settings) {
            Ok(()) => None,
            Err(stop @ (Stop::MissingFile(_) | Stop::BadFile(_))) => return Err(stop.into()),
            // Only an initial block can stop it here. It is run again, unmuted, for its own message.
            Err(stop @ Stop::Assertion(_)) => {
                let unmuted = Start { seed: 0, noise: &|_| Noise::Zeros, is_silent: false, record: None };
                self.model.start(unmuted).cycle().ok();
                return Err(stop.into());
            }
            Err(stop) => Some(stop.to_string()),
        };
        Ok(Observed { settings, cut_short })
    }

    fn observe(&self, settings: &mut Vec<Effects>) -> Result<(), Stop> {
        let mut rng = Rng::with_seed(1);
        let inputs = self.card.operands_going(Direction::Input).map(|(input, _)| input);
        let mut causes =
            Vec::from_iter(inputs.clone().flat_map(|input| [Cause::Window(input), Cause::IdleWindow(input)]));
        causes.extend(self.roles.iter().any(|role| matches!(role, Role::Position(_))).then_some(Cause::Position));
        causes.extend(self.roles.contains(&Role::WindowValid).then_some(Cause::Valid));

        // With no parameters there is one setting, which gets the trials of all.
        let count = if self.card.params.is_empty() { 1 } else { SETTINGS };
        let all_params = Vec::from_iter((0..count).map(|setting| self.params(setting, &mut rng)));
        for params in &all_params {
            settings.push(Effects::new());
            let effects = settings.last_mut().expect("it was just added");
            for trial in 0..TRIALS * SETTINGS / count {
                for &cause in &causes {
                    let horizon = if trial < LONG_TRIALS { MAX_LATENCY } else { self.horizon(effects) };
                    self.trial(cause, params, horizon, &mut rng, effects)?;
                }
            }
        }
        if !settings.iter().flatten().any(|effect| matches!(effect.cause, Cause::Window(_))) {
            for input in inputs.cycle().take(SHORT_TRIALS) {
                self.trial(Cause::Window(input), &all_params[0], SHORT_HORIZON, &mut rng, &mut settings[0])?;
            }
        }
        Ok(())
    }

    /// The first setting has the design's defaults.
    fn params(&self, setting: u32, rng: &mut Rng) -> Vec<u64> {
        let pattern = if setting.is_multiple_of(2) { Pattern::Noise } else { Pattern::Small };
        let value = |param: &tilewright_model::Param| {
            param.default.filter(|_| setting == 0).unwrap_or_else(|| pattern.scalar(param.element, rng))
        };
        self.card.params.iter().map(value).collect()
    }

    fn horizon(&self, effects: &Effects) -> u32 {
        let first_delay = |(output, _)| {
            let own =
                effects.iter().filter(|effect| effect.output == output && matches!(effect.cause, Cause::Window(_)));
            own.map(|effect| effect.delay).min().unwrap_or(MAX_LATENCY)
        };
        let latest = self.card.operands_going(Direction::Output).map(first_delay).max().unwrap_or(0);
        (2 * latest + SHORT_HORIZON).min(MAX_LATENCY)
    }

    fn trial(
        &self,
        cause: Cause,
        params: &[u64],
        horizon: u32,
        rng: &mut Rng,
        effects: &mut Effects,
    ) -> Result<(), Stop> {
        let start = Start { seed: rng.u64(..), noise: &|_| Noise::Random, is_silent: true, record: None };
        let mut runs = [(); 2].map(|()| self.model.start(start));
        let [usual, changed] = [(); 2].map(|()| Pattern::VARIANTS[rng.usize(..Pattern::VARIANTS.len())]);
        let origin =
            Vec::from_iter((0..self.card.rank()).map(|axis| self.tile(axis) * (rng.u64(..64) >> rng.u32(..7))));
        let moment = RESET_CYCLES + self.period * rng.u32(8..72);

        for cycle in 0..=moment + horizon {
            let (slot, is_in_reset) = (cycle.saturating_sub(RESET_CYCLES), cycle < RESET_CYCLES);
            let is_idle = is_in_reset
                || !slot.is_multiple_of(self.period)
                || (cycle == moment && matches!(cause, Cause::IdleWindow(_)));
            for (index, (&role, port)) in
                self.roles.iter().zip(self.model.ports()).enumerate().filter(|(_, (_, port))| port.is_input)
            {
                let window = |input: usize, pattern: Pattern, rng: &mut Rng| {
                    pattern.window(self.card.operands[input].format.scalar(), port.bits, rng)
                };
                let level = |is_high: bool| vec![if is_high { 0xff } else { 0 }; port.bits.div_ceil(8) as usize];
                let value = match role {
                    Role::Operand(input, Pin::Window) => window(input, usual, rng),
                    Role::Position(axis) => {
                        (origin[axis] + self.position(slot / self.period, axis)).to_le_bytes().into()
                    }
                    Role::Param(param) => params[param].to_le_bytes().into(),
                    Role::WindowValid => level(!is_idle),
                    Role::Reset => level(is_in_reset),
                    Role::ResetLow => level(!is_in_reset),
                    _ => level(role == Role::High),
                };
                let other = (cycle == moment).then_some((role, cause)).and_then(|pair| match pair {
                    (Role::Operand(own, Pin::Window), Cause::Window(input) | Cause::IdleWindow(input))
                        if own == input =>
                    {
                        Some(window(input, changed, rng))
                    }
                    (Role::Position(_), Cause::Position) => {
                        Some((rng.u64(..1 << 12) >> rng.u32(..12)).to_le_bytes().into())
                    }
                    (Role::WindowValid, Cause::Valid) => Some(level(false)),
                    _ => None,
                });
                runs[0].set(index, &value);
                runs[1].set(index, other.as_ref().unwrap_or(&value));
            }
            runs.iter_mut().try_for_each(Instance::cycle)?;
            let Some(delay) = cycle.checked_sub(moment) else { continue };
            effects.extend(self.roles.iter().enumerate().filter_map(|(index, role)| match *role {
                Role::Operand(output, Pin::Result) if runs[0].get(index) != runs[1].get(index) => {
                    Some(Effect { cause, output, delay })
                }
                _ => None,
            }));
        }
        Ok(())
    }

    /// Positions go as in tiles of this size. In a whole strip, they would not reach a second row.
    fn tile(&self, axis: usize) -> u64 {
        let most = if self.card.sweeps_strips { 8 * self.lanes } else { u32::MAX };
        self.card.axes[axis].tile.min(most).into()
    }

    /// Where on `axis` the window number `window` of a sweep of the design's tile lies.
    fn position(&self, window: u32, axis: usize) -> u64 {
        let step = |axis: usize| u64::from(if axis == 0 { self.lanes } else { 1 });
        let steps = |axis: usize| self.tile(axis).div_ceil(step(axis));
        u64::from(window) / (0..axis).map(steps).product::<u64>() % steps(axis) * step(axis)
    }
}
