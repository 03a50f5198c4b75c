//! The tables that a job loads. An entry with a constant index is a register, and any other read has a RAM of its own.

use std::collections::HashMap;

use tilewright_formula::{Range, Table};
use tilewright_rtl::{Flow, Ram, RamStyle, Signal};

use super::cell::Value;
use super::cells::Cells;
use crate::socket::window::Entry;

pub(super) struct Copies<'a> {
    table: &'a Table,
    entries: Flow<Entry>,
    /// By index.
    reads: HashMap<Value, Value>,
}

impl<'a> Copies<'a> {
    pub fn new(table: &'a Table, entries: Flow<Entry>) -> Self {
        Self { table, entries, reads: HashMap::new() }
    }

    pub fn read(&mut self, cells: &mut Cells, index: Value) -> Value {
        let (Table { name, element, shape }, copy) = (self.table, self.reads.len());
        let (Entry { index: place, value }, range) = (self.entries.data.clone(), Range::of_element(*element));
        *self.reads.entry(index).or_insert_with(|| {
            if let Some(index) = cells.range(index).value() {
                let name = format!("{name}_entry{index}");
                let entry = value.held(&name, self.entries.valid & place.is(index as u64)).quasi_static();
                return cells.source(name, entry, range, 0);
            }
            let (cycle, name) = (cells.registered([index]), format!("{name}_copy{copy}"));
            let ram = Ram {
                depth: shape.iter().map(|&size| u64::from(size)).product(),
                style: RamStyle::Any,
                write_lanes: self.entries.valid,
                write_address: place,
                write_data: value,
                read: Signal::high(),
                read_address: cells.signal(index, cycle, place.width()),
                scramble: Signal::low(),
            };
            // A block RAM's output leaves no time for logic.
            let entry = ram.build(&name, "A copy of a table, which one place of one lane reads.");
            cells.source(format!("{name}_entry"), entry.delayed(&format!("{name}_entry")), range, cycle + 2)
        })
    }
}
