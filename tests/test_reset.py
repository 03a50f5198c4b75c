"""When a kernel is reset, what it may count on then, and what `verify` makes of the state that it keeps."""

import json

import numpy as np

from conftest import refusal

STREAM = """input clk, rst, input [7:0] src_tdata, input src_tvalid, dst_tready,
    output [7:0] dst_tdata, output dst_tvalid, src_tready"""
PASSES_ON = "assign {dst_tvalid, src_tready} = {src_tvalid, dst_tready};"

# As a Vitis core with ap_ctrl_none does, it takes `gain` as it leaves reset. It takes `bias` during the reset.
TAKES_PARAMETERS_ONCE = f"""module k({STREAM}, input [7:0] gain, bias);
    reg has_started;
    reg [7:0] own_gain, own_bias;
    always @(posedge clk) begin
        has_started <= !rst;
        if (rst) own_bias <= bias; else if (!has_started) own_gain <= gain;
    end
    assign dst_tdata = src_tdata * own_gain + own_bias;
    {PASSES_ON}
endmodule"""
PARAMETERS = "param.gain = { type = 'u8', default = 5 }\nparam.bias = { type = 'u8', default = 9 }"


def test_parameters_hold_when_the_kernel_leaves_reset_and_verify_tries_others_next(project, image):
    project.design(TAKES_PARAMETERS_ONCE, rest=PARAMETERS, interface="stream")
    assert np.array_equal(project.result(image), image * 5 + 9)

    report = json.loads(project("verify", "--json").stdout)
    assert "only after another job" in report["problem"]
    assert "--first-job" not in report["replay"]
    assert project("verify", "--first-job", "--jobs", 8).returncode == 0

    project.design(kernel="reset_each_job = true", rest=PARAMETERS, interface="stream")
    assert project("verify").returncode == 0


def test_a_kernel_without_a_reset_cannot_be_reset_for_each_job(project):
    project.design(
        f"module k({STREAM.replace('clk, rst', 'clk')}); {PASSES_ON} assign dst_tdata = src_tdata; endmodule",
        "reset_each_job = true",
        interface="stream",
    )
    assert "k has no reset port" in refusal(project.load())


def test_assertions_hold_from_the_first_job_on_and_still_fire(project, image):
    project.design(
        """module k(input clk, rst, valid, input [7:0] limit, src_window, output [7:0] dst_result);
            reg [3:0] state;
            reg [7:0] windows = 0;
            always @(posedge clk) state <= rst ? 4'b0001 : {state[2:0], state[3]};
            always @(posedge clk) if (valid) windows <= windows + 8'd1;
            assert property (@(posedge clk) disable iff (rst) $onehot(state));
            always @* if (state == 4'b1111 || state[1:0] == 2'b11) $fatal(1, "two states at once");
            always @(posedge clk) assert (limit >= 250);
            always @(posedge clk) if (valid) assert (src_window <= limit);
            assign dst_result = windows;
        endmodule""",
        "latency = 0",
        "param.limit = { type = 'u8', default = 255 }",
    )
    # No window comes before the first, so a counter with only an initial value starts where its author expects.
    for seed in range(20):
        assert project.result(image[:1, :16], "--seed", seed).tolist() == [list(range(16))]
    assert "k.v:9: an assertion of the kernel failed" in refusal(
        project.run(np.full((1, 1), 255, np.uint8), "--param", "limit=254")
    )


def test_verify_tells_a_hang_from_a_slow_kernel(project):
    waits = f"""module k({STREAM}, input [31:0] pause);
        reg [31:0] waited;
        always @(posedge clk) waited <= rst || dst_tvalid && dst_tready ? 0 : waited + (src_tvalid && waited < pause);
        assign dst_tdata = src_tdata;
        assign {{dst_tvalid, src_tready}} = waited == pause ? {{src_tvalid, dst_tready}} : 2'd0;
    endmodule"""
    project.design(waits, rest="tiling.tile.x = 1\nparam.pause.type = 'u32'", interface="stream")
    assert project("verify", "--param", "pause=50000", "--jobs", 1).returncode == 0
    message = refusal(project("verify", "--param", "pause=4000000000", "--hang-cycles", 200_000))
    assert "hangs at tile 0 of 1" in message
    assert "likely takes or gives another number of beats" in message
