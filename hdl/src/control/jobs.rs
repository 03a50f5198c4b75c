//! The life of a job: queued, loaded, running, then finished, or drained after a fault.
//!
//! ```text
//! start command ─▶ is_queued ─▶ load ─┬▶ launch ─▶ the datapath runs ─┬▶ finish ─▶ interrupt
//!                                     └▶ skip, if it has no tiles ────┘
//! a fault or an abort ─▶ has_failed ─▶ outstanding bursts end ─▶ halt ─▶ interrupt
//! ```

use tilewright_model::registers::{Command, Fault, Register, Status};
use tilewright_rtl::{Module, Signal, any};

use crate::bus::{ChannelStatus, RegisterBus};

/// High for one cycle after the host gives `command`.
pub(crate) fn command(bus: &RegisterBus, command: Command) -> Signal {
    (bus.write.hits(Register::Command as u32) & bus.write_data.bit(command as u32))
        .pulse(&format!("{}_command", command.name()))
}

/// What the rest of the engine is doing.
pub(crate) struct Activity {
    pub reads: ChannelStatus,
    pub writes: ChannelStatus,
    pub kernel_faults: Vec<KernelFault>,
    /// Every tile has passed the kernel and left its buffer.
    pub is_complete: Signal,
    pub next_is_empty: Signal,
    pub window: HostWindow,
}

/// A way in which the kernel can break the rules of one operand.
#[derive(Clone, Copy)]
pub(crate) struct KernelFault {
    pub operand: usize,
    pub fault: Fault,
    pub happens: Signal,
}

/// How the CPU reaches the tiles, where it is the kernel.
#[derive(Clone, Copy)]
pub(crate) struct HostWindow {
    /// It has tiles to work on.
    pub is_open: Signal,
    pub data: Signal,
}

#[derive(Clone, Copy)]
pub(crate) struct Jobs {
    module: Module,
    /// The queued descriptor becomes the running one.
    pub load: Signal,
    /// The reset of the datapath, so that no job sees what another left. It lasts for a cycle after `load`.
    pub is_idle: Signal,
    /// No burst may be issued.
    pub has_failed: Signal,
    /// A job ends without a fault.
    pub finish: Signal,
    /// A count of those.
    pub finished: Signal,
    pub is_queued: Signal,
    pub is_running: Signal,
    pub interrupt_is_enabled: Signal,
    pub fault: Signal,
    /// The operand that the kernel misused, if that is the fault.
    pub misused_operand: Signal,
}

impl Jobs {
    /// The cycles of a job that lie outside `load` and `finish`: from the handshake of the start command to the cycle
    /// after `load`, and from `finish` to the interrupt.
    pub const CYCLES_AROUND: u32 = 6;
    /// Those, and the ones from `load` to the walkers' first step and from the last transfer to `finish`.
    pub const OVERHEAD_CYCLES: u32 = Self::CYCLES_AROUND + 5;

    /// The state, which the datapath reads before [`Jobs::follow`] says how it changes.
    pub fn new() -> Self {
        let module =
            Module::new("jobs", "Starts each queued job, ends it, records its fault and raises the interrupt.");
        module.describe(|| Self {
            module,
            load: Signal::flag("load"),
            is_idle: Signal::state("is_idle", 1, 1),
            has_failed: Signal::flag("has_failed"),
            finish: Signal::flag("finish"),
            finished: Signal::state("finished", Status::Finished.bits(), 0),
            is_queued: Signal::flag("is_queued"),
            is_running: Signal::flag("is_running"),
            interrupt_is_enabled: Signal::flag("interrupt_is_enabled"),
            fault: Signal::state("fault", Status::Fault.bits(), 0),
            misused_operand: Signal::register("misused_operand", Status::FaultOperand.bits()),
        })
    }

    /// Returns the interrupt line.
    pub fn follow(self, bus: &RegisterBus, activity: &Activity) -> Signal {
        self.module.describe(|| {
            let ends = self.sequence(bus, activity);
            self.record_faults(bus, activity);
            self.interrupt(bus, ends, activity.window)
        })
    }

    /// Returns whether a job ends, well or badly.
    fn sequence(self, bus: &RegisterBus, activity: &Activity) -> Signal {
        let bus_is_quiet = (!activity.reads.is_outstanding & !activity.writes.is_outstanding).named("bus_is_quiet");
        let is_active = (!self.is_idle & !self.finish).named("is_active");
        // An empty job never leaves the datapath's reset, so its sizes cannot wrap round.
        let skip = (self.load & activity.next_is_empty).pulse("skip");
        let launch = (self.load & !activity.next_is_empty).pulse("launch");
        self.finish.otherwise(skip | (is_active & activity.is_complete & bus_is_quiet & !self.has_failed));
        let halt = Signal::flag("halt");
        halt.otherwise(is_active & self.has_failed & bus_is_quiet & !halt);
        let ends = (self.finish | halt).named("job_ends");

        self.is_queued.when(self.has_failed, 0).when(command(bus, Command::Start), 1).when(self.load, 0);
        self.load.otherwise(self.is_queued & !self.has_failed & !self.load & (!self.is_running | self.finish));
        self.is_running.when(self.load, 1).when(ends, 0);
        self.is_idle.when(ends, 1).when(launch, 0);
        self.finished.when(self.finish, self.finished + 1);
        ends
    }

    /// Only the first fault is kept, until the host recovers.
    fn record_faults(self, bus: &RegisterBus, activity: &Activity) {
        let recovers = (command(bus, Command::Recover) & !self.is_running).named("recovers");
        let mut causes = vec![
            (activity.reads.error, Fault::Read),
            (activity.writes.error, Fault::Write),
            (command(bus, Command::Abort), Fault::Abort),
        ];
        causes.extend(activity.kernel_faults.iter().map(|cause| (cause.happens, cause.fault)));
        self.has_failed.when(any(causes.iter().map(|&(happens, _)| happens)), 1).when(recovers, 0);
        for (happens, fault) in causes {
            self.fault.when(happens & (!self.has_failed | recovers), fault as u64);
        }
        self.fault.when(recovers, 0);
        for cause in &activity.kernel_faults {
            self.misused_operand.when(cause.happens & !self.has_failed, cause.operand as u64);
        }
        self.misused_operand.when(!self.has_failed, 0);
    }

    fn interrupt(self, bus: &RegisterBus, job_ends: Signal, window: HostWindow) -> Signal {
        let window_opens = window.is_open & !window.is_open.pulse("window_was_open");
        let acknowledges = command(bus, Command::Acknowledge);
        let is_raised = Signal::flag("interrupt_is_raised").when(job_ends | window_opens, 1).when(acknowledges, 0);
        self.interrupt_is_enabled.when(bus.write.hits(Register::InterruptEnable as u32), bus.write_data.bit(0));
        // MSI is sent on an edge, so the line dips even if a cause comes in the cycle of the acknowledgement.
        (is_raised & self.interrupt_is_enabled & !acknowledges).pulse("interrupt")
    }
}
