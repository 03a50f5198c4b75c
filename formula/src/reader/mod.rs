//! From text to a program. The text is run as Python would run it, for one element whose place is not known: loops unroll,
//! lists and constants disappear, and what depends on data becomes a value in the graph.

mod calls;
mod expressions;
mod indices;
mod scope;
mod statements;
mod subscripts;
mod syntax;
mod tables;
mod value;
