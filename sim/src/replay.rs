//! Record and replay: a log of what one simulation got from its memory and its host, and of what it gave back.
//!
//! The engine reads and writes a job's words in one order, whatever the timing. So a log needs no memory behind it: a
//! second engine is fed the words that the first one read, and must write the words that it wrote.

use std::collections::VecDeque;

use tilewright_model::registers::{Register, Status};

use crate::axi::{Request, WriteBeat};

/// Something that the host did.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HostEvent {
    Read {
        offset: u32,
        value: u32,
    },
    Write {
        offset: u32,
        value: u32,
    },
    Reset,
    /// It found the bus idle for so long that it calls it a hang.
    Hang,
}

impl HostEvent {
    /// Whether it is a reset, or shows a fault.
    pub fn cuts_job_short(self) -> bool {
        match self {
            Self::Read { offset, value } => offset == Register::Status as u32 && Status::Fault.of(value) != 0,
            event => matches!(event, Self::Reset),
        }
    }
}

/// A segment of the log.
#[derive(Debug, Default)]
pub(crate) struct Segment {
    /// The data of each read beat.
    pub reads: Vec<u8>,
    /// For each write beat its address, and then its data with zeros where it has no strobe.
    pub writes: Vec<u8>,
    /// Each with the cycle in which it began.
    pub events: Vec<(u64, HostEvent)>,
    /// The cycle with which the next segment begins. While it is being recorded, that with which it began.
    pub end: u64,
}

/// The traffic of a memory that is a log.
#[derive(Default)]
pub(crate) struct Playback {
    pub reads: VecDeque<u8>,
    /// Reads get zeros once the log has run out, so that an engine can be stopped. Otherwise they wait.
    pub is_draining: bool,
    /// As in [`Segment::writes`].
    pub writes: Vec<u8>,
}

/// A memory's part in a log.
#[derive(Default)]
pub(crate) enum ReplayLog {
    #[default]
    Off,
    Recording(Segment),
    Playing(Playback),
}

impl ReplayLog {
    /// `beats` start with those of `request`.
    pub fn write_burst<'a>(&mut self, request: &Request, beats: impl Iterator<Item = &'a WriteBeat>) {
        let (Self::Recording(Segment { writes, .. }) | Self::Playing(Playback { writes, .. })) = self else { return };
        for (WriteBeat { data, strobes, .. }, number) in beats.zip(0..request.beats) {
            writes.extend(request.address.wrapping_add(number * request.beat_bytes).to_le_bytes());
            let lanes = data[..request.beat_bytes as usize].iter().enumerate();
            writes.extend(lanes.map(|(lane, &byte)| if strobes >> lane & 1 == 1 { byte } else { 0 }));
        }
    }
}

impl Playback {
    /// Fills `word`. Returns whether the log has got that far.
    pub fn read_beat(&mut self, word: &mut [u8]) -> bool {
        let has_word = self.reads.len() >= word.len();
        word.iter_mut().for_each(|byte| *byte = self.reads.pop_front().unwrap_or(0));
        has_word || self.is_draining
    }
}

/// The address of the first byte in which two records of writes differ, as far as both go.
pub(crate) fn first_difference(one: &[u8], other: &[u8], word_bytes: usize) -> Option<u64> {
    let beats = one.chunks_exact(8 + word_bytes).zip(other.chunks_exact(8 + word_bytes));
    let (one, other) = beats.into_iter().find(|(one, other)| one != other)?;
    let (address, data) = one.split_first_chunk()?;
    let lane = data.iter().zip(&other[8..]).position(|(one, other)| one != other);
    Some(u64::from_le_bytes(*address) + lane.unwrap_or(0) as u64)
}
