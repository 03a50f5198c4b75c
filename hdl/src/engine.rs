//! The top module.

use tilewright_design::Design;
use tilewright_model::Direction;

use crate::Instruments;
use crate::bus::lite::{RegisterBus, register_bus};
use crate::bus::{Stop, unused_read_channels, unused_write_channels};
use crate::control::{Activity, Descriptor, Events, Jobs, answer_reads, count};
use crate::export::export;
use crate::import::import;
use crate::probe::probe;
use crate::rtl::{Signal, with_reset};
use crate::scratchpad::Scratchpad;
use crate::socket::{Attached, Misdeed, Socket};

pub(crate) fn engine(design: &Design, instruments: Instruments, kernel: impl FnOnce(&Socket) -> Attached) {
    let card = &design.card;
    let reset = (!Signal::input("aresetn", 1)).delayed("reset");
    with_reset(reset, || {
        let registers = register_bus();
        let (jobs, activity, (events, window_data)) = Jobs::run(&registers, |jobs| {
            let job = Descriptor::new(card, &registers, reset, jobs.load);
            let kernel_reset = kernel_reset(design, jobs);
            with_reset(jobs.is_idle, || datapath(design, instruments, jobs, &job, &registers, kernel_reset, kernel))
        });
        answer_reads(&registers, card, jobs, &activity, &count(&events, jobs, card.counter_bits), window_data);
    });
}

/// A kernel leaves reset as a job begins, two cycles after its parameters have taken that job's values. Unless it is to
/// be reset for each job, only the engine's reset or a failed job puts it back.
fn kernel_reset(design: &Design, jobs: Jobs) -> Signal {
    let reset = Signal::state("kernel_reset", 1, 1);
    let is_due = if design.kernel.verilog().is_some_and(|kernel| kernel.resets_each_job) {
        Signal::high()
    } else {
        reset | jobs.has_failed
    };
    reset.otherwise(jobs.is_idle & is_due)
}

/// Also returns what there is to count, and what a host kernel reads.
fn datapath(
    design: &Design,
    instruments: Instruments,
    jobs: Jobs,
    job: &Descriptor,
    registers: &RegisterBus,
    reset: Signal,
    kernel: impl FnOnce(&Socket) -> Attached,
) -> (Activity, (Events, Signal)) {
    let has = |direction| design.card.operands_going(direction).next().is_some();
    let scratchpad = Scratchpad::new(job);

    let is_complete = Signal::flag("is_complete");
    let stop = Stop { has_failed: jobs.has_failed, is_complete };
    let (fill, reads) = has(Direction::Input).then(|| import(design, job, &scratchpad.import_limits, stop)).unzip();
    let kernel = kernel(&Socket { job, scratchpad: &scratchpad, reset, registers, has_unknowns: instruments.unknowns });
    let exporter = || export(design, job, &scratchpad.export_limits, scratchpad.drain_data, stop);
    let (drain, writes) = has(Direction::Output).then(exporter).unzip();

    if instruments.probe {
        probe(&design.card, jobs.is_running, &fill, &kernel, &drain);
    }
    let activity = Activity {
        reads: reads.unwrap_or_else(|| unused_read_channels(design)),
        writes: writes.unwrap_or_else(|| unused_write_channels(design)),
        misdeeds: kernel
            .misdeeds
            .into_iter()
            .map(|misdeed| Misdeed { happens: misdeed.happens.pulse("misdeed"), ..misdeed })
            .collect(),
        // A cycle later than it could be, so that the last step has been counted.
        is_complete: is_complete.when(kernel.is_finished.pulse("kernel_is_finished") & scratchpad.is_drained, 1),
        next_is_empty: job.next_is_empty,
        window_is_open: kernel.window_is_open,
    };
    scratchpad.connect(fill, &kernel.accesses, drain, kernel.needs_initializer, kernel.has_unknowns);
    let events = Events {
        read_beat: activity.reads.beat,
        write_beat: activity.writes.beat,
        tile: kernel.ends_step.pulse("step_ends").pulse("step_ended"),
        kernel_busy: kernel.is_busy.pulse("kernel_is_busy"),
        lacks_input: kernel.lacks_input.pulse("kernel_lacks_input"),
        lacks_output: kernel.lacks_output.pulse("kernel_lacks_output"),
    };
    (activity, (events, kernel.window_data))
}
