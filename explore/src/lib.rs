//! Questions about a design as a whole: what a job will cost ([`predict`]), which tiling does it soonest ([`tune`]),
//! and whether the kernel gives the same result however a job is run ([`verify`]).

pub mod predict;
pub mod tune;
pub mod verify;
