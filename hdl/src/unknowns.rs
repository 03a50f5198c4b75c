//! What a kernel has done wrong, if its results depend on what some register or RAM started as.
//!
//! In hardware, a hole in an output or a read outside an input gives the bytes of an earlier tile, which look like a
//! result. [`Instruments::unknowns`](crate::Instruments::unknowns) makes them noise, which a second simulation shows
//! up.

use tilewright_design::{Design, Interface};
use tilewright_model::Direction;

use crate::kernels::INSTANCE;
use crate::pipeline::STAGE_INSTANCE;
use crate::scratchpad::buffer_name;
use crate::socket::hls::{STRAY_READ, array_name};

/// Whose noise a variable of a simulated engine is. Numbers are indices of operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unknown {
    /// The kernel's own, with its path in the kernel.
    InKernel(String),
    /// What an output holds where the kernel has not written it.
    Unwritten(usize),
    /// What the kernel reads outside its tile of an operand.
    OutsideTile(usize),
    /// What the kernel's ports carry between one item and the next.
    Idle,
}

impl Unknown {
    /// `path` is the variable's name after those of its instances. It starts with the name of a module.
    pub fn at(design: &Design, path: &str) -> Self {
        let (card, parts) = (&design.card, Vec::from_iter(path.split(['.', '$'])));
        let has = |name: &str| parts[1..].contains(&name);
        let in_kernel = path.strip_prefix(&format!("{}.{INSTANCE}", card.name)).and_then(|rest| match rest {
            "" => Some(""),
            // A wire on one of its ports has a `$`, and Verilator may keep that in place of the kernel's own register.
            _ => rest.strip_prefix(['.', '$']),
        });
        // Among formulas, only the instances of stages are the user's.
        let is_users =
            |rest: &&str| design.kernel.formulas().is_none() || rest.contains(&format!("_stage.{STAGE_INSTANCE}"));
        let in_kernel = in_kernel.filter(is_users);
        let is_engines = parts[0] == card.name || parts.len() == 1;
        if in_kernel.is_some() || !is_engines {
            return Self::InKernel(in_kernel.unwrap_or(path).into());
        }
        let operand = match design.kernel.verilog().map(|kernel| &kernel.interface) {
            Some(Interface::Hls { arrays, .. }) => {
                let array = arrays.iter().find(|array| has(&array_name(&card.operands[array.operand()])));
                array.map(|array| array.output.filter(|_| !has(STRAY_READ)).unwrap_or(array.operand()))
            }
            Some(Interface::Memory) => {
                card.routes().iter().rposition(|route| route.buffers.iter().any(|&buffer| has(&buffer_name(buffer))))
            }
            _ => None,
        };
        match operand {
            Some(output) if card.operands[output].direction == Direction::Output && !has(STRAY_READ) => {
                Self::Unwritten(output)
            }
            Some(operand) => Self::OutsideTile(operand),
            None => Self::Idle,
        }
    }
}
