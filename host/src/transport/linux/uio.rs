//! A peripheral of a SoC, as the kernel's `uio_pdrv_genirq` lends it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::Access;
use rustix::param::page_size;

use super::u_dma_buf::UDmaBuf;
use super::{Found, files};
use crate::transport::error::OpenError;
use crate::transport::space::{Lease, Space};
use crate::transport::{Remote, Staged};
use crate::{DmaMemory, Mmio, Registers, Transport, TransportError, Wake};

const DEVICES: &str = "/sys/class/uio";

pub(crate) struct Uio {
    registers: Mmio,
    _registers_map: Map,
    file: Arc<File>,
    memory: Memory,
}

enum Memory {
    Reserved(Arc<Map>, Arc<Space>),
    Buffer(Arc<UDmaBuf>),
}

/// One of the device's maps. It keeps the device's lock, since a second user would be given the same memory.
struct Map {
    pages: MmapRaw,
    _lock: Arc<File>,
    /// Where the map starts in its first page.
    lead: usize,
    bus_address: u64,
    bytes: usize,
}

/// The name in the device tree, without the address that newer kernels leave on it.
fn name_of(folder: &Path) -> String {
    files::text(&folder.join("name")).unwrap_or_default().split('@').next().unwrap_or_default().into()
}

fn device_file(folder: &Path) -> PathBuf {
    Path::new("/dev").join(files::last_name(folder))
}

pub(super) fn find() -> impl Iterator<Item = Found> {
    let folders =
        Vec::from_iter(files::entries(DEVICES).into_iter().filter(|folder| name_of(folder).starts_with("tilewright")));
    let names = Vec::from_iter(folders.iter().map(|folder| name_of(folder)));
    folders.into_iter().map(move |folder| {
        let is_unique = names.iter().filter(|name| **name == name_of(&folder)).count() == 1;
        Found {
            name: format!("uio:{}", if is_unique { name_of(&folder) } else { files::last_name(&folder) }),
            obstacle: files::permission_advice(&device_file(&folder), Access::READ_OK | Access::WRITE_OK),
        }
    })
}

impl Uio {
    /// `name` is the device's own, or such as `uio0`. Without a `buffer` or a second map, the u-dma-buf has the same name.
    pub(in crate::transport) fn open(name: &str, buffer: Option<&str>) -> Result<Self, OpenError> {
        let is_it = |folder: &PathBuf| name_of(folder) == name || files::last_name(folder) == name;
        let folder = match Vec::from_iter(files::entries(DEVICES).into_iter().filter(is_it)).as_slice() {
            [folder] => folder.clone(),
            [] => {
                return Err("there is no such UIO device; load its overlay, and run \
                    `sudo modprobe uio_pdrv_genirq of_id=generic-uio`"
                    .into());
            }
            _ => return Err("several UIO devices have this name; name one by its file, as in uio:uio0".into()),
        };
        let file = Arc::new(files::open_alone(&device_file(&folder))?);
        let registers_map = Map::new(&folder, &file, 0)?;
        if registers_map.bytes < Mmio::BYTES || registers_map.lead % 4 != 0 {
            return Err(format!("its first `reg` is not the {} bytes of an engine's registers", Mmio::BYTES).into());
        }
        let memory = if buffer.is_none() && folder.join("maps/map1").exists() {
            let map = Map::new(&folder, &file, 1)?;
            let space = Space::new(map.bus_address..map.bus_address + map.bytes as u64, Vec::new(), page_size() as u64);
            Memory::Reserved(map.into(), space)
        } else {
            Memory::Buffer(UDmaBuf::open(buffer.unwrap_or(&name_of(&folder)))?)
        };
        // SAFETY: the map has that size, and is kept beside the pointer.
        let registers = unsafe { Mmio::new(registers_map.word_at(registers_map.bus_address)) };
        Ok(Self { registers, _registers_map: registers_map, file, memory })
    }
}

impl Map {
    fn new(folder: &Path, file: &Arc<File>, index: usize) -> Result<Self, TransportError> {
        let attribute = |name| files::number(&folder.join(format!("maps/map{index}")).join(name));
        // Some kernels round the address down to its page and count the rest as offset, and others leave it whole.
        let (address, size, offset) = (attribute("addr")?, usize::try_from(attribute("size")?)?, attribute("offset")?);
        let (bus_address, page) = (address + offset, page_size() as u64);
        let (lead, bytes) = ((bus_address % page) as usize, size.saturating_sub(offset as usize));
        let pages = MmapOptions::new().offset(index as u64 * page).len(lead + bytes).map_raw(&**file);
        let pages = pages.map_err(|cause| format!("cannot map its `reg` number {index}: {cause}"))?;
        Ok(Self { pages, _lock: file.clone(), lead, bus_address, bytes })
    }

    fn word_at(&self, bus_address: u64) -> NonNull<u32> {
        let pointer = self.pages.as_mut_ptr().wrapping_add(self.lead + (bus_address - self.bus_address) as usize);
        NonNull::new(pointer.cast()).expect("nothing is mapped at 0")
    }
}

impl Registers for Uio {
    fn read(&self, offset: u32) -> Result<u32, TransportError> {
        self.registers.read(offset)
    }

    unsafe fn write(&self, offset: u32, value: u32) -> Result<(), TransportError> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.registers.write(offset, value) }
    }
}

// SAFETY: the device's file is locked, so this is the only way to the engine, and its leases do not overlap.
unsafe impl Transport for Uio {
    fn allocate(&self, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        match &self.memory {
            Memory::Buffer(buffer) => buffer.allocate(bytes, address_bits),
            Memory::Reserved(map, space) => Ok(Box::new(Staged::new(
                Uncached { map: map.clone(), lease: space.lease(bytes, address_bits)? },
                bytes,
            )?)),
        }
    }

    fn wait(&self, timeout: Duration) -> Result<Wake, TransportError> {
        // The kernel disables the line at each interrupt. If it is still high, enabling it gives the next at once.
        (&*self.file)
            .write_all(&1u32.to_ne_bytes())
            .map_err(|cause| format!("cannot enable the interrupt: {cause}"))?;
        if !files::becomes_readable(self.file.as_fd(), timeout)? {
            return Ok(Wake::Timeout);
        }
        (&*self.file).read_exact(&mut [0; 4])?;
        Ok(Wake::Interrupt)
    }
}

/// A part of a reserved region. UIO maps it as device memory, on which Arm allows only plain aligned accesses.
struct Uncached {
    map: Arc<Map>,
    lease: Lease,
}

// SAFETY: the lease keeps these addresses from everyone else.
unsafe impl Remote for Uncached {
    fn bus_address(&self) -> u64 {
        self.lease.addresses.start
    }

    fn words(&self) -> usize {
        self.lease.bytes() / 4
    }

    unsafe fn read(&self, first: usize, words: &mut [u32]) -> Result<(), TransportError> {
        let start = self.map.word_at(self.bus_address());
        // SAFETY: the words lie in the lease, and so in the map.
        (first..).zip(words).for_each(|(index, word)| *word = unsafe { start.add(index).read_volatile() });
        Ok(())
    }

    unsafe fn write(&self, first: usize, words: &[u32]) -> Result<(), TransportError> {
        let start = self.map.word_at(self.bus_address());
        // SAFETY: as above.
        (first..).zip(words).for_each(|(index, &word)| unsafe { start.add(index).write_volatile(word) });
        Ok(())
    }
}
