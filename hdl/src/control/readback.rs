//! Everything that the host can read.

use tilewright_model::registers::{Counter, DESCRIPTION, Fault, MAGIC, Register, Status, VERSION};
use tilewright_model::{Card, Direction};
use tilewright_rtl::{Signal, concat, module, select};

use super::counters::Counts;
use super::jobs::{Activity, Jobs};
use crate::bus::{Access, RegisterBus};

/// Drives the bus's read data. What is not mapped reads 0.
pub(crate) fn answer_reads(bus: &RegisterBus, card: &Card, jobs: Jobs, activity: &Activity, counts: &Counts) {
    module("readback", "Answers the host's reads: status, counters and the description of this engine.", || {
        let description = card.encode();
        // Block RAM is slow to answer, and these are not read before the engine has drained.
        let is_write_fault = jobs.fault.is(Fault::Write as u64).named("is_write_fault");
        let (reads, writes) = (&activity.reads, &activity.writes);
        let fault_address =
            select(is_write_fault, [reads.failed_address, writes.failed_address]).delayed("fault_address");
        let first_output =
            Signal::constant(Status::FaultOperand.bits(), card.operands_going(Direction::Input).count() as u64);
        let burst_operand = select(is_write_fault, [reads.failed_tag, first_output.plus(writes.failed_tag)]);
        let is_bus_fault = is_write_fault | jobs.fault.is(Fault::Read as u64);
        let fault_operand = is_bus_fault.mux(burst_operand, jobs.misused_operand).delayed("fault_operand");

        let readable = Register::ALL.iter().filter_map(|register| match register {
            Register::Magic => Some(Signal::constant(32, MAGIC.into())),
            Register::Version => Some(Signal::constant(32, VERSION.into())),
            Register::DescriptionBytes => Some(Signal::constant(32, description.len() as u64)),
            Register::Status => Some(status(jobs, activity, fault_operand).named("status")),
            Register::Progress => Some(counts.progress),
            Register::FaultAddressLow => Some(fault_address),
            Register::FaultAddressHigh => Some(fault_address.above_bit(32)),
            Register::WindowData => Some(activity.window.data),
            Register::Command | Register::WindowPointer | Register::InterruptEnable => None,
        });
        let mut blocks = vec![block("control", bus.read, 0, readable.collect())];
        for (bank, counts) in counts.banks.iter().enumerate() {
            let halves = counts.iter().flat_map(|&count| [count, count.above_bit(32)]);
            blocks.push(block(&format!("bank{bank}"), bus.read, Counter::Cycles.offset(bank as u32), halves.collect()));
        }
        let words =
            description.chunks(4).map(|bytes| concat(bytes.iter().map(|&byte| Signal::constant(8, byte.into()))));
        blocks.push(block("description", bus.read, DESCRIPTION, words.collect()));
        bus.read_data.drive(blocks.into_iter().fold(Signal::zero(32), |data, block| data | block).named("data"));
    });
}

/// The addressed one of the registers `words` at `start`, a cycle later, or 0.
fn block(name: &str, read: Access, start: u32, words: Vec<Signal>) -> Signal {
    let mut words: Vec<_> = words.into_iter().map(|word| word.resize(32)).collect();
    words.resize(words.len().next_power_of_two(), Signal::zero(32));
    let is_addressed = read.is_within(start, 4 * words.len() as u32);
    is_addressed.mux(select(read.offset.above_bit(2), words), 0).held(&format!("{name}_word"), read.valid)
}

fn status(jobs: Jobs, activity: &Activity, fault_operand: Signal) -> Signal {
    Status::ALL.iter().fold(Signal::empty(), |below, &field| {
        let value = match field {
            Status::Finished => jobs.finished,
            Status::Running => jobs.is_running,
            Status::Queued => jobs.is_queued,
            Status::WindowOpen => activity.window.is_open,
            Status::Reading => activity.reads.is_outstanding,
            Status::Writing => activity.writes.is_outstanding,
            Status::InterruptEnabled => jobs.interrupt_is_enabled,
            Status::Fault => jobs.fault,
            Status::FaultOperand => jobs.has_failed.mux(fault_operand, 0),
        };
        concat([below.resize(field as u32), value.resize(field.bits())])
    })
}
