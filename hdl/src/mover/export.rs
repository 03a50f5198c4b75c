//! From the buffers to memory: walk the tiles, realign and write.
//!
//! A burst is issued only once its data is complete, so it never waits for the kernel or for a read.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_rtl::{Bundle, Depth, Flow, Interface, Signal, Stream, WithSideband, module};

use super::requests::{bursts_of, of_operand};
use crate::blocks::write_blocks;
use crate::bus::{ChannelStatus, Stop, WriteChannels, WriteData, idle_writes, write_bursts, write_depth};
use crate::control::Descriptor;
use crate::costs::{BurstCosts, ExportCosts, MoverCosts};
use crate::realign::{Move, Source, Transfer, decode, realign, sequence};
use crate::scratchpad::{ExportPort, Limits, READ_LATENCY, Scratchpad};
use crate::walk::{Row, rows};

pub(crate) struct Exporter {
    /// A design without outputs has none.
    pub port: Option<ExportPort>,
    pub status: ChannelStatus,
    /// All that has left the scratchpad is in a burst that has been admitted.
    pub is_flushed: Signal,
    pub costs: ExportCosts,
}

pub(crate) fn export(
    design: &Design,
    job: &Descriptor,
    scratchpad: &Scratchpad,
    bus: WriteChannels,
    stop: Stop,
) -> Exporter {
    if design.card.operands_going(Direction::Output).next().is_none() {
        let status = idle_writes(bus, design);
        return Exporter { port: None, status, is_flushed: Signal::high(), costs: ExportCosts::default() };
    }
    module("exporter", "Reads the tiles of the outputs from their buffers, and writes them to memory.", || {
        bus.as_ports("m_axi");
        let rows = rows(job, Direction::Output);
        let fork = rows.depth();
        let [rows, runs] = rows.fork(["to_transfers", "to_runs"]);
        let (drain, status, is_flushed, bursts, data, blocks);
        if design.card.blocks.is_some() {
            let (slots, writer) = write_blocks(runs, job, design);
            let words;
            (drain, words) = drain_buffers(rows, slots, scratchpad, design);
            let written = writer.send(words, bus, stop);
            (status, is_flushed, blocks) = (written.status, written.is_flushed, Some(written.costs));
            (bursts, data) = (written.burst_costs, written.write_costs);
        } else {
            let limits = &scratchpad.export_limits;
            // A row's words take longer to reach the bus than its burst. With fewer places for bursts to wait in, the
            // walker would stall, and rows of one word would not leave in every cycle.
            let requests = bursts_of(runs, design)
                .skid("split")
                .stage("queued")
                .stage("next_request")
                .wait_until("request", |burst| limits.allows(&burst.tag));
            let (credits, channel, words);
            (credits, channel, bursts) = write_bursts(requests.map(of_operand), bus, stop, design);
            (drain, words) = drain_buffers(rows, credits, scratchpad, design);
            (status, data) = channel.send(words.map(|word| WriteData { last: word.sideband.ends_burst, ..word.item }));
            (is_flushed, blocks) = (Signal::high(), None);
        }

        let bursts = BurstCosts { row_to_admission: bursts.row_to_admission - fork, ..bursts };
        let row_to_uop = drain.issue - fork;
        let mover = MoverCosts {
            step_to_row: fork.latency,
            rows_are_half_rate: fork.is_half_rate,
            row_to_uop,
            handover: Limits::WAIT_CYCLES,
            bursts,
            blocks,
        };
        let costs = ExportCosts { mover, data, uop_to_read: drain.uop_to_read };
        Exporter { port: Some(drain.port), status, is_flushed, costs }
    })
}

struct Drain {
    port: ExportPort,
    /// Where micro-ops are issued, in the stream of rows.
    issue: Depth,
    uop_to_read: u32,
}

/// Makes the bus words of `rows`, each against one of `credits`, which it carries. Their latency counts from there.
fn drain_buffers<C: Bundle>(
    rows: Stream<Row>,
    credits: Stream<C>,
    scratchpad: &Scratchpad,
    design: &Design,
) -> (Drain, Flow<WithSideband<WriteData, C>>) {
    let (word_bytes, purpose) = (design.card.word_bytes, "Holds the rows whose bursts are being issued.");
    let transfers = rows.map(|row| transfer(row, word_bytes.ilog2())).fifo("transfers", purpose, write_depth(design));
    // It follows from `last_byte`, so the FIFO need not store it.
    let transfers = transfers.map(|row| WithSideband {
        item: Transfer { last_word: row.last_byte.above_bit(word_bytes.ilog2()), ..row },
        sideband: (),
    });
    let uops = decode(sequence(transfers, Source::Buffer))
        .map(|uop| uop.item)
        .skid("uop")
        .wait_until("issue", |uop| scratchpad.export_limits.allows(&uop.tag));

    let (emits, issue) = (uops.data.emits, uops.depth());
    let (uops, credit) = uops.join_when("has_credit", credits, emits);
    let issued = uops.into_flow();
    let reads = Flow::new(issued.valid, WithSideband { item: issued.data, sideband: credit }).stage("read");
    let uop = &reads.data.item;
    let port = ExportPort {
        operand: uop.tag.operand,
        enable: reads.valid & uop.takes,
        address: uop.buffer_word,
        ends_tile: reads.valid & uop.ends_tile,
    };
    port.as_ports("buffer");

    let uop_to_read = reads.latency();
    let moves = reads.delay("wait", READ_LATENCY).map(|WithSideband { item: uop, sideband }| Move {
        uop,
        sideband,
        word: scratchpad.export_data,
        preloaded: Signal::empty(),
    });
    let words = realign(moves, |_| Signal::zero(8 * word_bytes)).filter(|word| word.uop.emits).map(|word| {
        let item = WriteData { data: word.data, strb: word.uop.lanes, last: Signal::empty() };
        WithSideband { item, sideband: word.sideband }
    });
    (Drain { port, issue, uop_to_read }, words)
}

/// The destination is the bus, so the row's bytes are counted from its first bus word.
fn transfer(Row { region: row, bus_end, .. }: Row, lane_bits: u32) -> Transfer {
    Transfer {
        tag: row.tag,
        buffer_word: row.buffer_word,
        first_byte: row.address.bits(0..lane_bits),
        last_byte: bus_end.without_sign(),
        last_word: Signal::empty(),
        source_lane: row.first_byte.resize(lane_bits),
        is_blank: row.is_outside,
        is_patch: Signal::low(),
        ends_tile: row.ends_tile,
        is_preloaded: Signal::low(),
        forbids_prefetch: Signal::low(),
    }
}
