//! The Verilated circuit, and the pins through which it is driven.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fs::File;
use std::path::Path;
use std::ptr;

use libloading::Library;
use tilewright_design::{Design, Port};
use tilewright_eda::{Model, Recording, Rtl};
use tilewright_hdl::Circuit;

use crate::{Options, SimError};

type Handle = *mut c_void;

pub(crate) struct Dut {
    handle: Handle,
    ports: Vec<(Port, *mut u8)>,
    cycle: unsafe extern "C" fn(Handle) -> bool,
    close: unsafe extern "C" fn(Handle),
}

/// One port of a [`Dut`], which must outlive it. The simulator owns both, and uses them from one thread at a time.
#[derive(Clone, Copy)]
pub(crate) struct Pin {
    address: *mut u8,
    /// Verilator keeps a port in the smallest integer that holds it, or in an array of 32-bit words.
    bytes: usize,
}

/// A design that has been compiled and loaded. Any number of simulators can start from it.
pub struct Build {
    pub(crate) design: Design,
    ports: Vec<Port>,
    library: &'static Library,
    recording: Option<Recording>,
    pub(crate) has_probe: bool,
}

impl Build {
    /// Builds `design`, or finds it in the cache. It can record what `options` ask for.
    pub fn new(design: &Design, options: &Options) -> Result<Self, SimError> {
        let generate =
            if options.records_timeline { tilewright_hdl::generate_with_probe } else { tilewright_hdl::generate };
        Self::of_circuit(design, generate(design)?, options)
    }

    /// The same for another circuit with the design's ports, such as its synthesized netlist.
    pub fn of_circuit(design: &Design, circuit: Circuit, options: &Options) -> Result<Self, SimError> {
        let recording = options.record.as_ref().map(|(recording, _)| *recording);
        let has_probe = circuit.ports.iter().any(|port| port.name == tilewright_hdl::PROBE);
        let mut sources = design.kernel.verilog().map(|kernel| kernel.simulated.clone()).unwrap_or_default();
        sources.append(&tilewright_hdl::core_models(design)?);
        let names: Vec<_> = circuit.ports.iter().map(|port| port.name.as_str()).collect();
        let rtl = Rtl { top: &circuit.top, verilog: &circuit.verilog, sources: &sources };
        let path = Model { rtl, clock: names[0], ports: &names, recording }.build(options.on_build)?;
        // SAFETY: the library is our own build of the shim.
        let library =
            unsafe { Library::new(&path) }.map_err(|error| SimError::Load(format!("{}: {error}", path.display())))?;
        // It is never unloaded, since Verilator's runtime leaves destructors with every thread that has used it.
        Ok(Self {
            design: design.clone(),
            ports: circuit.ports,
            library: Box::leak(Box::new(library)),
            recording,
            has_probe,
        })
    }
}

impl Dut {
    pub fn new(build: &Build, options: &Options) -> Result<Self, SimError> {
        if build.recording != options.record.as_ref().map(|(recording, _)| *recording) {
            return Err(SimError::Load("a build records one thing always, or nothing".into()));
        }
        let record = options.record.as_ref().map(|(_, path)| record_path(path)).transpose()?;
        // Verilator takes a seed of 0 to mean a new one each time.
        let seed = (options.seed % c_int::MAX as u64) as c_int + 1;

        // SAFETY: the shim's functions have these types.
        let open = || unsafe {
            let open = build.library.get::<unsafe extern "C" fn(c_int, *const c_char) -> Handle>(b"dut_open")?;
            let port = build.library.get::<unsafe extern "C" fn(Handle, usize) -> *mut u8>(b"dut_port")?;
            let (cycle, close) = (*build.library.get(b"dut_cycle")?, *build.library.get(b"dut_close")?);
            let handle = open(seed, record.as_ref().map_or(ptr::null(), |path| path.as_ptr()));
            let ports = build.ports.iter().enumerate().map(|(index, named)| (named.clone(), port(handle, index)));
            Ok(Self { handle, ports: ports.collect(), cycle, close })
        };
        let dut: Self = open().map_err(|error: libloading::Error| SimError::Load(error.to_string()))?;
        // Inputs start as noise too.
        build.ports.iter().filter(|port| port.is_input).for_each(|port| dut.pin(&port.name).set_bytes(&[0; 64]));
        Ok(dut)
    }

    pub fn pin(&self, name: &str) -> Pin {
        let (port, address) =
            self.ports.iter().find(|(port, _)| port.name == name).expect("every engine has the same ports");
        Pin { address: *address, bytes: port.bits.div_ceil(8).next_power_of_two() as usize }
    }

    /// Runs to the next rising edge. Returns whether the Verilog has asked to stop.
    pub fn cycle(&mut self) -> bool {
        // SAFETY: the handle is open.
        unsafe { (self.cycle)(self.handle) }
    }
}

impl Drop for Dut {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { (self.close)(self.handle) }
    }
}

/// Verilator says nothing when it cannot write a file, so that is tried here first.
fn record_path(path: &Path) -> Result<CString, SimError> {
    // Verilator would run a name that starts with `|` as a command.
    let absolute = File::create(path).and_then(|_| std::path::absolute(path));
    let text = absolute.and_then(|path| Ok(CString::new(path.into_os_string().into_encoded_bytes())?));
    text.map_err(|cause| SimError::Record { path: path.into(), cause })
}

impl Pin {
    pub fn is_high(self) -> bool {
        // SAFETY: every port has a byte.
        unsafe { self.address.read() != 0 }
    }

    pub fn set_high(self, is_high: bool) {
        // SAFETY: as above.
        unsafe { self.address.write(is_high.into()) }
    }

    /// The value of a port of up to 64 bits.
    pub fn get(self) -> u64 {
        // SAFETY: the port is an integer of this size, or larger.
        unsafe {
            match self.bytes {
                1 => self.address.read().into(),
                2 => self.address.cast::<u16>().read().into(),
                4 => self.address.cast::<u32>().read().into(),
                _ => self.address.cast::<u64>().read_unaligned(),
            }
        }
    }

    pub fn set(self, value: u64) {
        self.set_bytes(&value.to_le_bytes());
    }

    /// Copies the port to the start of `bytes`.
    pub fn get_bytes(self, bytes: &mut [u8]) {
        // SAFETY: both sides have this many bytes.
        unsafe { ptr::copy_nonoverlapping(self.address, bytes.as_mut_ptr(), self.bytes.min(bytes.len())) }
    }

    /// Copies the start of `bytes` to the port.
    pub fn set_bytes(self, bytes: &[u8]) {
        // SAFETY: both sides have this many bytes.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.address, self.bytes.min(bytes.len())) }
    }
}
