//! Away from its borders the steps of a job repeat, so most of those of a large job can be skipped.

use tilewright_model::{Card, MAX_RANK, Plan};

use super::engine::Engine;
use super::prediction::Prediction;
use super::step::Step;

/// Enough words for the engine to settle, and to show its pace.
const SAMPLE_WORDS: u64 = 1 << 13;
/// Buffers rotate in twos and threes, and a tile feels those before it.
const LEAST_SAMPLE_STEPS: u64 = 6;
/// Steps that take seconds to walk. Only an enormous job of four or five axes has more.
const MOST_STEPS: u64 = 1 << 21;

/// One loop of the nest.
struct Loop {
    axis: usize,
    tiles: u32,
    /// The tiles at each end that a border can reach.
    margin: u32,
    /// Tiles that are this far apart lie alike in their bus words.
    sample: u32,
    /// The shortest sample that shows the pace, however its tiles lie.
    least_sample: u32,
}

impl Loop {
    /// How many samples' worth of tiles are skipped.
    fn repeats(&self) -> u32 {
        self.tiles.saturating_sub(2 * (self.margin + self.sample)) / self.sample
    }

    fn walked_tiles(&self) -> u64 {
        (self.tiles - self.repeats() * self.sample).into()
    }
}

/// Gives `engine` the steps that matter, and rewalk_over what the others add.
pub(super) fn walk<'a>(card: &Card, plan: &'a Plan, engine: &mut Engine<'a>) -> Prediction {
    let (mut loops, mut inner_steps) = (Vec::new(), 1u64);
    let step_words = card.operands.iter().zip(&plan.placements).map(|(operand, placement)| {
        card.buffer_layout(placement.halo.around(operand.scaled(plan.tile)), placement.touched.layout.element_bytes())
            .words
    });
    let sample_steps = SAMPLE_WORDS.div_ceil(step_words.max().unwrap_or(1)).max(LEAST_SAMPLE_STEPS);
    for axis in plan.order.axes().take(card.rank()) {
        let (mut margin, mut period) = (1, 1);
        for (operand, placement) in card.operands.iter().zip(&plan.placements) {
            let Some(own) = operand.own_axis(axis) else { continue };
            let size = operand.scaled(plan.tile)[own];
            let stride = u64::from(size).wrapping_mul(placement.touched.layout.pitch_bytes[own]);
            period = period.max(card.word_bytes >> stride.trailing_zeros().min(card.word_bytes.ilog2()));
            margin = margin.max(1 + placement.halo.total(own).div_ceil(size));
        }
        let (tiles, sample) = (plan.tiler.grid()[axis], sample_steps.div_ceil(inner_steps) as u32);
        loops.push(Loop { axis, tiles, margin, sample: sample.next_multiple_of(period), least_sample: sample });
        inner_steps = inner_steps.saturating_mul(tiles.into());
    }
    // The outermost axes give up their alignment first, since it matters least to the tiles inside them.
    for outer in (0..loops.len()).rev() {
        if loops.iter().map(Loop::walked_tiles).fold(1, u64::saturating_mul) > MOST_STEPS {
            loops[outer].sample = loops[outer].least_sample;
        }
    }
    let mut walk = Walk { engine, step: Step { plan, index: [0; MAX_RANK] }, skipped: Prediction::default() };
    walk.nest(&loops);
    walk.skipped
}

struct Walk<'a, 'b> {
    engine: &'a mut Engine<'b>,
    step: Step<'b>,
    skipped: Prediction,
}

impl Walk<'_, '_> {
    fn nest(&mut self, loops: &[Loop]) {
        let Some((outer @ &Loop { axis, tiles, margin, sample, .. }, inner)) = loops.split_last() else {
            return self.engine.take(&self.step);
        };
        let walk_over = |walk: &mut Self, from: u32, to: u32| {
            for index in from..to {
                walk.step.index[axis] = index;
                walk.nest(inner);
            }
            walk.engine.so_far().plus(walk.skipped, 1)
        };
        let (settled, sampled) = (margin + sample, margin + 2 * sample);
        let repeats = outer.repeats();
        if repeats == 0 {
            walk_over(self, 0, tiles);
            return;
        }
        let (before, after) = (walk_over(self, 0, settled), walk_over(self, settled, sampled));
        self.skipped = self.skipped.plus(after.zip(before, u64::saturating_sub), repeats.into());
        walk_over(self, sampled + repeats * sample, tiles);
    }
}
