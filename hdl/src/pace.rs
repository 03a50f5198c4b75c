//! How many cycles the parts of an engine take, from the same constants that build them.

use tilewright_design::{Builtin, Design, Interface, Kernel};
use tilewright_model::{Halo, Shape};

use crate::realign::funnel_latency;
use crate::socket::{hls, stream, window};
use crate::{bus, kernels};

/// What a prediction must know of a design's hardware.
#[derive(Clone, Debug)]
pub struct Pace {
    /// The cycles that the realigner takes beyond those of the narrowest bus.
    pub funnel_latency: u32,
    /// The depth of the exporter's FIFOs.
    pub write_depth: u32,
    /// The loops that the kernel runs in step with.
    pub sweeps: Vec<Sweep>,
    /// The loops that copy each `hls` array into or out of its slots.
    pub copies: Vec<Sweep>,
    /// Whether an output that has a fill is written a word a cycle before the kernel gets it.
    pub initializes: bool,
}

/// A loop nest of ours over one operand's tile.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The operand.
    pub operand: usize,
    /// The cycles from the offer of a tile to the first turn.
    pub lead: u32,
    /// The cycles that it adds between a word's address and the writing of its result.
    pub latency: u32,
    pub(crate) halo: Halo,
    pub(crate) group_bytes: u32,
    pub(crate) beats: u32,
    /// For each axis, the turns that yield nothing.
    pub(crate) idle_turns: Vec<u32>,
}

impl Sweep {
    /// The cycles for a tile of `shape`, on the operand's own axes and without its halo.
    pub fn cycles(&self, shape: Shape, element_bytes: u64) -> u64 {
        let shape = self.halo.around(shape);
        let groups = (u64::from(shape[0]) * element_bytes).div_ceil(self.group_bytes.into());
        let turns = |axis: usize| if axis == 0 { groups } else { shape[axis].into() };
        let turns = self.idle_turns.iter().enumerate().map(|(axis, &idle)| turns(axis) + u64::from(idle));
        turns.product::<u64>() * u64::from(self.beats)
    }
}

impl Pace {
    /// That of `design`.
    pub fn of(design: &Design) -> Self {
        let card = &design.card;
        let streams = |kernel, is_stream: &dyn Fn(usize) -> bool| {
            let operands = (0..card.operands.len()).filter(|&operand| is_stream(operand));
            operands.map(|operand| stream::pace(card, kernel, operand)).collect()
        };
        let (sweeps, copies) = match &design.kernel {
            Kernel::Builtin { builtin, lanes } => (Vec::from_iter(kernels::pace(card, *builtin, *lanes)), Vec::new()),
            Kernel::Verilog(kernel) => match &kernel.interface {
                Interface::Memory => Default::default(),
                Interface::Window { lanes, latency } => (vec![window::pace(card, *lanes, *latency)], Vec::new()),
                Interface::Stream => (streams(kernel, &|_| true), Vec::new()),
                Interface::Hls { arrays, .. } => {
                    (streams(kernel, &|operand| !hls::is_array(arrays, operand)), hls::pace(card, arrays))
                }
            },
            Kernel::Host | Kernel::Unwritten => Default::default(),
        };
        let is_on_socket = design.kernel.verilog().is_some_and(|kernel| kernel.interface == Interface::Memory);
        Self {
            funnel_latency: funnel_latency(card.word_bytes.ilog2()),
            write_depth: bus::write_depth(design),
            sweeps,
            copies,
            initializes: is_on_socket || matches!(design.kernel, Kernel::Builtin { builtin: Builtin::Instant, .. }),
        }
    }
}
