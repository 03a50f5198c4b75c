//! The two AXI ports. Nothing here knows of tiles.

mod axi;
mod bursts;
mod lite;
mod outstanding;
mod read;
mod turns;
mod write;

pub(crate) use axi::{Axi, ReadChannels, WriteChannels, WriteData};
pub(crate) use bursts::{Piece, Run, split_into_bursts};
pub(crate) use lite::{Access, RegisterBus, register_port};
pub(crate) use outstanding::{Burst, ChannelStatus, Stop};
pub(crate) use read::{Reads, Word, idle_reads, read_ahead, read_bursts};
pub(crate) use turns::take_turns;
pub(crate) use write::{SHALLOW, idle_writes, write_bursts, write_depth};
