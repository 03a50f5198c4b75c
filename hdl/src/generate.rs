//! The engine with each kind of kernel in its socket.

use itertools::Itertools;
use tilewright_design::{Builtin, Design, Kernel, Wiring};
use tilewright_rtl::{Netlist, TopPins, elaborate};

use crate::circuit::{Circuit, HdlError};
use crate::costs::Costs;
use crate::engine::{Instruments, engine};
use crate::socket::{self, AttachedKernel, KernelPins, Socket};
use crate::{files, kernels};

/// Describes a kernel and its adapter.
type Attach<'a> = Box<dyn FnOnce(&Socket) -> AttachedKernel + 'a>;

/// The engine with its kernel. A kernel of the user's is instantiated, and its sources are not included.
pub fn generate(design: &Design) -> Result<Circuit, HdlError> {
    generate_with(design, Instruments::default())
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

/// What the blocks of [`generate_for_measurement`]'s circuit say that they cost. Nothing is printed or built.
pub fn costs(design: &Design) -> Result<Costs, HdlError> {
    let (netlist, costs) = netlist(design, Instruments::default(), measured_kernel(design)?);
    Ok(Costs { rams: netlist.rams(), ..costs })
}

/// Verilog that stands in for the encrypted floating-point cores of a design's kernel.
pub fn core_models(design: &Design) -> Result<String, HdlError> {
    let cores = design.kernel.modules().flat_map(|kernel| &kernel.cores).unique_by(|core| &core.module);
    let purpose = "A model of one of AMD's floating-point cores, with its ports and latency.";
    let model = |core: &tilewright_design::FloatCore| elaborate(&core.module, purpose, || kernels::float::core(core)).0;
    cores.map(|core| Ok(Circuit::print(&model(core))?.verilog)).collect()
}

fn kernel(design: &Design) -> Result<Attach<'_>, HdlError> {
    Ok(match &design.kernel {
        Kernel::Builtin { builtin, lanes } => Box::new(|socket| kernels::builtin(socket, *builtin, *lanes)),
        Kernel::Verilog(kernel) => Box::new(|socket| kernels::verilog(socket, kernel)),
        Kernel::Formulas(kernel) => Box::new(|socket| kernels::formulas(socket, kernel)),
        Kernel::Host => Box::new(socket::host::attach),
        Kernel::Unwritten => return Err(HdlError::Unwritten),
    })
}

fn measured_kernel(design: &Design) -> Result<Attach<'_>, HdlError> {
    if !matches!(design.kernel, Kernel::Builtin { builtin: Builtin::Instant, .. }) {
        return kernel(design);
    }
    let wiring = Wiring::of_whole_socket(&design.card);
    Ok(Box::new(move |socket| socket::memory::attach(socket, &KernelPins::new(&TopPins, &wiring, socket))))
}

fn netlist(design: &Design, instruments: Instruments, kernel: Attach) -> (Netlist, Costs) {
    let purpose = "A tiling DMA engine: it moves tiles between memory and a scratchpad, around one compute kernel.";
    elaborate(&design.card.name, purpose, || engine(design, instruments, kernel))
}

fn circuit(design: &Design, instruments: Instruments, kernel: Attach) -> Result<Circuit, HdlError> {
    let (mut netlist, _) = netlist(design, instruments, kernel);
    netlist.set_port_attributes(|port| files::vivado_attributes(port, &design.bus));
    let circuit = Circuit::print(&netlist)?;
    Ok(Circuit { verilog: format!("// {}\n\n{}", files::banner(design), circuit.verilog), ..circuit })
}
