//! The top module.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_model::registers::ADDRESS_BITS;
use tilewright_rtl::{Flipped, Interface, Signal, reset_input, with_reset};

use crate::bus::{Axi, RegisterBus, Stop, register_port, take_turns};
use crate::control::{self, Activity, Descriptor, Events, Jobs, KernelFault};
use crate::costs::Costs;
use crate::mover::{export, import};
use crate::probe::probe;
use crate::scratchpad::Scratchpad;
use crate::socket::{AttachedKernel, Socket};
use crate::walk::STEP_CYCLES;

/// What a simulation can add to an engine. None of it changes a cycle, or a byte that the design defines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instruments {
    /// One more output, [`PROBE`](crate::PROBE).
    pub probe: bool,
    /// Where a `memory` or `hls` kernel could come upon the bytes of an earlier tile, it gets noise.
    /// See [`Unknown`](crate::Unknown).
    pub unknowns: bool,
}

pub(crate) fn engine(
    design: &Design,
    instruments: Instruments,
    kernel: impl FnOnce(&Socket) -> AttachedKernel,
) -> Costs {
    let card = &design.card;
    let reset = (!reset_input("aresetn")).delayed("reset");
    let (s_axil, m_axi) = (Axi::lite(ADDRESS_BITS, true), Axi::full(card.address_bits, card.word_bytes));
    let irq = Signal::wire("irq", 1);
    Flipped(&s_axil).expose("s_axil");
    m_axi.expose("m_axi");
    irq.output("irq");

    with_reset(reset, || {
        let (registers, jobs) = (register_port(s_axil), Jobs::new());
        let job = Descriptor::new(card, &registers, jobs.load);
        let kernel_reset = kernel_reset(design, jobs);
        let datapath = Datapath { design, instruments, jobs, job: &job, registers: &registers, kernel_reset };
        let (activity, events, costs) = with_reset(jobs.is_idle, || datapath.describe(m_axi, kernel));
        irq.drive(jobs.follow(&registers, &activity));
        control::answer_reads(&registers, card, jobs, &activity, &control::count(&events, jobs, card.counter_bits));
        costs
    })
}

/// A kernel leaves reset as a job begins, two cycles after its parameters have taken that job's values. Unless it is to
/// be reset for each job, only the engine's reset or a failed job puts it back.
fn kernel_reset(design: &Design, jobs: Jobs) -> Signal {
    let reset = Signal::state("kernel_reset", 1, 1);
    let is_due = if design.kernel.modules().any(|kernel| kernel.resets_each_job) {
        Signal::high()
    } else {
        reset | jobs.has_failed
    };
    reset.otherwise(jobs.is_idle & is_due)
}

/// All that is reset between jobs, and what it takes from the rest.
struct Datapath<'a> {
    design: &'a Design,
    instruments: Instruments,
    jobs: Jobs,
    job: &'a Descriptor<'a>,
    registers: &'a RegisterBus,
    kernel_reset: Signal,
}

impl Datapath<'_> {
    fn describe(self, m_axi: Axi, kernel: impl FnOnce(&Socket) -> AttachedKernel) -> (Activity, Events, Costs) {
        let Self { design, instruments, jobs, job, registers, kernel_reset } = self;
        let scratchpad = Scratchpad::new(job);
        let is_complete = Signal::flag("is_complete");
        let lacks_turn = ["reads_lack_turn", "writes_lack_turn"].map(|name| match design.card.blocks {
            Some(_) => Signal::wire(name, 1),
            None => Signal::low(),
        });
        let [stop_reads, stop_writes] =
            lacks_turn.map(|lacks_turn| Stop { has_failed: jobs.has_failed, is_complete, lacks_turn });

        let importer = import(design, job, &scratchpad, m_axi.read, stop_reads);
        let has_unknowns = instruments.unknowns;
        let kernel = kernel(&Socket { job, scratchpad: &scratchpad, reset: kernel_reset, registers, has_unknowns });
        let exporter = export(design, job, &scratchpad, m_axi.write, stop_writes);
        if design.card.blocks.is_some() {
            lacks_turn
                .iter()
                .zip(take_turns(job.takes_turns, &importer.status, &exporter.status))
                .for_each(|(wire, waits)| wire.drive(waits));
        }

        if instruments.probe {
            probe(&design.card, jobs.is_running, &importer.port, &kernel, &exporter.port);
        }
        let registered = |fault: &KernelFault| {
            let operand = &design.card.operands[fault.operand];
            let side = if operand.direction == Direction::Input { "input" } else { "output" };
            KernelFault { happens: fault.happens.pulse(&format!("misuses_{side}_{}", operand.name)), ..*fault }
        };
        let activity = Activity {
            reads: importer.status,
            writes: exporter.status,
            kernel_faults: kernel.faults.iter().map(registered).collect(),
            // A cycle later than it could be, so that the last step has been counted.
            is_complete: is_complete
                .when(kernel.is_finished.pulse("kernel_is_finished") & scratchpad.is_drained & exporter.is_flushed, 1),
            next_is_empty: job.next_is_empty,
            window: kernel.window,
        };
        let events = Events {
            read_beat: activity.reads.beat,
            write_beat: activity.writes.beat,
            tile: kernel.ends_step.pulse("step_ends").pulse("step_ended"),
            kernel: kernel.state.causes(kernel.is_finished),
        };
        scratchpad.connect(&importer.port, &kernel.ports, &exporter.port, kernel.needs);
        let costs = Costs {
            job_overhead: Jobs::OVERHEAD_CYCLES,
            step_cycles: STEP_CYCLES,
            import: importer.costs,
            export: exporter.costs,
            kernel: kernel.costs,
            rams: Vec::new(),
        };
        (activity, events, costs)
    }
}
