//! The exporter's block buffer: the rows of the tiles put their bytes into it, and bursts empty it in order.

use tilewright_design::Design;
use tilewright_model::{Card, Direction, Operand};
use tilewright_rtl::{Flow, Interface, Module, Ram, RamStyle, Signal, Stream, WithSideband, bundle, concat};

use super::join::{Lanes, RunTag};
use super::positions::{position_bits, ring_words};
use super::sides::{Sides, bursts_before, sides, words_before};
use crate::bus::{ChannelStatus, Piece, Run, SHALLOW, Stop, WriteChannels, WriteData, write_bursts, write_depth};
use crate::control::Descriptor;
use crate::costs::{BlockCosts, BurstCosts, WriteCosts};
use crate::realign::lanes_between;
use crate::walk::Row;

/// The last tile of a block gives all its runs at once, and the next block can be gathered only once they have a place.
fn waiting_runs(card: &Card) -> u32 {
    let rows = |output: &Operand| {
        card.buffer_words(output) / card.fixed_layout(output).map_or(1, |layout| layout.pitch_words[1])
    };
    let outputs = card.operands_going(Direction::Output).filter(|(_, output)| card.moves_in_blocks(output));
    // A run has a word at least, and a ring holds two blocks of two tiles or more.
    let most = u64::from(ring_words(card, Direction::Output)) / 4;
    outputs.map(|(_, output)| rows(output)).sum::<u64>().min(most).max(SHALLOW.into()).next_power_of_two() as u32
}

bundle! {
    /// Leave to put one word into the ring.
    pub(crate) struct Slot {
        position: Signal,
        /// With it, every word before it is whole.
        completes_earlier: Signal,
        /// So is the word itself.
        completes_own: Signal,
    }
}

/// The half of [`write_blocks`] that waits for the data.
pub(crate) struct BlockWriter<'a> {
    module: Module,
    design: &'a Design,
    runs: Stream<Run<RunTag>>,
    allocated: Signal,
    /// The position of the next beat.
    sent: Signal,
    costs: BlockCosts,
}

pub(crate) struct Written {
    pub status: ChannelStatus,
    /// Every word that has a slot is in a burst that has been admitted.
    pub is_flushed: Signal,
    pub burst_costs: BurstCosts,
    pub write_costs: WriteCosts,
    pub costs: BlockCosts,
}

/// Gives a slot for each bus word of `rows`. The caller fills each that it takes, any fixed number of cycles later.
pub(crate) fn write_blocks<'a>(
    rows: Stream<Row>,
    job: &Descriptor,
    design: &'a Design,
) -> (Stream<Slot>, BlockWriter<'a>) {
    let (direction, start) = (Direction::Output, rows.depth());
    let module = Module::new("blocks", "Gathers the rows of the tiles in a ring, and writes whole rows of blocks.");
    module.describe(|| {
        let Sides { runs, rows, allocated } = sides(rows, job, direction);
        let runs = runs.fifo(
            "runs",
            "Holds the runs whose words are not all in the ring, or not yet sent.",
            waiting_runs(job.card),
        );

        let sent = Signal::state("sent_words", position_bits(job.card, direction), 0);
        let limit = (sent + u64::from(ring_words(job.card, direction))).named("slot_limit");
        let words =
            words_before(rows.fifo("places", "Holds each row's place in the ring.", write_depth(design)), limit);
        let slots = words.map(|word| Slot {
            position: word.row.position,
            completes_earlier: word.row.ends_block,
            completes_own: word.is_last & word.row.ends_run,
        });
        slots.as_ports("slot");
        let costs = BlockCosts { row_to_word: slots.depth() - start };
        (slots, BlockWriter { module, design, runs, allocated, sent, costs })
    })
}

bundle! {
    struct Beat {
        strobes: Signal,
        is_last: Signal,
    }
}

impl BlockWriter<'_> {
    /// `words` has the data for each slot that was taken, and a strobe for each byte.
    pub fn send(self, words: Flow<WithSideband<WriteData, Slot>>, port: WriteChannels, stop: Stop) -> Written {
        let Self { module, design, runs, allocated, sent, costs } = self;
        module.describe(|| {
            words.as_ports("word");
            port.as_ports("m_axi");
            let WithSideband { item: word, sideband: slot } = &words.data;
            let bus_limit = Signal::state("bus_limit", sent.width(), 0);
            bus_limit.when(words.valid & slot.completes_earlier, slot.position.plus(slot.completes_own));

            let bursts = bursts_before(runs, bus_limit, design, Direction::Output);
            let admitted = Signal::state("last_admitted", sent.width(), Signal::ones(sent.width()));
            admitted.when(bursts.is_taken(), bursts.data.sideband.last_position);
            let bursts = bursts.map(|burst| {
                burst.item.map_tag(|Piece { of_run, is_first, is_last }| {
                    let Lanes { first, last } = of_run.lanes;
                    let sideband =
                        Lanes { first: is_first.mux(first, 0), last: is_last.mux(last, Signal::ones(last.width())) };
                    WithSideband { item: of_run.operand, sideband }
                })
            });
            let (credits, channel, burst_costs) = write_bursts(bursts, port, stop, design);

            let credits = credits.into_flow();
            sent.when(credits.valid, sent + 1);
            let ram = Ram {
                depth: ring_words(&design.card, Direction::Output).into(),
                style: RamStyle::Any,
                write_lanes: words.valid.mux(word.strb, 0),
                write_address: slot.position,
                write_data: word.data,
                read: credits.valid,
                read_address: sent,
                scramble: Signal::low(),
            };
            let data = ram.build("ring", "The block buffer: bus words, in the order in which they will leave.");
            let beats = Flow::new(credits.valid, credits.data).map(|credit| Beat {
                strobes: lanes_between(
                    credit.starts_burst,
                    credit.sideband.first,
                    credit.ends_burst,
                    credit.sideband.last,
                ),
                is_last: credit.ends_burst,
            });
            // A block RAM's output is late, so its flip-flops must be free to lie next to it.
            let words = beats.stage("ring_read").map(|beat| WriteData { data, strb: beat.strobes, last: beat.is_last });
            let beats = words.stage("unmasked").map(|word| {
                // The other bytes are what an earlier block left, or were never written.
                let bytes = word.strb.chunks(1).zip(word.data.chunks(8));
                WriteData { data: concat(bytes.map(|(is_written, byte)| is_written.mux(byte, 0))), ..word }
            });
            let (status, write_costs) = channel.send(beats.stage("masked"));
            Written {
                status,
                is_flushed: (admitted + 1).equals(allocated).pulse("is_flushed"),
                burst_costs,
                write_costs,
                costs,
            }
        })
    }
}
