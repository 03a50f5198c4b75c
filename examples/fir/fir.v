// Written by hand, with the ports that Vitis HLS gives this function when it uses both ports of each input:
//
//   void fir_kernel(const int16_t signal[511], const int16_t taps[256], int32_t filtered[256], uint32_t size_n);
module fir_kernel (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,
    input wire [31:0] size_n,

    output wire [8:0] signal_address0, signal_address1,
    output wire signal_ce0, signal_ce1,
    input wire signed [15:0] signal_q0, signal_q1,

    output wire [7:0] taps_address0, taps_address1,
    output wire taps_ce0, taps_ce1,
    input wire signed [15:0] taps_q0, taps_q1,

    output reg [7:0] filtered_address0,
    output wire filtered_ce0, filtered_we0,
    output reg signed [31:0] filtered_d0
);
    reg [7:0] n;
    reg [6:0] pair;

    // Index 255 + n of the array is sample n of the tile.
    assign {taps_address0, taps_address1} = {pair, 1'b0, pair, 1'b1};
    assign signal_address0 = {1'b0, n} + {1'b0, ~taps_address0};
    assign signal_address1 = {1'b0, n} + {1'b0, ~taps_address1};
    assign {signal_ce0, signal_ce1, taps_ce0, taps_ce1} = {4{ap_start}};
    assign ap_ready = ap_start && &pair && n == size_n[7:0] - 8'd1;

    // Bit i of these is about the taps that were asked for i + 1 cycles ago.
    reg [3:0] begins;
    reg [4:0] ends, returns;
    reg signed [15:0] sample0, sample1, tap0, tap1;
    reg signed [31:0] product0, product1, both;

    assign {filtered_ce0, filtered_we0, ap_done} = {ends[4], ends[4], returns[4]};

    always @(posedge ap_clk) begin
        if (ap_start) {n, pair} <= ap_ready ? 0 : {n, pair} + 1;
        {begins, ends, returns} <= {begins[2:0], pair == 0, ends[3:0], ap_start && &pair, returns[3:0], ap_ready};
        {sample0, sample1, tap0, tap1} <= {signal_q0, signal_q1, taps_q0, taps_q1};
        product0 <= sample0 * tap0;
        product1 <= sample1 * tap1;
        both <= product0 + product1;
        filtered_d0 <= (begins[3] ? 0 : filtered_d0) + both;
        if (filtered_we0) filtered_address0 <= ap_done ? 0 : filtered_address0 + 1;
        if (ap_rst) {n, pair, ends, returns, filtered_address0} <= 0;
    end
endmodule
