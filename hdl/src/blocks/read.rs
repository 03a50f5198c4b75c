//! The importer's block buffer: bursts fill it in order, and the rows of the tiles pick their words from it.

use tilewright_design::Design;
use tilewright_model::Direction;
use tilewright_rtl::{Flow, Interface, Ram, RamStyle, Ring, Signal, Stream, WithSideband, module};

use super::layout::TileRow;
use super::positions::{position_bits, ring_words};
use super::sides::{Sides, bursts_before, sides, words_before};
use crate::bus::{ReadChannels, Reads, SHALLOW, Stop, Word, read_bursts};
use crate::control::Descriptor;
use crate::costs::{BlockCosts, ReadCosts};
use crate::walk::Row;

/// Reads the blocks of `rows`, and gives the words of each row in turn.
pub(crate) fn read_blocks(
    rows: Stream<Row>,
    job: &Descriptor,
    port: ReadChannels,
    stop: Stop,
    design: &Design,
) -> (Reads, BlockCosts) {
    let (card, direction, start) = (job.card, Direction::Input, rows.depth());
    let (depth, bits) = (ring_words(card, direction), position_bits(card, direction));
    module("blocks", "Reads whole rows of blocks into a ring, and gives the words of one tile after another.", || {
        port.as_ports("m_axi");
        let Sides { runs, rows, .. } = sides(rows, job, direction);

        let bus_limit = Signal::state("bus_limit", bits, u64::from(depth));
        let bursts = bursts_before(runs, bus_limit, design, direction);
        let bursts =
            bursts.map(|burst| burst.item.map_tag(|tag| WithSideband { item: tag.of_run.operand, sideband: () }));
        let (beats, status, burst_costs) = read_bursts(bursts, port, stop, design);
        let arrived = Signal::counter("arrived", bits, beats.valid);

        let (purpose, queue) =
            ("Holds each row's place in the ring.", card.blocks.map_or(0, |blocks| blocks.queued_rows));
        let accesses = words_before(rows.fifo("places", purpose, queue), arrived);
        let TileRow { position, row_position, ends_block, has_words, .. } = accesses.data.row;
        // A patch comes after its row, and may need any word of it.
        let oldest_needed = match row_position.width() {
            0 => position,
            _ => job.moves_blocks.mux(row_position, position),
        };
        bus_limit.when(accesses.is_taken() & ends_block, oldest_needed + u64::from(depth));

        // The ring's many block RAMs lie too far apart to hear of a stall in time, so a word is read against a credit.
        let (row_to_word, reserved) = (accesses.depth() - start, Ring::new("reserved", SHALLOW));
        let reads = accesses.filter("ring_read", |_| has_words).take_when(reserved.has_room);
        reserved.push.drive(reads.valid);
        let reads = Flow::new(reads.valid, position).stage("read");
        let ram = Ram {
            depth: depth.into(),
            style: RamStyle::Any,
            write_lanes: beats.valid,
            write_address: arrived,
            write_data: beats.data.data,
            read: reads.valid,
            read_address: reads.data,
            scramble: Signal::low(),
        };
        let data = ram.build("ring", "The block buffer: bus words, in the order in which they came.");
        let words = reads.with(()).stage("wait").with(Word { data }).stage("word");
        let words = words.fifo("words", "Holds the words that the realigner has yet to take.", SHALLOW);
        reserved.pop.drive(words.is_taken().pulse("was_taken"));
        words.as_ports("word");

        // After a beat come the counter and the wait for it. After a word is read come the limit and the wait for that.
        let costs = ReadCosts {
            beat_to_uop: beats.latency() + 2 + words.depth().latency,
            credit_words: depth,
            credit_return: 2,
        };
        (Reads { words, status, burst_costs, costs }, BlockCosts { row_to_word })
    })
}
