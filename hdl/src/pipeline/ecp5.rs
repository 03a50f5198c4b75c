//! A model of the time and the logic that a cell takes on an ECP5.

use super::cell::Cell;

/// Picoseconds on an ECP5, each with the routing to it. A cycle's logic may take this long, which makes about 160 MHz.
const CYCLE: u32 = 3800;
const LUT: u32 = 900;
/// A multiplexer's condition goes to every bit.
const FAN_OUT: u32 = 600;
const CARRY_START: u32 = 1300;
const CARRY_BIT: u32 = 30;
/// The widest operand of a multiplier, with its sign.
pub(super) const MULTIPLIER_BITS: u32 = 18;
/// The address of a table that one level of logic reads.
pub(super) const TABLE_BITS: u32 = 6;

/// When a value is ready. One that holds still during a job is ready at 0.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Arrival {
    pub cycle: u32,
    picoseconds: u32,
}

impl Arrival {
    pub fn from_register(cycle: u32) -> Self {
        Self { cycle, picoseconds: 0 }
    }

    /// When it first comes straight from a register.
    pub fn registered(self) -> Self {
        Self::from_register(self.cycle + u32::from(self.picoseconds > 0))
    }

    /// That of `cell`, if this is its latest operand's. It goes into the next cycle if it would overfill this one.
    pub fn after(self, cell: &Cell, widest: u32) -> Self {
        let delay = match cell {
            // It comes from a register. But to count as late as the value itself makes all columns of a sum alike.
            Cell::Previous(_) => 0,
            Cell::Constant(_) | Cell::Bits(..) | Cell::Append(..) => 0,
            Cell::Add(..) | Cell::Subtract(..) | Cell::Less(..) => CARRY_START + CARRY_BIT * widest,
            // A multiplier lies far from the logic. So it has a cycle to itself, and so have the ways there and back.
            Cell::Multiply(..) => return Self { cycle: self.registered().cycle + 2, picoseconds: CYCLE },
            Cell::Bitwise(..) => LUT,
            Cell::Equal(..) => LUT * (2 * widest).ilog(4).max(1),
            Cell::Choose(..) => LUT + if widest > 1 { FAN_OUT } else { 0 },
            Cell::Table(entries, _) if entries.len() <= 4 => LUT,
            Cell::Table(..) => 2 * LUT + FAN_OUT,
        };
        let start = if delay > 0 && self.picoseconds + delay > CYCLE { self.registered() } else { self };
        Self { picoseconds: start.picoseconds + delay, ..start }
    }
}

/// For a cell whose result has so many `bits`. A bit of an adder, a comparator or a multiplexer is a LUT.
pub(super) fn luts(cell: &Cell, bits: u32, widest: u32) -> u64 {
    u64::from(match cell {
        Cell::Constant(_) | Cell::Previous(_) | Cell::Bits(..) | Cell::Append(..) | Cell::Multiply(..) => 0,
        Cell::Add(..) | Cell::Subtract(..) | Cell::Bitwise(..) | Cell::Choose(..) => bits,
        Cell::Less(..) => widest,
        Cell::Equal(..) => widest.div_ceil(2),
        Cell::Table(entries, _) => bits * entries.len().div_ceil(16) as u32,
    })
}
