//! An array's two slots: who fills them, who empties them, and whose turn it is.

use tilewright_model::registers::Fault;
use tilewright_rtl::{Flow, Interface, Module, Signal, any, concat, module, select};

use super::bank::{Bank, Function, Loading, Unloading};
use super::layout::Layout;
use crate::control::{Descriptor, KernelFault};
use crate::costs::Sweep;
use crate::scratchpad::{Initializer, KernelPort};
use crate::socket::groups::{Beat, Geometry, Swept, gearbox, sweep_operand};
use crate::socket::offer::{Access, Offer};
use crate::walk::SEQUENCE_BITS;

pub(super) const SLOTS: u32 = 2;

pub(super) struct Array {
    /// The number of the first tile whose slot is not ready for the function.
    pub limit: Signal,
    pub fault: KernelFault,
    pub copies: Vec<SlotCopy>,
}

/// The loop between one operand's buffer and the slots.
pub(super) struct SlotCopy {
    pub access: Access,
    pub costs: Sweep,
}

/// The function is done with its slot when it `leaves_slot`.
pub(super) fn build_array(
    job: &Descriptor,
    function: &Function,
    layout: &Layout,
    offers: &[Offer],
    leaves_slot: Signal,
) -> Array {
    let array = layout.array;
    let used = Signal::counter("used", SEQUENCE_BITS, leaves_slot);
    let writable = Signal::state("writable", SEQUENCE_BITS, u64::from(SLOTS));
    let Filling { limit, loadings, copy: load } = match array.input {
        Some(input) => module("loader", "Copies each tile from its buffer into a free slot.", || {
            load(layout, input, &offers[input], writable)
        }),
        None => initialize(job, layout, writable),
    };
    let unloader =
        array.output.map(|output| Unloader::new(layout, output, &offers[output], used, function.has_unknowns));
    let frees_slot = unloader.as_ref().map_or(leaves_slot, |unloader| unloader.ends_tile);
    writable.when(frees_slot, writable + 1);

    let unloading = unloader.as_ref().map(|unloader| unloader.unloading);
    let build = |(bank, loading)| Bank { function, layout, bank, slot: used.bit(0), loading, unloading }.build();
    let (words, strays): (Vec<_>, Vec<_>) = (0..).zip(loadings).map(build).unzip();
    Array {
        limit,
        fault: KernelFault {
            operand: array.operand(),
            fault: Fault::StrayAccess,
            happens: any(strays).named("strays"),
        },
        copies: load.into_iter().chain(unloader.map(|unloader| unloader.write(&words))).collect(),
    }
}

/// What a slot gets before the function does.
struct Filling {
    /// The number of the first tile whose slot it has not finished.
    limit: Signal,
    /// For each bank.
    loadings: Vec<Option<Loading>>,
    copy: Option<SlotCopy>,
}

fn load(layout: &Layout, input: usize, offer: &Offer, writable: Signal) -> Filling {
    let sweep = CopySweep::new(layout, input, offer, writable);
    let (port, groups) = gearbox::read(&sweep.geometry, 0, offer.read_data, &sweep.beats);
    let place = layout.places(&sweep.beats).align("place", groups.latency()).data;
    let beats = sweep.beats.clone().align("read", groups.latency());
    let loaded = Signal::counter("loaded", SEQUENCE_BITS, beats.valid & beats.data.ends_tile);

    let (items, lane_banks) =
        (Vec::from_iter(groups.data.chunks(8 * layout.array.item_bytes)), layout.lane_banks() as usize);
    let loading = |bank: usize| {
        let is_ours = if lane_banks > 1 { Signal::high() } else { place.bank.is(bank as u64) };
        let data = concat(items.iter().copied().skip(bank % lane_banks).step_by(lane_banks));
        let loading = Loading {
            writes: beats.valid & beats.data.is_last_beat & is_ours,
            slot: loaded.bit(0),
            word: place.word,
            data,
        };
        loading.as_ports(&format!("bank{bank}"));
        Some(loading)
    };
    let loadings = (0..layout.array.banks() as usize).map(loading).collect();
    Filling { limit: loaded, loadings, copy: Some(sweep.finish(layout, port, groups.latency())) }
}

/// An array that is only an output starts at its fill, if it has one.
fn initialize(job: &Descriptor, layout: &Layout, writable: Signal) -> Filling {
    let (output, banks) = (layout.array.operand(), layout.array.banks() as usize);
    if job.card.operands[output].fill.is_none() {
        return Filling { limit: writable, loadings: vec![None; banks], copy: None };
    }
    let Initializer { writes, address, initialized, .. } =
        Initializer::new("initializer", layout.bank_words(), writable);
    let scalar = job.fill(output);
    let data = scalar.replicate(8 * layout.array.item_bytes * layout.items_a_word() / scalar.width());
    let loading = Loading { writes, slot: initialized.bit(0), word: address, data };
    Filling { limit: initialized, loadings: vec![Some(loading); banks], copy: None }
}

/// It asks the banks for their words before they are described, and gets those in [`Unloader::write`].
struct Unloader<'a> {
    module: Module,
    layout: &'a Layout<'a>,
    sweep: CopySweep,
    /// The beats as they read the banks, and the bank that each reads.
    reads: Flow<Beat>,
    bank: Signal,
    unloading: Unloading,
    ends_tile: Signal,
}

impl<'a> Unloader<'a> {
    fn new(layout: &'a Layout, output: usize, offer: &Offer, used: Signal, scrambles: bool) -> Self {
        let module = Module::new("unloader", "Copies each slot that the function has left into the output's buffer.");
        module.describe(|| {
            let sweep = CopySweep::new(layout, output, offer, used);
            let places = layout.places(&sweep.beats);
            let reads = sweep.beats.clone().align("request", places.latency());
            let ends_tile = (reads.valid & reads.data.ends_tile).named("ends_tile");
            let unloading = Unloading {
                reads: reads.valid,
                slot: Signal::counter("slot", 1, ends_tile),
                word: places.data.word,
                scrambles: if scrambles { ends_tile } else { Signal::low() },
            };
            unloading.as_ports("banks");
            Self { module, layout, sweep, reads, bank: places.data.bank, unloading, ends_tile }
        })
    }

    /// `words` has each bank's, a cycle after it was asked for.
    fn write(self, words: &[Signal]) -> SlotCopy {
        let Self { module, layout, sweep, reads, bank, .. } = self;
        module.describe(|| {
            let item_bits = 8 * layout.array.item_bytes;
            let item = |item: u32| words.iter().map(move |word| word.bits(item * item_bits..(item + 1) * item_bits));
            let group = match layout.lane_banks() {
                1 => select(bank.delayed("read_bank"), words.iter().copied()),
                _ => concat((0..layout.items_a_word()).flat_map(item)),
            };
            let (port, written) = gearbox::write("gearbox", &sweep.geometry, 0, &reads.stage("read"), group);
            sweep.finish(layout, port, written)
        })
    }
}

/// The sweep of a copy.
struct CopySweep {
    operand: usize,
    geometry: Geometry,
    acquire: Signal,
    beats: Flow<Beat>,
}

impl CopySweep {
    /// Sweeps each tile of `operand` whose number is before `limit`.
    fn new(layout: &Layout, operand: usize, offer: &Offer, limit: Signal) -> Self {
        let (geometry, begun) = (layout.geometry(operand), Signal::state("begun", SEQUENCE_BITS, 0));
        // A cycle old, which is safe: the socket offers no tile in the cycles after an acquire.
        let may_start = (!begun.equals(limit)).pulse("has_slot");
        let Swept { acquire, beats } =
            sweep_operand(&geometry, &layout.card.operands[operand], offer, may_start, Vec::new());
        begun.when(acquire, begun + 1);
        Self { operand, geometry, acquire, beats: beats.into_flow() }
    }

    /// `latency` is that, in the flow of beats, at which a group has been copied.
    fn finish(&self, layout: &Layout, port: KernelPort, latency: u32) -> SlotCopy {
        port.as_ports("buffer");
        let (halo, lead) = (layout.card.operands[self.operand].halo, self.beats.latency());
        SlotCopy {
            access: Access { acquire: self.acquire, port },
            costs: self.geometry.costs(self.operand, halo, lead, latency - lead),
        }
    }
}
