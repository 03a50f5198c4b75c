//! The RAMs behind the buffers, and the multiplexers that steer their users among them.

use tilewright_model::{Card, Route, STRIP_ROWS, bits_for};
use tilewright_rtl::{Bundle, Ram, RamStyle, Signal, any, bundle, concat, one_hot};

bundle! {
    /// What a user asks of the buffer that it is on.
    pub(super) struct Request {
        /// A bit for each lane that is written, or one that asks for a read.
        enables: Signal,
        address: Signal,
        data: Signal,
        /// The user moves on to the next buffer after this cycle.
        ends_tile: Signal,
    }
}

impl Request {
    /// The rows of a strip take turns in the slots of one buffer, so the user's own count of them completes its address.
    pub fn in_row_slots(self, user: &str, card: &Card, operand: usize) -> Self {
        let slot = Signal::counter(&format!("{user}_slot"), STRIP_ROWS.ilog2(), self.ends_tile);
        Self { address: concat([self.address.resize(card.buffer_address_bits(&card.operands[operand])), slot]), ..self }
    }
}

/// One user of an operand's buffers.
pub(super) struct User {
    name: String,
    pub request: Request,
    /// For each buffer of the rotation, whether the user is on it.
    pub is_on: Vec<Signal>,
}

/// The users of one operand's buffers, in the order in which a tile meets them.
pub(super) struct Users {
    pub initializer: Option<User>,
    pub producer: User,
    /// A kernel may read an output that it has written.
    pub read_back: Option<User>,
    pub consumer: User,
}

impl User {
    pub fn new(name: &str, route: &Route, request: Request) -> Self {
        let (count, request) = (route.buffers.len() as u32, request.named(name));
        if count == 1 {
            return Self { name: name.into(), request, is_on: vec![Signal::high()] };
        }
        let places = Signal::state(name, count, 1);
        places.when(request.ends_tile, concat([places.top_bit(), places.bits(0..count - 1)]));
        Self { name: name.into(), request, is_on: places.chunks(1).collect() }
    }

    /// Its request as `buffer` gets it, which is at `place` in its rotation.
    fn request_to(&self, buffer: usize, place: usize) -> Request {
        let (enables, is_on) = (self.request.enables, self.is_on[place]);
        let enables = (is_on.replicate(enables.width()) & enables).named(&format!("{}_{}", self.name, name(buffer)));
        Request { enables, ..self.request }
    }
}

pub(crate) fn name(buffer: usize) -> String {
    format!("buffer{buffer}")
}

/// Returns each buffer's read data.
pub(super) fn buffers(card: &Card, routes: &[Route], users: &[Users], scrambles: bool) -> Vec<Signal> {
    let count = routes.iter().flat_map(|route| &route.buffers).max().map_or(0, |last| last + 1);
    let buffer = |buffer: usize| {
        let (mut depth, mut writers, mut readers) = (1, Vec::new(), Vec::new());
        let mut scramble = Signal::low();
        for (index, ((route, users), operand)) in routes.iter().zip(users).zip(&card.operands).enumerate() {
            let Some(place) = route.buffers.iter().position(|&own| own == buffer) else { continue };
            let request = |user: &User| user.request_to(buffer, place);
            let slots = (STRIP_ROWS as u64) << card.buffer_address_bits(operand);
            depth = depth.max(if card.moves_in_strips(operand) { slots } else { card.buffer_words(operand) });
            writers.extend([&users.producer].into_iter().chain(&users.initializer).map(request));
            readers.extend([&users.consumer].into_iter().chain(&users.read_back).map(request));
            // In simplex, the next input is already on its way into a buffer when the exporter leaves it.
            if scrambles && route.freed_by >= index {
                scramble = scramble | (users.consumer.request.ends_tile & users.consumer.is_on[place]);
            }
        }
        readers.retain(|reader| !reader.enables.is_constant());
        ram(depth, &writers, &readers, scramble)
            .build(&name(buffer), "One buffer of the scratchpad, which holds a tile, or a few rows of a strip.")
    };
    (0..count).map(buffer).collect()
}

fn ram(depth: u64, writers: &[Request], readers: &[Request], scramble: Signal) -> Ram {
    // Two users can be on one buffer while one of them waits for it, so the one that acts is chosen.
    let chosen = |requests: &[Request], field: &dyn Fn(&Request) -> Signal| {
        one_hot(requests.iter().rev().map(|request| (request.enables.any(), field(request))))
    };
    let address = |request: &Request| request.address.resize(bits_for(depth - 1));
    let lanes = writers.iter().map(|writer| writer.enables.width()).max().unwrap_or(1);
    let each_lane = |writer: &Request| writer.enables.replicate(lanes / writer.enables.width());
    Ram {
        depth,
        style: RamStyle::Block,
        write_lanes: writers.iter().fold(Signal::zero(lanes), |all, writer| all | each_lane(writer)),
        write_address: chosen(writers, &address),
        write_data: chosen(writers, &|writer| writer.data),
        read: any(readers.iter().map(|reader| reader.enables)),
        read_address: if readers.is_empty() { Signal::empty() } else { chosen(readers, &address) },
        scramble,
    }
}
