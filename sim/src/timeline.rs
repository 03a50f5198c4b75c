//! What became of each tile of a job, and when.

use tilewright_eda::Pin;
use tilewright_hdl::Probe;
use tilewright_model::{Card, Direction};

use crate::BusCounters;

/// A long job's samples of the bus are merged in pairs to stay below this.
const MAX_SAMPLES: usize = 2048;

/// One job. Its cycles count from when the engine took it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeline {
    /// How long it ran.
    pub cycles: u64,
    /// The imports, then the kernel's work on each operand, then the exports.
    pub tracks: Vec<Track>,
    /// The cycles from one of `beats` to the next.
    pub sample_cycles: u64,
    /// The words that had been read and written at each sample, from cycle 0 on.
    pub beats: Vec<[u64; 2]>,
}

/// One kind of work on one operand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Track {
    /// The operand's number.
    pub operand: usize,
    /// What is done to it.
    pub work: Work,
    /// One for each of its tiles. A tile that stays put for many steps has one.
    pub spans: Vec<Span>,
}

/// What is done to a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    /// From its first word in the buffer to its last.
    Import,
    /// While the kernel holds it as its oldest.
    Compute,
    /// From the first word that leaves the buffer to the last.
    Export,
}

/// The cycles of one tile on a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first.
    pub start: u64,
    /// The one after the last.
    pub end: u64,
}

pub(crate) struct Recorder {
    probe: Pin,
    timeline: Timeline,
    /// For each track, the start of the span that is open.
    open: Vec<Option<u64>>,
    /// The counters when the job started, if it still runs.
    start: Option<BusCounters>,
}

impl Recorder {
    pub fn new(probe: Pin, card: &Card) -> Self {
        let tracks = card.operands.iter().enumerate().flat_map(|(operand, named)| {
            let transfer = if named.direction == Direction::Input { Work::Import } else { Work::Export };
            [transfer, Work::Compute].map(|work| Track { operand, work, spans: Vec::new() })
        });
        let mut tracks = Vec::from_iter(tracks);
        tracks.sort_by_key(|track| track.work);
        Self {
            probe,
            open: vec![None; tracks.len()],
            timeline: Timeline { tracks, ..Timeline::default() },
            start: None,
        }
    }

    pub fn timeline(&self) -> Timeline {
        self.timeline.clone()
    }

    pub fn sample(&mut self, counters: &BusCounters) {
        let (bits, timeline) = (self.probe.get(), &mut self.timeline);
        if bits & 1 == 0 {
            self.start = None;
            return;
        }
        let start = self.start.get_or_insert_with(|| {
            timeline.tracks.iter_mut().for_each(|track| track.spans.clear());
            (timeline.sample_cycles, timeline.beats) = (4, Vec::new());
            self.open.fill(None);
            *counters
        });
        let now = counters.cycles - start.cycles;
        timeline.cycles = now + 1;

        for (track, open) in timeline.tracks.iter_mut().zip(&mut self.open) {
            let probes = if track.work == Work::Compute {
                [Probe::IsHeld, Probe::Released]
            } else {
                [Probe::Moves, Probe::Moved]
            };
            let [is_busy, ends] = probes.map(|probe| bits >> probe.bit(track.operand) & 1 == 1);
            if is_busy || ends {
                open.get_or_insert(now);
            }
            track.spans.extend(open.take_if(|_| ends).map(|start| Span { start, end: now + 1 }));
        }

        if now.is_multiple_of(timeline.sample_cycles) {
            timeline.beats.push([counters.read_beats - start.read_beats, counters.write_beats - start.write_beats]);
            if timeline.beats.len() > MAX_SAMPLES {
                timeline.beats = timeline.beats.iter().copied().step_by(2).collect();
                timeline.sample_cycles *= 2;
            }
        }
    }
}
