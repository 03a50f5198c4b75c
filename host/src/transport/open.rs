//! From a card's name to its transport.

use std::sync::Arc;

use super::error::OpenError;
#[cfg(target_os = "linux")]
use super::linux;
use super::{Transport, serial};
use crate::Error;

/// Whether `name` is of the kind that [`open`] takes.
pub fn is_card_name(name: &str) -> bool {
    name.split_once(':').is_some_and(|(kind, _)| ["vfio", "uio", "serial"].contains(&kind))
}

/// Opens a card.
///
/// | Name | Card |
/// |---|---|
/// | `vfio:ADDRESS[,interrupt=msix\|msi\|intx]` | A PCI function that is bound to `vfio-pci`. |
/// | `uio:NAME[,memory=BUFFER]` | A UIO device, with its second map or a u-dma-buf as DMA memory. |
/// | `serial:PORT[,baud=N]` | A board that was built with `tilewright synth --board`. |
pub fn open(name: &str) -> Result<Arc<dyn Transport>, Error> {
    let (kind, rest) = name.split_once(':').unwrap_or((name, ""));
    let (place, option) = rest.split_once(',').map_or((rest, None), |(place, option)| (place, Some(option)));
    let value_of = |key: &str| {
        let value = |option| str::strip_prefix(option, key)?.strip_prefix('=');
        let unknown = |option| OpenError::from(format!("{option:?} is no option; there is only {key}=VALUE"));
        option.map(|option| value(option).ok_or_else(|| unknown(option))).transpose()
    };
    let open = || -> Result<Arc<dyn Transport>, OpenError> {
        Ok(match kind {
            #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
            "vfio" => Arc::new(linux::Vfio::open(place, value_of("interrupt")?)?),
            #[cfg(target_os = "linux")]
            "uio" => Arc::new(linux::Uio::open(place, value_of("memory")?)?),
            "serial" => Arc::new(serial::Serial::open(place, value_of("baud")?)?),
            _ => return Err("a card is named serial:PORT or, on Linux, uio:NAME or, with 64 bits, vfio:ADDRESS".into()),
        })
    };
    open().map_err(|error| match error {
        OpenError::Busy => Error::Busy { device: name.into() },
        OpenError::Other(problem) => Error::CannotOpen { device: name.into(), problem: problem.to_string() },
    })
}
