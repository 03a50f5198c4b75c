//! A kernel that is written as what it computes. This crate reads the text, which is Python, and works out each value's
//! range and each stage's footprint. It knows nothing of hardware.
//!
//! ```
//! use tilewright_formula::{Border, Contents, Declarations, Declared, Program};
//! use tilewright_model::{Element, Shape};
//!
//! let bytes = |name: &str| Declared { name: name.into(), element: Element::U8, channels: 1 };
//! let declarations = Declarations {
//!     axes: vec!["x".into()],
//!     inputs: vec![(bytes("src"), Border::Edge)],
//!     outputs: vec![bytes("dst")],
//!     ..Declarations::default()
//! };
//! let program = Program::parse("dst[x] = abs(src[x + 1] - src[x - 1])", &declarations)?;
//! assert_eq!(program.halo().before[0], 1);
//! let mut contents = Contents::new(&program, Shape::new([4]), vec![vec![1, 5, 2, 9]], Vec::new());
//! contents.interpret(program.outputs[0]);
//! assert_eq!(contents.tensors[program.outputs[0]], [4, 1, 4, 7]);
//! # Ok::<(), tilewright_formula::FormulaError>(())
//! ```

#![forbid(unsafe_code)]

mod declarations;
mod error;
mod extents;
mod footprint;
mod graph;
mod interpreter;
mod limits;
mod program;
mod range;
mod reader;
mod symbolic;
#[cfg(test)]
mod tests;

pub use declarations::{Border, Declarations, Declared, External, Table};
pub use error::FormulaError;
pub use footprint::Footprint;
pub use graph::{Bitwise, Graph, Id, Linear, Node, Op, Read};
pub use interpreter::Contents;
pub use program::{Program, Source, Tensor};
pub use range::Range;
