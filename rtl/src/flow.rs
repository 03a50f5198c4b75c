//! Pipelines that never stall.

use crate::bundle::{Bundle, field_name};
use crate::graph::Signal;
use crate::interface::{Direction, Interface};

/// Items that move on in every cycle, with no `ready`. Wide data is cheap to carry so, since no register has an enable.
///
/// A flow knows its [latency](Flow::latency), so nobody adds up stages by hand: to bring two paths together,
/// [`align`](Flow::align) the shorter with the longer.
#[derive(Clone)]
pub struct Flow<T> {
    /// This cycle has an item.
    pub valid: Signal,
    /// The item.
    pub data: T,
    latency: u32,
}

impl<T> Flow<T> {
    /// The start of a pipeline.
    pub fn new(valid: Signal, data: T) -> Self {
        Self::at_latency(0, valid, data)
    }

    pub(crate) fn at_latency(latency: u32, valid: Signal, data: T) -> Self {
        Self { valid, data, latency }
    }

    /// The cycles since the start of its pipeline.
    pub fn latency(&self) -> u32 {
        self.latency
    }

    /// Changes each item, within the cycle.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Flow<U> {
        Flow { valid: self.valid, data: change(self.data), latency: self.latency }
    }

    /// A branch of this flow that carries `data` in place of its own.
    pub fn with<U>(&self, data: U) -> Flow<U> {
        Flow { valid: self.valid, data, latency: self.latency }
    }

    /// Drops the items for which `keep` is low.
    pub fn filter(self, keep: impl FnOnce(&T) -> Signal) -> Self {
        Self { valid: self.valid & keep(&self.data), ..self }
    }

    /// Joins the data of `other`, which must be a branch of the same pipeline with the same latency.
    #[track_caller]
    pub fn zip<U, V>(self, other: Flow<U>, combine: impl FnOnce(T, U) -> V) -> Flow<V> {
        assert_eq!(self.latency, other.latency, "the latencies of two flows that join differ");
        self.map(|own| combine(own, other.data))
    }
}

impl<T: Bundle> Flow<T> {
    /// A flow of open wires, as wide as the signals of `shape`, for a pipeline that feeds its own start.
    pub fn open(name: &str, shape: &T) -> Self {
        Self::new(Signal::wire(&field_name(name, "valid"), 1), shape.like_wires(name))
    }

    /// One cycle later.
    #[track_caller]
    pub fn stage(self, name: &str) -> Self {
        let valid = self.valid.pulse(&field_name(name, "valid"));
        Self { valid, data: self.data.staged(name, Signal::high()), latency: self.latency + 1 }
    }

    /// `cycles` later, through stages that are numbered from 1.
    #[track_caller]
    pub fn delay(self, name: &str, cycles: u32) -> Self {
        (1..=cycles).fold(self, |flow, stage| flow.stage(&format!("{name}{stage}")))
    }

    /// Delayed until it has `latency`.
    #[track_caller]
    pub fn align(self, name: &str, latency: u32) -> Self {
        let cycles = latency.checked_sub(self.latency).expect("a flow cannot be made earlier");
        self.delay(name, cycles)
    }
}

impl<T: Bundle> Interface for Flow<T> {
    fn visit(&self, name: &str, visit: &mut dyn FnMut(&str, Direction, Signal)) {
        visit(&field_name(name, "valid"), Direction::Forward, self.valid);
        self.data.visit(name, visit);
    }
}
