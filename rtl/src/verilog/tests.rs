//! What the Verilog looks like. That it computes the right thing is tested beside the operators and the blocks.

use crate::{Instance, Interface, Pins, Signal, Stream, bundle, elaborate, module, reset_input, with_reset};

bundle! {
    struct Pair {
        a: Signal,
        b: Signal,
    }
}

bundle! {
    struct Sum {
        sum: Signal,
    }
}

fn verilog(describe: impl FnOnce()) -> String {
    elaborate("top", "Adds pairs.", describe).0.verilog().unwrap()
}

#[test]
fn a_block_reads_as_it_would_be_written_by_hand() {
    let text = verilog(|| {
        with_reset(reset_input("reset"), || {
            let pairs = Stream::input("in", &Pair { a: Signal::zero(4), b: Signal::zero(4) });
            let sums = module("adder", "Adds the two halves of each pair.", || {
                pairs.as_ports("in");
                let sums = pairs.map(|Pair { a, b }| Sum { sum: a.resize(5).plus(b) }).stage("out");
                sums.as_ports("out");
                sums
            });
            sums.expose("out");
        });
    });
    assert_eq!(text, include_str!("tests/adder.v"));
}

#[test]
fn logic_that_needs_a_name_is_called_after_what_it_computes() {
    let text = verilog(|| (Signal::input("limit", 8) - Signal::input("position", 8)).top_bit().output("is_past"));
    assert!(text.contains("wire [7:0] limit_minus_position = limit - position;"), "{text}");
}

#[test]
fn names_give_way_to_keywords_to_ports_and_to_each_other() {
    let text = verilog(|| {
        let first = Signal::input("a", 1).delayed("wire").delayed("b");
        first.delayed("same").delayed("same").delayed("last").output("b");
    });
    assert!(
        text.contains("wire_2 <= a;\n        b_2 <= wire_2;\n        same <= b_2;\n        same_2 <= same;"),
        "{text}"
    );
}

#[test]
fn an_instance_is_connected_with_no_copies() {
    let text = verilog(|| {
        let core = Instance::new("core", "their_core", &[("WIDTH".into(), "4".into())]);
        core.send("enable", Signal::high());
        core.send("x", Signal::input("x", 4));
        (!core.receive("y", 4)).output("y");
    });
    assert!(
        text.contains("their_core #(.WIDTH(4)) core (\n        .enable(1'd1),\n        .x(x),\n        .y(core$y)\n"),
        "{text}"
    );
}
