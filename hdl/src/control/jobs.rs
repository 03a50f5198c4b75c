//! The life of a job: queued, loaded, running, then finished, or drained after a fault.

use tilewright_model::registers::{Command, Fault, Register, Status};

use crate::bus::Traffic;
use crate::bus::lite::RegisterBus;
use crate::rtl::{Signal, any, module};
use crate::socket::Misdeed;

/// High for one cycle after the host gives `command`.
pub(crate) fn command(bus: &RegisterBus, command: Command) -> Signal {
    (bus.write.hits(Register::Command as u32) & bus.write_data.bit(command as u32))
        .pulse(&format!("{}_command", command.name()))
}

/// What the rest of the engine is doing.
pub(crate) struct Activity {
    pub reads: Traffic,
    pub writes: Traffic,
    pub misdeeds: Vec<Misdeed>,
    /// Every tile has passed the kernel and left its buffer.
    pub is_complete: Signal,
    pub next_is_empty: Signal,
    /// A host kernel has tiles to work on.
    pub window_is_open: Signal,
}

#[derive(Clone, Copy)]
pub(crate) struct Jobs {
    /// The queued descriptor becomes the running one.
    pub load: Signal,
    /// The reset of the datapath, so that no job sees what another left. It lasts for a cycle after `load`.
    pub is_idle: Signal,
    /// No burst may be issued.
    pub has_failed: Signal,
    /// A job ends without a fault.
    pub finish: Signal,
    pub finished: Signal,
    pub is_queued: Signal,
    pub is_running: Signal,
    pub interrupts: Signal,
    pub fault: Signal,
    /// The operand that the kernel misused, if that is the fault.
    pub misused_operand: Signal,
}

impl Jobs {
    /// Gives the state to `datapath`, and follows the activity that it returns.
    pub fn run<R>(bus: &RegisterBus, datapath: impl FnOnce(Self) -> (Activity, R)) -> (Self, Activity, R) {
        let jobs = module("jobs", || Self {
            load: Signal::flag("load"),
            is_idle: Signal::state("is_idle", 1, 1),
            has_failed: Signal::flag("has_failed"),
            finish: Signal::flag("finish"),
            finished: Signal::state("finished", Status::Finished.bits(), 0),
            is_queued: Signal::flag("is_queued"),
            is_running: Signal::flag("is_running"),
            interrupts: Signal::flag("interrupt_enabled"),
            fault: Signal::state("fault", Status::Fault.bits(), 0),
            misused_operand: Signal::register("misused_operand", Status::FaultOperand.bits()),
        });
        let (activity, rest) = datapath(jobs);
        jobs.load.beside(|| jobs.follow(bus, &activity));
        (jobs, activity, rest)
    }

    fn follow(self, bus: &RegisterBus, activity: &Activity) {
        let Activity { reads, writes, .. } = activity;
        let is_quiet = !reads.is_open & !writes.is_open;
        let is_active = !self.is_idle & !self.finish;
        // An empty job never leaves the datapath's reset, so its sizes cannot wrap round.
        let (skip, launch) =
            ((self.load & activity.next_is_empty).pulse("skip"), (self.load & !activity.next_is_empty).pulse("launch"));
        self.finish.otherwise(skip | (is_active & activity.is_complete & is_quiet & !self.has_failed));
        let halt = Signal::flag("halt");
        halt.otherwise(is_active & self.has_failed & is_quiet & !halt);
        let ends = self.finish | halt;

        self.is_queued.when(self.has_failed, 0).when(command(bus, Command::Start), 1).when(self.load, 0);
        self.load.otherwise(self.is_queued & !self.has_failed & !self.load & (!self.is_running | self.finish));
        self.is_running.when(self.load, 1).when(ends, 0);
        self.is_idle.when(ends, 1).when(launch, 0);
        self.finished.when(self.finish, self.finished + 1);

        let recovers = command(bus, Command::Recover) & !self.is_running;
        let causes =
            [(reads.error, Fault::Read), (writes.error, Fault::Write), (command(bus, Command::Abort), Fault::Abort)];
        let causes = Vec::from_iter(
            causes.into_iter().chain(activity.misdeeds.iter().map(|misdeed| (misdeed.happens, misdeed.fault))),
        );
        self.has_failed.when(any(causes.iter().map(|&(happens, _)| happens)), 1).when(recovers, 0);
        for (happens, fault) in causes {
            self.fault.when(happens & (!self.has_failed | recovers), fault as u64);
        }
        for misdeed in &activity.misdeeds {
            self.misused_operand.when(misdeed.happens & !self.has_failed, misdeed.operand as u64);
        }
        self.misused_operand.when(!self.has_failed, 0);
        self.fault.when(recovers, 0);

        let window_opens = activity.window_is_open & !activity.window_is_open.pulse("window_was_open");
        let acknowledges = command(bus, Command::Acknowledge);
        let is_raised = Signal::flag("interrupt_raised").when(ends | window_opens, 1).when(acknowledges, 0);
        self.interrupts.when(bus.write.hits(Register::InterruptEnable as u32), bus.write_data.bit(0));
        // MSI is sent on an edge, so the line dips even if a cause comes in the cycle of the acknowledgement.
        (is_raised & self.interrupts & !acknowledges).pulse("interrupt").output("irq");
    }
}
