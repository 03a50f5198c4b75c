//! From the graph to Verilog, in four steps:
//!
//! 1. `nets` decides which signals are declared, and what they are called. The rest stand inside expressions.
//! 2. `lower` and `expression` turn each into statements of rust-hdl's syntax tree. As they read signals, `ports` adds
//!    the ports that carry each from the module that makes it.
//! 3. `assemble` makes whole modules, in the form that `syntax` describes.
//! 4. `text` prints those.

mod assemble;
mod expression;
mod keywords;
mod lower;
mod nets;
mod ports;
mod syntax;
#[cfg(test)]
mod tests;
mod text;

pub use keywords::is_keyword;

use crate::graph::{Graph, Signal};

/// `live` is the nodes that an output depends on, each after the logic that it reads.
pub(crate) fn print(graph: &Graph, live: &[Signal]) -> String {
    let modules = assemble::modules(graph, &nets::Nets::new(graph, live));
    Vec::from_iter(modules.iter().map(text::module)).join("\n")
}
