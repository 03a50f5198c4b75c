//! The simulator as a child process, which is sent the inputs of each cycle and answers with the outputs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use indexmap::IndexMap;
use tempfile::TempDir;
use tilewright_eda::Tool;

/// A module whose clock is `aclk`, and whose ports have at most 128 bits.
pub struct Testbench {
    simulator: Child,
    answers: BufReader<ChildStdout>,
    inputs: IndexMap<String, u128>,
    /// In hexadecimal, with an `x` for what is unknown.
    outputs: IndexMap<String, String>,
    cycles: u64,
    _folder: TempDir,
}

impl Testbench {
    /// Each of `ports` is a name, a width and whether it is an input. Inputs start at 0. If one is `reset`, the module
    /// has been reset when this returns.
    pub fn new<'a>(top: &str, verilog: &str, ports: impl IntoIterator<Item = (&'a str, u32, bool)>) -> Self {
        let ports = Vec::from_iter(ports.into_iter().filter(|&(name, ..)| name != "aclk"));
        let names = |wanted| Vec::from_iter(ports.iter().filter(|port| port.2 == wanted).map(|port| port.0));
        let (inputs, outputs) = (names(true), names(false));
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        fs::write(folder.path().join("dut.v"), verilog).expect("it can be written");
        fs::write(folder.path().join("bench.v"), wrapper(top, &ports, &inputs, &outputs)).expect("it can be written");

        let mut icarus = Tool::Icarus.command().expect("Icarus is installed");
        let compiled =
            icarus.current_dir(&folder).args(["-g2005", "-Wall", "-o", "bench", "bench.v", "dut.v"]).output();
        let complaints = String::from_utf8_lossy(&compiled.expect("Icarus runs").stderr).into_owned();
        assert!(complaints.is_empty(), "{complaints}\n{verilog}");
        let mut simulator = Command::new(folder.path().join("bench"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("it runs");

        let mut bench = Self {
            answers: BufReader::new(simulator.stdout.take().expect("it is piped")),
            simulator,
            inputs: inputs.iter().map(|&name| (name.into(), 0)).collect(),
            outputs: outputs.iter().map(|&name| (name.into(), String::new())).collect(),
            cycles: 0,
            _folder: folder,
        };
        if inputs.contains(&"reset") {
            bench.reset();
        }
        bench
    }

    /// One cycle with `reset` high.
    pub fn reset(&mut self) {
        self.set("reset", 1);
        self.cycle();
        self.set("reset", 0);
    }

    /// Sets an input for the cycles to come.
    #[track_caller]
    pub fn set(&mut self, input: &str, value: u128) {
        *self.inputs.get_mut(input).unwrap_or_else(|| panic!("there is no input `{input}`")) = value;
    }

    /// Runs one cycle. [`Testbench::get`] then gives what the outputs were just before the clock's edge.
    pub fn cycle(&mut self) {
        let line = String::from_iter(self.inputs.values().map(|value| format!("{value:x} ")).chain(["\n".into()]));
        self.simulator.stdin.as_mut().expect("it is piped").write_all(line.as_bytes()).expect("the simulator listens");
        let mut answer = String::new();
        self.answers.read_line(&mut answer).expect("the simulator answers");
        assert_eq!(answer.split_whitespace().count(), self.outputs.len(), "the simulator said: {answer}");
        self.outputs.values_mut().zip(answer.split_whitespace()).for_each(|(output, value)| *output = value.into());
        self.cycles += 1;
    }

    /// An output in the last cycle, all of whose bits must be known.
    #[track_caller]
    pub fn get(&self, output: &str) -> u128 {
        let text = self.outputs.get(output).unwrap_or_else(|| panic!("there is no output `{output}`"));
        u128::from_str_radix(text, 16).unwrap_or_else(|_| panic!("`{output}` is {text} in cycle {}", self.cycles))
    }

    /// The cycles so far.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }
}

impl Drop for Testbench {
    /// Waiting closes the simulator's input, at whose end it finishes.
    fn drop(&mut self) {
        _ = self.simulator.wait();
    }
}

fn wrapper(top: &str, ports: &[(&str, u32, bool)], inputs: &[&str], outputs: &[&str]) -> String {
    let declare = |&(name, bits, is_input): &(&str, u32, bool)| {
        assert!(bits <= u128::BITS, "`{name}` is too wide for a testbench");
        format!("{} [{}:0] {name};\n", if is_input { "reg" } else { "wire" }, bits - 1)
    };
    let declarations = String::from_iter(ports.iter().map(declare));
    let connections = String::from_iter(ports.iter().map(|(name, ..)| format!(", .{name}({name})")));
    let format = |names: &[&str]| format!("\"{}\", {}", " %h".repeat(names.len()), names.join(", "));
    format!(
        "module bench;\nreg aclk = 0;\n{declarations}{top} dut (.aclk(aclk){connections});
        localparam STDIN = 32'h8000_0000;
        initial while ($fscanf(STDIN, {}) == {}) begin
            #1 $display({});
            $fflush;
            aclk = 1;
            #1 aclk = 0;
        end\nendmodule\n",
        format(inputs),
        inputs.len(),
        format(outputs),
    )
}
