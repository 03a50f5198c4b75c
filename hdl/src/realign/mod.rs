//! The one realigner. It moves rows between two streams of words at any byte offset, a word a cycle.
//!
//! A window holds the last two source words, and each destination word is cut from it. [`ticks`] plans the window's
//! moves and can stall. [`realign`] carries them out and cannot, so the wide data needs no handshake.

mod funnel;
mod ticks;

pub(crate) use funnel::{Move, funnel, funnel_latency, realign};
pub(crate) use ticks::{Side, Tick, Transfer, ticks};
