//! A simulated engine as a PCI function for a virtual machine, over the vfio-user protocol.

mod config;
mod function;

use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::{fs, thread};

use tilewright_host::Mmio;
use vfio_bindings::bindings::vfio::{
    VFIO_IRQ_INFO_AUTOMASKED, VFIO_IRQ_INFO_EVENTFD, VFIO_IRQ_INFO_MASKABLE, VFIO_IRQ_INFO_NORESIZE,
    VFIO_PCI_BAR0_REGION_INDEX, VFIO_PCI_BAR1_REGION_INDEX, VFIO_PCI_CONFIG_REGION_INDEX, VFIO_PCI_INTX_IRQ_INDEX,
    VFIO_PCI_MSIX_IRQ_INDEX, VFIO_PCI_NUM_IRQS, VFIO_PCI_NUM_REGIONS, VFIO_REGION_INFO_FLAG_READ,
    VFIO_REGION_INFO_FLAG_WRITE, vfio_region_info,
};
use vfio_user::{IrqInfo, Server, ServerRegion};

use self::function::Function;
use crate::{SimError, Simulator};

/// Offers `simulator` at `socket`, calls `on_listening`, and serves one virtual machine until that disconnects.
/// It returns an error if the engine has broken a rule meanwhile. Any device on `simulator` is taken over from.
pub fn serve(simulator: &Simulator, socket: &Path, on_listening: impl FnOnce()) -> Result<(), SimError> {
    let failed = |problem: &dyn ToString| SimError::Serve { socket: socket.into(), problem: problem.to_string() };
    // A server that was killed leaves its socket behind. A datagram tells that from a live one, and is not its client.
    let is_socket = fs::symlink_metadata(socket).is_ok_and(|file| file.file_type().is_socket());
    let probe = UnixDatagram::unbound().and_then(|probe| probe.connect(socket));
    if is_socket && probe.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
        fs::remove_file(socket).map_err(|error| failed(&error))?;
    }
    let server = Server::new(
        socket,
        true,
        (0..VFIO_PCI_NUM_IRQS).map(interrupt).collect(),
        (0..VFIO_PCI_NUM_REGIONS).map(region).collect(),
    );
    let server = server.map_err(|error| failed(&error))?;
    let function = Function::new(simulator).map_err(tilewright_host::Error::from)?;
    on_listening();

    thread::scope(|scope| {
        // The monitor gives up on a response after seconds, so the clock has a thread of its own.
        let clock = scope.spawn(|| function.run_clock());
        let served = server.run(&mut &function);
        function.unplug();
        clock.join().expect("the clock does not panic").map_err(tilewright_host::Error::from)?;
        served.map_err(|error| failed(&error))
    })
}

fn region(index: u32) -> ServerRegion {
    let bytes = match index {
        VFIO_PCI_BAR0_REGION_INDEX => Mmio::BYTES,
        VFIO_PCI_BAR1_REGION_INDEX => config::TABLE_BYTES,
        VFIO_PCI_CONFIG_REGION_INDEX => config::BYTES,
        _ => 0,
    };
    let flags = if bytes > 0 { VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE } else { 0 };
    let argsz = size_of::<vfio_region_info>() as u32;
    let region_info = vfio_region_info { argsz, flags, index, size: bytes as u64, ..Default::default() };
    ServerRegion { region_info, sparse_areas: Vec::new(), mmap_fd: None }
}

fn interrupt(index: u32) -> IrqInfo {
    let manner = match index {
        VFIO_PCI_INTX_IRQ_INDEX => VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED,
        _ => VFIO_IRQ_INFO_NORESIZE,
    };
    IrqInfo { index, flags: VFIO_IRQ_INFO_EVENTFD | manner, count: (index <= VFIO_PCI_MSIX_IRQ_INDEX).into() }
}
