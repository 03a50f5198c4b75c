//! The files that go with the Verilog.

mod banner;
mod c_header;
mod fusesoc;
mod skeleton;
mod system_rdl;
mod vivado;

pub(crate) use banner::banner;
pub use c_header::c_header;
pub use fusesoc::fusesoc_core;
pub use skeleton::hls_skeleton;
pub use system_rdl::system_rdl;
pub(crate) use vivado::vivado_attributes;
