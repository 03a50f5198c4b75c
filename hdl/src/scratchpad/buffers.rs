//! Which buffers each operand uses, and the RAMs behind them.

use tilewright_model::{Card, Rotation, Scheme, bits_for};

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

/// The buffers of one operand.
pub(super) struct Route {
    pub rotation: Rotation,
    /// Its buffers' places in the scratchpad, in the order of the rotation.
    pub buffers: Vec<usize>,
    /// The operand whose consumer frees these buffers: itself, except in simplex.
    pub freed_by: usize,
}

impl Route {
    /// A bit for each buffer. One is set, and it moves round with `advance`.
    pub fn rotate(&self, name: &str, advance: Signal) -> Vec<Signal> {
        let count = self.buffers.len() as u32;
        if count == 1 {
            return vec![Signal::high()];
        }
        let places = Signal::state(name, count, 1);
        places.when(advance, concat([places.top_bit(), places.bits(0..count - 1)])).chunks(1).collect()
    }
}

/// In simplex one input and one output share three buffers, and other operands are doubled.
pub(super) fn routes(card: &Card) -> Vec<Route> {
    let pair = card.simplex_pair().filter(|_| card.scheme == Scheme::Simplex);
    let mut used = pair.map_or(0, |(input, _)| Scheme::Simplex.rotation(card.operands[input].direction).buffers.len());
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

/// Returns each buffer's read data.
pub(super) fn buffers(card: &Card, routes: &[Route], users: &[Users]) -> Vec<Signal> {
    let count = routes.iter().flat_map(|route| &route.buffers).max().map_or(0, |last| last + 1);
    let buffer = |buffer: usize| {
        let (mut depth, mut writers, mut readers) = (1, Vec::new(), Vec::new());
        for ((route, users), operand) in routes.iter().zip(users).zip(&card.operands) {
            let Some(place) = route.buffers.iter().position(|&own| own == buffer) else { continue };
            depth = depth.max(card.buffer_words(operand));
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
        };
        ram.build(&format!("buffer{buffer}"))
    };
    (0..count).map(buffer).collect()
}

/// A port's enables for the buffer at `place` in its rotation, and the port.
fn on(port: &Port, place: usize) -> (Signal, &Port) {
    (port.is_on[place].sign_extend(port.enables.width()) & port.enables, port)
}
