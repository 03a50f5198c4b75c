//! Away from its borders the steps of a job repeat, so most of those of a large job can be skipped. Those of a sample
//! then count for the skipped ones too.

use tilewright_model::{MAX_RANK, Placement, Shape};

use super::memory::Memory;
use super::setup::Setup;
use super::step::Step;

/// Enough words for an engine without block buffers to settle, and to show its pace.
const SAMPLE_WORDS: u64 = 1 << 13;
/// Where reads and writes share a bus, the kernel goes in spurts as long as a block buffer. A sample has this many.
const SAMPLE_SPURTS: u64 = 12;
/// Buffers rotate in twos and threes, and a tile feels those before it.
const LEAST_SAMPLE_STEPS: u64 = 6;
/// Steps that take seconds to walk. Only an enormous job of four or five axes has more.
const MOST_STEPS: u64 = 1 << 21;

/// One loop of the nest: over tiles, or over the slices of a strip.
struct Loop {
    axis: usize,
    is_in_strip: bool,
    /// Its iterations in the first step.
    count: u32,
    /// The iterations at each end that a border can reach.
    margin: u32,
    /// Those that fill the buffers. Reads run as far ahead of the kernel.
    settling: u32,
    /// Iterations that are this far apart lie alike in their bus words and their blocks.
    sample: u32,
    /// The shortest sample that shows the pace, however its tiles lie in their words.
    least_sample: u32,
}

impl Loop {
    fn first_sampled(&self) -> u32 {
        self.margin + self.settling
    }

    /// How many samples' worth of `count` iterations are skipped.
    fn repeats(&self, count: u32) -> u32 {
        let walked =
            u64::from(self.first_sampled()) + u64::from(self.sample) + u64::from(self.margin.max(self.settling));
        (u64::from(count).saturating_sub(walked) / u64::from(self.sample)) as u32
    }

    fn walked(&self) -> u64 {
        (self.count - self.repeats(self.count) * self.sample).into()
    }
}

/// Gives `take` the steps that matter.
pub(super) fn walk<'a>(setup: &'a Setup, take: &mut impl FnMut(&Step<'a>)) {
    let first = Step { setup, index: [0; MAX_RANK], slice: [0; MAX_RANK], weight: 1, skipped_slices: None };
    nest(&loops(setup, &first), first, take);
}

fn nest<'a>(loops: &[Loop], mut step: Step<'a>, take: &mut impl FnMut(&Step<'a>)) {
    let Some((outer, inner)) = loops.split_last() else { return take(&step) };
    let count = if outer.is_in_strip { step.slices(outer.axis) } else { outer.count };
    let (repeats, weight) = (outer.repeats(count), step.weight);
    let sampled = if repeats == 0 { count..count } else { outer.first_sampled()..outer.first_sampled() + outer.sample };
    for index in (0..sampled.end).chain(sampled.end + repeats * outer.sample..count) {
        *if outer.is_in_strip { &mut step.slice[outer.axis] } else { &mut step.index[outer.axis] } = index;
        step.weight = weight.saturating_mul(if sampled.contains(&index) { 1 + u64::from(repeats) } else { 1 });
        if outer.is_in_strip && index == sampled.end + repeats * outer.sample {
            step.skipped_slices = Some((outer.axis, repeats * outer.sample));
        }
        nest(inner, step, take);
        step.skipped_slices = None;
    }
}

/// The innermost comes first.
fn loops(setup: &Setup, first: &Step) -> Vec<Loop> {
    let Setup { card, plan, .. } = setup;
    let [settling_steps, sample_steps] = steps_to_settle_and_sample(setup, first.shape());
    let in_strip = (1..card.rank()).filter(|_| card.sweeps_strips).map(|axis| (axis, true));
    let axes = in_strip.chain(plan.order.axes().take(card.rank()).map(|axis| (axis, false)));
    let (mut loops, mut inner_steps) = (Vec::new(), 1u64);
    for (axis, is_in_strip) in axes {
        let count = if is_in_strip { first.slices(axis) } else { plan.tiler.grid()[axis] };
        let block = setup.block_tiles(axis);
        let (mut margin, mut period) = (block, 1);
        for (index, (operand, placement)) in card.operands.iter().zip(&plan.placements).enumerate() {
            let Some(own) = operand.own_axis(axis) else { continue };
            // In a strip, the operand has a slice for each of its periods.
            let (size, slices) =
                if is_in_strip { (1, operand.period(own)) } else { (operand.scaled(plan.tile)[own].max(1), 1) };
            let stride = (u64::from(size) * u64::from(block)).wrapping_mul(placement.touched.layout.pitch_bytes[own]);
            let aligned = card.word_bytes >> stride.trailing_zeros().min(card.word_bytes.ilog2());
            let joined = if is_in_strip { joined_slices(setup, first, index, axis) } else { 1 };
            period = least_common_multiple(least_common_multiple(period, aligned * slices), joined * slices);
            margin = margin.max(block + placement.halo.total(own).div_ceil(size) * slices);
        }
        let [settling, sample] = [settling_steps, sample_steps].map(|steps| steps.div_ceil(inner_steps) as u32);
        let (least_sample, sample) =
            (sample.next_multiple_of(block * card.phases(axis)), sample.next_multiple_of(period * block));
        loops.push(Loop { axis, is_in_strip, count, margin, settling, sample, least_sample });
        inner_steps = inner_steps.saturating_mul(count.into());
    }
    // The outermost axes give up their alignment first, since it matters least to the tiles inside them.
    for outer in (0..loops.len()).rev() {
        if loops.iter().map(Loop::walked).fold(1, u64::saturating_mul) > MOST_STEPS {
            loops[outer].sample = loops[outer].least_sample;
        }
    }
    loops
}

fn steps_to_settle_and_sample(setup: &Setup, tile: Shape) -> [u64; 2] {
    let Setup { card, plan, memory, .. } = setup;
    let step_words = card.operands.iter().zip(&plan.placements).filter(|(operand, _)| !operand.is_table());
    let step_words = step_words.map(|(operand, placement)| {
        card.buffer_layout(placement.halo.around(operand.scaled(tile)), placement.touched.layout.element_bytes()).words
    });
    let step_words = step_words.max().unwrap_or(1).max(1);
    let buffered = card.blocks.map_or(0, |blocks| u64::from(blocks.read_words.max(blocks.write_words)));
    let shares_bus = plan.takes_turns || *memory == Memory::LiteDram;
    let words = [3 * buffered, if shares_bus { SAMPLE_SPURTS } else { 2 } * buffered];
    words.map(|words| words.max(SAMPLE_WORDS).div_ceil(step_words).max(LEAST_SAMPLE_STEPS))
}

/// After how many slices of a strip the runs of an operand's rows repeat, if joining them saves words.
fn joined_slices(setup: &Setup, first: &Step, operand: usize, axis: usize) -> u32 {
    let Placement { reach, halo, .. } = setup.plan.placements[operand];
    let (inside, blocks) = (reach.inside, setup.plan.blocks.as_ref());
    let shares_words = (inside.address | inside.row_bytes()) % u64::from(setup.card.word_bytes) != 0;
    // A run goes on into the next plane only if nothing lies between the two.
    let is_contiguous = (1..axis).all(|inner| {
        setup.card.operands[operand].scaled(first.shape())[inner] + halo.total(inner) == inside.shape[inner]
    });
    blocks.filter(|_| shares_words && is_contiguous).map_or(1, |blocks| blocks.joined_rows[operand])
}

fn least_common_multiple(a: u32, b: u32) -> u32 {
    (1..=b).map(|times| a * times).find(|multiple| multiple % b == 0).expect("their product is one")
}
