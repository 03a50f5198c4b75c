// Written by hand, with the ports that Vitis HLS gives this function:
//
//   void transpose_kernel(const uint8_t src[64][64], uint8_t dst[64][64]);
module transpose_kernel (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,

    output wire [11:0] src_address0,
    output wire src_ce0,
    input wire [7:0] src_q0,

    output reg [11:0] dst_address0,
    output wire dst_ce0,
    output reg dst_we0,
    output reg [7:0] dst_d0
);
    reg [5:0] x, y;
    reg [11:0] destination;
    reg has_pixel;

    assign {src_address0, src_ce0} = {y, x, ap_start};
    assign ap_ready = ap_start && &{y, x};
    assign dst_ce0 = dst_we0;
    assign ap_done = dst_we0 && &dst_address0;

    always @(posedge ap_clk) begin
        if (ap_start) {y, x} <= {y, x} + 1;
        {has_pixel, destination} <= {ap_start, x, y};
        {dst_we0, dst_address0, dst_d0} <= {has_pixel, destination, src_q0};
        if (ap_rst) {y, x, has_pixel, dst_we0} <= 0;
    end
endmodule
