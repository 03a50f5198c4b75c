//! A PCI function as sysfs shows it, and what may keep VFIO from lending it.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::process::{Resource, getrlimit};

use super::{Found, files};
use crate::transport::{PCI_DEVICE, PCI_VENDOR};

const FUNCTIONS: &str = "/sys/bus/pci/devices";
/// These drivers do no DMA, so their devices may share a group with ours.
const HARMLESS_DRIVERS: [&str; 3] = ["vfio-pci", "pci-stub", "pcieport"];

pub(super) struct Function {
    pub folder: PathBuf,
}

pub(super) fn find() -> impl Iterator<Item = Found> {
    let is_ours = |folder: &PathBuf| {
        let identifier = |name| files::number(&folder.join(name)).ok();
        (identifier("vendor"), identifier("device")) == (Some(PCI_VENDOR.into()), Some(PCI_DEVICE.into()))
    };
    let functions = files::entries(FUNCTIONS).into_iter().filter(is_ours).map(|folder| Function { folder });
    functions.map(|function| Found { name: format!("vfio:{}", function.address()), obstacle: function.obstacle() })
}

impl Function {
    /// `address` is as `lspci` prints it, with or without its domain.
    pub fn at(address: &str) -> Result<Self, String> {
        let address = address.to_ascii_lowercase();
        let is_it = |folder: &PathBuf| [address.clone(), format!("0000:{address}")].contains(&files::last_name(folder));
        let folder = files::entries(FUNCTIONS).into_iter().find(is_it);
        Ok(Self { folder: folder.ok_or("there is no such PCI function; `tilewright devices` lists the cards")? })
    }

    fn address(&self) -> String {
        files::last_name(&self.folder)
    }

    fn link(&self, name: &str) -> Option<String> {
        fs::read_link(self.folder.join(name)).ok().as_deref().map(files::last_name)
    }

    fn binding_command(&self) -> String {
        format!("sudo driverctl set-override {} vfio-pci", self.address())
    }

    pub fn obstacle(&self) -> Option<String> {
        let Some(group) = self.link("iommu_group") else {
            return Some(
                "it is behind no IOMMU; enable VT-d or AMD-Vi in the firmware, add `intel_iommu=on` to the kernel's \
                command line on Intel, and reboot"
                    .into(),
            );
        };
        if self.link("driver").as_deref() != Some("vfio-pci") {
            return Some(format!("it is not bound to vfio-pci; run `{}`", self.binding_command()));
        }
        let mut neighbours =
            files::entries(self.folder.join("iommu_group/devices")).into_iter().map(|folder| Self { folder });
        let does_dma = |other: &Self| other.link("driver").is_some_and(|driver| !HARMLESS_DRIVERS.contains(&&*driver));
        if let Some(other) = neighbours.find(does_dma) {
            let (address, command) = (other.address(), other.binding_command());
            return Some(format!(
                "its IOMMU group also holds {address}, which is in use; move the card, or run `{command}`"
            ));
        }
        files::permission_advice(&Path::new("/dev/vfio").join(group), Access::READ_OK | Access::WRITE_OK)
    }

    /// The bus addresses that the IOMMU does not translate, such as those of MSI.
    pub fn reserved_addresses(&self) -> Vec<Range<u64>> {
        let region = |line: &str| {
            let mut numbers = line.split(' ').map(files::parse_number);
            Some(numbers.next()??..numbers.next()??.saturating_add(1))
        };
        files::text(&self.folder.join("iommu_group/reserved_regions"))
            .unwrap_or_default()
            .lines()
            .filter_map(region)
            .collect()
    }
}

/// The bytes that this process may lock, against which VFIO counts every tensor. Root has no limit.
pub fn locked_memory_limit() -> Option<u64> {
    getrlimit(Resource::Memlock).current.filter(|_| !rustix::process::geteuid().is_root())
}

/// What to do about a [`locked_memory_limit`] of `bytes`.
pub fn locked_memory_advice(bytes: u64) -> String {
    format!(
        "this user may lock {} KiB of memory, which limits all tensors together; \
        run `echo \"$USER - memlock unlimited\" | sudo tee /etc/security/limits.d/tilewright.conf` and log in again",
        bytes / 1024
    )
}
