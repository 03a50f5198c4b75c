//! The loop over a tile that the loader and the unloader of an array have in common.

use tilewright_rtl::{Flow, Interface, Signal};

use super::layout::Layout;
use crate::costs::Sweep;
use crate::scratchpad::KernelPort;
use crate::socket::groups::{Beat, Geometry, Swept, sweep_operand};
use crate::socket::offer::{Access, Offer};
use crate::walk::SEQUENCE_BITS;

/// The loop between one operand's buffer and the slots.
pub(super) struct SlotCopy {
    pub access: Access,
    pub costs: Sweep,
    pub is_moving: Signal,
}

/// The sweep of a copy.
pub(super) struct CopySweep {
    operand: usize,
    pub geometry: Geometry,
    acquire: Signal,
    pub beats: Flow<Beat>,
}

impl CopySweep {
    /// Sweeps each tile of `operand` whose number is before `limit`.
    pub fn new(layout: &Layout, operand: usize, offer: &Offer, limit: Signal) -> Self {
        let (geometry, begun) = (layout.geometry(operand), Signal::state("begun", SEQUENCE_BITS, 0));
        // A cycle old, which is safe: the socket offers no tile in the cycles after an acquire.
        let may_start = (!begun.equals(limit)).pulse("has_slot");
        let Swept { acquire, beats } =
            sweep_operand(&geometry, &layout.card.operands[operand], offer, may_start, Vec::new());
        begun.when(acquire, begun + 1);
        Self { operand, geometry, acquire, beats: beats.into_flow() }
    }

    /// `latency` is that, in the flow of beats, at which a group has been copied.
    pub fn finish(&self, layout: &Layout, port: KernelPort, latency: u32) -> SlotCopy {
        port.as_ports("buffer");
        let (halo, lead) = (layout.card.operands[self.operand].halo, self.beats.latency());
        SlotCopy {
            access: Access { acquire: self.acquire, port },
            costs: self.geometry.costs(self.operand, halo, lead, latency - lead),
            is_moving: self.beats.valid,
        }
    }
}
