//! What the engine learns from a kernel that is in its socket.

use tilewright_model::Direction;
use tilewright_rtl::{Ring, Signal, all, any};

use super::offer::{Access, HANDOVER_TO_OFFER, Offer};
use crate::control::{HostWindow, KernelFault, KernelState};
use crate::costs::{KernelCosts, Logic, Sweep};
use crate::scratchpad::{Initializer, KernelNeeds, KernelPort};

pub(crate) struct AttachedKernel {
    /// For each operand.
    pub ports: Vec<KernelPort>,
    pub needs: KernelNeeds,
    /// For each operand, the kernel holds a tile.
    pub holds: Vec<Signal>,
    pub state: KernelState,
    pub ends_step: Signal,
    /// The kernel has released every tile of the job.
    pub is_finished: Signal,
    pub faults: Vec<KernelFault>,
    pub window: HostWindow,
    pub costs: KernelCosts,
}

impl AttachedKernel {
    /// A kernel that does `accesses` with `offers`, in the loops of `sweeps` if its adapter has any.
    pub fn new(offers: &[Offer], accesses: Vec<Access>, sweeps: Vec<Sweep>) -> Self {
        let handshakes = offers.iter().map(|offer| &offer.handshake);
        let going = |direction| offers.iter().filter(move |offer| offer.direction == direction);
        let lacks_tile = |offer: &Offer| !offer.is_held & !offer.available;
        Self {
            ports: handshakes.clone().zip(accesses).map(|(handshake, access)| handshake.follow(access)).collect(),
            needs: KernelNeeds::default(),
            holds: offers.iter().map(|offer| offer.is_held).collect(),
            state: KernelState {
                is_working: all(offers.iter().map(|offer| offer.is_held)),
                lacks_input: any(
                    going(Direction::Input).map(|input| lacks_tile(input) & !input.handshake.has_offered_all)
                ),
                lacks_output: any(going(Direction::Output).map(lacks_tile)),
                awaits_copy: Signal::low(),
            },
            ends_step: handshakes.clone().next_back().expect("a design has an operand").held.pop,
            is_finished: all(handshakes.map(|handshake| handshake.has_offered_all & !handshake.held.has_item))
                .named("has_released_all"),
            faults: Vec::new(),
            window: HostWindow { is_open: Signal::low(), data: Signal::zero(32) },
            costs: KernelCosts {
                handover_to_offer: HANDOVER_TO_OFFER,
                // With no loop of ours before it, a kernel must wait for its tile to show as held before it gives it
                // back.
                least_step_cycles: 1 + if sweeps.is_empty() { Ring::FLAG_LATENCY } else { 0 },
                sweeps,
                copies: Vec::new(),
                array_slots: 0,
                slot_words: vec![0; offers.len()],
                handover_to_initializer: None,
                tables: Vec::new(),
                logic: Logic::default(),
            },
        }
    }

    /// For a kernel that need not write every word: an output that has a fill holds it when it is acquired.
    pub fn with_initializer(mut self) -> Self {
        self.needs.initializer = true;
        self.costs.handover_to_initializer = Some(Initializer::START_CYCLES);
        self
    }
}
