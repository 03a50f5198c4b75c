//! A job's cycles and traffic, without building anything.
//!
//! Each word, burst and tile happens as soon as all that it waits for has happened, so its cycle is the latest of a few
//! earlier ones. The importer, the kernel, the exporter and the memory each work theirs out. How many cycles lie
//! between one event of the engine and the next is not written here: the hardware's blocks report that, as
//! [`tilewright_hdl::costs()`].

mod block_rams;
mod channel;
mod engine;
mod exporter;
mod history;
mod importer;
mod kernel;
mod layout;
mod litedram;
mod measure;
mod memory;
mod prediction;
mod predictor;
mod rows;
mod sampling;
mod setup;
mod steady;
mod step;
mod strips;
mod walker;

pub use block_rams::block_rams;
pub use measure::kernel_cycles;
pub use memory::Memory;
pub use prediction::{Bottleneck, Prediction};
pub use predictor::Predictor;
