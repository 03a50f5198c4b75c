//! Where each group of a copy lies in its bank, and the rotation between a group and the bank's word.

use tilewright_design::Partition;
use tilewright_model::{Shape, bits_for};
use tilewright_rtl::{Flow, Signal, bundle, concat};

use super::layout::Layout;
use crate::realign::{Shift, funnel};
use crate::socket::groups::Beat;

bundle! {
    /// Where a group starts.
    #[derive(Copy)]
    pub(super) struct Place {
        /// Where an outer axis is partitioned, the one bank that holds it.
        bank: Signal,
        word: Signal,
        /// How far into that word, in units of the layout's alignment. It has no bits if rows are whole words.
        offset: Signal,
    }
}

bundle! {
    /// An index on one axis, and its quotient by the banks that the axis is dealt out to.
    struct Dealt {
        index: Signal,
        row: Signal,
    }
}

/// The place of each beat's group.
pub(super) fn places(layout: &Layout, beats: &Flow<Beat>) -> Flow<Place> {
    let (mut shape, unit): (Shape, _) = (layout.array.bank_shape(), layout.alignment());
    shape[0] = shape[0].div_ceil(unit);
    let stride = |own: usize| if own == 0 { layout.group_items / unit } else { shape[..own].iter().product() };
    let split = layout.array.partition.filter(|partition| partition.own > 0 && partition.banks > 1);
    let banks = |axis| split.filter(|split| split.own == axis).map_or(1, |split| u64::from(split.banks));

    let deal = |(axis, &index): (usize, &Signal)| Dealt { index, row: index.divided_by(banks(axis)) };
    let dealt = beats.with(Vec::from_iter(beats.data.indices.iter().enumerate().map(deal))).stage("dealt");
    let places = dealt.map(|axes| {
        let bank = split.map_or(Signal::empty(), |Partition { own, banks }| {
            let Dealt { index, row } = axes[own];
            (index - row.resize(index.width()).times(banks.into())).named("bank").resize(bits_for((banks - 1).into()))
        });
        let offset_bits = (layout.word_items() / unit).ilog2();
        let bits = offset_bits + bits_for(layout.bank_words() - 1);
        let term = |(own, axis): (usize, &Dealt)| axis.row.resize(bits).times(stride(own).into());
        let start = axes.iter().enumerate().map(term).fold(Signal::zero(bits), |sum, term| sum + term).named("start");
        Place { bank, word: start.above_bit(offset_bits), offset: start.resize(offset_bits) }
    });
    places.stage("place")
}

/// The word of each column that holds a part of the group. Those that end before its start hold its end.
pub(super) fn column_words(layout: &Layout, places: &Flow<Place>) -> Flow<Vec<Signal>> {
    let Place { word, offset, .. } = places.data;
    if offset.width() == 0 {
        return places.with(vec![word; layout.columns as usize]);
    }
    let next_word = (word + 1).named("next_word");
    let ends = (1..=layout.columns).map(|columns| (columns * layout.column_items).div_ceil(layout.alignment()));
    places.with(Vec::from_iter(ends.map(|end| offset.under(end.into()).mux(word, next_word)))).stage("column_word")
}

/// Rotates each of `rings` down by `distance` units of `unit_bits`, and keeps its lowest `kept_bits`.
pub(super) fn rotate(
    name: &str,
    rings: Flow<Signal>,
    distance: Signal,
    unit_bits: u32,
    kept_bits: u32,
) -> Flow<Signal> {
    let ring_bits = rings.data.width();
    let distance = distance.resize((ring_bits / unit_bits).ilog2());
    if distance.width() == 0 {
        return rings;
    }
    let unrolled = |ring| concat([ring, ring]).resize(kept_bits + ring_bits - unit_bits);
    let shifts = rings.map(|ring| Shift { data: unrolled(ring), distance, sideband: () });
    funnel(name, shifts, unit_bits).map(|shift| shift.data).stage(name)
}
