//! The sizes and strides of a sweep, which are known when the engine is generated.

use tilewright_model::{Card, Direction, Halo, Operand};
use tilewright_rtl::{Signal, all, any, concat};

use crate::costs::Sweep;

/// The cycles from a beat to its read of the buffer, and to the release that goes with the last.
pub(crate) const REQUEST_LATENCY: u32 = 1;

/// The constants of a sweep.
pub(crate) struct Geometry {
    pub word_bytes: u32,
    /// The items in a group. Where operands have scales, an item is the elements of one step.
    pub lanes: u32,
    pub tracks: Vec<Track>,
    /// On each axis, the most items of a tile, and the groups or rows that are read before the first counts.
    pub largest: Vec<u32>,
    pub warm_up: Vec<u32>,
    /// On each axis past the first, the iterations for one item: the slices that the finest tensor has in it.
    pub phases: Vec<u32>,
    /// It is over a strip, so it may have to wait between two rows.
    pub can_pause: bool,
    /// For the groups of a row, over and over: whether one takes a beat less than most. The first never does.
    pub short_groups: Vec<bool>,
}

/// One operand that moves along with a sweep.
pub(crate) struct Track {
    pub name: String,
    pub item_bytes: u32,
    is_output: bool,
    /// Its rows have one element, which every group reads anew for all its lanes.
    is_broadcast: bool,
    address_bits: u32,
    /// On each axis past the first, the bytes between neighbours in its buffer.
    pitch_bytes: Vec<u64>,
    /// On each axis, the iterations of the warm-up that lie before its buffer.
    late_start: Vec<u32>,
    /// On each axis, the iterations in which it has a slice.
    pub cadences: Vec<Cadence>,
}

/// Something that happens in one of every `period` iterations of an outer loop.
#[derive(Clone, Copy)]
pub(crate) struct Cadence {
    pub period: u32,
    pub phase: u32,
}

impl Cadence {
    /// `phase` counts through some multiple of the period.
    pub fn is_due(self, phase: Signal) -> Signal {
        if self.period.is_power_of_two() {
            return phase.resize(self.period.ilog2()).is(self.phase.into());
        }
        any((self.phase.into()..1 << phase.width()).step_by(self.period as usize).map(|due| phase.is(due)))
    }
}

impl Track {
    /// Whether it has a row in the iteration that has `phases`.
    pub fn has_row(&self, phases: &[Signal]) -> Signal {
        all(self.cadences.iter().zip(phases).map(|(cadence, &phase)| cadence.is_due(phase)))
    }

    fn new(card: &Card, operand: &Operand, item_bytes: u32, late_start: Vec<u32>) -> Self {
        let layout = card.fixed_layout(operand).expect("only typed operands have elements to group");
        // An input's slice comes as its period starts, and an output's is made as it ends.
        let cadence = |axis: usize| {
            let period = if axis == 0 { 1 } else { operand.period(axis) };
            Cadence { period, phase: if operand.direction == Direction::Input { 0 } else { period - 1 } }
        };
        Self {
            name: operand.name.clone(),
            item_bytes,
            is_output: operand.direction == Direction::Output,
            is_broadcast: operand.is_broadcast(0),
            address_bits: card.buffer_address_bits(operand),
            pitch_bytes: layout.pitch_words[1..].iter().map(|words| words * u64::from(card.word_bytes)).collect(),
            cadences: (0..late_start.len()).map(cadence).collect(),
            late_start,
        }
    }
}

impl Geometry {
    /// One operand's tile with its halo.
    pub fn of_operand(card: &Card, operand: &Operand, item_bytes: u32, lanes: u32) -> Self {
        let (rank, mut largest) = (operand.buffer_rank(), operand.tile(card.tile()));
        largest[0] *= items_an_element(operand, item_bytes);
        let tracks = vec![Track::new(card, operand, item_bytes, vec![0; rank])];
        let (warm_up, phases) = (vec![0; rank], vec![1; rank]);
        Self {
            word_bytes: card.word_bytes,
            lanes,
            tracks,
            largest: largest[..rank].into(),
            warm_up,
            phases,
            can_pause: false,
            short_groups: vec![false],
        }
    }

    /// Every operand in step. Those with less halo than the widest start late, so that all yield in the same iteration.
    /// `lanes` counts the elements of the finest tensor. A table has a track that takes no part.
    pub fn of_window(card: &Card, lanes: u32) -> Self {
        let even = Self::with_warm_up(card, lanes, 0);
        // A kernel of the user's may count on windows that are evenly spaced.
        if !card.has_formulas() || even.beats() == 1 {
            return even;
        }
        // A longer warm-up can bring the short groups of the outputs into step with those of the inputs.
        let choices =
            (0..even.pattern_length()).map(|extra| Self::with_warm_up(card, lanes, extra).with_short_groups());
        let row_cycles = |own: &Self| {
            let item_bytes = own.tracks[own.leading_track()].item_bytes;
            own.costs(0, Halo::default(), 0, 0).row_cycles(own.largest[0], item_bytes.into())
        };
        choices.min_by_key(row_cycles).unwrap_or(even)
    }

    fn with_warm_up(card: &Card, lanes: u32, extra_groups: u32) -> Self {
        let mut warm_up = Vec::from_iter((0..card.rank()).map(|axis| card.widest_halo(axis)));
        let phases = Vec::from_iter((0..card.rank()).map(|axis| if axis == 0 { 1 } else { card.phases(axis) }));
        // A line buffer takes two cycles to give back what it was given, so a row must take that long.
        let keeps_rows = (1..card.rank()).any(|axis| warm_up[axis] > 0 || phases[axis] > 1);
        warm_up[0] = warm_up[0].div_ceil(lanes).max(keeps_rows.into()) + extra_groups;
        let track = |operand: &Operand| {
            let late_start = |axis: usize| match (axis, operand.direction) {
                (0, Direction::Input) => 0,
                (0, Direction::Output) => warm_up[0],
                _ => warm_up[axis].div_ceil(operand.period(axis)) - operand.halo.total(axis),
            };
            let scale = operand.axes.first().map_or(0, |own| own.scale.max(1));
            let item_bytes = scale * operand.format.element_bytes().unwrap_or(0) as u32;
            Track::new(card, operand, item_bytes, (0..card.rank()).map(late_start).collect())
        };
        Self {
            word_bytes: card.word_bytes,
            lanes: lanes / card.phases(0),
            tracks: card.operands.iter().map(track).collect(),
            largest: card.tile()[..card.rank()].into(),
            warm_up,
            phases,
            can_pause: card.sweeps_strips,
            short_groups: vec![false],
        }
    }

    /// After so many groups, those of every track lie in their words as before.
    fn pattern_length(&self) -> u32 {
        (0..self.tracks.len()).map(|track| self.word_bytes >> self.aligned_bits(track)).max().unwrap_or(1)
    }

    /// Groups of a word and a half, for one, need two beats and one in turn. A group's beats read the words of the inputs
    /// that it is the first to reach, and write those of the outputs that the group before has completed.
    fn with_short_groups(self) -> Self {
        let words = |track: usize, group: i64| {
            let (bytes, word_bytes) = (i64::from(self.group_bytes(track)), i64::from(self.word_bytes));
            let before = |group: i64| match self.tracks[track].is_output {
                true => ((group - 1 - i64::from(self.warm_up[0])) * bytes).div_euclid(word_bytes),
                false => (group * bytes + word_bytes - 1).div_euclid(word_bytes),
            };
            if self.tracks[track].is_broadcast { before(1) } else { before(group + 1) - before(group) }
        };
        let is_short =
            |group: u32| (0..self.tracks.len()).all(|track| words(track, group.into()) < self.beats().into());
        Self { short_groups: (0..self.pattern_length()).map(is_short).collect(), ..self }
    }

    pub fn group_bytes(&self, track: usize) -> u32 {
        let Track { is_broadcast, item_bytes, .. } = self.tracks[track];
        if is_broadcast { item_bytes } else { self.lanes * item_bytes }
    }

    /// The first whose rows are as long as the tile's.
    pub fn leading_track(&self) -> usize {
        self.tracks.iter().position(|track| !track.is_broadcast).expect("an output is never broadcast")
    }

    /// The cycles that a group takes: the most words that any track's group needs.
    pub fn beats(&self) -> u32 {
        (0..self.tracks.len()).map(|track| self.group_bytes(track).div_ceil(self.word_bytes)).max().unwrap_or(1)
    }

    /// Whether a group can reach into one word more than it has beats.
    pub fn straddles(&self, track: usize) -> bool {
        let (group, word) = (self.group_bytes(track), self.word_bytes);
        let latest_start = word - (1 << group.trailing_zeros()).min(word);
        latest_start + group > self.beats() * word
    }

    /// Whether each row ends with a group that only writes out what the one before left over.
    fn flushes(&self) -> bool {
        (0..self.tracks.len()).any(|track| self.tracks[track].is_output && self.straddles(track))
    }

    /// The items by which an iteration of the loop over `axis` moves on.
    pub fn step(&self, axis: usize) -> u64 {
        if axis == 0 { self.lanes.into() } else { 1 }
    }

    /// The iterations of that loop which yield nothing.
    pub fn idle_iterations(&self, axis: usize) -> u32 {
        self.warm_up[axis] + u32::from(axis == 0 && self.flushes())
    }

    /// The most that it has.
    pub fn iterations(&self, axis: usize) -> u32 {
        self.idle_iterations(axis) + self.largest[axis].div_ceil(self.step(axis) as u32) * self.phases[axis]
    }

    /// Where a track starts in its buffer. That is before byte 0, modulo the buffer's size, if it sits out the warm-up.
    pub fn first_byte(&self, track: usize) -> Signal {
        let Track { address_bits, late_start, .. } = &self.tracks[track];
        let bytes = late_start.iter().enumerate().map(|(axis, &late)| u64::from(late) * self.stride(track, axis));
        Signal::zero(address_bits + self.word_bytes.ilog2()) - bytes.sum::<u64>()
    }

    /// The low bits that are zero in the start of every group, since rows start on a word.
    pub fn aligned_bits(&self, track: usize) -> u32 {
        self.group_bytes(track).trailing_zeros().min(self.word_bytes.ilog2())
    }

    /// The sweep's cycles, as they follow from the tile of `operand`, which is on the leading track.
    pub fn costs(&self, operand: usize, halo: Halo, lead: u32, latency: u32) -> Sweep {
        Sweep {
            operand,
            lead,
            latency,
            release_latency: REQUEST_LATENCY,
            is_independent: false,
            halo,
            group_bytes: self.group_bytes(self.leading_track()),
            beats: self.beats(),
            short_groups: self.short_groups.clone(),
            periods: self.tracks[self.leading_track()].cadences.iter().map(|cadence| cadence.period).collect(),
            idle_iterations: (0..self.warm_up.len()).map(|axis| self.idle_iterations(axis)).collect(),
        }
    }

    /// The bytes by which an iteration of `axis` moves a track.
    pub fn stride(&self, track: usize, axis: usize) -> u64 {
        match axis {
            0 if self.tracks[track].is_broadcast => 0,
            0 => self.group_bytes(track).into(),
            _ => self.tracks[track].pitch_bytes[axis - 1],
        }
    }

    /// A bit for each byte of a track's `lanes`.
    pub fn strobes(&self, track: usize, lanes: Signal) -> Signal {
        concat(lanes.chunks(1).map(|lane| lane.replicate(self.tracks[track].item_bytes)))
    }
}

pub(super) fn items_an_element(operand: &Operand, item_bytes: u32) -> u32 {
    operand.format.element_bytes().unwrap_or(0) as u32 / item_bytes
}
