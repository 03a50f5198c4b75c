// Written by hand, with the ports that Vitis HLS gives kernel.cpp, so that the test runs before you have synthesized that.
module NAME_kernel (
    input wire ap_clk,
    input wire ap_rst,
    input wire ap_start,
    output wire ap_ready,
    output wire ap_done,
    input wire [7:0] boost,

    output reg [10:0] src_address0,
    output wire src_ce0,
    input wire [7:0] src_q0,

    output reg [10:0] dst_address0,
    output reg dst_ce0,
    output wire dst_we0,
    output wire [7:0] dst_d0
);
    wire [8:0] sum = src_q0 + boost;

    assign src_ce0 = ap_start;
    assign ap_ready = ap_start && &src_address0;
    assign dst_we0 = dst_ce0;
    assign dst_d0 = sum[8] ? 8'd255 : sum[7:0];
    assign ap_done = dst_ce0 && &dst_address0;

    always @(posedge ap_clk) begin
        {dst_ce0, dst_address0} <= {src_ce0, src_address0};
        if (src_ce0) src_address0 <= src_address0 + 1;
        if (ap_rst) {dst_ce0, src_address0} <= 0;
    end
endmodule
