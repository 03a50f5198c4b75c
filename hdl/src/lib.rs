//! From a checked design to Verilog and its companion files. The modules of this crate are the block diagram:
//!
//! ```text
//! bus::lite ─ control ─ walk
//! bus::read  ─ import ─ realign ─▶ ┌────────────┐
//!                                  │ scratchpad │ ◀─▶ socket ─ kernels
//! bus::write ◀─ export ─ realign ─ └────────────┘
//! ```
//!
//! They are written with `rtl`, a builder on rust-hdl, and joined by the valid/ready blocks of `stream`.

#![forbid(unsafe_code)]

mod bus;
mod control;
mod engine;
mod export;
pub mod files;
mod harness;
mod import;
mod kernels;
mod msi;
mod pace;
mod probe;
mod realign;
mod rtl;
mod scratchpad;
mod socket;
mod stream;
mod unknowns;
mod walk;

pub use harness::timing_harness;
pub use msi::msi_adapter;
pub use pace::{Pace, Sweep};
pub use probe::{PROBE, Probe};
pub use rtl::{Circuit, RamShape};
use socket::{Attached, KernelPins, Socket};
use tilewright_design::{Builtin, Design, Kernel, Wiring};
pub use unknowns::Unknown;

/// Why a design has no Verilog.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum HdlError {
    #[error(
        "the design's names make `{0}` stand for two things in one module; rename the design, an operand or an axis"
    )]
    NameClash(String),
    #[error(
        "kernel.sources is missing; `tilewright generate` writes a C++ function from which Vitis HLS can make them"
    )]
    Unwritten,
}

/// What is in the socket, or stands for it.
type Plug<'a> = Box<dyn FnOnce(&Socket) -> Attached + 'a>;

/// The engine with its kernel. A kernel of the user's is instantiated, and its sources are not included.
pub fn generate(design: &Design) -> Result<Circuit, HdlError> {
    circuit(design, Instruments::default(), kernel(design)?)
}

/// What a simulation can add to an engine. None of it changes a cycle, or a byte that the design defines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instruments {
    /// One more output, [`PROBE`].
    pub probe: bool,
    /// Where a `memory` or `hls` kernel could come upon the bytes of an earlier tile, it gets noise. See [`Unknown`].
    pub unknowns: bool,
}

/// [`generate`]'s circuit with `instruments`.
pub fn generate_with(design: &Design, instruments: Instruments) -> Result<Circuit, HdlError> {
    circuit(design, instruments, kernel(design)?)
}

/// What to synthesize for a design's area and clock rate. It is [`generate`]'s circuit, except that the socket of the
/// `instant` kernel is brought out to ports, since synthesis would remove buffers that nothing reads.
pub fn generate_for_measurement(design: &Design) -> Result<Circuit, HdlError> {
    circuit(design, Instruments::default(), measured_kernel(design)?)
}

/// The RAMs of [`generate_for_measurement`]'s circuit.
pub fn rams(design: &Design) -> Result<Vec<RamShape>, HdlError> {
    let kernel = measured_kernel(design)?;
    Ok(rtl::rams(|| engine::engine(design, Instruments::default(), kernel)))
}

fn kernel(design: &Design) -> Result<Plug<'_>, HdlError> {
    Ok(match &design.kernel {
        Kernel::Builtin { builtin, lanes } => Box::new(|socket| kernels::builtin(socket, *builtin, *lanes)),
        Kernel::Verilog(kernel) => Box::new(|socket| kernels::verilog(socket, kernel)),
        Kernel::Host => Box::new(socket::host::attach),
        Kernel::Unwritten => return Err(HdlError::Unwritten),
    })
}

fn measured_kernel(design: &Design) -> Result<Plug<'_>, HdlError> {
    if !matches!(design.kernel, Kernel::Builtin { builtin: Builtin::Instant, .. }) {
        return kernel(design);
    }
    let wiring = Wiring::of_whole_socket(&design.card);
    Ok(Box::new(move |socket| socket::memory::attach(socket, &KernelPins::new(&rtl::TopPins, &wiring, socket))))
}

/// Verilog that stands in for the encrypted floating-point cores of a design's kernel.
pub fn core_models(design: &Design) -> Result<String, HdlError> {
    let cores = design.kernel.verilog().map_or(&[][..], |kernel| &kernel.cores);
    cores.iter().map(|core| Ok(rtl::elaborate(&core.module, || kernels::float::core(core))?.verilog)).collect()
}

fn circuit(design: &Design, instruments: Instruments, kernel: Plug) -> Result<Circuit, HdlError> {
    let circuit = rtl::elaborate(&design.card.name, || engine::engine(design, instruments, kernel))?;
    let verilog = format!("// {}{}", files::banner(design), files::with_vivado_attributes(&circuit, design));
    Ok(Circuit { verilog, ..circuit })
}
