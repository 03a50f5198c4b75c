//! The three-port scratchpad, and the order in which its buffers change hands.
//!
//! Each buffer is a RAM with one write port and one read port. An operand has a producer (the importer or the kernel)
//! and a consumer (the kernel or the exporter), and each of those is steered from buffer to buffer as it ends a tile.

mod buffers;
mod initializer;
mod limits;

pub(crate) use buffers::name as buffer_name;
pub(crate) use initializer::Initializer;
pub(crate) use limits::Limits;
use tilewright_model::{Direction, Route};

use self::buffers::{Port, Users, buffers, rotate};
use self::limits::Limit;
use crate::control::Descriptor;
use crate::rtl::{Signal, all, module, one_hot};
use crate::socket::Access;
use crate::walk::TURN_BITS;

/// The cycles from an address to its word: one in the RAM, and one to choose among buffers.
pub(crate) const READ_LATENCY: u32 = 2;

/// The importer's port.
pub(crate) struct Fill {
    pub operand: Signal,
    pub write_lanes: Signal,
    pub word: Signal,
    pub data: Signal,
    pub ends_tile: Signal,
    /// For each input, its tile will end in two cycles: as long as it takes a kernel to hear of it and ask for a word.
    pub announcements: Vec<Signal>,
}

/// The exporter's port.
pub(crate) struct Drain {
    pub operand: Signal,
    pub reads: Signal,
    pub word: Signal,
    pub ends_tile: Signal,
}

/// What the scratchpad tells its users. They are described first, so these are wires until [`Scratchpad::connect`].
pub(crate) struct Scratchpad<'a> {
    job: &'a Descriptor<'a>,
    routes: Vec<Route>,
    pub import_limits: Limits,
    pub export_limits: Limits,
    /// For each operand, the turn of the first tile whose buffer is not ready for the kernel.
    pub kernel_limits: Vec<Signal>,
    pub kernel_data: Vec<Signal>,
    pub drain_data: Signal,
    /// Every tile that the kernel has released has been drained.
    pub is_drained: Signal,
}

impl<'a> Scratchpad<'a> {
    pub fn new(job: &'a Descriptor) -> Self {
        let (card, routes) = (job.card, job.card.routes());
        module("scratchpad", || {
            let wire = |operand: usize, what: &str, width| {
                Signal::wire(&format!("{}_{what}", card.operands[operand].name), width)
            };
            let limits = |direction| {
                let limit = |(operand, _)| {
                    let Route { freed_by, .. } = routes[operand];
                    let free_bits =
                        if freed_by > operand { card.buffer_address_bits(&card.operands[freed_by]) } else { 0 };
                    Limit {
                        turn: wire(operand, "limit", TURN_BITS),
                        free_words: wire(operand, "free_words", free_bits),
                    }
                };
                Limits(card.operands_going(direction).map(limit).collect())
            };
            Self {
                job,
                import_limits: limits(Direction::Input),
                export_limits: limits(Direction::Output),
                kernel_limits: (0..routes.len()).map(|operand| wire(operand, "kernel_limit", TURN_BITS)).collect(),
                kernel_data: (0..routes.len()).map(|operand| wire(operand, "data", 8 * card.word_bytes)).collect(),
                drain_data: Signal::wire("drain_data", 8 * card.word_bytes),
                is_drained: Signal::wire("is_drained", 1),
                routes,
            }
        })
    }

    /// With `initializes`, an output that has a fill holds it when the kernel acquires a new tile.
    /// With `forgets`, a buffer turns into noise once its tile has been used.
    pub fn connect(
        self,
        fill: Option<Fill>,
        kernel: &[Access],
        drain: Option<Drain>,
        initializes: bool,
        forgets: bool,
    ) {
        self.is_drained.beside(|| {
            let inputs = self.import_limits.0.len();
            let mut users = Vec::from_iter(kernel.iter().enumerate().map(|(operand, kernel)| {
                match (operand.checked_sub(inputs), &fill, &drain) {
                    (None, Some(fill), _) => self.users_of_input(operand, fill, kernel),
                    (Some(output), _, Some(drain)) => {
                        self.users_of_output(operand, kernel, drain, drain.operand.is(output as u64))
                    }
                    _ => unreachable!("an input has an importer, and an output an exporter"),
                }
            }));
            // An output's last write lands a cycle after its release, which is still long before the exporter reads.
            let releases = kernel[inputs..].iter().map(|access| access.release);
            let ends = Vec::from_iter(fill.iter().flat_map(|fill| fill.announcements.clone()).chain(releases));
            let is_drained = Vec::from_iter(
                (0..users.len()).map(|operand| self.hand_over(operand, ends[operand], &mut users, initializes)),
            );
            self.is_drained.drive(all(is_drained));

            let words = buffers(self.job.card, &self.routes, &users, forgets);
            let sources = |operand: usize, port: &Port, asks: Signal| {
                let was_read = port.is_on.iter().map(|&is_on| (is_on & asks).delayed(&self.name(operand, "was_on")));
                Vec::from_iter(was_read.zip(self.routes[operand].buffers.iter().map(|&buffer| words[buffer])))
            };
            for (operand, (data, users)) in self.kernel_data.iter().zip(&users).enumerate() {
                data.drive(
                    one_hot(sources(operand, users.read_back.as_ref().unwrap_or(&users.consumer), Signal::high()))
                        .delayed(&self.name(operand, "word")),
                );
            }
            if drain.is_some() {
                let drained = (inputs..users.len())
                    .flat_map(|output| sources(output, &users[output].consumer, users[output].consumer.enables));
                self.drain_data.drive(one_hot(drained).delayed("drain_word"));
            }
        });
    }

    fn name(&self, operand: usize, what: &str) -> String {
        format!("{}_{what}", self.job.card.operands[operand].name)
    }

    fn port(&self, operand: usize, user: &str, [enables, word, data, ends_tile]: [Signal; 4]) -> Port {
        Port {
            enables,
            word,
            data,
            ends_tile,
            is_on: rotate(&self.routes[operand], &self.name(operand, user), ends_tile),
        }
    }

    fn kernel_reader(&self, operand: usize, kernel: &Access) -> Port {
        self.port(operand, "reading", [kernel.read, kernel.read_word, Signal::zero(0), kernel.release])
    }

    fn users_of_input(&self, input: usize, fill: &Fill, kernel: &Access) -> Users {
        let is_ours = fill.operand.is(input as u64);
        let producer = self.port(
            input,
            "filling",
            [is_ours.mux(fill.write_lanes, 0), fill.word, fill.data, fill.ends_tile & is_ours],
        );
        Users { initializer: None, producer, read_back: None, consumer: self.kernel_reader(input, kernel) }
    }

    fn users_of_output(&self, output: usize, kernel: &Access, drain: &Drain, is_ours: Signal) -> Users {
        // Writes are registered, so that the kernel's last logic is not on the way to a distant RAM.
        let name = |what| self.name(output, what);
        let lanes = Signal::state(&name("write_lanes"), kernel.write_lanes.width(), 0).otherwise(kernel.write_lanes);
        let written = [
            lanes,
            kernel.write_word.delayed(&name("write_word")),
            kernel.write_data.delayed(&name("write_data")),
            kernel.release.pulse(&name("released")),
        ];
        Users {
            initializer: None,
            producer: self.port(output, "writing", written),
            read_back: Some(self.kernel_reader(output, kernel)),
            consumer: self.port(
                output,
                "draining",
                [drain.reads & is_ours, drain.word, Signal::zero(0), drain.ends_tile & is_ours],
            ),
        }
    }

    /// Drives an operand's limits. Returns whether nothing of it is left to export.
    fn hand_over(&self, operand: usize, is_produced: Signal, users: &mut [Users], initializes: bool) -> Signal {
        let (card, route, name) = (self.job.card, &self.routes[operand], |what| self.name(operand, what));
        let freer = &users[route.freed_by].consumer;
        let produced = Signal::counter(&name("produced"), TURN_BITS, is_produced);
        let writable = Signal::state(&name("writable"), TURN_BITS, route.rotation.free_at_start as u64);
        writable.when(freer.ends_tile, writable + 1);

        let Some(output) = operand.checked_sub(self.import_limits.0.len()) else {
            let Limit { turn, free_words } = self.import_limits.0[operand];
            // The exporter reads a tile in rising order, so all below its last address is free.
            let passed = Signal::state(&name("passed"), free_words.width(), 0);
            free_words.drive(passed.when(freer.ends_tile, 0).when(freer.enables, freer.word.resize(passed.width())));
            turn.drive(writable);
            self.kernel_limits[operand].drive(produced);
            return Signal::high();
        };
        let mut ready = writable;
        if initializes && card.operands[operand].fill.is_some() {
            let Initializer { writes, word, ends_tile, initialized } =
                Initializer::new(&name("initializer"), card.buffer_words(&card.operands[operand]), writable);
            users[operand].initializer =
                Some(self.port(operand, "initializing", [writes, word, self.job.fill_word(operand, word), ends_tile]));
            ready = initialized;
        }
        self.kernel_limits[operand].drive(ready);
        self.export_limits.0[output].turn.drive(produced);
        Signal::counter(&name("drained"), TURN_BITS, users[operand].consumer.ends_tile).equals(produced)
    }
}
