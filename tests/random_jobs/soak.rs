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

use crate::common::{TIMEOUT, design, options};
use crate::descriptor::Descriptor;
use crate::operands::host_job;
use crate::reference::{CheckedTensor, Scenario};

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
    format!(
        "bus = {{ {bus} }}\nlimits.size_bits = {}\nkernel.{} = '{kernel}'
        tiling = {{ scheme = '{}', tile = {{ x = {}, y = {} }}, reuse_halos = {} }}
        input.src = {{ {operand}, halo = {halo}, padding = '{padding}' }}\noutput.dst = {{ {operand} }}",
        pick(rng, &[12, 16, 32]),
        if kernel == "host" { "interface" } else { "builtin" },
        pick(rng, &["duplex", "simplex", "double"]),
        rng.u32(1..40),
        rng.u32(1..9),
        rng.u8(..4) > 0,
    )
}

pub struct Soak {
    rng: Rng,
    kernel: &'static str,
    simulator: Simulator,
    device: Device,
    /// The reads and the writes of random descriptors that have been held to their rows.
    bounded_bursts: [usize; 2],
}

impl Soak {
    /// `kernel` is the name of the design's built-in one.
    pub fn new(simulator: Simulator, kernel: &'static str, rng: Rng) -> Self {
        Self { rng, kernel, device: Device::new(simulator.clone()).unwrap(), simulator, bounded_bursts: [0; 2] }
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
        let scenario = Scenario::new(rng, &[60, 14], &card.tile().map(i64::from)[..2]);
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
        let event = match dst.output(src.input(scenario.job(&self.device), "src"), "dst").submit() {
            Err(error) if error.to_string().contains("too few to pad from") => return "refused",
            event => event.unwrap(),
        };
        dst.expect_kernel(self.kernel, &src, card.operands[0].padding, element, &scenario);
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
                self.device = Device::new(self.simulator.clone()).unwrap();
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
        let start = engine.bus_counters().cycles;
        let bursts = engine.bursts_during(|| {
            command(Command::Start);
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
        let bounded = descriptor.check(&bursts, engine.bus_counters().cycles - start);
        self.bounded_bursts = [0, 1].map(|side| self.bounded_bursts[side] + bounded[side]);
        // The old driver no longer knows what the registers hold.
        self.device = Device::new(self.simulator.clone()).unwrap();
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
