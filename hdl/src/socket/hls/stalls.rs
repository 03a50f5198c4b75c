//! What an HLS function waits for.

use tilewright_model::Direction;
use tilewright_rtl::{Bundle, Signal, any};

use super::array::Array;
use crate::control::KernelState;
use crate::socket::offer::Offer;

/// Enough for the packets that a stream's socket and FIFO can hold ahead of the function.
const PACKET_COUNT_BITS: u32 = 6;

/// One operand of the function.
pub(super) struct Supply {
    /// The call that runs, or else the next, does not have its tile.
    is_missing: Signal,
    /// The importer is to blame for that, and not the exporter.
    needs_import: Signal,
    is_copied: Signal,
}

impl Supply {
    /// A call that `is_running` has all of its arrays. `is_loaded` is about the next.
    pub fn of_array(name: &str, array: &Array, is_loaded: Signal, is_running: Signal) -> Self {
        Self {
            is_missing: (!is_loaded & !is_running).named(&format!("{name}_is_missing")),
            needs_import: array.wants_input.named(&format!("{name}_needs_import")),
            is_copied: any(array.copies.iter().map(|copy| copy.is_moving)),
        }
    }

    /// A call starts without its streams, and so can wait for one while it runs.
    pub fn of_stream(name: &str, offer: &Offer, returns: Signal) -> Self {
        let count = |what, event| Signal::counter(&format!("{name}_{what}"), PACKET_COUNT_BITS, event);
        Self {
            is_missing: count("packets", offer.handshake.held.push)
                .equals(count("calls", returns))
                .named(&format!("{name}_is_missing")),
            needs_import: Signal::constant(1, (offer.direction == Direction::Input).into()),
            is_copied: Signal::low(),
        }
    }
}

/// After the last call, which `has_ended`, only outputs are left to wait for.
pub(super) fn state(supplies: &[Supply], is_running: Signal, has_ended: Signal, has_outputs: bool) -> KernelState {
    let lacks =
        |is_cause: fn(&Supply) -> Signal| any(supplies.iter().map(|supply| supply.is_missing & is_cause(supply)));
    let is_draining = if has_outputs { has_ended } else { Signal::low() };
    let state = KernelState {
        is_working: is_running & !lacks(|_| Signal::high()),
        lacks_input: !has_ended & lacks(|supply| supply.needs_import),
        lacks_output: is_draining | (!has_ended & lacks(|supply| !supply.needs_import)),
        awaits_copy: any(supplies.iter().map(|supply| (supply.is_missing | has_ended) & supply.is_copied)),
    };
    state.named("function")
}
