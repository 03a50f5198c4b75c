//! Reads and writes take turns on a memory that has one data bus, since each change of direction costs it cycles.
//!
//! A direction keeps the bus until it has nothing left to send. That takes no timer, and turns get as long as the block
//! buffers allow just when the memory is the bottleneck: while one direction has the bus, work piles up for the other.

use tilewright_rtl::{Interface, Signal, module};

use super::outstanding::ChannelStatus;

/// Returns whether reads must wait, and whether writes must. Neither does without `takes_turns`.
pub(crate) fn take_turns(takes_turns: Signal, reads: &ChannelStatus, writes: &ChannelStatus) -> [Signal; 2] {
    module("turns", "Gives the bus to reads or to writes, until those have nothing left to send.", || {
        reads.as_ports("reads");
        writes.as_ports("writes");
        let yields =
            |own: &ChannelStatus, other: &ChannelStatus| !own.is_waiting & !own.is_outstanding & other.is_waiting;
        let is_writing = Signal::flag("is_writing");
        is_writing.when(yields(reads, writes), 1).when(yields(writes, reads), 0);
        [(takes_turns & is_writing).named("reads_wait"), (takes_turns & !is_writing).named("writes_wait")]
    })
}
