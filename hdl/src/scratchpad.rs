//! The three-port scratchpad, and the order in which its buffers change hands.
//!
//! Each buffer is a RAM with one write port and one read port. An operand has a producer (the importer or the kernel)
//! and a consumer (the kernel or the exporter), and each of those is steered from buffer to buffer as it ends a tile.

use tilewright_model::{Card, Direction, Rotation, Scheme, bits_for};

use crate::rtl::{Ram, RamStyle, Signal, all, any, concat, module, one_hot, select};
use crate::socket::Access;
use crate::walk::{TURN_BITS, Tag};

/// The cycles from an address to its word: one in the RAM, and one to choose among buffers.
pub(crate) const READ_LATENCY: u32 = 2;

/// The importer's port.
pub(crate) struct Fill {
    pub operand: Signal,
    pub writes: Signal,
    pub word: Signal,
    pub data: Signal,
    pub ends_tile: Signal,
}

/// The exporter's port.
pub(crate) struct Drain {
    pub operand: Signal,
    pub reads: Signal,
    pub word: Signal,
    pub ends_tile: Signal,
}

/// How far one user of the buffers may go, for each of its operands. Limits only ever move forward.
#[derive(Default)]
pub(crate) struct Limits(Vec<Limit>);

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    /// The first tile whose buffer is not ready.
    pub turn: Signal,
    /// In simplex, the words of that buffer that the exporter has already passed.
    free_words: Signal,
}

impl Limits {
    pub fn allows(&self, tag: &Tag) -> Signal {
        self.allows_word(tag, Signal::zero(0), Signal::high())
    }

    /// A tile's last word waits for the whole buffer, since it hands the buffer's read port to the kernel.
    pub fn allows_word(&self, tag: &Tag, word: Signal, ends_tile: Signal) -> Signal {
        let allows = |limit: &Limit| !tag.turn.equals(limit.turn) | (word.below(limit.free_words) & !ends_tile);
        select(tag.operand, &self.0.iter().map(allows).collect::<Vec<_>>())
    }
}

/// What the scratchpad tells its users. They are described first, so these are wires until [`Scratchpad::connect`].
pub(crate) struct Scratchpad<'a> {
    card: &'a Card,
    pub import_limits: Limits,
    pub export_limits: Limits,
    /// For each operand.
    pub kernel_limits: Vec<Limit>,
    pub kernel_data: Vec<Signal>,
    pub drain_data: Signal,
    /// Every tile that the kernel has released has been drained.
    pub is_drained: Signal,
}

/// One operand's producer or consumer.
struct Port {
    /// A bit for each lane that is written, or one that asks for a read.
    enables: Signal,
    word: Signal,
    data: Signal,
    ends_tile: Signal,
    /// For each buffer of the rotation, whether the port is on it.
    is_on: Vec<Signal>,
}

/// The buffers of one operand.
struct Route {
    rotation: Rotation,
    /// Its buffers' places in the scratchpad, in the order of the rotation.
    buffers: Vec<usize>,
    /// The operand whose consumer frees these buffers: itself, except in simplex.
    freed_by: usize,
}

impl<'a> Scratchpad<'a> {
    pub fn new(card: &'a Card) -> Self {
        let routes = routes(card);
        module("scratchpad", || {
            let limit = |user: &str, operand: usize, follows_export: bool| {
                let name = format!("{}_{user}", card.operands[operand].name);
                let free_bits = if follows_export { address_bits(card, routes[operand].freed_by) } else { 0 };
                Limit {
                    turn: Signal::wire(&format!("{name}_limit"), TURN_BITS),
                    free_words: Signal::wire(&format!("{name}_free_words"), free_bits),
                }
            };
            let going = |direction| card.operands_going(direction).map(|(operand, _)| operand);
            let word = |name: &str| Signal::wire(name, 8 * card.word_bytes);
            Self {
                card,
                import_limits: Limits(
                    going(Direction::Input)
                        .map(|operand| limit("import", operand, routes[operand].freed_by != operand))
                        .collect(),
                ),
                export_limits: Limits(
                    going(Direction::Output).map(|operand| limit("export", operand, false)).collect(),
                ),
                kernel_limits: (0..card.operands.len()).map(|operand| limit("kernel", operand, false)).collect(),
                kernel_data: card
                    .operands_going(Direction::Input)
                    .map(|(_, input)| word(&format!("{}_data", input.name)))
                    .collect(),
                drain_data: word("drain_data"),
                is_drained: Signal::wire("is_drained", 1),
            }
        })
    }

    pub fn connect(self, fill: Option<Fill>, kernel: &[Access], drain: Option<Drain>) {
        self.is_drained.beside(|| {
            let routes = routes(self.card);
            let (producers, consumers): (Vec<_>, Vec<_>) = (0..kernel.len())
                .map(|operand| self.ports(operand, &routes[operand], fill.as_ref(), &kernel[operand], drain.as_ref()))
                .unzip();
            self.hand_over(&routes, &producers, &consumers);
            self.answer(&routes, &consumers, &buffers(self.card, &routes, &producers, &consumers));
        });
    }

    fn inputs(&self) -> usize {
        self.kernel_data.len()
    }

    fn ports(
        &self,
        operand: usize,
        route: &Route,
        fill: Option<&Fill>,
        kernel: &Access,
        drain: Option<&Drain>,
    ) -> (Port, Port) {
        let name = |what: &str| format!("{}_{what}", self.card.operands[operand].name);
        let port = |user: &str, enables, word, data, ends_tile| Port {
            enables,
            word,
            data,
            ends_tile,
            is_on: rotate(&name(user), route.buffers.len(), ends_tile),
        };
        let none = Signal::zero(0);
        match (operand.checked_sub(self.inputs()), fill, drain) {
            (None, Some(fill), _) => {
                let is_ours = fill.operand.is(operand as u64);
                let producer = port("filling", fill.writes & is_ours, fill.word, fill.data, fill.ends_tile & is_ours);
                (producer, port("reading", kernel.read, kernel.word, none, kernel.release))
            }
            (Some(output), _, Some(drain)) => {
                // Writes are registered, so that the kernel's last logic is not on the way to a distant RAM.
                let lanes =
                    Signal::state(&name("write_lanes"), kernel.write_lanes.width(), 0).otherwise(kernel.write_lanes);
                let (word, data) =
                    (kernel.word.delayed(&name("write_word")), kernel.write_data.delayed(&name("write_data")));
                let is_ours = drain.operand.is(output as u64);
                let consumer = port("draining", drain.reads & is_ours, drain.word, none, drain.ends_tile & is_ours);
                (port("writing", lanes, word, data, kernel.release.pulse(&name("released"))), consumer)
            }
            _ => unreachable!("an input has an importer, and an output an exporter"),
        }
    }

    fn hand_over(&self, routes: &[Route], producers: &[Port], consumers: &[Port]) {
        let mut is_drained = Vec::new();
        for (operand, route) in routes.iter().enumerate() {
            let name = |what: &str| format!("{}_{what}", self.card.operands[operand].name);
            let freer = &consumers[route.freed_by];
            let produced = Signal::counter(&name("produced"), TURN_BITS, producers[operand].ends_tile);
            let writable = Signal::state(&name("writable"), TURN_BITS, route.rotation.free_at_start as u64);
            writable.when(freer.ends_tile, writable + 1);

            let (producer, consumer) = match operand.checked_sub(self.inputs()) {
                None => (self.import_limits.0[operand], self.kernel_limits[operand]),
                Some(output) => {
                    // Counted from the release itself, which `produced` trails by a cycle.
                    let drained = Signal::counter(&name("drained"), TURN_BITS, consumers[operand].ends_tile);
                    is_drained.push(drained.equals(produced) & !producers[operand].ends_tile);
                    (self.kernel_limits[operand], self.export_limits.0[output])
                }
            };
            producer.turn.drive(writable);
            consumer.turn.drive(produced);
            // The exporter reads a tile in rising order, so all below its last address is free.
            let passed = Signal::state(&name("passed"), producer.free_words.width(), 0);
            producer
                .free_words
                .drive(passed.when(freer.ends_tile, 0).when(freer.enables, freer.word.resize(passed.width())));
        }
        self.is_drained.drive(all(is_drained));
    }

    fn answer(&self, routes: &[Route], consumers: &[Port], words: &[Signal]) {
        let sources = |operand: usize, by_operand: bool| {
            let (name, port) = (&self.card.operands[operand].name, &consumers[operand]);
            let asked = if by_operand { port.enables } else { Signal::high() };
            let was_read = port.is_on.iter().map(move |&is_on| (is_on & asked).delayed(&format!("{name}_was_on")));
            was_read.zip(routes[operand].buffers.iter().map(|&buffer| words[buffer]))
        };
        for (operand, data) in self.kernel_data.iter().enumerate() {
            data.drive(one_hot(sources(operand, false)).delayed(&format!("{}_word", self.card.operands[operand].name)));
        }
        let outputs = self.inputs()..routes.len();
        if !outputs.is_empty() {
            self.drain_data.drive(one_hot(outputs.flat_map(|operand| sources(operand, true))).delayed("drain_word"));
        }
    }
}

fn address_bits(card: &Card, operand: usize) -> u32 {
    bits_for(card.buffer_words(&card.operands[operand]) - 1).max(1)
}

/// In simplex the first input and the first output share three buffers, and other operands are doubled.
fn routes(card: &Card) -> Vec<Route> {
    let first = |direction| card.operands_going(direction).next().map(|(operand, _)| operand);
    let pair = first(Direction::Input).zip(first(Direction::Output)).filter(|_| card.scheme == Scheme::Simplex);
    let mut used = if pair.is_some() { Scheme::Simplex.rotation(Direction::Input).buffers.len() } else { 0 };
    let route = |(operand, direction)| {
        let partner = pair.and_then(|(input, output)| {
            [(input, output), (output, input)].into_iter().find(|&(own, _)| own == operand)
        });
        if let Some((_, partner)) = partner {
            let rotation = Scheme::Simplex.rotation(direction);
            return Route { rotation, buffers: rotation.buffers.to_vec(), freed_by: partner };
        }
        let rotation = if pair.is_some() { Scheme::Double } else { card.scheme }.rotation(direction);
        let lowest = rotation.buffers.iter().min().copied().unwrap_or(0);
        let buffers = rotation.buffers.iter().map(|buffer| used + buffer - lowest).collect();
        used += rotation.buffers.len();
        Route { rotation, buffers, freed_by: operand }
    };
    card.operands.iter().map(|operand| operand.direction).enumerate().map(route).collect()
}

/// A bit for each of `count` places. One is set, and it moves round with `advance`.
fn rotate(name: &str, count: usize, advance: Signal) -> Vec<Signal> {
    if count == 1 {
        return vec![Signal::high()];
    }
    let places = Signal::state(name, count as u32, 1);
    places.when(advance, concat([places.top_bit(), places.bits(0..count as u32 - 1)])).chunks(1).collect()
}

/// Returns each buffer's read data.
fn buffers(card: &Card, routes: &[Route], producers: &[Port], consumers: &[Port]) -> Vec<Signal> {
    let count = routes.iter().flat_map(|route| &route.buffers).max().map_or(0, |last| last + 1);
    let buffer = |buffer: usize| {
        let place =
            |(operand, route): (usize, &Route)| Some((operand, route.buffers.iter().position(|&own| own == buffer)?));
        let users: Vec<_> = routes.iter().enumerate().filter_map(place).collect();
        let depth = users.iter().map(|&(operand, _)| card.buffer_words(&card.operands[operand])).max().unwrap_or(1);
        let address_bits = bits_for(depth - 1);
        // Two ports can point at one buffer while one of them waits for it, so the one that acts is chosen.
        let acts = |port: &Port, place: usize| port.is_on[place] & port.enables.any();
        let chosen = |ports: &[Port], field: &dyn Fn(&Port) -> Signal| {
            one_hot(users.iter().rev().map(|&(operand, place)| (acts(&ports[operand], place), field(&ports[operand]))))
        };
        let lane_count = users.iter().map(|&(operand, _)| producers[operand].enables.width()).max().unwrap_or(1);
        let lanes = users.iter().map(|&(operand, place)| {
            let Port { enables, is_on, .. } = &producers[operand];
            is_on[place].mux(enables.sign_extend(lane_count), 0)
        });
        let read_address = users
            .iter()
            .map(|&(operand, place)| (acts(&consumers[operand], place), consumers[operand].word.resize(address_bits)));
        let ram = Ram {
            depth,
            style: RamStyle::Block,
            write_lanes: lanes.fold(Signal::zero(lane_count), |all, lanes| all | lanes),
            write_address: chosen(producers, &|port| port.word.resize(address_bits)),
            write_data: chosen(producers, &|port| port.data),
            read: any(users.iter().map(|&(operand, place)| acts(&consumers[operand], place))),
            read_address: one_hot(read_address),
        };
        ram.build(&format!("buffer{buffer}"))
    };
    (0..count).map(buffer).collect()
}
