//! Steps a block's Verilog under Icarus, from a Rust test. Icarus starts at once where Verilator compiles for seconds,
//! and it has four states, so a value that depends on a register with no reset fails the test.

mod simulation;
mod streams;

pub use simulation::Testbench;
pub use streams::{Item, Pace, Sink, Source};

/// Elaborates what a closure describes, with an input `reset`, and starts it. It also gives what the closure returns.
///
/// It is a macro so that the builder's own tests can use it: `elaborate`, `reset_input` and `with_reset` are the
/// caller's.
#[macro_export]
macro_rules! simulate {
    ($describe:expr) => {{
        let (netlist, result) = elaborate("dut", "A block under test.", || with_reset(reset_input("reset"), $describe));
        let ports = netlist.ports().iter().map(|port| (port.name.as_str(), port.bits, port.is_input));
        (
            $crate::Testbench::new(netlist.top(), &netlist.verilog().expect("the ports have distinct names"), ports),
            result,
        )
    }};
}
