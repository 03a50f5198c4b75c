//! The `window` interface: the kernel sees the neighbourhood of `lanes` elements, and answers `latency` cycles later.
//!
//! Each input tile is read once, in groups of `lanes` elements. Line buffers bring back the rows and planes before a
//! group, and a shift register the groups before it. Nothing stalls once a tile has begun, except that a
//! strip may pause between two rows.

mod neighbours;
mod strips;
mod tables;

use indexmap::IndexMap;
use tilewright_design::{Pin, Role};
use tilewright_model::{Card, Direction, Halo};
use tilewright_rtl::{Flow, Interface, Module, Signal, all, bundle, concat, module};

pub(crate) use self::neighbours::{Slices, history};
use self::strips::{Stalls, is_in_row, wait_for_rows};
pub(crate) use self::tables::Entry;
use super::attached::AttachedKernel;
pub(crate) use super::groups::{Beat, Cadence, Geometry};
use super::groups::{REQUEST_LATENCY, Swept, gearbox, sweep};
use super::offer::{Access, Acquisition, Offer, Socket};
use super::pins::KernelPins;
use crate::scratchpad::KernelPort;

bundle! {
    /// What the kernel sees in one cycle.
    pub(crate) struct Windows {
        /// A bit for each lane that holds an element of the tile.
        lanes: Signal,
        /// The position of lane 0 on each axis.
        position: Vec<Signal>,
        /// For each input, `lanes` elements and their halo, in memory order from the lowest bits up.
        inputs: IndexMap<String, Signal> as "of",
    }
}

/// `kernel` gives `lanes` elements for each output, with whatever latency it adds to the flow.
pub(crate) fn attach(
    socket: &Socket,
    lanes: u32,
    kernel: impl FnOnce(Flow<Windows>) -> Flow<Vec<Signal>>,
) -> AttachedKernel {
    attach_to_groups(socket, lanes, |geometry, groups| {
        let (beats, windows) = groups.module.describe(|| windows(socket.job.card, geometry, groups));
        (beats, kernel(windows))
    })
}

/// The groups of the inputs, in step with the beats that complete them.
pub(crate) struct Groups {
    pub beats: Flow<Beat>,
    pub of_inputs: Vec<Signal>,
    /// The entries of each table. They have all come before the first beat.
    pub tables: Vec<Flow<Entry>>,
    /// Where they are read, and where each input's is.
    module: Module,
    input_modules: Vec<Module>,
}

/// For a kernel that keeps its own neighbours. It returns the beats as far as it has delayed them, and its results.
pub(crate) fn attach_to_groups(
    socket: &Socket,
    lanes: u32,
    kernel: impl FnOnce(&Geometry, &Groups) -> (Flow<Beat>, Flow<Vec<Signal>>),
) -> AttachedKernel {
    let (card, geometry) = (socket.job.card, Geometry::of_window(socket.job.card, lanes));
    let (tables, tiled): (Vec<_>, Vec<_>) =
        (0..card.operands.len()).partition(|&index| card.operands[index].is_table());
    let offers = Vec::from_iter(tiled.into_iter().map(|operand| socket.offer(operand, Acquisition::EachStep)));
    let loaders = Vec::from_iter(tables.into_iter().map(|table| tables::load(socket, table)));
    let purpose = "Sweeps the tiles of the inputs, and gives the kernel the neighbourhood of each group of elements.";
    let reader = Module::new("window_reader", purpose);
    let Reader { acquire, lead, mut ports, groups, mut row_ends, stalls } =
        reader.describe(|| read(reader, socket, &geometry, &offers, &loaders));

    let (beats, results) = kernel(&geometry, &groups);
    let mut latency = results.latency();
    module("window_writer", "Writes the kernel's results to the buffers of the outputs.", || {
        beats.as_ports("in");
        let beats = beats.align("result", results.latency());
        for ((output, operand), &result) in card.operands_going(Direction::Output).zip(&results.data) {
            let (port, written) =
                gearbox::write(&format!("{}_gearbox", operand.name), &geometry, output, &beats, result);
            port.as_ports(&operand.name);
            ports.push(port);
            let row_end =
                beats.with(()).filter(|()| beats.data.ends_row & is_in_row(card, &geometry, output, &beats.data));
            row_ends.push(row_end.align(&format!("{}_row_end", operand.name), written).valid);
            latency = latency.max(written);
        }
    });
    let accesses = ports.into_iter().map(|port| Access { acquire, port }).collect();
    let mut kernel = AttachedKernel::new(
        &offers,
        accesses,
        vec![geometry.costs(geometry.leading_track(), Halo::default(), lead, latency - lead)],
    );
    if let Some(Stalls { lacks_input, lacks_output }) = stalls {
        kernel.ports.iter_mut().zip(row_ends).for_each(|(port, row_end)| port.releases = row_end);
        let state = &mut kernel.state;
        state.lacks_input = state.lacks_input | (state.is_working & lacks_input);
        state.lacks_output = state.lacks_output | (state.is_working & lacks_output);
        state.is_working = state.is_working & !lacks_input & !lacks_output;
    }
    for tables::Loader { operand, port, is_done, cycles, .. } in loaders {
        kernel.ports.insert(operand, port);
        kernel.holds.insert(operand, is_done);
        kernel.state.lacks_input = kernel.state.lacks_input | !is_done;
        kernel.costs.tables.push((operand, cycles));
    }
    kernel
}

struct Reader {
    acquire: Signal,
    /// The cycles from the offer of a tile to its first beat.
    lead: u32,
    /// For each input.
    ports: Vec<KernelPort>,
    groups: Groups,
    /// For each input, the last word of a row is read.
    row_ends: Vec<Signal>,
    /// Only a sweep over strips has any.
    stalls: Option<Stalls>,
}

fn read(module: Module, socket: &Socket, geometry: &Geometry, offers: &[Offer], loaders: &[tables::Loader]) -> Reader {
    let card = socket.job.card;
    let (origin, sizes) = offers[0].axes.iter().map(|axis| (axis.origin, axis.size)).unzip();
    let has_all = all(offers.iter().map(|offer| offer.available).chain(loaders.iter().map(|loader| loader.is_done)));
    let Swept { acquire, beats } = sweep(geometry, has_all, origin, sizes, Vec::new());
    let (beats, stalls) = if card.sweeps_strips {
        let (beats, stalls) = wait_for_rows(beats, socket, geometry);
        (beats, Some(stalls))
    } else {
        (beats.into_flow(), None)
    };
    let lead = beats.latency();
    let row_ends = Vec::from_iter(card.tiled_operands(Direction::Input).map(|(input, operand)| {
        let row_end = beats.with(()).filter(|()| beats.data.ends_row & is_in_row(card, geometry, input, &beats.data));
        row_end.delay(&format!("{}_row_end", operand.name), REQUEST_LATENCY).valid
    }));

    let inputs = Vec::from_iter(card.tiled_operands(Direction::Input).map(|(input, operand)| {
        let module = Module::new(
            &format!("{}_input", operand.name),
            "Reads one input's tile, and keeps the rows and groups that later windows need.",
        );
        let (port, groups) = module.describe(|| gearbox::read(geometry, input, offers[input].read_data, &beats));
        port.as_ports(&operand.name);
        (module, port, groups)
    }));
    // Inputs whose groups lie differently in their words take longer to shift, so all wait for the slowest.
    let slowest = inputs.iter().map(|(_, _, groups)| groups.latency()).max();
    let beats = beats.clone().align("read", slowest.unwrap_or(beats.latency()));
    let of_inputs = inputs.iter().zip(&card.operands).map(|((module, _, groups), operand)| {
        let copies = if operand.is_broadcast(0) { geometry.lanes * card.phases(0) } else { 1 };
        let group = module.describe(|| groups.clone().align("group", beats.latency()).data);
        concat(vec![group; copies as usize])
    });
    let (of_inputs, (input_modules, ports)) =
        (of_inputs.collect(), inputs.iter().map(|&(module, port, _)| (module, port)).unzip());
    let tables = loaders.iter().map(|loader| loader.entries.clone()).collect();
    let groups = Groups { beats, of_inputs, tables, module, input_modules };
    Reader { acquire, lead, ports, groups, row_ends, stalls }
}

/// Also returns the beats, in step with the windows that they complete.
fn windows(card: &Card, geometry: &Geometry, groups: &Groups) -> (Flow<Beat>, Flow<Windows>) {
    let beats = &groups.beats;
    let gathered = Vec::from_iter(groups.input_modules.iter().enumerate().map(|(input, module)| {
        module.describe(|| {
            beats.as_ports("in");
            neighbours::gather(geometry, input, card.operands[input].halo, groups.of_inputs[input], beats)
        })
    }));

    let beats = beats.clone().align("gather", gathered.first().map_or(beats.latency(), Flow::latency));
    let windows = beats.clone().filter(|beat| beat.is_last_beat & beat.yields);
    let lanes = windows.valid.mux(windows.data.lanes, 0);
    let windows = windows.map(|beat| Windows {
        lanes,
        position: beat.position,
        inputs: card.operands.iter().zip(&gathered).map(|(input, flow)| (input.name.clone(), flow.data)).collect(),
    });
    windows.data.as_ports("window");
    beats.as_ports("beat");
    (beats, windows)
}

/// The ports of a module of the user's, which has so many `outputs`. Returns their results.
pub(crate) fn connect(pins: &KernelPins, Windows { lanes, position, inputs }: &Windows, outputs: usize) -> Vec<Signal> {
    pins.send(Role::WindowValid, *lanes);
    position.iter().enumerate().for_each(|(axis, &position)| pins.send(Role::Position(axis), position));
    inputs.values().enumerate().for_each(|(input, &window)| pins.send(Role::Operand(input, Pin::Window), window));
    (inputs.len()..inputs.len() + outputs).map(|output| pins.require(Role::Operand(output, Pin::Result))).collect()
}
