//! From memory to the buffers: walk the tiles, read ahead, realign and pad.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_rtl::{Bundle, Flow, Interface, Signal, Stream, WithSideband, module};

use super::edges::fill_edges;
use super::halo::HaloBuffer;
use super::requests::{bursts_of, of_operand};
use crate::blocks::read_blocks;
use crate::bus::{ChannelStatus, ReadChannels, Stop, Word, idle_reads, read_ahead};
use crate::control::Descriptor;
use crate::costs::{BurstCosts, ImportCosts, MoverCosts};
use crate::realign::{MicroOp, Move, Source, Transfer, decode, realign, sequence};
use crate::scratchpad::{ImportPort, Limits, Scratchpad};
use crate::walk::{Reuse, Row, rows};

pub(crate) struct Importer {
    /// A design without inputs has none.
    pub port: Option<ImportPort>,
    pub status: ChannelStatus,
    pub costs: ImportCosts,
}

pub(crate) fn import(
    design: &Design,
    job: &Descriptor,
    scratchpad: &Scratchpad,
    bus: ReadChannels,
    stop: Stop,
) -> Importer {
    if design.card.operands_going(Direction::Input).next().is_none() {
        return Importer { port: None, status: idle_reads(bus, design), costs: ImportCosts::default() };
    }
    let purpose = "Reads the tiles of the inputs from memory, pads them, and writes them to their buffers.";
    module("importer", purpose, || {
        bus.as_ports("m_axi");
        let rows = rows(job, Direction::Input);
        let fork = rows.depth();
        let [rows, runs] = rows.fork(["to_transfers", "to_runs"]);
        let (reads, block_costs, queue) = match design.card.blocks {
            Some(blocks) => {
                let (reads, costs) = read_blocks(runs, job, bus, stop, design);
                (reads, Some(costs), blocks.queued_rows)
            }
            // As deep as the FIFO of words, since a row can be one word.
            None => {
                (read_ahead(bursts_of(runs, design).map(of_operand), bus, stop, design), None, design.bus.read_ahead)
            }
        };

        let purpose = "Holds the rows whose words are on their way from memory.";
        let transfers = rows.map(|row| transfer(row, design)).fifo("transfers", purpose, queue).stage("transfer");
        let limits = &scratchpad.import_limits;
        let (issue, moves) = match HaloBuffer::new(job) {
            Some(halos) => {
                let cycles = sequence(halos.mark_rows(transfers), Source::Bus);
                let uops = wait_for_buffer(halos.choose_sources(decode(halos.mark_cycles(cycles))), limits);
                (uops.depth(), halos.supply(uops, reads.words))
            }
            None => {
                let uops = wait_for_buffer(decode(sequence(transfers, Source::Bus)), limits);
                (uops.depth(), supply(uops, reads.words))
            }
        };
        let (port, handover) = write(job, moves);
        port.as_ports("buffer");

        let mover = MoverCosts {
            step_to_row: fork.latency,
            rows_are_half_rate: fork.is_half_rate,
            row_to_uop: issue - fork,
            handover: Limits::WAIT_CYCLES,
            bursts: BurstCosts { row_to_admission: reads.burst_costs.row_to_admission - fork, ..reads.burst_costs },
            blocks: block_costs,
        };
        let costs = ImportCosts { mover, data: reads.costs, uop_to_handover: handover - issue.latency };
        Importer { port: Some(port), status: reads.status, costs }
    })
}

fn transfer(Row { region: row, .. }: Row, design: &Design) -> WithSideband<Transfer, Reuse> {
    let item = Transfer {
        tag: row.tag,
        buffer_word: row.buffer_word,
        first_byte: row.first_byte,
        last_byte: row.last_byte,
        last_word: row.last_word,
        source_lane: row.address.bits(0..design.card.word_bytes.ilog2()),
        is_blank: row.is_outside,
        is_patch: row.mirror.is_patch,
        ends_tile: row.ends_tile,
        is_preloaded: Signal::low(),
        forbids_prefetch: Signal::low(),
    };
    WithSideband { item, sideband: row.reuse }
}

fn wait_for_buffer<S: Bundle>(
    uops: Stream<WithSideband<MicroOp, S>>,
    limits: &Limits,
) -> Stream<WithSideband<MicroOp, S>> {
    uops.skid("uop").wait_until("issue", |WithSideband { item: uop, .. }| {
        limits.allows_word(&uop.tag, uop.buffer_word, uop.ends_tile)
    })
}

/// Gives each micro-op its word, where there is no halo buffer and all come from the bus.
fn supply<S: Bundle>(uops: Stream<WithSideband<MicroOp, S>>, words: Stream<Word>) -> Flow<Move<()>> {
    let needs_word = (uops.data.item.takes | uops.data.item.prefetches).named("needs_word");
    let (uops, word) = uops.join_when("has_word", words, needs_word);
    uops.into_flow()
        .map(|uop| Move { uop: uop.item, sideband: (), word: word.data, preloaded: Signal::empty() })
        .stage("move")
}

/// Also returns the latency, in the flow of `moves`, at which a tile's buffer is handed over.
fn write(job: &Descriptor, moves: Flow<Move<()>>) -> (ImportPort, u32) {
    let inputs = 0..job.card.operands_going(Direction::Input).count();
    let ends = moves.with(moves.data.uop.clone()).filter(|uop| uop.ends_tile);
    let words = realign(moves, |uop| job.of_input(uop.tag.operand, |input| job.fill_word(input, uop.buffer_word)));
    let words = fill_edges(job, words);

    let handover = words.latency() - ImportPort::HANDOVER_LEAD;
    let hands_over = inputs.map(|input| {
        let (name, ends) =
            (&job.card.operands[input].name, ends.clone().filter(|uop| uop.tag.operand.is(input as u64)));
        (name.clone(), ends.map(|_| ()).align(&format!("{name}_ends"), handover).valid)
    });
    let uop = &words.data.uop;
    let lanes =
        if job.has_patches() { uop.is_patch.mux(uop.lanes, Signal::ones(job.card.word_bytes)) } else { Signal::high() };
    let port = ImportPort {
        operand: uop.tag.operand,
        lanes: (words.valid & uop.emits).mux(lanes, 0),
        address: uop.buffer_word,
        data: words.data.data,
        ends_tile: words.valid & uop.ends_tile,
        hands_over: hands_over.collect(),
    };
    (port, handover)
}
