//! The elements of a tensor that its readers can reach.

use std::collections::HashMap;

use num_integer::Integer;
use tilewright_formula::Range;
use tilewright_rtl::{Flow, Signal};

use super::cell::{Cell, Value};
use super::cells::Cells;
use super::lags::Distance;
use crate::socket::window::{Beat, Geometry, Slices, history};

pub(super) struct History {
    name: String,
    /// Of each channel.
    ranges: Vec<Range>,
    /// The latest group, for each distance back on the outer axes, as [`history`] gives them.
    rows: Vec<Signal>,
    pub cycle: u32,
    slices: Vec<Slices>,
    /// What has been read of those, by row, lane and channel.
    taps: HashMap<(u32, u32, usize), Value>,
}

impl History {
    /// That of one row, whose `group` comes from a register in `cycle`.
    pub fn of_row(name: String, ranges: Vec<Range>, group: Signal, cycle: u32) -> Self {
        Self { name, ranges, rows: vec![group], cycle, slices: Vec::new(), taps: HashMap::new() }
    }

    /// The same with line buffers for `slices`. `beats` are those of its cycle.
    pub fn with_slices(self, geometry: &Geometry, slices: impl Iterator<Item = Slices>, beats: &Flow<Beat>) -> Self {
        let slices = Vec::from_iter(slices.filter(|slices| slices.count > 0 || slices.is_held));
        if slices.is_empty() {
            return self;
        }
        let rows = history(geometry, slices.iter().copied(), 0, self.rows[0], beats);
        Self {
            cycle: self.cycle + rows.latency() - beats.latency(),
            rows: rows.data,
            slices,
            taps: HashMap::new(),
            ..self
        }
    }

    /// The element at `distance` from the first lane of the latest group.
    pub fn tap(&mut self, cells: &mut Cells, channel: usize, distance: Distance) -> Value {
        let row = self.slices.iter().rev().fold(0, |outer, &Slices { axis, count, .. }| {
            outer * (count + 1) + count.strict_add_signed(distance[axis])
        });
        let (group, ranges) = (self.rows[row as usize], &self.ranges);
        let bits = |channels: usize| ranges[..channels].iter().map(|range| range.bits()).sum::<u32>();
        let (groups, lane) = distance[0].div_mod_floor(&((group.width() / bits(ranges.len())) as i32));
        assert!(groups <= 0, "a stage lags behind all that it reads");
        let latest = *self.taps.entry((row, lane as u32, channel)).or_insert_with(|| {
            let (name, first) = (&self.name, lane as u32 * bits(ranges.len()));
            let place = if self.slices.is_empty() { format!("lane{lane}") } else { format!("row{row}_lane{lane}") };
            let signal = group.bits(first + bits(channel)..first + bits(channel + 1));
            cells.source(format!("{name}_{place}_channel{channel}"), signal, ranges[channel], self.cycle)
        });
        (groups..0).fold(latest, |later, _| cells.build(Cell::Previous(later)))
    }
}
