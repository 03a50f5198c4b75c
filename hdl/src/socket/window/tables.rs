//! Reads each table from its buffer, once a job, for the kernel to keep.

use tilewright_rtl::{Flow, Interface, Signal, bundle, module};

use crate::scratchpad::{HANDOVER_LATENCY, KernelPort};
use crate::socket::groups::{Geometry, Swept, gearbox, sweep};
use crate::socket::offer::Socket;

bundle! {
    /// One entry of a table.
    pub(crate) struct Entry {
        index: Signal,
        value: Signal,
    }
}

pub(super) struct Loader {
    pub operand: usize,
    pub port: KernelPort,
    pub entries: Flow<Entry>,
    /// The last entry has been given.
    pub is_done: Signal,
    /// From the buffer's changing hands until then.
    pub cycles: u64,
}

pub(super) fn load(socket: &Socket, operand: usize) -> Loader {
    let (card, table) = (socket.job.card, &socket.job.card.operands[operand]);
    let geometry = Geometry::of_operand(card, table, table.format.scalar().bytes(), 1);
    module(&format!("{}_loader", table.name), "Reads a table from its buffer, an entry at a time.", || {
        let (has_begun, count) = (Signal::flag("has_begun"), u64::from(geometry.largest[0]));
        let is_there = socket.scratchpad.kernel_limits[operand].any() & !has_begun;
        let Swept { acquire, beats } =
            sweep(&geometry, is_there, vec![Signal::empty()], vec![Signal::narrowest(count)], Vec::new());
        has_begun.when(acquire, 1);

        let beats = beats.into_flow();
        let (port, values) = gearbox::read(&geometry, 0, socket.scratchpad.kernel_data[operand], &beats);
        let beats = beats.align("read", values.latency()).filter(|beat| beat.is_last_beat);
        let is_done = Signal::flag("is_done").when(beats.valid & beats.data.ends_tile, 1);
        let entries = beats.zip(values, |beat, value| Entry { index: beat.indices[0], value });
        entries.as_ports("entry");
        let cycles = u64::from(HANDOVER_LATENCY + entries.latency()) + count * u64::from(geometry.beats());
        Loader { operand, port, entries, is_done, cycles }
    })
}
