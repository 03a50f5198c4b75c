//! The registers: what the host writes, the life of a job, and what the host reads.

mod counters;
mod descriptor;
mod jobs;
mod readback;

pub(crate) use counters::{Events, KernelState, count};
pub(crate) use descriptor::Descriptor;
pub(crate) use jobs::{Activity, HostWindow, Jobs, KernelFault, command};
pub(crate) use readback::answer_reads;
