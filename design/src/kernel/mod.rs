//! From the `[kernel]` table to a checked kernel.

mod builtin;
mod cores;
mod files;
mod formulas;
mod hls;
mod interface;
mod latency;
mod literal;
mod ports;
mod sources;
mod table;
mod warnings;
mod window;
mod wiring;

use std::path::Path;

pub use builtin::Builtin;
pub use cores::{FloatCore, FloatOperation};
pub(crate) use formulas::StageTable;
pub use formulas::{FormulaKernel, VerilogStage};
pub use hls::HlsArray;
pub use interface::Interface;
pub(crate) use sources::Reading;
pub use sources::{SynthesisError, VerilogKernel};
pub(crate) use table::KernelTable;
use tilewright_eda::Sources;
use tilewright_model::{Card, Direction, Fill};
pub use wiring::{ArrayPin, Pin, Role, TileFact, Wiring};

use self::interface::InterfaceName;
use crate::Attachment;
use crate::error::{Invalid, in_range};
use crate::operand::key_of;
use crate::param::check_params_are_used;

const MAX_LANES: u32 = 256;

/// What sits in the socket.
#[derive(Clone, Debug, PartialEq)]
pub enum Kernel {
    /// One of Tilewright's own.
    Builtin {
        /// Which.
        builtin: Builtin,
        /// The elements that it takes a cycle, if it has a window.
        lanes: u32,
    },
    /// What it computes, from which Tilewright makes the pipeline.
    Formulas(Box<FormulaKernel>),
    /// A module of the user's.
    Verilog(Box<VerilogKernel>),
    /// The CPU, through the register window.
    Host,
    /// An `hls` kernel with no sources yet. Only its C++ skeleton can be generated.
    Unwritten,
}

impl Kernel {
    /// The formulas, if it is those.
    pub fn formulas(&self) -> Option<&FormulaKernel> {
        match self {
            Self::Formulas(kernel) => Some(kernel),
            _ => None,
        }
    }

    /// The user's module, if it is one.
    pub fn verilog(&self) -> Option<&VerilogKernel> {
        match self {
            Self::Verilog(kernel) => Some(kernel),
            _ => None,
        }
    }

    /// Each module of the user's: the kernel itself, or its stages in Verilog.
    pub fn modules(&self) -> impl Iterator<Item = &VerilogKernel> {
        let stages = self.formulas().into_iter().flat_map(|kernel| &kernel.verilog_stages);
        self.verilog().into_iter().chain(stages.map(|stage| &stage.kernel))
    }

    /// The sources of all those as a simulator gets them, if there are any.
    pub fn simulated(&self) -> Option<Sources> {
        VerilogKernel::simulated_together(self.modules()).expect("the design has been checked")
    }

    /// The same for a synthesizer.
    pub fn synthesized(&self) -> Result<Option<Sources>, SynthesisError> {
        VerilogKernel::synthesized_together(self.modules())
    }
}

impl KernelTable {
    /// Also notes on `card` the kernel's hash, what it is told of its tiles, and which outputs start at a value.
    pub fn check(
        self,
        card: &mut Card,
        attachments: &[Attachment],
        folder: &Path,
        reading: Reading,
    ) -> Result<Kernel, Invalid> {
        let interface = match (self.builtin, self.interface) {
            (Some(builtin), None) => builtin.interface(),
            (None, Some(interface)) => interface,
            (Some(_), Some(_)) => {
                return Err(Invalid::new(
                    "kernel.interface",
                    "a built-in kernel brings its own; give builtin or interface",
                ));
            }
            (None, None) => {
                return Err(Invalid::new("kernel", "it needs formulas, or builtin, or interface with sources and top"));
            }
        };
        self.check_keys(interface, card, attachments)?;
        if self.cycles.is_some_and(|cycles| !cycles.is_sound()) {
            return Err(Invalid::new("kernel.cycles", "each of its numbers must be from 0 to 1e9"));
        }
        start_accumulators(interface, card)?;
        let lanes = in_range(
            "kernel.lanes",
            self.lanes.unwrap_or(self.builtin.map_or(1, |builtin| builtin.lanes(card))),
            1..=MAX_LANES,
        )?;
        check_operands(interface, card, lanes)?;
        let named_hash = |name: &str| Some(Sources::default().hash(name));
        if let Some(builtin) = self.builtin {
            card.kernel_hash = named_hash(&builtin.to_string());
            return builtin.check(card).map(|()| Kernel::Builtin { builtin, lanes });
        }
        match interface {
            InterfaceName::Host => {
                card.kernel_hash = named_hash("host");
                check_params_are_used(card, |_| false).map(|()| Kernel::Host)
            }
            InterfaceName::Hls if self.sources.is_none() && self.rust_crate.is_none() => Ok(Kernel::Unwritten),
            _ if reading == Reading::WithoutSources => Ok(Kernel::Unwritten),
            _ => Ok(Kernel::Verilog(self.verilog(interface, card, attachments, lanes, folder)?.into())),
        }
    }

    fn verilog(
        &self,
        interface: InterfaceName,
        card: &mut Card,
        attachments: &[Attachment],
        lanes: u32,
        folder: &Path,
    ) -> Result<VerilogKernel, Invalid> {
        let (mut kernel, ports, for_synthesis) = VerilogKernel::read(self, &card.name, folder)?;
        if interface == InterfaceName::Window {
            window::connect(&mut kernel, ports, card, attachments, lanes)?;
        } else {
            let mut matcher = wiring::Matcher::new(&kernel.top, ports);
            ports::common(&mut matcher, card)?;
            kernel.interface = match interface {
                InterfaceName::Stream => {
                    ports::stream(&mut matcher, card, attachments, lanes).map(|()| Interface::Stream)?
                }
                InterfaceName::Hls => {
                    let arrays = hls::ports(&mut matcher, card, attachments, lanes)?;
                    Interface::Hls { arrays, allows_stray_reads: self.stray_reads.unwrap_or(kernel.is_from_vitis()) }
                }
                _ => ports::memory(&mut matcher, card, attachments).map(|()| Interface::Memory)?,
            };
            kernel.wire(matcher, card, lanes)?;
        }
        check_params_are_used(card, |param| kernel.wiring.port(Role::Param(param)).is_some())?;
        note_what_is_told(interface, card, &kernel.wiring)?;

        kernel.gather_data(for_synthesis, &card.name);
        if interface == InterfaceName::Window {
            window::settle_latency(&mut kernel, card, lanes, self.latency)?;
        }
        card.kernel_hash = kernel.hash(attachments);
        Ok(kernel)
    }
}

fn start_accumulators(interface: InterfaceName, card: &mut Card) -> Result<(), Invalid> {
    let can_read_back = !matches!(interface, InterfaceName::Window | InterfaceName::Stream);
    for index in Vec::from_iter(card.operands_going(Direction::Output).map(|(index, _)| index)) {
        if !can_read_back {
            refuse_accumulation(card, index, &format!("a {interface} kernel"))?;
        } else if card.operands[index].axes.len() < card.rank() {
            card.operands[index].fill.get_or_insert(Fill::Bits(0));
        }
    }
    Ok(())
}

/// `writer` can only write the output `index`, and never sees what it holds.
fn refuse_accumulation(card: &Card, index: usize, writer: &str) -> Result<(), Invalid> {
    let output = &card.operands[index];
    match card.accumulated_axes(output).next().map(|axis| &card.axes[axis].name) {
        Some(axis) => Err(Invalid::new(
            format!("{}.axes", key_of(output)),
            format!(
                "it lacks {axis} and so accumulates, but {writer} cannot read an output back; list {axis} in tiling.whole if one tile spans it"
            ),
        )),
        None => Ok(()),
    }
}

fn check_operands(interface: InterfaceName, card: &Card, lanes: u32) -> Result<(), Invalid> {
    if card.sweeps_strips && interface != InterfaceName::Window {
        let problem =
            format!("a {interface} kernel sees tiles, so it needs tiling.tile; only a window kernel can do without");
        return Err(Invalid::new("tiling.axes", problem));
    }
    if matches!(interface, InterfaceName::Memory | InterfaceName::Host) {
        return Ok(());
    }
    for operand in &card.operands {
        let refuse = |problem: String| Err(Invalid::new(key_of(operand), problem));
        if operand.format.element_bytes().is_none() {
            return refuse(format!("a {interface} kernel needs a typed element, not \"bytes\""));
        }
        if interface != InterfaceName::Window {
            continue;
        }
        if !operand.axes.iter().map(|own| (own.axis, own.scale)).eq((0..card.rank()).map(|axis| (axis, 1))) {
            return refuse(
                "a window slides over every axis in order, with no scale; use formulas, or the memory, stream or hls interface"
                    .into(),
            );
        }
        window::check_width(&key_of(operand), operand, lanes)?;
    }
    Ok(())
}

/// A kernel that does not take an axis's size gets whole tiles on it, and one that addresses them gets the design's.
fn note_what_is_told(interface: InterfaceName, card: &mut Card, wiring: &Wiring) -> Result<(), Invalid> {
    for axis in (0..card.rank()).filter(|_| interface != InterfaceName::Window) {
        let is_sized = wiring.wires().any(|(_, role)| match role {
            Role::Tile { axis: told, fact: TileFact::Size, .. } => told == axis,
            Role::Operand(operand, Pin::LastByte) => card.operands[operand].own_axis(axis) == Some(0),
            _ => false,
        });
        card.axes[axis].is_sized = is_sized;
        card.axes[axis].is_fixed |= !is_sized && interface != InterfaceName::Stream;
    }
    let is_stream = |output: usize| wiring.port(Role::Operand(output, Pin::TData)).is_some();
    card.operands_going(Direction::Output)
        .filter(|(output, _)| is_stream(*output))
        .try_for_each(|(output, _)| refuse_accumulation(card, output, "an axis port"))
}
