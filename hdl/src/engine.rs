//! The top module.

use tilewright_design::Design;
use tilewright_model::Direction;

use crate::bus::lite::{RegisterBus, register_bus};
use crate::bus::{Stop, unused_read_channels, unused_write_channels};
use crate::control::{Activity, Descriptor, Events, Jobs, answer_reads, count};
use crate::export::export;
use crate::import::import;
use crate::probe::probe;
use crate::rtl::{Signal, with_reset};
use crate::scratchpad::Scratchpad;
use crate::socket::{Attached, Misdeed, Socket};

pub(crate) fn engine(design: &Design, has_probe: bool, kernel: impl FnOnce(&Socket) -> Attached) {
    let card = &design.card;
    let reset = (!Signal::input("aresetn", 1)).delayed("reset");
    with_reset(reset, || {
        let registers = register_bus();
        let (jobs, activity, (events, window_data)) = Jobs::run(&registers, |jobs| {
            let kernel_reset = (reset | (jobs.has_failed & jobs.is_idle)).delayed("kernel_reset");
            with_reset(jobs.is_idle, || datapath(design, has_probe, jobs, &registers, kernel_reset, kernel))
        });
        answer_reads(&registers, card, jobs, &activity, &count(&events, jobs, card.counter_bits), window_data);
    });
}

/// Also returns what there is to count, and what a host kernel reads.
fn datapath(
    design: &Design,
    has_probe: bool,
    jobs: Jobs,
    registers: &RegisterBus,
    reset: Signal,
    kernel: impl FnOnce(&Socket) -> Attached,
) -> (Activity, (Events, Signal)) {
    let has = |direction| design.card.operands_going(direction).next().is_some();
    let job = Descriptor::new(&design.card, registers, jobs.load);
    let scratchpad = Scratchpad::new(&job);

    let is_complete = Signal::flag("is_complete");
    let stop = Stop { has_failed: jobs.has_failed, is_complete };
    let (fill, reads) = has(Direction::Input).then(|| import(design, &job, &scratchpad.import_limits, stop)).unzip();
    let kernel = kernel(&Socket { job: &job, scratchpad: &scratchpad, reset, registers });
    let exporter = || export(design, &job, &scratchpad.export_limits, scratchpad.drain_data, stop);
    let (drain, writes) = has(Direction::Output).then(exporter).unzip();

    if has_probe {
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
    scratchpad.connect(fill, &kernel.accesses, drain, kernel.needs_initializer);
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
