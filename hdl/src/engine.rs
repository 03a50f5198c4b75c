//! The top module.

use tilewright_design::Design;
use tilewright_model::Direction;

use crate::bus::lite::{RegisterBus, register_bus};
use crate::bus::{unused_read_channels, unused_write_channels};
use crate::control::{Activity, Descriptor, Events, Jobs, answer_reads, count};
use crate::export::export;
use crate::import::import;
use crate::rtl::{Signal, with_reset};
use crate::scratchpad::Scratchpad;
use crate::socket::{Context, Kernel, Socket, socket};

pub(crate) fn engine(design: &Design, kernel: impl Kernel) {
    let card = &design.card;
    let reset = (!Signal::input("aresetn", 1)).delayed("reset");
    with_reset(reset, || {
        let registers = register_bus();
        let (jobs, activity, socket) = Jobs::run(&registers, |jobs| {
            let kernel_reset = (reset | (jobs.has_failed & jobs.is_idle)).delayed("kernel_reset");
            with_reset(jobs.is_idle, || datapath(design, jobs, &registers, kernel_reset, kernel))
        });
        let events = Events {
            read_beat: activity.reads.beat,
            write_beat: activity.writes.beat,
            tile: socket.ends_step,
            kernel_busy: socket.is_busy,
        };
        let counts = count(&events, jobs, card.counter_bits);
        answer_reads(&registers, card, jobs, &activity, &counts, socket.attached.window_data);
    });
}

fn datapath(
    design: &Design,
    jobs: Jobs,
    registers: &RegisterBus,
    kernel_reset: Signal,
    kernel: impl Kernel,
) -> (Activity, Socket) {
    let card = &design.card;
    let has = |direction| card.operands_going(direction).next().is_some();
    let job = Descriptor::new(card, registers, jobs.load);
    let scratchpad = Scratchpad::new(card);

    let (fill, reads) =
        has(Direction::Input).then(|| import(design, &job, &scratchpad.import_limits, jobs.has_failed)).unzip();
    let socket = socket(&job, &scratchpad, &Context { reset: kernel_reset, registers }, kernel);
    let exporter = || export(design, &job, &scratchpad.export_limits, scratchpad.drain_data, jobs.has_failed);
    let (drain, writes) = has(Direction::Output).then(exporter).unzip();

    let activity = Activity {
        reads: reads.unwrap_or_else(|| unused_read_channels(design)),
        writes: writes.unwrap_or_else(|| unused_write_channels(design)),
        is_complete: (socket.is_finished & scratchpad.is_drained).pulse("is_complete"),
        window_is_open: socket.attached.window_is_open,
    };
    scratchpad.connect(fill, &socket.attached.accesses, drain);
    (activity, socket)
}
