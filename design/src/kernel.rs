//! The `[kernel]` table.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use tilewright_model::{Card, Direction, Format, Halo, KernelKind, Operand};

use crate::error::{Invalid, in_range};
use crate::names;
use crate::operand::key_of;

const MAX_LANES: u32 = 256;
const MAX_LATENCY: u32 = 1024;
/// Verilog promises vectors of this width, and no more.
const MAX_WINDOW_BITS: u64 = 1 << 16;

/// What sits in the socket.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// One of Tilewright's own.
    Builtin(Builtin),
    /// A module of the user's.
    Verilog(VerilogKernel),
    /// The CPU, through the register window.
    Host,
}

impl Kernel {
    /// The user's files, which the generated Verilog needs beside it.
    pub fn sources(&self) -> &[PathBuf] {
        match self {
            Self::Verilog(kernel) => &kernel.sources,
            Self::Builtin(_) | Self::Host => &[],
        }
    }
}

/// A kernel that needs no sources. Arithmetic wraps, and treats each channel alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Builtin {
    /// `out = in`.
    Copy,
    /// `out = in * in`.
    Square,
    /// The sum of an element and its four neighbours on the first two axes.
    Cross,
    /// Returns every tile at once, untouched, to measure the engine alone. Outputs get whatever their buffers held.
    Instant,
}

/// A module of the user's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VerilogKernel {
    /// The ports that it has.
    pub interface: Interface,
    /// Its name.
    pub top: String,
    /// The files that define it.
    pub sources: Vec<PathBuf>,
}

/// The ports of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    /// A RAM port and a handshake for each operand.
    Memory,
    /// Neighbourhoods in, results out.
    Window {
        /// The cycles from a neighbourhood to its result.
        latency: u32,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KernelTable {
    builtin: Option<Builtin>,
    interface: Option<InterfaceName>,
    sources: Option<Vec<PathBuf>>,
    top: Option<String>,
    lanes: Option<u32>,
    latency: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum InterfaceName {
    Memory,
    Window,
    Host,
}

impl KernelTable {
    pub fn kind(&self) -> KernelKind {
        match (self.builtin, self.interface) {
            (Some(Builtin::Copy), _) => KernelKind::Copy,
            (_, Some(InterfaceName::Host)) => KernelKind::Host,
            _ => KernelKind::Hardware,
        }
    }

    fn has_window(&self) -> bool {
        matches!(self.builtin, Some(Builtin::Square | Builtin::Cross)) || self.interface == Some(InterfaceName::Window)
    }

    pub fn lanes(&self, card: &Card) -> Result<u32, Invalid> {
        match (self.lanes, card.operands[0].format.element_bytes()) {
            (Some(_), _) if !self.has_window() => Err(Invalid::new("kernel.lanes", "only a window kernel has lanes")),
            (Some(lanes), _) => in_range("kernel.lanes", lanes, 1..=MAX_LANES),
            // The fewest elements that make whole words, so that a built-in kernel keeps up with the bus.
            (None, Some(bytes)) if self.has_window() && self.builtin.is_some() => {
                Ok((card.word_bytes >> bytes.trailing_zeros()).max(1))
            }
            (None, _) => Ok(1),
        }
    }

    pub fn check(self, card: &Card, folder: &Path) -> Result<Kernel, Invalid> {
        let given =
            [("sources", self.sources.is_some()), ("top", self.top.is_some()), ("latency", self.latency.is_some())];
        let takes_no_module = |what: &str| match given.iter().find(|(_, given)| *given) {
            Some((key, _)) => Err(Invalid::new(format!("kernel.{key}"), format!("{what} takes no {key}"))),
            None => Ok(()),
        };
        if self.has_window() {
            card.operands.iter().try_for_each(|operand| check_window(card, operand))?;
        }
        let interface = match (self.builtin, self.interface, self.latency) {
            (Some(_), Some(_), _) => {
                return Err(Invalid::new(
                    "kernel.interface",
                    "a built-in kernel brings its own; give builtin or interface",
                ));
            }
            (None, None, _) => {
                return Err(Invalid::new("kernel", "it needs builtin, or interface with sources and top"));
            }
            (Some(builtin), None, _) => {
                takes_no_module("a built-in kernel")?;
                return check_builtin(builtin, card).map(|()| Kernel::Builtin(builtin));
            }
            (None, Some(InterfaceName::Host), _) => {
                return takes_no_module("the host interface").map(|()| Kernel::Host);
            }
            (None, Some(InterfaceName::Memory), None) => Interface::Memory,
            (None, Some(InterfaceName::Memory), Some(_)) => {
                return Err(Invalid::new("kernel.latency", "only a window kernel has a latency"));
            }
            (None, Some(InterfaceName::Window), None) => {
                return Err(Invalid::new(
                    "kernel.latency",
                    "a window kernel must state the cycles from a window to its result; 0 if it has no register",
                ));
            }
            (None, Some(InterfaceName::Window), Some(latency)) => {
                Interface::Window { latency: in_range("kernel.latency", latency, 0..=MAX_LATENCY)? }
            }
        };

        let top = self.top.ok_or_else(|| Invalid::new("kernel.top", "it is missing: name the kernel's module"))?;
        names::check_module("kernel.top", &top)?;
        if top == card.name {
            return Err(Invalid::new(
                "kernel.top",
                format!("{top:?} is also the design's name, which the generated module takes"),
            ));
        }
        let sources: Vec<_> = self.sources.iter().flatten().map(|source| folder.join(source)).collect();
        if sources.is_empty() {
            return Err(Invalid::new("kernel.sources", format!("list the files that define {top}")));
        }
        if let Some(missing) = sources.iter().find(|source| !source.is_file()) {
            return Err(Invalid::new("kernel.sources", format!("there is no file {}", missing.display())));
        }
        Ok(Kernel::Verilog(VerilogKernel { interface, top, sources }))
    }
}

fn check_window(card: &Card, operand: &Operand) -> Result<(), Invalid> {
    let Some(element_bytes) = operand.format.element_bytes() else {
        return Err(Invalid::new(
            format!("{}.element", key_of(operand)),
            "a window kernel needs a typed element, not \"bytes\"",
        ));
    };
    let bits = operand
        .halo
        .around([card.lanes].into())
        .iter()
        .fold(8 * element_bytes, |bits, &size| bits.saturating_mul(size.into()));
    if bits > MAX_WINDOW_BITS {
        let problem = format!(
            "its window of {} lanes is {bits} bits wide, and the limit is {MAX_WINDOW_BITS}; use fewer lanes, or the memory interface",
            card.lanes
        );
        return Err(Invalid::new(key_of(operand), problem));
    }
    Ok(())
}

fn check_builtin(builtin: Builtin, card: &Card) -> Result<(), Invalid> {
    let name = format!("{builtin:?}").to_lowercase();
    let refuse = |key: String, need: &str| Err(Invalid::new(key, format!("the built-in {name} needs {need}")));
    let (input, output) = match card.operands.as_slice() {
        _ if builtin == Builtin::Instant => return Ok(()),
        [input, output] if (input.direction, output.direction) == (Direction::Input, Direction::Output) => {
            (input, output)
        }
        _ => return refuse("kernel.builtin".into(), "one input and one output"),
    };
    let both_raw = matches!((input.format, output.format), (Format::Raw { .. }, Format::Raw { .. }));
    if input.format != output.format && !both_raw {
        return refuse(key_of(output), &format!("the same element and channels here as in {}", key_of(input)));
    }
    match (builtin, input.format) {
        (Builtin::Square | Builtin::Cross, Format::Typed { element, .. }) if element.is_float() => {
            refuse(format!("{}.element", key_of(input)), &format!("an integer, not {element}"))
        }
        (Builtin::Cross, _) if card.rank() < 2 => refuse("tiling.tile".into(), "two axes or more"),
        (Builtin::Cross, _) if input.halo != Halo::uniform(2, 1) => refuse(
            format!("{}.halo", key_of(input)),
            &format!("halo = {{ {} = 1, {} = 1 }}", card.axes[0].name, card.axes[1].name),
        ),
        (Builtin::Copy | Builtin::Square, _) if !input.halo.is_zero() => {
            refuse(format!("{}.halo", key_of(input)), "no halo")
        }
        _ => Ok(()),
    }
}
