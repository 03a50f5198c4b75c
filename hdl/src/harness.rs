//! A wrapper that lets place-and-route time the paths to and from a circuit's ports.

use crate::HdlError;
use crate::rtl::{Circuit, Instance, Pins, Signal, clock, elaborate};

/// A module with the ports of `circuit`, and one flip-flop between each and an instance of it.
pub fn timing_harness(circuit: &Circuit) -> Result<Circuit, HdlError> {
    elaborate(&format!("{}$harness", circuit.top), || {
        let inner = Instance::new("circuit", &circuit.top);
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
    })
}
