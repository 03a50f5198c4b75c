//! Holds the engine to the AXI4 rules, to its design's limits and to its jobs' tensors, in every cycle.

use std::collections::VecDeque;
use std::ops::Range;

use tilewright_design::{Bus, Design};
use tilewright_model::{Direction, Plan, Tensor};

use crate::axi::{FromEngine, FromMemory, Request, WriteBeat};

/// One burst on the memory's port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Burst {
    /// A read is an input's, and a write an output's.
    pub direction: Direction,
    /// The whole words of a read, or the bytes of a write that have a strobe.
    pub addresses: Range<u64>,
}

const INCR: u64 = 1;

pub(crate) struct Checker {
    word_bytes: u64,
    bus: Bus,
    /// Of each operand.
    directions: Vec<Direction>,
    /// What each job that the driver has begun may touch. Traffic of no job is held to the other rules only.
    jobs: VecDeque<Vec<(Direction, Tensor)>>,
    /// What was offered in the cycle before and not taken.
    stalled: FromEngine,
    outstanding_reads: u32,
    outstanding_writes: u32,
    /// W may run ahead of AW or behind it, so each waits here for the other.
    addresses: VecDeque<Request>,
    strobes: VecDeque<WrittenRun>,
    /// The burst that W is in the middle of.
    written: WrittenRun,
    /// Those so far, while somebody asks for them.
    pub bursts: Option<Vec<Burst>>,
}

/// The data of a write burst.
#[derive(Clone, Default)]
struct WrittenRun {
    beats: u64,
    /// The bytes with a strobe, counted from the burst's address.
    bytes: Range<u64>,
}

type CheckResult = Result<(), String>;

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> CheckResult {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Checker {
    pub fn new(design: &Design) -> Self {
        Self {
            word_bytes: design.card.word_bytes.into(),
            bus: design.bus,
            directions: design.card.operands.iter().map(|operand| operand.direction).collect(),
            jobs: VecDeque::new(),
            stalled: FromEngine::default(),
            outstanding_reads: 0,
            outstanding_writes: 0,
            addresses: VecDeque::new(),
            strobes: VecDeque::new(),
            written: WrittenRun::default(),
            bursts: None,
        }
    }

    pub fn reset(&mut self) {
        (self.jobs, self.stalled, self.outstanding_reads, self.outstanding_writes) = Default::default();
        (self.addresses, self.strobes, self.written) = Default::default();
    }

    pub fn begin_job(&mut self, plan: &Plan) {
        let touched = plan.placements.iter().map(|placement| placement.touched);
        self.jobs.push_back(self.directions.iter().copied().zip(touched).collect());
    }

    /// Their driver will never report their ends.
    pub fn forget_jobs(&mut self) {
        self.jobs.clear();
    }

    /// Returns whether that was the last.
    pub fn end_job(&mut self) -> bool {
        self.jobs.pop_front();
        self.jobs.is_empty()
    }

    pub fn check(&mut self, engine: &FromEngine, memory: &FromMemory) -> CheckResult {
        let ar = handshake("AR", &mut self.stalled.ar, &engine.ar, memory.ar_ready)?;
        let aw = handshake("AW", &mut self.stalled.aw, &engine.aw, memory.aw_ready)?;
        let w = handshake("W", &mut self.stalled.w, &engine.w, memory.w_ready)?;
        ensure(engine.r_ready && engine.b_ready, || "RREADY or BREADY fell".into())?;
        if let Some(request) = ar {
            self.outstanding_reads += 1;
            self.check_request(request, self.outstanding_reads)?;
            let words = request.address..request.address.saturating_add(request.beats * self.word_bytes);
            self.check_bounds(Direction::Input, words, self.word_bytes)?;
        }
        if let Some(request) = aw {
            self.outstanding_writes += 1;
            self.check_request(request, self.outstanding_writes)?;
            self.addresses.push_back(*request);
        }
        if let Some(beat) = w {
            self.check_beat(beat)?;
        }
        self.outstanding_reads -= u32::from(memory.r.as_ref().is_some_and(|beat| beat.is_last));
        self.outstanding_writes -= u32::from(memory.b.is_some());
        self.check_write()
    }

    fn check_request(&self, request: &Request, outstanding: u32) -> CheckResult {
        let Request { address, beats, beat_bytes, burst_type } = *request;
        let page = u64::from(Bus::PAGE_BYTES);
        let rules = [
            (burst_type == INCR, "is not INCR"),
            (beat_bytes == self.word_bytes && address % beat_bytes == 0, "is not in whole words"),
            (beats <= u64::from(self.bus.max_burst), "is longer than bus.max_burst"),
            (address % page + beats * beat_bytes <= page, "crosses a 4 KiB boundary"),
            (outstanding <= self.bus.outstanding, "opens more than bus.outstanding"),
        ];
        rules.into_iter().try_for_each(|(holds, problem)| {
            ensure(holds, || format!("the burst of {beats} beats at {address:#x} {problem}"))
        })
    }

    fn check_beat(&mut self, beat: &WriteBeat) -> CheckResult {
        let (first, count) = (beat.strobes.trailing_zeros(), beat.strobes.count_ones());
        let start = self.written.beats * self.word_bytes + u64::from(first);
        if self.written.beats == 0 {
            self.written.bytes = start..start;
        }
        let is_one_run =
            count > 0 && first + count + beat.strobes.leading_zeros() == u64::BITS && start == self.written.bytes.end;
        ensure(is_one_run, || format!("the strobes {:#b} leave a gap in their burst", beat.strobes))?;
        self.written.beats += 1;
        self.written.bytes.end += u64::from(count);
        if beat.is_last {
            self.strobes.push_back(std::mem::take(&mut self.written));
        }
        Ok(())
    }

    fn check_write(&mut self) -> CheckResult {
        let Some(&Request { address, beats, .. }) = self.addresses.front() else { return Ok(()) };
        let misplaced = || format!("WLAST is not on beat {beats} of the burst at {address:#x}");
        let Some(written) = self.strobes.pop_front() else { return ensure(self.written.beats < beats, misplaced) };
        self.addresses.pop_front();
        ensure(written.beats == beats, misplaced)?;
        self.check_bounds(
            Direction::Output,
            address + written.bytes.start..address.saturating_add(written.bytes.end),
            1,
        )
    }

    /// Every `unit` of `addresses` must hold a byte of a row of a tensor that goes in `direction`.
    fn check_bounds(&mut self, direction: Direction, addresses: Range<u64>, unit: u64) -> CheckResult {
        if let Some(bursts) = &mut self.bursts {
            bursts.push(Burst { direction, addresses: addresses.clone() });
        }
        let mut next = addresses.start;
        while next < addresses.end && !self.jobs.is_empty() {
            let mut tensors = self.jobs.iter().flatten().filter(|(going, _)| *going == direction);
            let (_, row) = tensors.find_map(|(_, tensor)| tensor.find(&(next..next + unit))).ok_or_else(|| {
                let verb = if direction == Direction::Input { "read" } else { "wrote" };
                format!("the engine {verb} {next:#x}, which lies outside every {} of its job", direction.name())
            })?;
            next = row.end.next_multiple_of(unit);
        }
        Ok(())
    }
}

/// Returns what is taken in this cycle, having checked that what was not taken before is still offered.
fn handshake<'a, T: Copy + PartialEq>(
    channel: &str,
    stalled: &mut Option<T>,
    offered: &'a Option<T>,
    ready: bool,
) -> Result<Option<&'a T>, String> {
    ensure(stalled.is_none() || stalled == offered, || format!("{channel} changed before it was taken"))?;
    *stalled = if ready { None } else { *offered };
    Ok(offered.as_ref().filter(|_| ready))
}

#[cfg(test)]
mod tests {
    use tilewright_model::Layout;

    use super::*;

    fn burst(address: u64, beats: u64) -> Option<Request> {
        Some(Request { address, beats, beat_bytes: 8, burst_type: INCR })
    }

    fn read(address: u64, beats: u64) -> FromEngine {
        FromEngine { ar: burst(address, beats), ..idle() }
    }

    fn write(aw: Option<Request>, strobes: u64, is_last: bool) -> FromEngine {
        FromEngine { aw, w: Some(WriteBeat { data: [0; 64], strobes, is_last }), ..idle() }
    }

    fn idle() -> FromEngine {
        FromEngine { r_ready: true, b_ready: true, ..FromEngine::default() }
    }

    /// A job that reads and writes two rows of 12 bytes, at 0xffa and 0x101a.
    fn check_cycles(cycles: &[FromEngine], ready: bool) -> CheckResult {
        let design = "name = 'd'\nbus = { max_burst = 4, outstanding = 2 }\ntiling.tile.x = 8\nkernel.builtin = 'instant'\ninput.a.element = 'u8'";
        let mut checker = Checker::new(&design.parse().unwrap());
        let tensor = Tensor { address: 0xffa, shape: [12, 2].into(), layout: Layout::spaced(1, 32, 0) };
        checker.jobs.push_back([Direction::Input, Direction::Output].map(|direction| (direction, tensor)).into());
        let memory = FromMemory { ar_ready: ready, aw_ready: ready, w_ready: ready, ..FromMemory::default() };
        cycles.iter().try_for_each(|engine| checker.check(engine, &memory))
    }

    #[test]
    fn legal_traffic_passes() {
        let cycles = [read(0xff8, 1), read(0x1018, 2), write(None, 0xfc, false), write(burst(0x1018, 2), 0x3f, true)];
        assert_eq!(check_cycles(&cycles, true), Ok(()));
        assert_eq!(check_cycles(&[read(0xff8, 1), read(0xff8, 1)], false), Ok(()));
    }

    #[test]
    fn each_rule_can_fail() {
        let fails = |cycles: &[FromEngine], ready, problem: &str| {
            let found = check_cycles(cycles, ready).unwrap_err();
            assert!(found.contains(problem), "{found}");
        };
        fails(&[read(0xff8, 2)], true, "crosses a 4 KiB");
        fails(&[read(0x1000, 5)], true, "max_burst");
        fails(&[read(0xffa, 1)], true, "whole words");
        fails(&[read(0x1000, 2)], true, "read 0x1008");
        fails(&[read(0x1000, 1), read(0x1000, 1), read(0x1000, 1)], true, "outstanding");
        fails(&[read(0x1000, 1), idle()], false, "AR changed");
        fails(&[write(None, 1, true), write(None, 3, true)], false, "W changed");
        fails(&[write(None, 0b101, true)], true, "gap");
        fails(&[write(None, 0, true)], true, "gap");
        fails(&[write(None, 0x7f, false), write(None, 1, true)], true, "gap");
        fails(&[write(burst(0x1000, 1), 1, false)], true, "WLAST");
        fails(&[write(burst(0x1000, 2), 1, true)], true, "WLAST");
        fails(&[write(burst(0x1000, 1), 0x7f, true)], true, "wrote 0x1006");
        fails(&[FromEngine::default()], true, "RREADY");
    }
}
