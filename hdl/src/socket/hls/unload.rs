//! Copies each slot that the function has left into the output's buffer.

use tilewright_rtl::{Flow, Interface, Module, Signal, bundle, concat, select};

use super::column::Unloading;
use super::copy::{CopySweep, SlotCopy};
use super::layout::Layout;
use super::place::{Place, column_words, places, rotate};
use crate::socket::groups::{Beat, gearbox};
use crate::socket::offer::Offer;

bundle! {
    /// The word of each bank that has a part of a group, and where the group starts in it.
    struct Arrival {
        words: Vec<Signal> as "word",
        offset: Signal,
    }
}

/// It asks the banks for their words before they are described, and gets those in [`Unloader::write`].
pub(super) struct Unloader<'a> {
    module: Module,
    layout: &'a Layout<'a>,
    sweep: CopySweep,
    /// The beats as they read the banks, and where.
    reads: Flow<Beat>,
    place: Place,
    /// For each column.
    pub unloadings: Vec<Unloading>,
    pub ends_tile: Signal,
}

impl<'a> Unloader<'a> {
    pub fn new(layout: &'a Layout, output: usize, offer: &Offer, used: Signal, scrambles: bool) -> Self {
        let module = Module::new("unloader", "Copies each slot that the function has left into the output's buffer.");
        module.describe(|| {
            let sweep = CopySweep::new(layout, output, offer, used);
            let places = places(layout, &sweep.beats);
            let words = column_words(layout, &places);
            let reads = sweep.beats.clone().align("request", words.latency());
            let ends_tile = (reads.valid & reads.data.ends_tile).named("ends_tile");
            let slot = Signal::counter("slot", 1, ends_tile);
            let scrambles = if scrambles { ends_tile } else { Signal::low() };
            let unloadings = Vec::from_iter(words.data.iter().enumerate().map(|(column, &word)| {
                let unloading = Unloading { reads: reads.valid, slot, word, scrambles };
                unloading.as_ports(&format!("column{column}"));
                unloading
            }));
            let place = places.align("request_place", reads.latency()).data;
            Self { module, layout, sweep, reads, place, unloadings, ends_tile }
        })
    }

    /// `words` has each bank's, a cycle after it was asked for.
    pub fn write(self, words: &[Signal]) -> SlotCopy {
        let Self { module, layout, sweep, reads, place, .. } = self;
        module.describe(|| {
            let (reads, item_bits) = (reads.stage("read"), layout.item_bits());
            let words = match layout.lane_banks() {
                1 => &[select(place.bank.delayed("read_bank"), words.iter().copied())],
                _ => words,
            };
            let mut arrivals =
                reads.with(Arrival { words: words.to_vec(), offset: place.offset.delayed("read_offset") });
            if place.offset.width() > 0 {
                // Block RAM is slow to answer, and leaves no time for a rotation.
                arrivals = arrivals.stage("arrived");
            }
            let Arrival { words, offset } = &arrivals.data;
            let groups = Vec::from_iter(words.iter().enumerate().map(|(bank, &word)| {
                let (unit_bits, group_bits) = (layout.alignment() * item_bits, layout.group_items * item_bits);
                rotate(&format!("bank{bank}_items"), arrivals.with(word), *offset, unit_bits, group_bits)
            }));
            let item = |item| groups.iter().map(move |group| group.data.above_bit(item * item_bits).resize(item_bits));
            let group = concat((0..layout.group_items).flat_map(item));
            let beats = reads.align("rotated", groups[0].latency());
            let (port, written) = gearbox::write("gearbox", &sweep.geometry, 0, &beats, group);
            sweep.finish(layout, port, written)
        })
    }
}
