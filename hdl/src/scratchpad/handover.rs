//! Connects the three ports to each operand's buffers, and keeps the limits that say whose turn it is.

use tilewright_model::{Direction, Route};
use tilewright_rtl::{Bundle, Interface, Module, Signal, all, one_hot};

use super::buffers::{Request, User, Users, buffers};
use super::initializer::Initializer;
use super::limits::{Limit, Limits};
use super::ports::{ExportPort, ImportPort, KernelNeeds, KernelPort};
use crate::control::Descriptor;
use crate::walk::sequence_bits;

/// What the scratchpad tells its users. They are described first, so these are wires until [`Scratchpad::connect`].
pub(crate) struct Scratchpad<'a> {
    module: Module,
    job: &'a Descriptor<'a>,
    routes: Vec<Route>,
    pub import_limits: Limits,
    pub export_limits: Limits,
    /// For each operand, the number of the first tile whose buffer is not ready for the kernel.
    pub kernel_limits: Vec<Signal>,
    /// Read data, [`READ_LATENCY`](super::READ_LATENCY) cycles after its address.
    pub kernel_data: Vec<Signal>,
    pub export_data: Signal,
    /// Every tile that the kernel has released has been exported.
    pub is_drained: Signal,
}

impl<'a> Scratchpad<'a> {
    pub fn new(job: &'a Descriptor) -> Self {
        let (card, routes) = (job.card, job.card.routes());
        let module = Module::new(
            "scratchpad",
            "The buffers, the three ports that are steered among them, and whose turn it is.",
        );
        module.describe(|| {
            let wire = |operand: usize, what: &str, width| {
                Signal::wire(&format!("{}_{what}", card.operands[operand].name), width)
            };
            let limit = |(operand, _)| {
                let Route { freed_by, .. } = routes[operand];
                let free_bits = if freed_by > operand { card.buffer_address_bits(&card.operands[freed_by]) } else { 0 };
                Limit {
                    sequence: wire(operand, "limit", sequence_bits(card)),
                    free_words: wire(operand, "free_words", free_bits),
                }
            };
            Self {
                module,
                job,
                import_limits: Limits(card.operands_going(Direction::Input).map(limit).collect()),
                export_limits: Limits(card.operands_going(Direction::Output).map(limit).collect()),
                kernel_limits: (0..routes.len())
                    .map(|operand| wire(operand, "kernel_limit", sequence_bits(card)))
                    .collect(),
                kernel_data: (0..routes.len()).map(|operand| wire(operand, "data", 8 * card.word_bytes)).collect(),
                export_data: Signal::wire("export_data", 8 * card.word_bytes),
                is_drained: Signal::wire("is_drained", 1),
                routes,
            }
        })
    }

    /// `kernel` has a port for each operand, the inputs first.
    pub fn connect(
        self,
        import: &Option<ImportPort>,
        kernel: &[KernelPort],
        export: &Option<ExportPort>,
        needs: KernelNeeds,
    ) {
        self.module.describe(|| {
            import.iter().for_each(|port| port.as_ports("import"));
            kernel.iter().enumerate().for_each(|(operand, port)| port.as_ports(&self.name(operand, "kernel")));
            export.iter().for_each(|port| port.as_ports("export"));

            let (inputs, outputs) = (0..self.import_limits.0.len(), self.import_limits.0.len()..kernel.len());
            let import = || import.as_ref().expect("an input has an importer");
            let export = || export.as_ref().expect("an output has an exporter");
            let mut users =
                Vec::from_iter(inputs.clone().map(|input| self.users_of_input(input, import(), &kernel[input])));
            users.extend(outputs.clone().map(|output| self.users_of_output(output, &kernel[output], export())));

            inputs.for_each(|input| self.hand_over_input(input, import().hands_over[input], &users));
            // An output's last write lands a cycle after its release, which is still long before the exporter reads.
            let is_drained = |output: usize| self.hand_over_output(output, kernel[output].releases, &mut users, needs);
            self.is_drained.drive(all(outputs.clone().map(is_drained)));

            let words = buffers(self.job.card, &self.routes, &users, needs.scrambling);
            for (operand, users) in users.iter().enumerate() {
                let reader = users.read_back.as_ref().unwrap_or(&users.consumer);
                let sources = self.read_data(operand, "kernel_read", reader, Signal::high(), &words);
                self.kernel_data[operand].drive(one_hot(sources).delayed(&self.name(operand, "kernel_data")));
            }
            if !outputs.is_empty() {
                let consumer = |output: usize| &users[output].consumer;
                let sources = |output| {
                    self.read_data(output, "export_read", consumer(output), consumer(output).request.enables, &words)
                };
                self.export_data.drive(one_hot(outputs.flat_map(sources)).delayed("export_data"));
            }
        });
    }

    fn name(&self, operand: usize, what: &str) -> String {
        format!("{}_{what}", self.job.card.operands[operand].name)
    }

    fn user(&self, operand: usize, name: &str, request: Request) -> User {
        let (card, name) = (self.job.card, self.name(operand, name));
        let request = if card.moves_in_strips(&card.operands[operand]) {
            request.in_row_slots(&name, card, operand)
        } else {
            request
        };
        User::new(&name, &self.routes[operand], request)
    }

    /// For each of an operand's buffers, whether `user` read it in the cycle before, and its word.
    fn read_data(
        &self,
        operand: usize,
        name: &str,
        user: &User,
        reads: Signal,
        words: &[Signal],
    ) -> Vec<(Signal, Signal)> {
        let source = |(&buffer, &is_on): (&usize, &Signal)| {
            ((is_on & reads).delayed(&self.name(operand, &format!("{name}_buffer{buffer}"))), words[buffer])
        };
        self.routes[operand].buffers.iter().zip(&user.is_on).map(source).collect()
    }

    fn kernel_reader(&self, operand: usize, kernel: &KernelPort) -> User {
        let request = Request {
            enables: kernel.read,
            address: kernel.read_address,
            data: Signal::empty(),
            ends_tile: kernel.releases,
        };
        self.user(operand, "reading", request)
    }

    fn users_of_input(&self, input: usize, import: &ImportPort, kernel: &KernelPort) -> Users {
        let is_ours = import.operand.is(input as u64).named(&self.name(input, "is_imported"));
        let request = Request {
            enables: is_ours.mux(import.lanes, 0),
            address: import.address,
            data: import.data,
            ends_tile: import.ends_tile & is_ours,
        };
        let producer = self.user(input, "filling", request);
        Users { initializer: None, producer, read_back: None, consumer: self.kernel_reader(input, kernel) }
    }

    fn users_of_output(&self, output: usize, kernel: &KernelPort, export: &ExportPort) -> Users {
        // Writes are registered, so that the kernel's last logic is not on the way to a distant RAM.
        let name = |what| self.name(output, what);
        let write = Request {
            enables: Signal::state(&name("write_lanes"), kernel.write_lanes.width(), 0).otherwise(kernel.write_lanes),
            address: kernel.write_address.staged(&name("write_address"), Signal::high()),
            data: kernel.write_data.staged(&name("write_data"), Signal::high()),
            ends_tile: kernel.releases.pulse(&name("was_released")),
        };
        let is_ours = export.operand.is((output - self.import_limits.0.len()) as u64).named(&name("is_exported"));
        let drain = Request {
            enables: export.enable & is_ours,
            address: export.address,
            data: Signal::empty(),
            ends_tile: export.ends_tile & is_ours,
        };
        Users {
            initializer: None,
            producer: self.user(output, "writing", write),
            read_back: Some(self.kernel_reader(output, kernel)),
            consumer: self.user(output, "draining", drain),
        }
    }

    /// The numbers of an operand's first tile that has not been produced, and of its first that has no free buffer.
    fn counts(&self, operand: usize, is_produced: Signal, users: &[Users]) -> (Signal, Signal) {
        let route = &self.routes[operand];
        let writable = Signal::state(
            &self.name(operand, "writable"),
            sequence_bits(self.job.card),
            route.rotation.free_at_start as u64,
        );
        writable.when(users[route.freed_by].consumer.request.ends_tile, writable + 1);
        (Signal::counter(&self.name(operand, "produced"), sequence_bits(self.job.card), is_produced), writable)
    }

    fn hand_over_input(&self, input: usize, is_produced: Signal, users: &[Users]) {
        let (produced, writable) = self.counts(input, is_produced, users);
        let (limit, freer) = (self.import_limits.0[input], &users[self.routes[input].freed_by].consumer.request);
        // The exporter reads a tile in rising order, so all below its last address is free.
        let passed = Signal::state(&self.name(input, "passed"), limit.free_words.width(), 0);
        passed.when(freer.ends_tile, 0).when(freer.enables, freer.address.resize(passed.width()));
        limit.drive(&Limit { sequence: writable, free_words: passed });
        self.kernel_limits[input].drive(produced);
    }

    /// Returns whether nothing of `output` is left to export.
    fn hand_over_output(&self, output: usize, is_produced: Signal, users: &mut [Users], needs: KernelNeeds) -> Signal {
        let (produced, mut ready) = self.counts(output, is_produced, users);
        let (card, named) = (self.job.card, &self.job.card.operands[output]);
        if needs.initializer && named.fill.is_some() {
            let Initializer { writes, address, ends_tile, initialized } =
                Initializer::new(&self.name(output, "initializer"), card.buffer_words(named), ready);
            let request = Request { enables: writes, address, data: self.job.fill_word(output, address), ends_tile };
            users[output].initializer = Some(self.user(output, "initializing", request));
            ready = initialized;
        }
        self.kernel_limits[output].drive(ready);
        self.export_limits.0[output - self.import_limits.0.len()].sequence.drive(produced);
        let is_exported = users[output].consumer.request.ends_tile;
        Signal::counter(&self.name(output, "drained"), sequence_bits(self.job.card), is_exported).equals(produced)
    }
}
