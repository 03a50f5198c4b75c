//! A tile as groups of elements, a row after a row: what the `window`, `stream` and `hls` interfaces have in common.

pub(super) mod gearbox;
mod sweep;

pub(super) use sweep::{Beat, divided, sweep, sweep_operand};
use tilewright_model::{Card, Direction, Halo, Operand};

use crate::Sweep;
use crate::rtl::{Bundle, Signal, concat};

/// The constants of a sweep.
pub(super) struct Geometry {
    word_bytes: u32,
    /// The items in a group.
    pub lanes: u32,
    pub tracks: Vec<Track>,
    /// On each axis, the most items of a tile, and the groups or rows that are read before the first counts.
    largest: Vec<u32>,
    pub warm_up: Vec<u32>,
}

/// One operand that moves along with a sweep.
pub(super) struct Track {
    pub item_bytes: u32,
    is_output: bool,
    address_bits: u32,
    /// On each axis past the first, the bytes between neighbours in its buffer.
    pitch_bytes: Vec<u64>,
    /// On each axis, the turns of the warm-up that lie before its buffer.
    idle_turns: Vec<u32>,
}

impl Track {
    fn new(card: &Card, operand: &Operand, item_bytes: u32, idle_turns: Vec<u32>) -> Self {
        let layout = card.fixed_layout(operand).expect("only typed operands have elements to group");
        Self {
            item_bytes,
            is_output: operand.direction == Direction::Output,
            address_bits: card.buffer_address_bits(operand),
            pitch_bytes: layout.pitch_words[1..].iter().map(|words| words * u64::from(card.word_bytes)).collect(),
            idle_turns,
        }
    }
}

impl Geometry {
    /// One operand's tile with its halo.
    pub fn of_operand(card: &Card, operand: &Operand, item_bytes: u32, lanes: u32) -> Self {
        let (rank, mut largest) = (operand.buffer_rank(), operand.tile(card.tile()));
        largest[0] *= items_an_element(operand, item_bytes);
        let tracks = vec![Track::new(card, operand, item_bytes, vec![0; rank])];
        Self { word_bytes: card.word_bytes, lanes, tracks, largest: largest[..rank].into(), warm_up: vec![0; rank] }
    }

    /// Every operand in step. Those with less halo than the widest start late, so that all yield in the same turn.
    pub fn of_window(card: &Card, lanes: u32) -> Self {
        let widest_halo = |axis| card.operands.iter().map(|operand| operand.halo.total(axis)).max().unwrap_or(0);
        let mut warm_up: Vec<_> = (0..card.rank()).map(widest_halo).collect();
        // A delay line takes two cycles to give back what it was given, so a row must take that long.
        warm_up[0] = warm_up[0].div_ceil(lanes).max(warm_up[1..].iter().any(|&rows| rows > 0).into());
        let track = |operand: &Operand| {
            let idle_turns = |axis| {
                if axis == 0 && operand.direction == Direction::Input {
                    0
                } else {
                    warm_up[axis] - operand.halo.total(axis)
                }
            };
            Track::new(
                card,
                operand,
                operand.format.element_bytes().unwrap_or(0) as u32,
                (0..card.rank()).map(idle_turns).collect(),
            )
        };
        Self {
            word_bytes: card.word_bytes,
            lanes,
            tracks: card.operands.iter().map(track).collect(),
            largest: card.tile()[..card.rank()].into(),
            warm_up,
        }
    }

    fn group_bytes(&self, track: usize) -> u32 {
        self.lanes * self.tracks[track].item_bytes
    }

    /// The cycles that a group takes: the most words that any track's group needs.
    fn beats(&self) -> u32 {
        (0..self.tracks.len()).map(|track| self.group_bytes(track).div_ceil(self.word_bytes)).max().unwrap_or(1)
    }

    /// Whether a group can reach into one word more than it has beats.
    fn straddles(&self, track: usize) -> bool {
        let (group, word) = (self.group_bytes(track), self.word_bytes);
        let latest_start = word - (1 << group.trailing_zeros()).min(word);
        latest_start + group > self.beats() * word
    }

    /// Whether each row ends with a group that only writes out what the one before left over.
    fn flushes(&self) -> bool {
        (0..self.tracks.len()).any(|track| self.tracks[track].is_output && self.straddles(track))
    }

    /// The most turns of the loop over `axis`.
    pub fn turns(&self, axis: usize) -> u32 {
        self.warm_up[axis]
            + if axis == 0 {
                self.largest[0].div_ceil(self.lanes) + u32::from(self.flushes())
            } else {
                self.largest[axis]
            }
    }

    /// The sweep's cycles, as they follow from the tile of `operand`, which is on `track`.
    pub fn pace(&self, track: usize, operand: usize, halo: Halo, latency: u32) -> Sweep {
        let mut idle_turns = self.warm_up.clone();
        idle_turns[0] += u32::from(self.flushes());
        let lead = sweep::LEAD + idle_turns.len() as u32;
        Sweep { operand, lead, latency, halo, group_bytes: self.group_bytes(track), beats: self.beats(), idle_turns }
    }

    /// That of [`Geometry::of_operand`], through its gearbox and `more_latency`.
    pub fn pace_of_operand(&self, card: &Card, operand: usize, more_latency: u32) -> Sweep {
        let gearbox = if self.tracks[0].is_output { gearbox::write_latency(self) } else { gearbox::read_latency(self) };
        self.pace(0, operand, card.operands[operand].halo, gearbox + more_latency)
    }

    /// The bytes by which a turn of `axis` moves a track.
    fn stride(&self, track: usize, axis: usize) -> u64 {
        axis.checked_sub(1).map_or(self.group_bytes(track).into(), |outer| self.tracks[track].pitch_bytes[outer])
    }

    /// A bit for each byte of a track's `lanes`.
    pub fn strobes(&self, track: usize, lanes: Signal) -> Signal {
        concat(lanes.chunks(1).map(|lane| lane.sign_extend(self.tracks[track].item_bytes)))
    }
}

fn items_an_element(operand: &Operand, item_bytes: u32) -> u32 {
    operand.format.element_bytes().unwrap_or(0) as u32 / item_bytes
}

/// A beat on its way through a pipeline that does not stall.
#[derive(Clone)]
pub(super) struct Slot {
    pub valid: Signal,
    pub beat: Beat,
}

impl Slot {
    pub fn after(&self, name: &str, cycles: u32) -> Self {
        (1..=cycles).fold(self.clone(), |slot, cycle| Self {
            valid: slot.valid.pulse(&format!("{name}{cycle}_valid")),
            beat: slot.beat.delayed(&format!("{name}{cycle}")),
        })
    }

    /// A group is complete with its last beat.
    pub fn has_group(&self) -> Signal {
        self.valid & self.beat.is_last_beat
    }
}
