// HLS ports in the ways that Vitis uses them for partitioned arrays, with the habits of its Verilog:
// `#0` initialisers, X on idle addresses, and an `ap_done` that stays high while idle.
//
// dst[y][x] = src[y][x] + 3 * src[y + 1][x + 2] + origin_y, for tiles of up to 7 x 6 in u16.
// `src` has a halo after, and 3 banks on x with two ports each. `dst` has 3 banks on y.
`timescale 1 ns / 1 ps

module banks (
    input ap_clk, ap_rst, ap_start, ap_continue,
    output ap_ready, ap_done, ap_idle,
    input [31:0] size_x, size_y, origin_y,
    output [4:0] src_0_address0, src_0_address1, src_1_address0, src_1_address1, src_2_address0, src_2_address1,
    output src_0_ce0, src_0_ce1, src_1_ce0, src_1_ce1, src_2_ce0, src_2_ce1,
    input [15:0] src_0_q0, src_0_q1, src_1_q0, src_1_q1, src_2_q0, src_2_q1,
    output [3:0] dst_0_address0, dst_1_address0, dst_2_address0,
    output dst_0_ce0, dst_1_ce0, dst_2_ce0, dst_0_we0, dst_1_we0, dst_2_we0,
    output [15:0] dst_0_d0, dst_1_d0, dst_2_d0
);
    reg [31:0] x, y;
    reg [1:0] phase;
    initial #0 phase = 0;

    // A read is looked at two cycles later, so its data must hold while the port is idle.
    wire reads = ap_start && phase == 0, writes = phase == 2;
    wire [4:0] near = reads ? 3 * y + x / 3 : 'bx, far = reads ? 3 * (y + 1) + (x + 2) / 3 : 'bx;
    wire [47:0] nears = {src_2_q0, src_1_q0, src_0_q0}, fars = {src_2_q1, src_1_q1, src_0_q1};
    wire [15:0] sum = nears[16*(x%3)+:16] + 3 * fars[16*((x+2)%3)+:16] + origin_y;
    wire [3:0] place = writes ? 7 * (y / 3) + x : 'bx;

    assign {src_0_address0, src_1_address0, src_2_address0} = {3{near}};
    assign {src_0_address1, src_1_address1, src_2_address1} = {3{far}};
    assign {src_0_ce0, src_0_ce1, src_1_ce0, src_1_ce1, src_2_ce0, src_2_ce1} = {6{reads}};
    assign {dst_0_address0, dst_1_address0, dst_2_address0} = {3{place}};
    assign {dst_2_ce0, dst_1_ce0, dst_0_ce0} = writes << y % 3;
    assign {dst_2_we0, dst_1_we0, dst_0_we0} = writes << y % 3;
    assign {dst_0_d0, dst_1_d0, dst_2_d0} = {3{sum}};
    assign ap_ready = writes && x == size_x - 1 && y == size_y - 1;
    assign ap_idle = !ap_start;
    assign ap_done = (ap_ready && ap_continue) || ap_idle;

    always @(posedge ap_clk) begin
        if (ap_start) phase <= writes ? 0 : phase + 1;
        if (writes) x <= x == size_x - 1 ? 0 : x + 1;
        if (writes && x == size_x - 1) y <= ap_ready ? 0 : y + 1;
        if (ap_rst) {x, y, phase} <= 0;
    end
endmodule
