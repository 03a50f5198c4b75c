//! A job's cycles and traffic, without building anything.
//!
//! Each word, burst and tile happens as soon as all that it waits for has happened, so its cycle is the latest of a few
//! earlier ones. The importer, the kernel and the exporter each work theirs out, step by step. How many cycles lie
//! between one event and the next is not written here: the hardware's blocks report that, as
//! [`tilewright_hdl::costs()`].

mod block_rams;
mod engine;
mod exporter;
mod history;
mod importer;
mod kernel;
mod measure;
mod prediction;
mod predictor;
mod rows;
mod sampling;
mod setup;
mod step;

pub use block_rams::block_rams;
pub use measure::kernel_cycles;
pub use prediction::{Bottleneck, Prediction};
pub use predictor::Predictor;
