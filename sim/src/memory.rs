//! An AXI4 memory with the timing of a [`Profile`].

use std::collections::VecDeque;

use fastrand::Rng;

use crate::axi::{FromEngine, FromMemory, ReadBeat, Request, Response, WriteBeat};
use crate::litedram::Controller;
use crate::profile::{ChannelOrder, Phase};
use crate::replay::ReplayLog;
use crate::store::Store;
use crate::{MemoryFault, Options, Profile};

/// What the memory has seen since the simulator started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BusCounters {
    /// Clock cycles.
    pub cycles: u64,
    /// Beats on R.
    pub read_beats: u64,
    /// Beats on W.
    pub write_beats: u64,
    /// Requests on AR.
    pub read_bursts: u64,
    /// Responses on B.
    pub write_bursts: u64,
    /// The cycle of the latest request on AR.
    pub last_read_request: u64,
    /// The cycle of the latest response on B.
    pub last_write_response: u64,
}

pub(crate) struct Memory {
    pub store: Store,
    /// While it plays, it stands in for the store.
    pub log: ReplayLog,
    pub counters: BusCounters,
    /// What it drives in this cycle.
    pub outputs: FromMemory,
    /// If there is one, it says when each channel may move.
    pub controller: Option<Controller>,
    profile: Profile,
    order: Option<ChannelOrder>,
    pub fault: Option<MemoryFault>,
    rng: Rng,
    phase: Phase,
    phase_ends: u64,
    /// Each with the cycle when its first beat is due, and what is left of it.
    reads: VecDeque<(u64, Request)>,
    /// Addresses that await their data.
    addresses: VecDeque<Request>,
    /// The beats of every write that has had no response. The first `matched_beats` belong to `responses`.
    beats: VecDeque<WriteBeat>,
    matched_beats: usize,
    responses: VecDeque<PendingResponse>,
    /// The cycles in which R and W have paid for their last bursts.
    r_is_free: u64,
    w_is_free: u64,
}

/// A write whose address and data have both arrived.
struct PendingResponse {
    due: u64,
    request: Request,
    /// Known once it has taken effect.
    response: Option<Response>,
}

impl Memory {
    pub fn new(options: &Options) -> Self {
        let mut rng = Rng::with_seed(options.seed);
        let phase = options.memory.phase(&mut rng);
        Self {
            store: Store::new(options.first_address),
            log: ReplayLog::Off,
            counters: BusCounters::default(),
            outputs: FromMemory::default(),
            controller: None,
            profile: options.memory,
            order: options.order,
            fault: options.fault,
            phase_ends: phase.cycles,
            phase,
            rng,
            reads: VecDeque::new(),
            addresses: VecDeque::new(),
            beats: VecDeque::new(),
            matched_beats: 0,
            responses: VecDeque::new(),
            r_is_free: 0,
            w_is_free: 0,
        }
    }

    pub fn forget_bursts(&mut self) {
        (self.reads, self.addresses, self.beats, self.responses, self.matched_beats, self.outputs) = Default::default();
        self.controller.iter_mut().for_each(Controller::reset);
    }

    pub fn has_outstanding_bursts(&self) -> bool {
        !(self.reads.is_empty() && self.addresses.is_empty() && self.beats.is_empty())
    }

    /// Decides this cycle's `outputs`, and returns noise for the channels that carry nothing.
    pub fn respond(&mut self, engine: &FromEngine) -> u64 {
        let now = self.counters.cycles;
        if now >= self.phase_ends {
            self.phase = self.profile.phase(&mut self.rng);
            self.phase_ends = now + self.phase.cycles;
        }
        let noise = self.rng.u64(..);
        let Phase { stalls, order, ready_waits, max_outstanding, .. } = self.phase;
        let outstanding_writes = self.addresses.len() + self.responses.len();
        let is_idle = self.reads.is_empty() && outstanding_writes == 0;
        let (takes_ar, takes_aw, takes_w) = match self.order.unwrap_or(order) {
            ChannelOrder::Free => (true, true, true),
            ChannelOrder::DataFirst => (true, engine.w.is_some() || self.beats.len() > self.matched_beats, true),
            ChannelOrder::AddressFirst => (true, true, !self.addresses.is_empty()),
            ChannelOrder::OneBurst => (is_idle, is_idle && engine.ar.is_none(), !self.addresses.is_empty()),
        };
        let [ar, aw, w, r, b] = match &mut self.controller {
            None => [0, 1, 2, 3, 4].map(|channel| (noise >> (8 * channel + 8)) as u8 >= stalls[channel]),
            Some(controller) => {
                let w = engine.w.as_ref().filter(|_| takes_w).map(|beat| beat.is_last);
                let [ar, aw, w] = controller.cycle(engine.ar.filter(|_| takes_ar), engine.aw.filter(|_| takes_aw), w);
                [ar, aw, w, controller.owed_beats > 0, controller.owed_responses > 0]
            }
        };
        self.outputs.ar_ready =
            ar && takes_ar && self.reads.len() < max_outstanding && (!ready_waits || engine.ar.is_some());
        self.outputs.aw_ready =
            aw && takes_aw && outstanding_writes < max_outstanding && (!ready_waits || engine.aw.is_some());
        self.outputs.w_ready = w && takes_w && now >= self.w_is_free && (!ready_waits || engine.w.is_some());

        if !matches!(self.fault, Some(MemoryFault::Silence(from)) if now >= from) {
            if r && now >= self.r_is_free && self.outputs.r.is_none() {
                self.outputs.r = self.read_beat();
            }
            if b && self.outputs.b.is_none() && self.responses.front().is_some_and(|response| response.due <= now) {
                self.outputs.b = Some(self.take_effect(0, 0));
            }
        }
        noise
    }

    /// Takes this cycle's handshakes, at the clock edge. Returns whether there were any.
    pub fn advance(&mut self, engine: &FromEngine) -> bool {
        let (before, after_burst) = (self.counters, self.counters.cycles + 1 + self.phase.burst_cycles);
        if let (Some(request), true) = (engine.ar, self.outputs.ar_ready) {
            let due = self.due();
            self.reads.push_back((due, request));
            self.counters.read_bursts += 1;
            self.counters.last_read_request = self.counters.cycles;
        }
        if let (true, Some((_, rest))) = (engine.r_ready && self.outputs.r.is_some(), self.reads.front_mut()) {
            (rest.address, rest.beats) = (rest.address.wrapping_add(rest.beat_bytes), rest.beats - 1);
            if self.reads.pop_front_if(|(_, rest)| rest.beats == 0).is_some() {
                self.r_is_free = after_burst;
            }
            self.outputs.r = None;
            self.counters.read_beats += 1;
        }
        if let (Some(beat), true) = (&engine.w, self.outputs.w_ready) {
            self.beats.push_back(*beat);
            self.w_is_free = if beat.is_last { after_burst } else { 0 };
            self.counters.write_beats += 1;
        }
        self.addresses.extend(engine.aw.filter(|_| self.outputs.aw_ready));
        self.match_writes();
        if let Some(response) = self.responses.pop_front_if(|_| engine.b_ready && self.outputs.b.is_some()) {
            self.beats.drain(..response.request.beats as usize);
            self.matched_beats -= response.request.beats as usize;
            self.outputs.b = None;
            self.counters.write_bursts += 1;
            self.counters.last_write_response = self.counters.cycles;
        }
        if let Some(controller) = &mut self.controller {
            controller.owed_beats -= self.counters.read_beats - before.read_beats;
            controller.owed_responses -= self.counters.write_bursts - before.write_bursts;
        }
        let is_busy = self.counters != before;
        self.counters.cycles += 1;
        is_busy
    }

    fn due(&mut self) -> u64 {
        self.counters.cycles + self.phase.latency + self.rng.u64(..=self.phase.jitter)
    }

    fn read_beat(&mut self) -> Option<ReadBeat> {
        let (_, rest) = self.reads.front().filter(|(due, _)| *due <= self.counters.cycles)?;
        let mut beat = ReadBeat { data: [0xee; 64], response: Response::Okay, is_last: rest.beats == 1 };
        let word = &mut beat.data[..rest.beat_bytes as usize];
        if let ReplayLog::Playing(playback) = &mut self.log {
            return playback.read_beat(word).then_some(beat);
        }
        if self.fault == Some(MemoryFault::ReadError(self.counters.read_beats)) {
            beat.response = Response::SlaveError;
        } else if !self.store.read(rest.address, word) {
            beat.response = Response::DecodeError;
        } else if let ReplayLog::Recording(segment) = &mut self.log {
            segment.reads.extend(&*word);
        }
        Some(beat)
    }

    fn match_writes(&mut self) {
        let unmatched = self.beats.len() - self.matched_beats;
        if let Some(request) = self.addresses.pop_front_if(|request| request.beats as usize <= unmatched) {
            self.log.write_burst(&request, self.beats.range(self.matched_beats..));
            let (due, response) = (self.due(), matches!(self.log, ReplayLog::Playing(_)).then_some(Response::Okay));
            self.responses.push_back(PendingResponse { due, request, response });
            if self.phase.writes_early {
                self.take_effect(self.responses.len() - 1, self.matched_beats);
            }
            self.matched_beats += request.beats as usize;
        }
    }

    /// Stores the write at `index` of `responses`, unless that has been done. Its data starts at `first_beat`.
    fn take_effect(&mut self, index: usize, first_beat: usize) -> Response {
        let PendingResponse { request, response, .. } = &mut self.responses[index];
        *response.get_or_insert_with(|| {
            if self.fault == Some(MemoryFault::WriteError(self.counters.write_bursts + index as u64)) {
                return Response::SlaveError;
            }
            let mut beats = self.beats.range(first_beat..).zip(0..request.beats);
            // The checker has seen to it that a beat's strobes are one run.
            let is_mapped = beats.all(|(beat, number)| {
                let lanes = beat.strobes.trailing_zeros() as usize..64 - beat.strobes.leading_zeros() as usize;
                self.store.write(request.address + number * request.beat_bytes + lanes.start as u64, &beat.data[lanes])
            });
            if is_mapped { Response::Okay } else { Response::DecodeError }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(beats: u64) -> Option<Request> {
        Some(Request { address: Options::default().first_address, beats, beat_bytes: 8, burst_type: 1 })
    }

    /// The cycles in which `event` holds, given what the engine drives in each cycle.
    fn cycles_with(profile: Profile, engine: impl Fn(u64) -> FromEngine, event: fn(&FromMemory) -> bool) -> Vec<u64> {
        let mut memory = Memory::new(&Options { memory: profile, ..Options::default() });
        let _block = memory.store.allocate(64, 32);
        let happens = |&cycle: &u64| {
            let engine = FromEngine { r_ready: true, b_ready: true, ..engine(cycle) };
            memory.respond(&engine);
            let happens = event(&memory.outputs);
            memory.advance(&engine);
            happens
        };
        (0..300).filter(happens).collect()
    }

    #[test]
    fn reads_come_a_latency_after_their_request_with_no_gap() {
        for (profile, latency) in Profile::STEADY.into_iter().zip([3, 32, 250]) {
            let two_bursts = |cycle| FromEngine { ar: request(2).filter(|_| cycle < 2), ..FromEngine::default() };
            assert_eq!(
                cycles_with(profile, two_bursts, |memory| memory.r.is_some()),
                Vec::from_iter(latency..latency + 4)
            );
        }
    }

    #[test]
    fn a_write_gets_its_response_a_latency_after_the_later_of_address_and_data() {
        for (address_cycle, data_cycle) in [(0, 9), (9, 0)] {
            let beat = WriteBeat { data: [1; 64], strobes: 0xff, is_last: true };
            let write = |cycle| FromEngine {
                aw: request(1).filter(|_| cycle == address_cycle),
                w: (cycle == data_cycle).then_some(beat),
                ..FromEngine::default()
            };
            assert_eq!(cycles_with(Profile::Ddr, write, |memory| memory.b == Some(Response::Okay)), [41]);
        }
    }

    #[test]
    fn a_memory_of_the_users_own_pays_for_each_burst() {
        let profile = "latency=10,burst_cycles=3".parse().unwrap();
        let two_bursts = |cycle| FromEngine { ar: request(2).filter(|_| cycle < 2), ..FromEngine::default() };
        assert_eq!(cycles_with(profile, two_bursts, |memory| memory.r.is_some()), [10, 11, 15, 16]);
        let beat = WriteBeat { data: [1; 64], strobes: 0xff, is_last: true };
        let writes = |_| FromEngine { aw: request(1), w: Some(beat), ..FromEngine::default() };
        assert_eq!(cycles_with(profile, writes, |memory| memory.w_ready)[..3], [0, 4, 8]);
    }

    #[test]
    fn at_most_64_bursts_are_outstanding() {
        let flood = |_| FromEngine { ar: request(1), ..FromEngine::default() };
        assert_eq!(
            cycles_with(Profile::Pcie, flood, |memory| memory.ar_ready),
            Vec::from_iter((0..64).chain(251..300))
        );
    }
}
