"""A window kernel's latency is measured, and is never guessed."""

import numpy as np
import pytest

from conftest import refusal


def kernel(body, bits=8):
    return f"""module k(input clk, rst, valid, input [15:0] position_x,
            input [{bits - 1}:0] src_window, output reg [{bits - 1}:0] dst_result);
        reg [{bits - 1}:0] a, b;
        always @(posedge clk) begin {body} end
    endmodule"""


def loaded(project, verilog, latency, rest=""):
    project.design(verilog, "" if latency is None else f"latency = {latency}", rest)
    return project.load()


TWO_REGISTERS = kernel("a <= ~src_window; dst_result <= a;")
RUNNING_SUM = kernel("if (rst) dst_result <= 0; else if (valid) dst_result <= dst_result + src_window;")


def test_it_may_be_left_out_and_a_wrong_one_is_refused_with_the_right_one(project, image):
    for wrong in [0, 1, 3, 1024]:
        assert f"it is {wrong}, but results follow windows after 2 cycles" in refusal(
            loaded(project, TWO_REGISTERS, wrong)
        )
    project.design()
    assert np.array_equal(project.result(image), ~image)


@pytest.mark.parametrize(
    ("verilog", "right", "rest"),
    [
        (kernel("if (valid) dst_result <= src_window;"), 1, ""),
        (kernel("dst_result <= src_window == 8'h5a ? 8'd1 : 8'd0;"), 1, ""),
        (kernel("dst_result <= position_x < 100 ? 8'd0 : src_window;"), 1, ""),
        (
            kernel("line <= {line[8*699-1:0], src_window}; dst_result <= line[8*700-1 -: 8];").replace(
                "a, b;", "a; reg [8*700-1:0] line;"
            ),
            701,
            "",
        ),
        # A window comes every second cycle, and this kernel takes both.
        (
            kernel("if (valid) a <= src_window; b[0] <= valid; if (b[0]) dst_result <= a;", 64),
            2,
            "bus.data_width = 32\ninput.src.element = 'u64'\noutput.dst.element = 'u64'",
        ),
    ],
    ids=["holds its result", "rarely changes", "masks by position", "is long", "counts on a slow bus"],
)
def test_it_is_found_in_a_kernel_that(project, verilog, right, rest):
    assert f"write latency = {right}," in refusal(loaded(project, verilog, 0, rest))
    assert (loaded(project, None, None, rest).stderr, loaded(project, None, right, rest).stderr) == ("", "")


@pytest.mark.parametrize(
    ("verilog", "why"),
    [
        (kernel("dst_result <= position_x[7:0];"), "no result was seen to follow a window"),
        (kernel("dst_result <= {7'd0, src_window == 8'h5a && position_x == 16'hbeef};"), "no result was seen"),
        (RUNNING_SUM, "results follow windows after 1, 2, 3 and more cycles"),
        (kernel("if (valid) begin a <= src_window; dst_result <= a + src_window; end"), "after 1 and 2 cycles"),
    ],
    ids=["ignores its windows", "matches one pixel", "keeps a sum", "remembers a pixel"],
)
def test_it_is_required_and_then_believed_for_a_kernel_that(project, verilog, why):
    message = refusal(loaded(project, verilog, None))
    assert "kernel.latency: it cannot be measured" in message
    assert why in message
    assert loaded(project, None, 1).stderr == ""


@pytest.mark.parametrize(
    ("verilog", "stated", "proof"),
    [
        (RUNNING_SUM, 2, "a result would depend on a later window"),
        (kernel("if (valid) begin a <= src_window; dst_result <= a; end"), 2, "must go on while `valid` is low"),
        (kernel("a <= src_window; dst_result <= a + position_x[7:0];"), 2, "delay the position along with its window"),
        (kernel("a <= src_window; b <= a; dst_result <= a + b;"), 1, "whether or not that was a window"),
    ],
    ids=["too long for a sum", "a pipeline that stalls", "a position that is not delayed", "too short for any path"],
)
def test_one_that_is_provably_wrong_is_refused(project, verilog, stated, proof):
    assert proof in refusal(loaded(project, verilog, stated))


def test_one_that_holds_for_some_parameters_only_is_believed_with_a_warning(project):
    verilog = kernel("a <= src_window; dst_result <= mode[0] ? a : src_window;").replace(
        "input clk", "input [7:0] mode, input clk"
    )
    done = loaded(project, verilog, 2, "param.mode = { type = 'u8', default = 1 }")
    assert (done.returncode, "with some values of the parameters" in done.stderr) == (0, True)


def test_a_job_that_a_position_port_cannot_count_is_refused(project, rng):
    project.design("""module k(input [7:0] src_window, position_x, output [7:0] dst_result);
        assign dst_result = position_x < 100 ? 8'd0 : src_window;
    endmodule""")
    src = rng.integers(1, 256, (2, 257), np.uint8)
    assert np.array_equal(project.result(src[:, :256]), src[:, :256] * (np.arange(256) >= 100))
    assert "`position_x` cannot count with 8 bits" in refusal(project.run(src))
    project.write("k.v", (project.folder / "k.v").read_text().replace("input [7:0]", "input signed [7:0]"))
    assert "one of them a sign" in refusal(project.run(src[:, :129]))
