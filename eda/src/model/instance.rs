//! A compiled model in this process, and the pins through which it is driven.

#![allow(unsafe_code, reason = "this is the binding of `shim.cpp`")]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use super::{Stop, Variable};
use crate::sources::{DataFiles, Memory};
use crate::{EdaError, Port};

type Handle = *mut c_void;
type FindFile = unsafe extern "C" fn(*mut Opener, *const c_char, *const Memory) -> *const c_char;
type Open = unsafe extern "C" fn(u64, *const Noise, usize, bool, FindFile, *mut Opener, *const c_char) -> Handle;

/// What a variable holds until something is written to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Noise {
    /// Bits that the seed decides.
    Random,
    /// The opposite of each of those.
    Inverted,
    /// Zeros, as in an FPGA that has just been configured.
    Zeros,
}

/// A model that has been compiled and loaded. Any number of instances can start from it.
#[derive(Clone)]
pub struct Library {
    functions: Functions,
    ports: Arc<[Port]>,
    variables: Arc<[Variable]>,
    files: Arc<DataFiles>,
}

#[derive(Clone, Copy)]
struct Functions {
    open: Open,
    port: unsafe extern "C" fn(Handle, usize) -> *mut u8,
    enable_checks: unsafe extern "C" fn(Handle),
    cycle: unsafe extern "C" fn(Handle) -> u8,
    reason: unsafe extern "C" fn(Handle) -> *const c_char,
    close: unsafe extern "C" fn(Handle),
}

/// How an [`Instance`] starts.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    /// Decides the random bits.
    pub seed: u64,
    /// What each of [`Library::variables`] starts as, by its index.
    pub noise: &'a dyn Fn(usize) -> Noise,
    /// It prints nothing and writes no file.
    pub is_silent: bool,
    /// The file for what the model records, if it was built to.
    pub record: Option<&'a CStr>,
}

/// A running model. Its inputs start low.
pub struct Instance {
    handle: Handle,
    model: Library,
    opener: *mut Opener,
    stop: Option<Stop>,
}

/// What the model's calls for files need.
struct Opener {
    files: Arc<DataFiles>,
    /// The path that the latest call was given, or why it got none.
    path: Result<CString, Stop>,
}

/// One port of an [`Instance`].
#[derive(Clone, Copy)]
pub struct Pin {
    address: *mut u8,
    /// Verilator keeps a port in the smallest integer that holds it, or in an array of 32-bit words.
    bytes: usize,
}

impl Library {
    pub(super) fn load(
        path: &Path,
        ports: &[Port],
        variables: Vec<Variable>,
        files: DataFiles,
    ) -> Result<Self, EdaError> {
        // SAFETY: the library is our own build of the shim, whose functions have these types.
        let load = || unsafe {
            // It is never unloaded, since Verilator's runtime leaves destructors with every thread that has used it.
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            Ok(Functions {
                open: *library.get(b"dut_open")?,
                port: *library.get(b"dut_port")?,
                enable_checks: *library.get(b"dut_enable_checks")?,
                cycle: *library.get(b"dut_cycle")?,
                reason: *library.get(b"dut_reason")?,
                close: *library.get(b"dut_close")?,
            })
        };
        let functions = load().map_err(|cause| EdaError::Load { path: path.into(), cause })?;
        Ok(Self { functions, ports: ports.into(), variables: variables.into(), files: files.into() })
    }

    /// Its ports.
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    /// All that starts as noise.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The files that its instances have read.
    pub fn files(&self) -> &DataFiles {
        &self.files
    }

    /// A new instance.
    pub fn start(&self, start: Start) -> Instance {
        let noise = Vec::from_iter((0..self.variables.len()).map(start.noise));
        let opener = Box::into_raw(Box::new(Opener { files: self.files.clone(), path: Ok(CString::default()) }));
        let record = start.record.map_or(ptr::null(), CStr::as_ptr);
        // SAFETY: the shim copies `noise` and `record`, and the opener lives until the instance has been closed.
        let handle = unsafe {
            (self.functions.open)(start.seed, noise.as_ptr(), noise.len(), start.is_silent, find_file, opener, record)
        };
        let mut instance = Instance { handle, model: self.clone(), opener, stop: None };
        for (index, port) in self.ports.iter().enumerate().filter(|(_, port)| port.is_input) {
            instance.set(index, &vec![0; port.bits.div_ceil(8) as usize]);
        }
        instance
    }
}

unsafe extern "C" fn find_file(opener: *mut Opener, name: *const c_char, memory: *const Memory) -> *const c_char {
    // SAFETY: the shim passes what it was opened with, a C string, and null or a `Memory`. Nothing else uses the opener
    // during a cycle.
    let (opener, name, memory) = unsafe { (&mut *opener, CStr::from_ptr(name), memory.as_ref()) };
    let path = opener.files.open(&name.to_string_lossy(), memory).map_err(|error| match error {
        EdaError::MissingFile(_) => Stop::MissingFile(error.to_string()),
        _ => Stop::BadFile(error.to_string()),
    });
    opener.path = path.map(|path| CString::new(path.into_os_string().into_encoded_bytes()).unwrap_or_default());
    opener.path.as_ref().map_or(ptr::null(), |path| path.as_ptr())
}

// SAFETY: the model keeps no state with a thread between cycles.
unsafe impl Send for Instance {}

impl Instance {
    /// The port `name`, for a caller that touches it in every cycle.
    ///
    /// # Safety
    ///
    /// The pin is used only while the instance lives, and only by the thread that has the instance.
    ///
    /// # Panics
    ///
    /// If there is no such port.
    pub unsafe fn pin(&self, name: &str) -> Pin {
        self.pin_at(self.model.ports.iter().position(|port| port.name == name).expect("the model has this port"))
    }

    fn pin_at(&self, index: usize) -> Pin {
        let bits = self.model.ports[index].bits;
        let bytes = if bits > 64 { 4 * bits.div_ceil(32) } else { bits.div_ceil(8).next_power_of_two() };
        // SAFETY: the handle is open, and the model has this port.
        Pin { address: unsafe { (self.model.functions.port)(self.handle, index) }, bytes: bytes as usize }
    }

    /// Drives the port at `index` with the little-endian `value`, cut or filled with zeros to its width.
    pub fn set(&mut self, index: usize, value: &[u8]) {
        let (pin, bits) = (self.pin_at(index), self.model.ports[index].bits as usize);
        let mut bytes = value[..value.len().min(bits.div_ceil(8))].to_vec();
        bytes.resize(pin.bytes, 0);
        // Verilator counts on zeros above a port's top bit.
        bytes[(bits - 1) / 8] &= 0xff >> (7 - (bits - 1) % 8);
        pin.set_bytes(&bytes);
    }

    /// The little-endian value of the port at `index`.
    pub fn get(&self, index: usize) -> Vec<u8> {
        let pin = self.pin_at(index);
        let mut bytes = vec![0; pin.bytes];
        pin.get_bytes(&mut bytes);
        bytes
    }

    /// Lets the model's assertions stop it, and lets it print. Until this is called, only its initial blocks can.
    pub fn enable_checks(&mut self) {
        // SAFETY: the handle is open.
        unsafe { (self.model.functions.enable_checks)(self.handle) }
    }

    /// Runs to the next rising edge.
    #[inline]
    pub fn cycle(&mut self) -> Result<(), Stop> {
        // SAFETY: the handle is open.
        match unsafe { (self.model.functions.cycle)(self.handle) } {
            0 => Ok(()),
            kind => {
                let stop = self.explain(kind);
                Err(self.stop.insert(stop).clone())
            }
        }
    }

    /// Why it has stopped, if it has. It then stays so.
    pub fn stop(&self) -> Option<Stop> {
        self.stop.clone()
    }

    /// `kind` is a `Stop` of `hooks.h`.
    #[cold]
    fn explain(&self, kind: u8) -> Stop {
        // SAFETY: the handle is open, its reason is a C string, and no cycle is using the opener.
        let (reason, opener) = unsafe { (CStr::from_ptr((self.model.functions.reason)(self.handle)), &*self.opener) };
        match (kind, reason.to_string_lossy().into_owned(), &opener.path) {
            (1, reason, _) => Stop::Assertion(reason),
            (2, ..) => Stop::EndlessLoop,
            (3, ..) => Stop::CombinationalLoop,
            (_, _, Err(stop)) => stop.clone(),
            (_, reason, _) => Stop::Other(reason),
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and neither it nor the opener is used again.
        unsafe {
            (self.model.functions.close)(self.handle);
            drop(Box::from_raw(self.opener));
        }
    }
}

impl Pin {
    /// Whether a port of one bit is high.
    #[inline]
    pub fn is_high(self) -> bool {
        // SAFETY: every port has a byte.
        unsafe { self.address.read() != 0 }
    }

    /// Drives a port of one bit.
    #[inline]
    pub fn set_high(self, is_high: bool) {
        // SAFETY: as above.
        unsafe { self.address.write(is_high.into()) }
    }

    /// The value of a port of up to 64 bits.
    #[inline]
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

    /// Drives the low 64 bits of a port.
    #[inline]
    pub fn set(self, value: u64) {
        self.set_bytes(&value.to_le_bytes());
    }

    /// Copies the port to the start of `bytes`.
    #[inline]
    pub fn get_bytes(self, bytes: &mut [u8]) {
        // SAFETY: both sides have this many bytes.
        unsafe { ptr::copy_nonoverlapping(self.address, bytes.as_mut_ptr(), self.bytes.min(bytes.len())) }
    }

    /// Copies the start of `bytes` to the port.
    #[inline]
    pub fn set_bytes(self, bytes: &[u8]) {
        // SAFETY: both sides have this many bytes.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.address, self.bytes.min(bytes.len())) }
    }
}
