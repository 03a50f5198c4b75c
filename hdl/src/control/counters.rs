//! The performance counters.

use tilewright_model::registers::Counter;
use tilewright_rtl::{Bundle, Signal, bundle, module, with_reset};

use super::jobs::Jobs;

/// What there is to count in a cycle.
pub(crate) struct Events {
    pub read_beat: Signal,
    pub write_beat: Signal,
    pub tile: Signal,
    pub kernel: Causes,
}

bundle! {
    /// What the kernel does in a cycle, and what it is short of.
    #[derive(Copy)]
    pub(crate) struct KernelState {
        /// It is at work, whatever its next step lacks.
        is_working: Signal,
        /// An input has no tile for it, and the job has more.
        lacks_input: Signal,
        /// An output has no buffer for it, or the job has no more tiles.
        lacks_output: Signal,
        /// What it lacks is on its way between a buffer and the slot of an `hls` array.
        awaits_copy: Signal,
    }
}

/// Exactly one of the first three holds in each cycle until the kernel has finished.
pub(crate) struct Causes {
    is_busy: Signal,
    import_stalls: Signal,
    export_stalls: Signal,
    copy_stalls: Signal,
}

impl KernelState {
    /// A kernel that lacks nothing is busy, whether or not it holds its tiles: only it can make the job go on.
    pub fn causes(self, is_finished: Signal) -> Causes {
        // A constant stays one, so that an engine with no arrays has no counter for them.
        let pulse = |name: &str, signal: Signal| if signal.is_constant() { signal } else { signal.pulse(name) };
        let Self { is_working, lacks_input, lacks_output, awaits_copy } = self.map("kernel", &mut { pulse });
        // The cycle in which the kernel takes what it lacked is the last of that stall.
        let awaits_input = lacks_input | (pulse("kernel_lacked_input", lacks_input) & !lacks_output);
        let stalls = !is_working & (awaits_input | lacks_output | pulse("kernel_lacked_output", lacks_output));
        let (awaits_input, stalls) = (awaits_input.named("kernel_awaits_input"), stalls.named("kernel_stalls"));
        Causes {
            is_busy: (!stalls & (!is_finished).pulse("kernel_has_work")).pulse("kernel_is_busy"),
            import_stalls: (stalls & awaits_input).pulse("import_stalls"),
            export_stalls: (stalls & !awaits_input).pulse("export_stalls"),
            copy_stalls: pulse("copy_stalls", stalls & awaits_copy),
        }
    }
}

pub(crate) struct Counts {
    /// The tiles of the latest job so far.
    pub progress: Signal,
    /// Each [`Counter`] of the last even job, and of the last odd one.
    pub banks: [Vec<Signal>; 2],
}

pub(crate) fn count(events: &Events, jobs: Jobs, bits: u32) -> Counts {
    module("counters", "Counts the events of the running job, and keeps the counts of the last two.", || {
        let live = Vec::from_iter(Counter::ALL.iter().map(|counter| {
            let event = match counter {
                Counter::Cycles => Signal::high(),
                Counter::ReadBeats => events.read_beat,
                Counter::WriteBeats => events.write_beat,
                // After a fault it says where the kernel was.
                Counter::Tiles => events.tile & !jobs.has_failed,
                Counter::KernelBusyCycles => events.kernel.is_busy,
                Counter::ImportStallCycles => events.kernel.import_stalls,
                Counter::ExportStallCycles => events.kernel.export_stalls,
                Counter::CopyStallCycles if events.kernel.copy_stalls.is_constant() => return Signal::zero(bits),
                Counter::CopyStallCycles => events.kernel.copy_stalls,
            };
            // The cycles before `load` and after `finish` belong to the job too.
            let initial = if *counter == Counter::Cycles { u64::from(Jobs::CYCLES_AROUND) } else { 0 };
            let count = with_reset(jobs.load, || Signal::state(&counter.name(), bits, initial));
            count.when(event, count + 1)
        }));
        let is_odd = jobs.finished.bit(0);
        let bank = |name: &str, is_due: Signal| {
            let saves = (jobs.finish & is_due).named(&format!("save_{name}"));
            Counter::ALL
                .iter()
                .zip(&live)
                .map(|(counter, count)| count.held(&format!("{name}_{}", counter.name()), saves))
                .collect()
        };
        Counts { progress: live[Counter::Tiles as usize], banks: [bank("even", !is_odd), bank("odd", is_odd)] }
    })
}
