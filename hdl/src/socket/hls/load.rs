//! Fills each free slot of an array, with a tile from the input's buffer or with the output's initial value.

use tilewright_rtl::{Flow, Interface, Signal, concat};

use super::column::Loading;
use super::copy::{CopySweep, SlotCopy};
use super::layout::Layout;
use super::place::{column_words, places, rotate};
use crate::control::Descriptor;
use crate::scratchpad::Initializer;
use crate::socket::groups::{Beat, gearbox};
use crate::socket::offer::Offer;
use crate::walk::SEQUENCE_BITS;

/// What a slot gets before the function does.
pub(super) struct Filling {
    /// The number of the first tile whose slot it has not finished.
    pub limit: Signal,
    /// For each bank, and each of its columns.
    pub loadings: Vec<Vec<Loading>>,
    pub copy: Option<SlotCopy>,
}

pub(super) fn load(layout: &Layout, input: usize, offer: &Offer, writable: Signal) -> Filling {
    let sweep = CopySweep::new(layout, input, offer, writable);
    let (port, groups) = gearbox::read(&sweep.geometry, 0, offer.read_data, &sweep.beats);
    let places = places(layout, &sweep.beats).align("place", groups.latency());
    let (unit, lane_banks) = (layout.alignment(), layout.lane_banks());
    // A rotation down by this is one up by the offset.
    let distance = (Signal::zero(places.data.offset.width()) - places.data.offset).named("distance");

    let filled = filled_units(layout, &sweep.beats).align("filled", groups.latency());
    let written = rotate("written", filled, distance, 1, layout.word_items() / unit);
    let (items, latency) = (Vec::from_iter(groups.data.chunks(layout.item_bits())), written.latency());
    let words = Vec::from_iter((0..lane_banks as usize).map(|bank| {
        let (name, own) =
            (format!("bank{bank}_items"), concat(items[bank..].iter().copied().step_by(lane_banks as usize)));
        let rotated = rotate(&name, groups.with(own), distance, unit * layout.item_bits(), own.width());
        rotated.align(&format!("{name}_wait"), latency).data.replicate(layout.word_items() / layout.group_items)
    }));
    let addresses = column_words(layout, &places).align("column_wait", latency).data;
    let group_bank = places.map(|place| place.bank).align("group_bank", latency).data;
    let beats = sweep.beats.clone().align("read", latency);
    let loaded = Signal::counter("loaded", SEQUENCE_BITS, beats.valid & beats.data.ends_tile);

    let lane_items = unit.min(layout.column_items);
    let lanes = concat(written.data.chunks(1).map(|lane| lane.replicate(unit / lane_items)));
    let loadings = (0..layout.array.banks()).map(|bank| {
        let is_ours = if lane_banks > 1 { Signal::high() } else { group_bank.is(bank.into()) };
        let writes = beats.valid & beats.data.is_last_beat & is_ours;
        let data = words[(bank % lane_banks) as usize].chunks(layout.column_items * layout.item_bits());
        let columns = data.zip(lanes.chunks(layout.column_items / lane_items)).zip(&addresses).enumerate();
        Vec::from_iter(columns.map(|(column, ((data, lanes), &word))| {
            let loading = Loading { writes, slot: loaded.bit(0), word, lanes, data };
            loading.as_ports(&format!("bank{bank}_column{column}"));
            loading
        }))
    });
    Filling { limit: loaded, loadings: loadings.collect(), copy: Some(sweep.finish(layout, port, latency)) }
}

/// A bit for each aligned unit of a bank's word, which is set if a group that starts the word has items there. The last
/// group of a row can be short, and must not run over the end of the bank.
fn filled_units(layout: &Layout, beats: &Flow<Beat>) -> Flow<Signal> {
    let (unit, lanes) = (layout.alignment(), beats.data.lanes);
    let later = (1..layout.group_items / unit).map(|own| lanes.bit(own * unit * layout.lane_banks()));
    beats.with(concat([Signal::high(), concat(later)]).resize(layout.word_items() / unit))
}

/// An array that is only an output starts at its fill, if it has one.
pub(super) fn initialize(job: &Descriptor, layout: &Layout, writable: Signal) -> Filling {
    let (output, banks) = (layout.array.operand(), layout.array.banks() as usize);
    if job.card.operands[output].fill.is_none() {
        return Filling { limit: writable, loadings: vec![Vec::new(); banks], copy: None };
    }
    let Initializer { writes, address, initialized, .. } =
        Initializer::new("initializer", layout.bank_words(), writable);
    let scalar = job.fill(output);
    let data = scalar.replicate(layout.item_bits() * layout.column_items / scalar.width());
    let loading = Loading { writes, slot: initialized.bit(0), word: address, lanes: Signal::high(), data };
    Filling { limit: initialized, loadings: vec![vec![loading; layout.columns as usize]; banks], copy: None }
}
