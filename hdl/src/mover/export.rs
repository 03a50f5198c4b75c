//! From the buffers to memory: walk the tiles, realign and write.
//!
//! A burst is issued only once its tile is complete, so it never waits for the kernel or for a read.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_rtl::{Flow, Interface, Signal, WithSideband, module};

use super::requests::{Requests, requests};
use crate::bus::{ChannelStatus, Stop, WriteChannels, WriteData, idle_writes, write_bursts, write_depth};
use crate::control::Descriptor;
use crate::costs::{BurstCosts, ExportCosts, MoverCosts};
use crate::realign::{Move, Source, Transfer, decode, realign, sequence};
use crate::scratchpad::{ExportPort, Limits, READ_LATENCY, Scratchpad};
use crate::walk::Row;

pub(crate) struct Exporter {
    /// A design without outputs has none.
    pub port: Option<ExportPort>,
    pub status: ChannelStatus,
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
        return Exporter { port: None, status: idle_writes(bus, design), costs: ExportCosts::default() };
    }
    let (limits, word_bytes) = (&scratchpad.export_limits, design.card.word_bytes);
    module("exporter", "Reads the tiles of the outputs from their buffers, and writes them to memory.", || {
        bus.as_ports("m_axi");
        let Requests { rows, bursts, fork } = requests(design, job, Direction::Output);
        let bursts = bursts.wait_until("request", |burst| limits.allows(&burst.tag));
        let (credits, data_channel, burst_costs) =
            write_bursts(bursts.map(|burst| burst.map_tag(|tag| tag.operand)), bus, stop, design);

        let purpose = "Holds the rows whose bursts are being issued.";
        let transfers =
            rows.map(|row| transfer(row, word_bytes.ilog2())).fifo("transfers", purpose, write_depth(design));
        // It follows from `last_byte`, so the FIFO need not store it.
        let transfers = transfers.map(|row| WithSideband {
            item: Transfer { last_word: row.last_byte.above_bit(word_bytes.ilog2()), ..row },
            sideband: (),
        });
        let uops = decode(sequence(transfers, Source::Buffer))
            .map(|uop| uop.item)
            .skid("uop")
            .wait_until("issue", |uop| limits.allows(&uop.tag));

        let (emits, row_to_uop) = (uops.data.emits, uops.depth() - fork);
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
        let words = realign(moves, |_| Signal::zero(8 * word_bytes)).filter(|word| word.uop.emits);
        let (status, data) = data_channel.send(words.map(|word| WriteData {
            data: word.data,
            strb: word.uop.lanes,
            last: word.sideband.ends_burst,
        }));

        let bursts = BurstCosts { row_to_admission: burst_costs.row_to_admission - fork, ..burst_costs };
        let mover = MoverCosts { step_to_row: fork.latency, row_to_uop, handover: Limits::WAIT_CYCLES, bursts };
        Exporter { port: Some(port), status, costs: ExportCosts { mover, data, uop_to_read } }
    })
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
