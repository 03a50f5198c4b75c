//! An array's two slots: who fills them, who empties them, and whose turn it is.

use tilewright_design::{HlsArray, Partition};
use tilewright_model::registers::Fault;
use tilewright_model::{Card, Shape, bits_for};

use super::bank::{Bank, Loading, Unloading};
use crate::rtl::{Signal, any, concat, module, select};
use crate::scratchpad::Initializer;
use crate::socket::groups::{Beat, Geometry, Slot, divided, gearbox, sweep_operand};
use crate::socket::{Access, KernelPins, Misdeed, Offer, Socket};
use crate::walk::TURN_BITS;

const SLOTS: u64 = 2;
/// A copy must outrun a function that takes two items a cycle. More would only slow the function's reads.
const MOST_ITEMS_A_WORD: u32 = 4;
/// The cycles from a beat to its place in a bank.
pub(super) const PLACE_LATENCY: u32 = 2;

pub(super) struct Array<'a> {
    pub socket: &'a Socket<'a>,
    pub pins: &'a KernelPins<'a>,
    pub array: &'a HlsArray,
    pub is_running: Signal,
    pub returns: Signal,
    /// The function is done with its slot.
    pub leaves_slot: Signal,
    pub allows_stray_reads: bool,
}

pub(super) struct Built {
    /// The turn of the first tile whose slot is not ready for the function.
    pub limit: Signal,
    pub misdeed: Misdeed,
}

/// Where a group lies in an array.
struct Place {
    /// Where an outer axis is partitioned, the one bank that holds it.
    bank: Signal,
    word: Signal,
}

/// The banks that a group is dealt out to.
fn lane_banks(array: &HlsArray) -> u32 {
    array.partition.filter(|partition| partition.own == 0).map_or(1, |partition| partition.banks)
}

/// The items in a word of a bank. Rows must be whole words, since the array is dense.
fn items_a_word(card: &Card, array: &HlsArray) -> u32 {
    let shape = array.bank_shape();
    let is_one_row = shape[0] == array.bank_items();
    let fits = |items: u32| items <= shape[0] && items * lane_banks(array) * array.item_bytes <= card.word_bytes;
    (0..=MOST_ITEMS_A_WORD.ilog2())
        .map(|bits| 1 << bits)
        .rfind(|&items| fits(items) && (is_one_row || shape[0].is_multiple_of(items)))
        .unwrap_or(1)
}

pub(super) fn geometry(card: &Card, array: &HlsArray, operand: usize) -> Geometry {
    Geometry::of_operand(card, &card.operands[operand], array.item_bytes, lane_banks(array) * items_a_word(card, array))
}

impl Array<'_> {
    /// Sets the accesses of its operands.
    pub fn build(&self, offers: &[Offer], accesses: &mut [Option<Access>]) -> Built {
        let used = Signal::counter("used", TURN_BITS, self.leaves_slot);
        let is_unloaded = Signal::wire("is_unloaded", 1);
        let writable = Signal::state("writable", TURN_BITS, SLOTS);
        writable.when(if self.array.output.is_some() { is_unloaded } else { self.leaves_slot }, writable + 1);

        let (limit, loadings) = match self.array.input {
            Some(input) => module("loader", || self.load(input, &offers[input], writable, &mut accesses[input])),
            None => self.initialize(writable),
        };
        let mut strays = Vec::new();
        let mut banks = |unloading: Option<Unloading>| {
            let bank = |(bank, loading)| {
                let (word, is_stray) =
                    is_unloaded.beside(|| Bank { owner: self, bank, slot: used.bit(0), loading, unloading }.build());
                strays.push(is_stray);
                word
            };
            Vec::from_iter((0..).zip(loadings.iter().copied()).map(bank))
        };
        match self.array.output {
            Some(output) => {
                accesses[output] = Some(module("unloader", || {
                    self.unload(output, &offers[output], used, is_unloaded, |unloading| banks(Some(unloading)))
                }))
            }
            None => _ = banks(None),
        }
        Built {
            limit,
            misdeed: Misdeed { operand: self.array.operand(), fault: Fault::StrayAccess, happens: any(strays) },
        }
    }

    pub fn items_a_word(&self) -> u32 {
        items_a_word(self.socket.job.card, self.array)
    }

    pub fn bank_words(&self) -> u64 {
        self.array.bank_items().div_ceil(self.items_a_word()).into()
    }

    fn place(&self, beat: &Beat) -> Place {
        let mut shape: Shape = self.array.bank_shape();
        shape[0] = shape[0].div_ceil(self.items_a_word());
        let (bits, mut bank) = (bits_for(self.bank_words() - 1), Signal::zero(0));
        let terms = beat.indices.iter().enumerate().map(|(own, &index)| {
            let banks = self
                .array
                .partition
                .filter(|&Partition { own: split, .. }| split == own && own > 0)
                .map_or(1, |partition| u64::from(partition.banks));
            let row = divided(index, banks).delayed("row");
            if banks > 1 {
                bank = (index.delayed("index") - row.resize(index.width()).times(banks))
                    .resize(bits_for(banks - 1))
                    .delayed("bank");
            }
            row.resize(bits).times(shape[..own].iter().product::<u32>().into())
        });
        let word = terms.fold(Signal::zero(bits), |sum, term| sum + term).delayed("word");
        Place { bank, word }
    }

    /// Returns the turn of the first tile that it has not loaded, and what it writes to each bank.
    fn load(
        &self,
        input: usize,
        offer: &Offer,
        writable: Signal,
        access: &mut Option<Access>,
    ) -> (Signal, Vec<Option<Loading>>) {
        let geometry = geometry(self.socket.job.card, self.array, input);
        let (acquire, issued) = self.sweep(&geometry, input, offer, writable);
        let (reading, group) = gearbox::read(&geometry, 0, offer.read_data, acquire, &issued);
        *access = Some(reading);
        let early = issued.after("read", gearbox::read_latency(&geometry) - PLACE_LATENCY);
        let (place, slot) = (self.place(&early.beat), early.after("place", PLACE_LATENCY));
        let loaded = Signal::counter("loaded", TURN_BITS, slot.valid & slot.beat.ends_tile);

        let (items, lane_banks) =
            (Vec::from_iter(group.chunks(8 * self.array.item_bytes)), lane_banks(self.array) as usize);
        let loading = |bank: usize| {
            let is_ours = if lane_banks > 1 { Signal::high() } else { place.bank.is(bank as u64) };
            let data = concat(items.iter().copied().skip(bank % lane_banks).step_by(lane_banks));
            Some(Loading { writes: slot.has_group() & is_ours, slot: loaded.bit(0), word: place.word, data })
        };
        (loaded, (0..self.array.banks() as usize).map(loading).collect())
    }

    fn initialize(&self, writable: Signal) -> (Signal, Vec<Option<Loading>>) {
        let (job, output, banks) = (self.socket.job, self.array.operand(), self.array.banks() as usize);
        if job.card.operands[output].fill.is_none() {
            return (writable, vec![None; banks]);
        }
        let Initializer { writes, word, initialized, .. } =
            Initializer::new("initializer", self.bank_words(), writable);
        let scalar = job.fill(output);
        let data = concat((0..8 * self.array.item_bytes * self.items_a_word() / scalar.width()).map(|_| scalar));
        (initialized, vec![Some(Loading { writes, slot: initialized.bit(0), word, data }); banks])
    }

    /// `banks` returns the word of each bank, a cycle after it is asked.
    fn unload(
        &self,
        output: usize,
        offer: &Offer,
        used: Signal,
        is_unloaded: Signal,
        banks: impl FnOnce(Unloading) -> Vec<Signal>,
    ) -> Access {
        let geometry = geometry(self.socket.job.card, self.array, output);
        let (acquire, issued) = self.sweep(&geometry, output, offer, used);
        let (place, slot) = (self.place(&issued.beat), issued.after("place", PLACE_LATENCY));
        is_unloaded.drive(slot.valid & slot.beat.ends_tile);
        let forgets = if self.socket.has_unknowns { is_unloaded } else { Signal::low() };
        let words = banks(Unloading {
            reads: slot.valid,
            slot: Signal::counter("slot", 1, is_unloaded),
            word: place.word,
            forgets,
        });

        let item_bits = 8 * self.array.item_bytes;
        let group = match lane_banks(self.array) {
            1 => select(place.bank.delayed("read_bank"), &words),
            _ => concat(
                (0..self.items_a_word())
                    .flat_map(|item| words.iter().map(move |word| word.bits(item * item_bits..(item + 1) * item_bits))),
            ),
        };
        gearbox::write(&geometry, 0, acquire, &slot.after("read", 1), group)
    }

    /// Sweeps each tile of `operand` whose turn is before `limit`.
    fn sweep(&self, geometry: &Geometry, operand: usize, offer: &Offer, limit: Signal) -> (Signal, Slot) {
        let begun = Signal::state("begun", TURN_BITS, 0);
        // A cycle old, which is safe: the socket offers no tile in the cycles after an acquire.
        let may_start = (!begun.equals(limit)).pulse("has_slot");
        let (acquire, beats) = sweep_operand(geometry, &self.socket.job.card.operands[operand], offer, may_start, ());
        begun.when(acquire, begun + 1);
        let (valid, (beat, ())) = beats.take_when(Signal::high());
        (acquire, Slot { valid, beat })
    }
}
