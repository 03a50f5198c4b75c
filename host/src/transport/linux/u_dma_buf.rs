//! Cached DMA memory from the u-dma-buf kernel module, which also cleans and invalidates it.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::Access;
use rustix::param::page_size;

use super::files;
use crate::transport::error::OpenError;
use crate::transport::space::{Lease, Space};
use crate::{DmaMemory, TransportError};

/// A command to synchronize has room for the multiples of this.
const SYNC_UNIT: usize = 16;

/// As the kernel numbers them.
#[derive(Clone, Copy)]
enum Direction {
    ToDevice = 1,
    FromDevice = 2,
}

pub(super) struct UDmaBuf {
    pages: MmapRaw,
    _lock: File,
    bus_address: u64,
    space: Arc<Space>,
    sync_for_device: File,
    sync_for_cpu: File,
}

impl UDmaBuf {
    pub fn open(name: &str) -> Result<Arc<Self>, OpenError> {
        let folder = files::entries("/sys/class/u-dma-buf").into_iter().find(|folder| files::last_name(folder) == name);
        let folder = folder.ok_or_else(|| {
            format!("it needs DMA memory, and there is no u-dma-buf called {name:?}; run `sudo modprobe u-dma-buf`")
        })?;
        Self::at(&folder, &Path::new("/dev").join(name))
    }

    fn at(folder: &Path, device: &Path) -> Result<Arc<Self>, OpenError> {
        // Without O_SYNC the mapping is cached.
        let file = files::open_alone(device)?;
        // A command has 32 bits for its offset and for its size.
        let bytes = files::number(&folder.join("size"))?.min(u32::MAX.into());
        let bus_address = files::number(&folder.join("phys_addr"))?;
        let command_file = |name: &str| -> Result<File, TransportError> {
            let path = folder.join(name);
            files::permission_advice(&path, Access::WRITE_OK).map_or(Ok(()), Err)?;
            File::options().write(true).open(&path).map_err(files::at(&path))
        };
        Ok(Arc::new(Self {
            pages: MmapOptions::new().len(usize::try_from(bytes)?).map_raw(&file).map_err(files::at(device))?,
            _lock: file,
            bus_address,
            space: Space::new(bus_address..bus_address + bytes, Vec::new(), page_size() as u64),
            sync_for_device: command_file("sync_for_device")?,
            sync_for_cpu: command_file("sync_for_cpu")?,
        }))
    }

    /// Each tensor has whole pages, so no two share a cache line.
    pub fn allocate(self: &Arc<Self>, bytes: usize, address_bits: u32) -> Result<Box<dyn DmaMemory>, TransportError> {
        let part = Part { buffer: self.clone(), lease: self.space.lease(bytes, address_bits)? };
        // SAFETY: the lease has these bytes, and is new.
        unsafe { part.bytes().cast::<u8>().write_bytes(0, bytes) };
        Ok(Box::new(part))
    }
}

struct Part {
    buffer: Arc<UDmaBuf>,
    lease: Lease,
}

impl Part {
    fn offset(&self) -> usize {
        (self.lease.addresses.start - self.buffer.bus_address) as usize
    }

    fn sync(&self, file: &File, bytes: Range<usize>, direction: Direction) -> Result<(), TransportError> {
        let (start, end) = (bytes.start - bytes.start % SYNC_UNIT, bytes.end.next_multiple_of(SYNC_UNIT));
        if start < end {
            let command =
                format!("0x{:08X}{:08X}", self.offset() + start, (end - start) | (direction as usize) << 2 | 1);
            file.write_all_at(command.as_bytes(), 0)
                .map_err(|cause| format!("u-dma-buf refused {command}: {cause}"))?;
        }
        Ok(())
    }
}

// SAFETY: the lease lies in the mapping, which it keeps alive and locked.
unsafe impl DmaMemory for Part {
    fn bytes(&self) -> NonNull<[u8]> {
        let start = NonNull::new(self.buffer.pages.as_mut_ptr().wrapping_add(self.offset()));
        NonNull::slice_from_raw_parts(start.expect("nothing is mapped at 0"), self.lease.bytes())
    }

    fn bus_address(&self) -> u64 {
        self.lease.addresses.start
    }

    unsafe fn to_engine(&self, bytes: Range<usize>) -> Result<(), TransportError> {
        self.sync(&self.buffer.sync_for_device, bytes, Direction::ToDevice)
    }

    unsafe fn to_cpu(&self, bytes: Range<usize>) -> Result<(), TransportError> {
        self.sync(&self.buffer.sync_for_cpu, bytes, Direction::FromDevice)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn commands_name_whole_units_of_the_buffer_and_a_second_user_is_busy() {
        let folder = tempfile::tempdir().unwrap();
        let (path, page) = (|name| folder.path().join(name), page_size());
        let size = format!("{}\n", 4 * page);
        for (name, text) in
            [("size", &*size), ("phys_addr", "0x1e900000\n"), ("sync_for_device", ""), ("sync_for_cpu", "")]
        {
            fs::write(path(name), text).unwrap();
        }
        fs::write(path("device"), vec![7; 4 * page]).unwrap();
        let buffer = UDmaBuf::at(folder.path(), &path("device")).unwrap();
        let [_first, second] = [1, 200].map(|bytes| buffer.allocate(bytes, 32).unwrap());
        assert_eq!(second.bus_address(), 0x1e90_0000 + page as u64);
        assert_eq!(fs::read(path("device")).unwrap()[page + 199..][..2], [0, 7]);

        // SAFETY: the bytes lie in the memory, which nothing else uses.
        unsafe { second.to_engine(24..124).and(second.to_cpu(0..200)) }.unwrap();
        assert_eq!(fs::read_to_string(path("sync_for_device")).unwrap(), format!("0x{:08X}00000075", page + 16));
        assert_eq!(fs::read_to_string(path("sync_for_cpu")).unwrap(), format!("0x{page:08X}000000D9"));

        drop(buffer);
        assert!(matches!(UDmaBuf::at(folder.path(), &path("device")), Err(OpenError::Busy)), "a tensor is alive");
    }
}
