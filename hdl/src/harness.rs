//! A wrapper that lets place-and-route time the paths to and from a circuit's ports.

use tilewright_rtl::{Instance, Pins, Signal, clock, elaborate};

use crate::circuit::{Circuit, HdlError};

/// A module with the ports of `circuit`, and one flip-flop between each and an instance of it.
pub fn timing_harness(circuit: &Circuit) -> Result<Circuit, HdlError> {
    let purpose = "A flip-flop on every port of the circuit, so that the paths to and from them are timed.";
    let (netlist, ()) = elaborate(&format!("{}$harness", circuit.top), purpose, || {
        let inner = Instance::new("circuit", &circuit.top, &[]);
        let (clock_port, ports) = circuit.ports.split_first().expect("every circuit has a clock");
        inner.send(&clock_port.name, clock());
        for port in ports {
            let register = format!("{}$q", port.name);
            if port.is_input {
                inner.send(&port.name, Signal::input(&port.name, port.bits).delayed(&register));
            } else {
                inner.receive(&port.name, port.bits).delayed(&register).output(&port.name);
            }
        }
    });
    Circuit::print(&netlist)
}
