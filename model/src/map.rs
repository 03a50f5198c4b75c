//! A card's whole register map as a list, from which headers and the manual are made.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use crate::Card;
use crate::descriptor::Field;
use crate::registers::{Command, Counter, Register, Status};

/// The name of the one field of a register that is not divided.
pub const WHOLE: &str = "value";

/// One register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its name, in snake case. No two are alike, even in upper case.
    pub name: String,
    /// Its offset in bytes.
    pub offset: u32,
    /// What the host can do with it.
    pub access: Access,
    /// What it means.
    pub meaning: &'static str,
    /// Its fields, the lowest first.
    pub fields: Vec<Bits>,
}

/// What the host can do with a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// A field of a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bits {
    /// Its name, or [`WHOLE`].
    pub name: String,
    /// Its lowest bit.
    pub lowest: u32,
    /// Its width.
    pub bits: u32,
    /// What it means, unless it is the whole register.
    pub meaning: &'static str,
}

/// Every register of `card` but those of its self-description, by rising offset.
pub fn entries(card: &Card) -> Vec<Entry> {
    let mut entries = Vec::from_iter(Register::ALL.iter().map(|&register| control(register)));
    let mut add = |name: String, offset: u32, bits: u32, access, meaning| {
        for half in 0..bits.div_ceil(32) {
            let mut name = format!("{name}{}", if half == 0 { "" } else { "_high" });
            // A user's names can combine into one that is taken.
            while entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(&name)) {
                name += "_";
            }
            entries.push(Entry {
                name,
                offset: offset + 4 * half,
                access,
                meaning,
                fields: whole((bits - 32 * half).min(32)),
            });
        }
    };
    for (bank, parity) in (0..).zip(["even", "odd"]) {
        for counter in Counter::ALL {
            add(
                format!("{parity}_{}", counter.name()),
                counter.offset(bank),
                card.counter_bits,
                Access::Read,
                counter.meaning(),
            );
        }
    }
    Field::all(card)
        .into_iter()
        .for_each(|field| add(field.name(card), field.offset(), field.bits(card), Access::Write, field.meaning()));
    entries
}

fn whole(bits: u32) -> Vec<Bits> {
    vec![Bits { name: WHOLE.into(), lowest: 0, bits, meaning: "" }]
}

fn control(register: Register) -> Entry {
    let status = |field: &Status| Bits {
        name: field.name(),
        lowest: *field as u32,
        bits: field.bits(),
        meaning: field.meaning(),
    };
    let command =
        |command: &Command| Bits { name: command.name(), lowest: *command as u32, bits: 1, meaning: command.meaning() };
    let (access, fields) = match register {
        Register::Status => (Access::Read, Status::ALL.iter().map(status).collect()),
        Register::Command => (Access::Write, Command::ALL.iter().map(command).collect()),
        Register::WindowData => (Access::ReadWrite, whole(32)),
        Register::WindowPointer => (Access::Write, whole(32)),
        Register::InterruptEnable => (Access::Write, whole(1)),
        _ => (Access::Read, whole(32)),
    };
    Entry { name: register.name(), offset: register as u32, access, meaning: register.meaning(), fields }
}
