//! What each of a kernel's ports is for. Names end here: the hardware knows ports by their [`Role`].

use std::fmt;

use tilewright_eda::Port;

use crate::error::Invalid;

/// What a port is for. Numbers are indices into the card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the manual's port tables describe each")]
pub enum Role {
    Clock,
    Reset,
    ResetLow,
    Param(usize),
    /// Of one operand's next tile, or with no operand, of the kernel's current step.
    Tile {
        operand: Option<usize>,
        axis: usize,
        fact: TileFact,
    },
    Operand(usize, Pin),
    Array {
        operand: usize,
        bank: u32,
        port: u32,
        pin: ArrayPin,
    },
    WindowValid,
    Position(usize),
    Start,
    Ready,
    Done,
    /// An input that is tied high.
    High,
    /// An input that is tied low.
    Low,
    /// An output that nothing reads.
    Ignored,
}

/// What a kernel can be told of a tile on one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the manual's port tables describe each")]
pub enum TileFact {
    Origin,
    Size,
    First,
    Last,
}

/// A port of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the manual's port tables describe each")]
pub enum Pin {
    Available,
    Acquire,
    Release,
    Read,
    ReadAddress,
    ReadData,
    Write,
    WriteAddress,
    WriteData,
    /// On one of the operand's own axes.
    Pitch(usize),
    LastByte,
    Window,
    Result,
    TData,
    TValid,
    TReady,
    TLast,
    TKeep,
}

/// A port of one bank of an HLS array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the manual's port tables describe each")]
pub enum ArrayPin {
    /// In elements.
    Address,
    /// In bytes.
    ByteAddress,
    Enable,
    /// One bit, or one for each byte.
    Write,
    WriteData,
    ReadData,
}

/// Every port of a kernel, with what it is for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wiring(Vec<(Port, Role)>);

impl Wiring {
    /// Every port.
    pub fn wires(&self) -> impl Iterator<Item = (&Port, Role)> {
        self.0.iter().map(|(port, role)| (port, *role))
    }

    /// The port that has `role`, if the kernel has one.
    pub fn port(&self, role: Role) -> Option<&Port> {
        self.wires().find(|(_, own)| *own == role).map(|(port, _)| port)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Width {
    Exactly(u32),
    AtLeast(u32),
    Either(u32, u32),
    /// Any will do, and this one holds every value.
    Best(u32),
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exactly(1) => write!(f, "1 bit"),
            Self::Either(one, other) if one != other => write!(f, "{one} or {other} bits"),
            Self::Exactly(bits) | Self::Either(bits, _) | Self::Best(bits) => write!(f, "{bits} bits"),
            Self::AtLeast(bits) => write!(f, "{bits} bits or more"),
        }
    }
}

/// A port that an interface has room for. The first of its names is the manual's.
pub(super) struct Wanted {
    pub role: Role,
    pub names: Vec<String>,
    pub is_input: bool,
    pub width: Width,
}

pub(super) fn input(role: Role, names: impl IntoIterator<Item = impl Into<String>>, width: Width) -> Wanted {
    Wanted { role, names: names.into_iter().map(Into::into).collect(), is_input: true, width }
}

pub(super) fn output(role: Role, names: impl IntoIterator<Item = impl Into<String>>, width: Width) -> Wanted {
    Wanted { is_input: false, ..input(role, names, width) }
}

fn describe(is_input: bool, width: Width) -> String {
    format!("an {} of {width}", if is_input { "input" } else { "output" })
}

/// Gives a kernel's ports their roles, one by one.
pub(super) struct Matcher {
    top: String,
    /// The ports without a role yet. With `None`, every port that is wanted is taken to exist.
    open: Option<Vec<Port>>,
    wiring: Wiring,
    /// Inputs that the kernel could have had.
    unused_inputs: Vec<String>,
}

impl Matcher {
    pub fn new(top: &str, ports: Vec<Port>) -> Self {
        Self { open: Some(ports), top: top.into(), ..Self::with_every_port() }
    }

    pub fn with_every_port() -> Self {
        Self { top: String::new(), open: None, wiring: Wiring::default(), unused_inputs: Vec::new() }
    }

    pub fn invalid(&self, problem: impl fmt::Display) -> Invalid {
        Invalid::new("kernel.top", format!("{} {problem}", self.top))
    }

    /// Rust-HDL joins the fields of an interface with `$`.
    fn position(&self, names: &[String]) -> Option<usize> {
        names.iter().find_map(|name| self.open.as_ref()?.iter().position(|port| port.name.replace('$', "_") == *name))
    }

    /// The width of a port that has one of `names` and no role yet.
    pub fn bits(&self, names: &[String]) -> Option<u32> {
        Some(self.open.as_ref()?[self.position(names)?].bits)
    }

    pub fn has(&self, names: &[String]) -> bool {
        self.bits(names).is_some()
    }

    /// Returns the port's width, if the kernel has it.
    pub fn allow(&mut self, Wanted { role, names, is_input, width }: Wanted) -> Result<Option<u32>, Invalid> {
        let port = match (self.position(&names), &mut self.open, width) {
            (Some(index), Some(open), _) => open.remove(index),
            (_, None, Width::Exactly(bits) | Width::AtLeast(bits) | Width::Either(bits, _) | Width::Best(bits)) => {
                Port { name: names[0].clone(), bits, is_input }
            }
            (None, ..) => {
                self.unused_inputs.extend(names.into_iter().take(is_input.into()));
                return Ok(None);
            }
        };
        let fits = match width {
            Width::Exactly(bits) => port.bits == bits,
            Width::AtLeast(bits) => port.bits >= bits,
            Width::Either(one, other) => [one, other].contains(&port.bits),
            Width::Best(_) => true,
        };
        if !fits || port.is_input != is_input {
            let (found, expected) = (describe(port.is_input, Width::Exactly(port.bits)), describe(is_input, width));
            return Err(self.invalid(format!("has the port `{}` as {found}; expected {expected}", port.name)));
        }
        let bits = port.bits;
        self.wiring.0.push((port, role));
        Ok(Some(bits))
    }

    /// Returns the port's width.
    pub fn require(&mut self, wanted: Wanted) -> Result<u32, Invalid> {
        let (name, expected) = (wanted.names[0].clone(), describe(wanted.is_input, wanted.width));
        self.allow(wanted)?.ok_or_else(|| {
            let found = nearest(&name, self.open.iter().flatten().map(|port| &port.name))
                .map(|found| format!(", and found `{found}`"));
            self.invalid(format!("has no port `{name}`; expected {expected}{}", found.unwrap_or_default()))
        })
    }

    /// An output that is left over does no harm. An input that is left over would float.
    pub fn finish(mut self) -> Result<Wiring, Invalid> {
        for port in self.open.take().into_iter().flatten() {
            if port.is_input {
                let near =
                    nearest(&port.name, &self.unused_inputs).map(|name| format!("`{name}`, or ")).unwrap_or_default();
                let name = &port.name;
                return Err(self.invalid(format!("has an input `{name}` that the design has nothing for; expected {near}a [param.{name}] to go with it")));
            }
            self.wiring.0.push((port, Role::Ignored));
        }
        Ok(self.wiring)
    }
}

fn nearest<'a>(name: &str, others: impl IntoIterator<Item = &'a String>) -> Option<&'a String> {
    let distances = others
        .into_iter()
        .map(|other| (strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase()), other));
    distances.min().filter(|(distance, _)| *distance <= name.len() / 2).map(|(_, other)| other)
}
