//! The RAMs behind the buffers, and the ports that are steered among them.

use tilewright_model::{Card, Route, bits_for};

use crate::rtl::{Ram, RamStyle, Signal, any, concat, one_hot};

/// One user of an operand's buffers.
pub(super) struct Port {
    /// A bit for each lane that is written, or one that asks for a read.
    pub enables: Signal,
    pub word: Signal,
    pub data: Signal,
    pub ends_tile: Signal,
    /// For each buffer of the rotation, whether the port is on it.
    pub is_on: Vec<Signal>,
}

/// The users of one operand's buffers, in the order in which a tile meets them.
pub(super) struct Users {
    pub initializer: Option<Port>,
    pub producer: Port,
    pub read_back: Option<Port>,
    pub consumer: Port,
}

/// A bit for each buffer of `route`. One is set, and it moves round with `advance`.
pub(super) fn rotate(route: &Route, name: &str, advance: Signal) -> Vec<Signal> {
    let count = route.buffers.len() as u32;
    if count == 1 {
        return vec![Signal::high()];
    }
    let places = Signal::state(name, count, 1);
    places.when(advance, concat([places.top_bit(), places.bits(0..count - 1)])).chunks(1).collect()
}

pub(crate) fn name(buffer: usize) -> String {
    format!("buffer{buffer}")
}

/// Returns each buffer's read data.
pub(super) fn buffers(card: &Card, routes: &[Route], users: &[Users], forgets: bool) -> Vec<Signal> {
    let count = routes.iter().flat_map(|route| &route.buffers).max().map_or(0, |last| last + 1);
    let buffer = |buffer: usize| {
        let (mut depth, mut writers, mut readers) = (1, Vec::new(), Vec::new());
        let mut forget = Signal::low();
        for (index, ((route, users), operand)) in routes.iter().zip(users).zip(&card.operands).enumerate() {
            let Some(place) = route.buffers.iter().position(|&own| own == buffer) else { continue };
            depth = depth.max(card.buffer_words(operand));
            // In simplex, the next input is already on its way into a buffer when the exporter leaves it.
            if forgets && route.freed_by >= index {
                forget = forget | (users.consumer.ends_tile & users.consumer.is_on[place]);
            }
            let on_this = |port| on(port, place);
            writers.extend([Some(&users.producer), users.initializer.as_ref()].into_iter().flatten().map(on_this));
            readers.extend([Some(&users.consumer), users.read_back.as_ref()].into_iter().flatten().map(on_this));
        }
        // Two ports can point at one buffer while one of them waits for it, so the one that acts is chosen.
        let chosen = |ports: &[(Signal, &Port)], field: &dyn Fn(&Port) -> Signal| {
            one_hot(ports.iter().rev().map(|(enables, port)| (enables.any(), field(port))))
        };
        let address = |port: &Port| port.word.resize(bits_for(depth - 1));
        let lanes = writers.iter().map(|(enables, _)| enables.width()).max().unwrap_or(1);
        readers.retain(|(enables, _)| !enables.is_constant());
        let ram = Ram {
            depth,
            style: RamStyle::Block,
            write_lanes: writers.iter().fold(Signal::zero(lanes), |all, (enables, _)| all | enables.sign_extend(lanes)),
            write_address: chosen(&writers, &address),
            write_data: chosen(&writers, &|port| port.data),
            read: any(readers.iter().map(|(enables, _)| *enables)),
            read_address: if readers.is_empty() { Signal::zero(0) } else { chosen(&readers, &address) },
            forget,
        };
        ram.build(&name(buffer))
    };
    (0..count).map(buffer).collect()
}

/// A port's enables for the buffer at `place` in its rotation, and the port.
fn on(port: &Port, place: usize) -> (Signal, &Port) {
    (port.is_on[place].sign_extend(port.enables.width()) & port.enables, port)
}
