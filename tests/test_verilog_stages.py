"""Stages in Verilog among formulas."""

import numpy as np
import pytest
from scipy import ndimage

from conftest import refusal

BRIGHTEST = """module brightest #(parameter LANES = 1) (
    input clk, input [7:0] least, input [3*(LANES+2)*8-1:0] src_window, output reg [LANES*8-1:0] dst_result
);
    integer lane, i;
    reg [7:0] most;
    always @(posedge clk)
        for (lane = 0; lane < LANES; lane = lane + 1) begin
            most = least;
            for (i = 0; i < 9; i = i + 1)
                if (src_window[8*((LANES+2)*(i/3)+i%3+lane)+:8] > most)
                    most = src_window[8*((LANES+2)*(i/3)+i%3+lane)+:8];
            dst_result[8*lane+:8] <= most;
        end
endmodule
"""

MIXER = """module mixer (
    input [9:0] position_x, position_y, input [2*16-1:0] a_window, input [7:0] b_window, output [31:0] mixed_result
);
    wire [15:0] difference = a_window[31:16] - a_window[15:0];
    assign mixed_result = {difference * {8'd0, b_window}, {6'd0, position_x} - {6'd0, position_y}};
endmodule
"""

DESIGN = """name = "mine"
tiling.axes = ["x", "y"]
input.src = { element = "u8", padding = "reflect" }
output.dst.element = "u8"
param.least = { type = "u8", default = 100 }

[stage.peak]
sources = ["brightest.v"]
top = "brightest"
parameters = { LANES = 2 }
element = "u8"
inputs = { src = { from = "half", halo = 1 } }
padding = "edge"

[kernel]
lanes = 8
formulas = '''
half[y, x] = src[2 * y, 2 * x] + src[2 * y, 2 * x + 1] >> 1
dst[y, x] = abs(peak[y + 1, x] - half[y, x])
'''
"""

MORE_STAGES = """
[stage.again]
sources = ["brightest.v"]
top = "brightest"
element = "u8"
inputs.src = { from = "peak", halo = 1 }

[stage.mixed]
sources = ["mixer.v"]
top = "mixer"
element = "i16"
channels = 2
inputs.a = { from = "again", halo = { x = [0, 1] }, element = "i16" }
inputs.b.from = "half"

[output.mixed]
element = "i16"
channels = 2
"""


@pytest.fixture
def stages(project):
    for name, text in [("brightest.v", BRIGHTEST), ("mixer.v", MIXER), ("design.toml", DESIGN)]:
        project.write(name, text)
    return project


def test_modules_read_formulas_and_each_other_and_can_be_outputs(stages, image):
    stages.write(
        "design.toml", DESIGN.replace('output.dst.element = "u8"', "") + MORE_STAGES + '[output.dst]\nelement = "u8"'
    )
    found = stages.result(image, "--out", "mixed=mixed.npy", "--memory", "hostile", "--tile", "x=7,y=4")

    padded = np.pad(image.astype(int), [(0, 0), (0, 1)], "reflect")[::2]
    half = (padded[:, ::2] + padded[:, 1::2]) >> 1
    peak = np.maximum(ndimage.maximum_filter(half, 3, mode="mirror"), 100)
    np.testing.assert_array_equal(found, abs(np.pad(peak, [(0, 1), (0, 0)], "edge")[1:] - half))
    again = ndimage.maximum_filter(peak, 3, mode="nearest")
    rows, columns = np.indices(half.shape)
    mixed = np.dstack([columns - rows, np.diff(np.pad(again, [(0, 0), (0, 1)], "reflect")) * half])
    np.testing.assert_array_equal(np.load(stages.folder / "mixed.npy"), mixed.astype(np.int16), strict=True)

    verified = stages("verify", "--jobs", "5", "--shape", "x=40")
    assert verified.returncode == 0, verified.stderr
    assert "`position_x` cannot count" in refusal(stages.run(np.zeros((2, 2100), np.uint8), "--out", "mixed=mixed.npy"))
    assert stages.load().returncode == 0
    assert (stages.folder / "generated/mine_sources.sv").read_text().count("module brightest") == 1


def test_verify_names_the_first_stage_that_differs(stages):
    # Among formulas this module also counts the windows of the warm-up, and alone it does not.
    counter = "reg [7:0] seen; always @(posedge clk) seen <= rst ? 0 : seen + {7'd0, valid[0]};"
    counting = BRIGHTEST.replace("input clk,", "input clk, rst, input [LANES-1:0] valid,")
    stages.write(
        "brightest.v", counting.replace("integer", counter + " integer").replace("<= most;", "<= most ^ seen;")
    )
    stages.write("design.toml", DESIGN.replace('top = "brightest"', 'top = "brightest"\nlatency = 1'))
    message = refusal(stages("verify"))
    assert "peak[0, 0] is" in message
    assert "from one window to the next; this is the first stage that differs" in message


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('from = "half"', 'from = "later"', "the stage `peak` reads `later`, and nothing above defines that"),
        ('from = "half"', 'from = "dst"', "the stage `peak` reads `dst`, and nothing above defines that"),
        ("halo = 1", "halo = 2", "stage.peak.top: brightest has the port `src_window` as an input of 96 bits"),
        ("halo = 1", "halo = 1, element = 'i8'", "stage.peak.inputs.src.element: `half` is from 0 to 255"),
        ('top = "brightest"', 'top = "brightest"\nlatency = 3', "stage.peak.latency: it is 3"),
        ('"brightest.v"', '"missing.v"', "stage.peak.sources"),
        ('element = "u8"\ninputs', "inputs", "stage.peak.element: it is missing"),
        ("half[y, x] = ", "peak[y, x] = ", "`peak` has a meaning already"),
    ],
)
def test_a_mistake_in_a_stage_is_named(stages, old, new, message):
    stages.write("design.toml", DESIGN.replace(old, new))
    assert message in refusal(stages.load())
