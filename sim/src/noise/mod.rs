//! Shows that no result depends on what a register or a RAM held before anything was written to it.
//!
//! Verilator has no X, so such a value is noise, and gives a result that looks like any other. Replicas of the engine
//! therefore start from other values, each on a thread of its own, and must write the same bytes:
//!
//! - One has every bit of the noise inverted, and follows all jobs.
//! - One starts as zeros, as an FPGA does. It finds a test such as `count < 100`, which noise and its inverse both fail.
//!   Such a register shows at once, so this replica follows the first cycles only.

mod cause;
mod replica;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use tilewright_eda::Noise;
use tilewright_model::{Direction, Plan};

use self::replica::{Difference, Replica};
use crate::replay::Segment;
use crate::{Build, Options};

/// Each replica's noise, and the cycles that it follows.
const REPLICAS: [(Noise, u64); 2] = [(Noise::Inverted, u64::MAX), (Noise::Zeros, 1 << 16)];
/// The segments that a replica may fall behind.
const BACKLOG: usize = 64;
/// The log that is kept to find the cause of a difference. Past this, the message lists what it may be.
const MOST_KEPT_BYTES: usize = 64 << 20;

pub(crate) struct NoiseCheck {
    build: Build,
    options: Options,
    workers: Vec<Worker>,
    kept: Vec<Arc<Segment>>,
    kept_bytes: usize,
    /// Of the latest jobs, to name the element at an address.
    plans: Vec<Plan>,
}

/// A replica on its thread, which ends when it differs.
struct Worker {
    noise: Noise,
    /// Each with whether to say when it has been followed.
    segments: SyncSender<(Arc<Segment>, bool)>,
    followed: Receiver<()>,
    thread: JoinHandle<Result<(), Difference>>,
}

impl Worker {
    fn start(build: &Build, options: &Options, noise: Noise, last_cycle: u64) -> Self {
        let ((segments, arriving), (says_followed, followed)) =
            (mpsc::sync_channel::<(Arc<Segment>, _)>(BACKLOG), mpsc::channel());
        let (build, options) = (build.clone(), options.clone());
        let thread = thread::spawn(move || {
            let mut replica = Replica::new(&build, &options, last_cycle, |_| noise);
            for (segment, is_awaited) in arriving {
                replica.follow(&segment)?;
                if is_awaited {
                    says_followed.send(()).ok();
                }
            }
            Ok(())
        });
        Self { noise, segments, followed, thread }
    }

    fn finish(self) -> Option<(Noise, Difference)> {
        drop(self.segments);
        Some((self.noise, self.thread.join().expect("a replica does not panic").err()?))
    }
}

impl NoiseCheck {
    /// `None` if `options` ask for none, or the kernel is not the user's.
    pub fn new(build: &Build, options: &Options) -> Option<Self> {
        build.unknowns.as_ref().filter(|_| options.checks_noise)?;
        let options = Options { fault: None, ..options.clone() };
        let workers = REPLICAS.map(|(noise, last_cycle)| Worker::start(build, &options, noise, last_cycle)).into();
        Some(Self { build: build.clone(), options, workers, kept: Vec::new(), kept_bytes: 0, plans: Vec::new() })
    }

    pub fn begin_job(&mut self, plan: &Plan) {
        self.plans.insert(0, plan.clone());
        // The engine runs one job and holds the next.
        self.plans.truncate(2);
    }

    /// Hands the replicas the next segment, and if it `is_awaited`, waits until they have followed it.
    /// The error says what depends on which noise. It may be about an earlier segment.
    pub fn follow(&mut self, segment: Segment, is_awaited: bool) -> Result<(), String> {
        let segment = Arc::new(segment);
        let bytes = size_of::<Segment>()
            + segment.reads.capacity()
            + segment.writes.capacity()
            + size_of_val(&segment.events[..]);
        self.kept_bytes = self.kept_bytes.saturating_add(bytes);
        self.kept.extend((self.kept_bytes <= MOST_KEPT_BYTES).then(|| segment.clone()));

        let are_sent = self.workers.iter().all(|worker| worker.segments.send((segment.clone(), is_awaited)).is_ok());
        if are_sent && self.workers.iter().all(|worker| !is_awaited || worker.followed.recv().is_ok()) {
            return Ok(());
        }
        let differences = Vec::from_iter(self.workers.drain(..).filter_map(Worker::finish));
        let (noise, difference) = differences[0];
        let cause =
            cause::find(&self.build, &self.options, noise, &self.kept).unwrap_or_else(|| cause::guess(&self.build));
        Err(format!("{}: {cause}", self.symptom(difference)))
    }

    /// Names an element by its index in numpy's order.
    fn symptom(&self, difference: Difference) -> String {
        let Difference::Byte(address) = difference else { return "whether the job ends well depends on noise".into() };
        let outputs = self.build.design.card.operands_going(Direction::Output);
        let element = self.plans.iter().flat_map(|plan| outputs.clone().map(move |output| (plan, output))).find_map(
            |(plan, (index, output))| {
                let (place, _) = plan.placements[index].touched.find(&(address..address + 1))?;
                Some(format!("{}{:?}", output.name, Vec::from_iter(place[..output.axes.len()].iter().rev())))
            },
        );
        element.unwrap_or_else(|| format!("the byte at address {address:#x}")) + " is noise"
    }
}

impl Drop for NoiseCheck {
    fn drop(&mut self) {
        self.workers.drain(..).for_each(|worker| _ = worker.finish());
    }
}
