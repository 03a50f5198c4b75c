// Kernels that leave their data alone, so that only the time they take matters.

// Gives the first byte of a tile of 4096, in a call of two cycles.
module peek (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, src_ce0, dst_ap_vld,
    output reg ap_done,
    output wire [11:0] src_address0,
    input wire [7:0] src_q0,
    output wire [7:0] dst
);
    assign {ap_ready, src_ce0, src_address0, dst, dst_ap_vld} = {ap_start, ap_start, 12'd0, src_q0, ap_done};

    always @(posedge ap_clk) ap_done <= ap_start && !ap_rst;
endmodule

// Takes 256 cycles for a step, in most of which it holds no tile. It never holds both at once.
module in_turn (
    input wire clk, rst, src_available, dst_available,
    output wire src_acquire, src_release, src_read, src_read_address, dst_acquire, dst_release, dst_write_address,
    input wire [63:0] src_read_data,
    output wire [7:0] dst_write,
    output wire [63:0] dst_write_data
);
    reg [7:0] step;
    wire waits = (src_acquire && !src_available) || (dst_acquire && !dst_available);

    assign {src_acquire, src_release, dst_acquire, dst_release} = {step == 0, step == 3, step == 252, step == 255};
    assign {src_read, src_read_address, dst_write_address, dst_write, dst_write_data} = 0;

    always @(posedge clk) step <= rst ? 8'd0 : step + {7'd0, !waits};
endmodule
