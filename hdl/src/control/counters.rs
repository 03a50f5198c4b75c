//! The performance counters.

use tilewright_model::registers::Counter;
use tilewright_rtl::{Signal, module, with_reset};

use super::jobs::Jobs;

/// What there is to count in a cycle.
pub(crate) struct Events {
    pub read_beat: Signal,
    pub write_beat: Signal,
    pub tile: Signal,
    pub kernel_busy: Signal,
    pub lacks_input: Signal,
    pub lacks_output: Signal,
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
                Counter::KernelBusyCycles => events.kernel_busy,
                Counter::ImportStallCycles => !events.kernel_busy & events.lacks_input,
                Counter::ExportStallCycles => !events.kernel_busy & !events.lacks_input & events.lacks_output,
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
