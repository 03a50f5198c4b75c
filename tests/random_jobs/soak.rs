//! Random jobs on random designs, with errors, aborts, resets and descriptors of random bits in between.
//!
//! `make soak` sets `SOAK_DESIGNS`, `SOAK_JOBS` (for each design) and `SOAK_SEED`.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, thread};

use fastrand::Rng;
use tilewright_design::Design;
use tilewright_host::{Device, Element, Error, Registers, Transport, Wake};
use tilewright_model::descriptor::{Field, OperandField, WalkField};
use tilewright_model::registers::{Command, Register, Status};
use tilewright_model::{Format, KernelKind};
use tilewright_sim::{MemoryFault, Profile, Simulator};

use crate::common::spy::Spy;
use crate::common::{TIMEOUT, design, options};
use crate::descriptor::Descriptor;
use crate::operands::host_job;
use crate::reference::{CheckedTensor, Scenario, unless_refused};

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn random_design(rng: &mut Rng, number: u64) -> String {
    let (max_burst, kernel) = (1 << rng.u32(..=8), ["cross", "copy", "host", "square"][number as usize % 4]);
    let bus = format!(
        "data_width = {}, address_width = {}, max_burst = {max_burst}, outstanding = {}, read_ahead = {}",
        32 << rng.u32(..5),
        pick(rng, &[32, 33, 48, 64]),
        1 << rng.u32(..8),
        (4 * max_burst) << rng.u32(..3),
    );
    let padding = pick(rng, &["constant", "edge", "reflect"]);
    let (operand, halo) = match kernel {
        "copy" | "host" => ("element = 'bytes', buffer_bytes = 32768".into(), 0),
        _ => {
            let element = pick(rng, &["u8", "u8", "i16", "u32", "i64"]);
            (format!("element = '{element}', channels = {}", pick(rng, &[1, 1, 3])), u8::from(kernel == "cross"))
        }
    };
    // Blocks of a few tiles have small buffers, which a job goes round many times.
    let (width, height) = (rng.u32(1..40), rng.u32(1..9));
    let stated = format!("{{ x = {} }}", width * rng.u32(1..5));
    let block = if operand.contains("bytes") {
        pick(rng, &["false", "true"])
    } else {
        pick(rng, &["false", "true", &stated, &stated])
    };
    let tile = match kernel {
        "cross" | "square" if rng.u8(..3) == 0 => "axes = ['x', 'y']".into(),
        _ => format!("tile = {{ x = {width}, y = {height} }}"),
    };
    format!(
        "bus = {{ {bus} }}\nlimits.size_bits = {}\nkernel.{} = '{kernel}'
        tiling = {{ scheme = '{}', {tile}, block = {block}, reuse_halos = {} }}
        input.src = {{ {operand}, halo = {halo}, padding = '{padding}' }}\noutput.dst = {{ {operand} }}",
        pick(rng, &[12, 16, 32]),
        if kernel == "host" { "interface" } else { "builtin" },
        pick(rng, &["duplex", "simplex", "double"]),
        rng.u8(..4) > 0,
    )
}

pub struct Soak {
    rng: Rng,
    kernel: &'static str,
    simulator: Simulator,
    spy: Spy<Simulator>,
    device: Device,
    /// The reads and the writes of random descriptors that have been held to their rows.
    bounded_bursts: [usize; 2],
}

impl Soak {
    /// `kernel` is the name of the design's built-in one.
    pub fn new(simulator: Simulator, kernel: &'static str, rng: Rng) -> Self {
        let spy = Spy::new(simulator.clone().into());
        Self { rng, kernel, device: Device::new(spy.clone()).unwrap(), simulator, spy, bounded_bursts: [0; 2] }
    }

    /// Runs `jobs` jobs, and tells `count` what became of each attempt.
    pub fn run(&mut self, jobs: u64, mut count: impl FnMut(&'static str)) {
        let mut ran = 0;
        while ran < jobs {
            let outcome = if self.rng.u8(..10) == 0 { self.random_descriptor() } else { self.job() };
            ran += u64::from(!["refused", "random descriptors"].contains(&outcome));
            count(outcome);
        }
    }

    /// Returns what became of the job.
    fn job(&mut self) -> &'static str {
        let (rng, card) = (&mut self.rng, self.device.card().clone());
        let largest_shape = if rng.u8(..16) == 0 { [300, 24] } else { [60, 14] };
        let largest_tile = [0, 1].map(|axis| i64::from(card.tile()[axis]).min(largest_shape[axis]));
        let scenario = Scenario::new(rng, &largest_shape, &largest_tile);
        // A driver that is older than blocks, after one that has left their fields set.
        let unknown = if rng.u8(..6) == 0 { Command::Blocks.mask() | Command::Turns.mask() } else { 0 };
        self.spy.state.unknown_commands.store(unknown, Ordering::Relaxed);
        if card.kernel == KernelKind::Host {
            return if host_job(&self.device, rng, &scenario) { "finished" } else { "refused" };
        }
        let (element, channels) = match card.operands[0].format {
            Format::Typed { element, channels } => (element, channels as usize),
            Format::Raw { .. } => (Element::U8, pick(rng, &[1, 1, 2, 3, 8])),
        };
        let [src, mut dst] =
            [(); 2].map(|()| CheckedTensor::new(&self.device, rng, element, channels, &scenario.shape));
        let (counters, disruption) = (self.simulator.bus_counters(), rng.u8(..20));
        self.simulator.inject_fault(match disruption {
            0 => Some(MemoryFault::ReadError(counters.read_beats + rng.u64(..30))),
            1 => Some(MemoryFault::WriteError(counters.write_bursts + rng.u64(..10))),
            _ => None,
        });
        let is_in_place = self.kernel != "cross" && rng.u8(..4) == 0;
        let job = if is_in_place { &dst } else { &src }.input(scenario.job(&self.device), "src");
        let Some(event) = unless_refused(dst.output(job, "dst").submit()) else { return "refused" };
        let before = if is_in_place { &dst.clone() } else { &src };
        dst.expect_kernel(self.kernel, before, card.operands[0].padding, element, &scenario);
        if matches!(disruption, 2 | 3) {
            (0..rng.u32(..150)).for_each(|_| _ = self.device.progress().unwrap());
            if disruption == 2 { self.device.abort().unwrap() } else { self.simulator.reset() }
        }
        let outcome = match (event.wait(TIMEOUT), disruption) {
            (Ok(_), 0..=2 | 4..) => "finished",
            (Err(Error::Bus { operand, .. }), 0 | 1) if operand == ["src", "dst"][disruption as usize] => {
                "met a bus error"
            }
            (Err(Error::Aborted), 2) => "aborted",
            (Err(Error::DeviceReset), 3) => {
                // The driver keeps these tensors for good, so they cannot be looked at.
                self.device = Device::new(self.spy.clone()).unwrap();
                return "reset";
            }
            (result, _) => panic!("{result:?} after mischief {disruption} in {scenario:?}"),
        };
        if outcome == "finished" {
            dst.check(&scenario)
        } else {
            dst.check_unfinished(&scenario)
        }
        src.check(&scenario);
        outcome
    }

    /// The checker holds the bus to the protocol meanwhile, and the descriptor then bounds the addresses.
    /// The tensor keeps many of them mapped.
    fn random_descriptor(&mut self) -> &'static str {
        let (rng, engine, card) = (&mut self.rng, &self.simulator, self.device.card());
        let (playground, is_tame) = (self.device.tensor::<u8>(&[1 << 17]).unwrap(), rng.bool());
        engine.inject_fault(None);
        // SAFETY: no guard is alive, and the driver is replaced before it is used again.
        let write = |offset, value| unsafe { engine.write(offset, value) }.unwrap();
        let descriptor = Descriptor::new(card, |field| {
            let value = match field {
                Field::Operand { field: OperandField::Address, .. } if is_tame => {
                    playground.bus_address() + rng.u64(..1 << 16)
                }
                Field::Jump { .. } | Field::Walk { field: WalkField::Pitch, .. } if is_tame => rng.u64(..200),
                _ if is_tame => rng.u64(..) >> pick(rng, &[63, 62, 61, 59, 56]),
                _ => rng.u64(..),
            };
            (0..field.bits(card).div_ceil(32))
                .for_each(|half| write(field.offset() + 4 * half, (value >> (32 * half)) as u32));
            value
        });
        let command = |command: Command| write(Register::Command as u32, command.mask());
        let options = pick(rng, &[0, Command::Turns.mask(), Command::Blocks.mask()]);
        let start = engine.bus_counters().cycles;
        let bursts = engine.bursts_during(|| {
            write(Register::Command as u32, Command::Start.mask() | options);
            for _ in 0..rng.u32(..300) {
                command(pick(
                    rng,
                    &[Command::Release, Command::Release, Command::Release, Command::Start, Command::Recover],
                ));
            }
            command(Command::Abort);
            loop {
                command(Command::Acknowledge);
                if Status::Running.of(engine.read(Register::Status as u32).unwrap()) == 0 {
                    break;
                }
                assert_eq!(engine.wait(TIMEOUT).unwrap(), Wake::Interrupt, "the abort hangs");
            }
        });
        // Fields of blocks that contradict the others describe no rows, so only the protocol holds for those.
        let has_rows = options != Command::Blocks.mask() || card.blocks.is_none();
        let bounded = if has_rows { descriptor.check(&bursts, engine.bus_counters().cycles - start) } else { [0; 2] };
        self.bounded_bursts = [0, 1].map(|side| self.bounded_bursts[side] + bounded[side]);
        // The old driver no longer knows what the registers hold.
        self.device = Device::new(self.spy.clone()).unwrap();
        "random descriptors"
    }
}

#[test]
fn soak() {
    let setting = |name, default: u64| env::var(name).map_or(default, |value| value.parse().unwrap());
    let (designs, jobs, seed) = (setting("SOAK_DESIGNS", 3), setting("SOAK_JOBS", 300), setting("SOAK_SEED", 0));
    let (next, outcomes) = (AtomicU64::new(0), Mutex::new(BTreeMap::<_, usize>::new()));
    let work = || {
        for number in
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&number| number < designs)
        {
            let mut rng = Rng::with_seed(seed << 32 | number);
            let text = random_design(&mut rng, number);
            println!("design {number}: {text}");
            let design: Design = design(&text);
            let simulator = Simulator::new(&design, &options(Profile::Hostile, rng.u64(..))).unwrap();
            let kernel =
                ["cross", "copy", "square"].into_iter().find(|kernel| text.contains(kernel)).unwrap_or_default();
            let count = |outcome, times: usize| *outcomes.lock().unwrap().entry(outcome).or_default() += times;
            let mut soak = Soak::new(simulator, kernel, rng);
            soak.run(jobs, |outcome| count(outcome, 1));
            count("random reads bounded", soak.bounded_bursts[0]);
            count("random writes bounded", soak.bounded_bursts[1]);
        }
    };
    thread::scope(|scope| (0..thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work)));
    let outcomes = outcomes.into_inner().unwrap();
    println!("{outcomes:?}");
    assert!(
        ["finished", "met a bus error", "aborted", "reset", "random reads bounded", "random writes bounded"]
            .iter()
            .all(|outcome| outcomes.get(outcome) > Some(&0))
    );
}

#[test]
#[ignore = "it needs LiteX, so make test-system runs it"]
fn soak_on_litedram_at_every_width() {
    for width in [32, 64, 128, 256, 512] {
        let design = design(&format!(
            "bus.data_width = {width}
            kernel.builtin = 'cross'
            tiling.tile = {{ x = 200, y = 5 }}
            input.src = {{ element = 'u8', halo = 1 }}
            output.dst.element = 'u8'"
        ));
        let (simulator, mut outcomes) =
            (Simulator::new(&design, &options(Profile::LiteDram, width)).unwrap(), Vec::new());
        Soak::new(simulator, "cross", Rng::with_seed(width)).run(200, |outcome| outcomes.push(outcome));
        assert!(["finished", "met a bus error", "aborted", "reset"].iter().all(|outcome| outcomes.contains(outcome)));
    }
}
