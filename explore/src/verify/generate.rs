//! Drawing legal jobs, and making them simpler.

use fastrand::Rng;
use tilewright_host::Error;
use tilewright_model::{Axis, Card, Shape};
use tilewright_sim::{Header, Profile};

use super::{Case, Verification};

/// A random job spans up to this many of the design's tiles on an axis.
const MOST_TILES_ACROSS: u32 = 3;
/// More steps than this make a job slow and find nothing new, unless the user's arrays ask for them.
const MOST_STEPS: u64 = 256;
const MOST_DRAWS: usize = 1000;
/// Three whole strips would take minutes, so jobs are drawn as if a strip were no larger than this.
const STRIP_WIDTH: u32 = 96;
const STRIP_HEIGHT: u32 = 8;
/// One job in so many is drawn for the strip's whole width all the same.
const WIDE_JOB_ODDS: u8 = 8;

/// The axes, with the tiles that a job's sizes are drawn for.
fn sampled_axes(card: &Card, rng: &mut Rng) -> Vec<Axis> {
    if !card.sweeps_strips {
        return card.axes.clone();
    }
    let is_wide = rng.u8(..WIDE_JOB_ODDS) == 0;
    let sampled = |(index, axis): (usize, &Axis)| {
        let most = match index {
            0 if is_wide => axis.tile,
            0 => STRIP_WIDTH.div_ceil(card.phases(0)),
            _ if is_wide => 2,
            _ => STRIP_HEIGHT.div_ceil(card.phases(index)),
        };
        Axis { tile: axis.tile.min(most.next_multiple_of(axis.multiple)), ..axis.clone() }
    };
    card.axes.iter().enumerate().map(sampled).collect()
}

fn random_tile(axis: &Axis, extent: u32, rng: &mut Rng) -> u32 {
    let least = if axis.is_whole { extent.clamp(1, axis.tile).div_ceil(axis.multiple) } else { 1 };
    if axis.is_fixed || rng.u8(..3) == 0 {
        axis.tile
    } else {
        axis.multiple * rng.u32(least..=axis.tile / axis.multiple)
    }
}

fn random_extent(axis: &Axis, phases: u32, rng: &mut Rng) -> u32 {
    let tiles = if axis.is_whole { 1 } else { rng.u32(1..=MOST_TILES_ACROSS) };
    if rng.u8(..3) == 0 { tiles * axis.tile * phases } else { rng.u32(1..=tiles * axis.tile * phases) }
}

impl Verification {
    pub(super) fn draw(&self, card: &Card, seed: u64) -> Result<Case, Error> {
        let (mut rng, pins) = (Rng::with_seed(seed), &self.pins);
        let mut draw = || {
            let axes = sampled_axes(card, &mut rng);
            let extent = Shape::from_fn(|axis| {
                pins.extent[axis]
                    .or_else(|| Some(random_extent(axes.get(axis)?, card.phases(axis), &mut rng)))
                    .unwrap_or(1)
            });
            let tile = Shape::from_fn(|axis| {
                pins.tile[axis]
                    .or_else(|| Some(random_tile(axes.get(axis)?, extent[axis].div_ceil(card.phases(axis)), &mut rng)))
                    .unwrap_or(1)
            });
            Case {
                seed,
                extent,
                tile,
                memory: pins.memory.unwrap_or(Profile::Hostile),
                is_aligned: pins.is_aligned,
                is_first: pins.is_first,
            }
        };
        let is_quick = |case: &Case| {
            let least = self.steps(card, &Case { tile: card.tile(), ..*case });
            self.steps(card, case).is_ok_and(|steps| least.is_ok_and(|least| steps <= MOST_STEPS.max(8 * least)))
        };
        let case = (0..MOST_DRAWS).map(|_| draw()).find(is_quick).unwrap_or_else(draw);
        self.steps(card, &case).map(|_| case)
    }

    /// The steps of a case, if it is legal.
    fn steps(&self, card: &Card, case: &Case) -> Result<u64, Error> {
        let mut job = Header::job(card, &self.headers(card, case)?)?;
        (job.tile, job.params) =
            (Some(case.tile), self.param_values(card, &mut Rng::with_seed(case.seed)).into_iter().map(Some).collect());
        Ok(job.plan(card)?.tiler.count())
    }

    /// Legal cases that are a step plainer or smaller than `case`, the boldest first.
    pub(super) fn simpler_cases(&self, card: &Card, case: &Case) -> Vec<Case> {
        let mut cases = vec![
            Case { is_first: true, ..*case },
            Case { memory: Profile::Near, ..*case },
            Case { is_aligned: true, ..*case },
        ];
        for axis in 0..card.rank() {
            let with = |mut shape: Shape, size| {
                shape[axis] = size;
                shape
            };
            cases.push(Case { tile: with(case.tile, card.axes[axis].tile), ..*case });
            let (size, tile) = (case.extent[axis], case.tile[axis]);
            let narrower = [tile / 2, tile - 1].into_iter().filter(|_| tile != card.axes[axis].tile);
            cases.extend(narrower.map(|size| Case { tile: with(case.tile, size), ..*case }));
            let is_given =
                |operand: usize| self.given(operand).is_some() && card.operands[operand].own_axis(axis).is_some();
            let sizes = [1, size / 2, size.saturating_sub(tile), size - size / 8, size.saturating_sub(1)];
            let sizes = sizes.into_iter().filter(|&size| size > 0 && !(0..card.operands.len()).any(is_given));
            cases.extend(sizes.map(|size| Case { extent: with(case.extent, size), ..*case }));
        }
        cases.dedup();
        cases.retain(|simpler| {
            simpler != case
                && [simpler.tile, card.tile()].iter().all(|&tile| self.steps(card, &Case { tile, ..*simpler }).is_ok())
        });
        cases
    }
}
