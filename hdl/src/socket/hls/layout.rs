//! How an array's items lie in its banks. A bank's word holds several, so that a copy can outrun the function.

use tilewright_design::{HlsArray, Partition};
use tilewright_model::{Card, Shape, bits_for};
use tilewright_rtl::{Flow, Signal, bundle};

use crate::socket::groups::{Beat, Geometry};

/// A copy must outrun a function that takes two items a cycle. More would only slow the function's reads.
const MOST_ITEMS_A_WORD: u32 = 4;

pub(super) struct Layout<'a> {
    pub card: &'a Card,
    pub array: &'a HlsArray,
}

bundle! {
    /// Where a group lies in an array.
    pub(super) struct Place {
        /// Where an outer axis is partitioned, the one bank that holds it.
        bank: Signal,
        word: Signal,
    }
}

bundle! {
    /// An index on one axis, and its quotient by the banks that the axis is dealt out to.
    struct Dealt {
        index: Signal,
        row: Signal,
    }
}

impl Layout<'_> {
    /// The banks that one group is dealt out to.
    pub fn lane_banks(&self) -> u32 {
        self.array.partition.filter(|partition| partition.own == 0).map_or(1, |partition| partition.banks)
    }

    /// The items in a word of a bank. Rows must be whole words, since the array is dense.
    pub fn items_a_word(&self) -> u32 {
        let Self { card, array } = self;
        let shape = array.bank_shape();
        let is_one_row = shape[0] == array.bank_items();
        let fits = |items: u32| items <= shape[0] && items * self.lane_banks() * array.item_bytes <= card.word_bytes;
        (0..=MOST_ITEMS_A_WORD.ilog2())
            .map(|bits| 1 << bits)
            .rfind(|&items| fits(items) && (is_one_row || shape[0].is_multiple_of(items)))
            .unwrap_or(1)
    }

    pub fn bank_words(&self) -> u64 {
        self.array.bank_items().div_ceil(self.items_a_word()).into()
    }

    /// That of the copy between the array and the buffer of `operand`.
    pub fn geometry(&self, operand: usize) -> Geometry {
        let lanes = self.lane_banks() * self.items_a_word();
        Geometry::of_operand(self.card, &self.card.operands[operand], self.array.item_bytes, lanes)
    }

    /// The place of each beat's group.
    pub fn places(&self, beats: &Flow<Beat>) -> Flow<Place> {
        let mut shape: Shape = self.array.bank_shape();
        shape[0] = shape[0].div_ceil(self.items_a_word());
        let split = self.array.partition.filter(|partition| partition.own > 0 && partition.banks > 1);
        let banks = |axis| split.filter(|split| split.own == axis).map_or(1, |split| u64::from(split.banks));

        let deal = |(axis, &index): (usize, &Signal)| Dealt { index, row: index.divided_by(banks(axis)) };
        let dealt = beats.with(Vec::from_iter(beats.data.indices.iter().enumerate().map(deal))).stage("dealt");
        let places = dealt.map(|axes| {
            let bank = split.map_or(Signal::empty(), |Partition { own, banks }| {
                let Dealt { index, row } = axes[own];
                (index - row.resize(index.width()).times(banks.into()))
                    .named("bank")
                    .resize(bits_for((banks - 1).into()))
            });
            let bits = bits_for(self.bank_words() - 1);
            let term =
                |(own, axis): (usize, &Dealt)| axis.row.resize(bits).times(shape[..own].iter().product::<u32>().into());
            Place { bank, word: axes.iter().enumerate().map(term).fold(Signal::zero(bits), |sum, term| sum + term) }
        });
        places.stage("place")
    }
}
