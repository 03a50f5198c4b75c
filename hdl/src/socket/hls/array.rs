//! An array's two slots: who fills them, who empties them, and whose turn it is.

use tilewright_model::registers::Fault;
use tilewright_rtl::{Signal, any, module};

use super::bank::{Bank, Function};
use super::copy::SlotCopy;
use super::layout::Layout;
use super::load::{Filling, initialize, load};
use super::unload::Unloader;
use crate::control::{Descriptor, KernelFault};
use crate::socket::offer::Offer;
use crate::walk::SEQUENCE_BITS;

pub(super) const SLOTS: u32 = 2;

pub(super) struct Array {
    /// The number of the first tile whose slot is not ready for the function.
    pub limit: Signal,
    /// A slot is free for the input's next tile. An array that is changed in place may have none.
    pub wants_input: Signal,
    pub fault: KernelFault,
    pub copies: Vec<SlotCopy>,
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

    let unloadings = unloader.as_ref().map_or(&[][..], |unloader| &unloader.unloadings);
    let build = |(bank, loadings): (u32, Vec<_>)| {
        Bank { function, layout, bank, slot: used.bit(0), loadings: &loadings, unloadings }.build()
    };
    let (words, strays): (Vec<_>, Vec<_>) = (0..).zip(loadings).map(build).unzip();
    Array {
        limit,
        wants_input: array.input.map_or(Signal::low(), |_| !limit.equals(writable).pulse("has_no_free_slot")),
        fault: KernelFault {
            operand: array.operand(),
            fault: Fault::StrayAccess,
            happens: any(strays).named("strays"),
        },
        copies: load.into_iter().chain(unloader.map(|unloader| unloader.write(&words))).collect(),
    }
}
