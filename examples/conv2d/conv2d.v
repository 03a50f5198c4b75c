// Written by hand, with the ports that Vitis HLS gives this function:
//
//   void conv2d_kernel(const ap_uint<64> src[17][17], const ap_uint<64> weights[8][3][3], const int32_t bias[8],
//                      uint8_t dst[8][8][8], uint8_t zero_point, uint8_t shift);
module conv2d_kernel (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,
    input wire [7:0] zero_point, shift,

    output reg [8:0] src_address0,
    output wire src_ce0,
    input wire [63:0] src_q0,

    output reg [6:0] weights_address0,
    output wire weights_ce0,
    input wire [63:0] weights_q0,

    output reg [2:0] bias_address0,
    output wire bias_ce0,
    input wire [31:0] bias_q0,

    output reg [8:0] dst_address0,
    output wire dst_ce0, dst_we0,
    output reg [7:0] dst_d0
);
    reg [2:0] y, x, f;
    reg [1:0] ky, kx;
    wire [4:0] row = {1'b0, y, 1'b0} + {3'd0, ky}, column = {1'b0, x, 1'b0} + {3'd0, kx};
    wire ends_sum = kx == 2 && ky == 2;

    // Bit i of these is about the tap that was asked for i + 1 cycles ago.
    reg [6:0] begins;
    reg [9:0] ends;
    reg reads;

    assign ap_ready = ap_start && ends_sum && &{y, x, f};
    assign {src_ce0, weights_ce0, bias_ce0} = {reads, reads, reads && begins[0]};
    assign {dst_ce0, dst_we0} = {2{ends[9]}};
    assign ap_done = dst_we0 && &dst_address0;

    reg [63:0] pixel, weight;
    reg [8*18-1:0] products;
    reg signed [19:0] low_half, high_half;
    reg signed [20:0] dot;
    reg signed [31:0] start, sum, scaled;

    genvar c;
    for (c = 0; c < 8; c = c + 1) begin : channels
        reg signed [8:0] value;
        reg signed [7:0] factor;
        always @(posedge ap_clk) begin
            value <= {1'b0, pixel[8*c+:8]} - {1'b0, zero_point};
            factor <= weight[8*c+:8];
            products[18*c+:18] <= value * factor;
        end
    end

    function automatic signed [19:0] sum_of_four(input [4*18-1:0] terms);
        sum_of_four = ({{2{terms[17]}}, terms[17:0]} + {{2{terms[35]}}, terms[35:18]})
            + ({{2{terms[53]}}, terms[53:36]} + {{2{terms[71]}}, terms[71:54]});
    endfunction

    always @(posedge ap_clk) begin
        if (ap_start) begin
            kx <= kx == 2 ? 0 : kx + 1;
            if (kx == 2) ky <= ky == 2 ? 0 : ky + 1;
            if (ends_sum) {y, x, f} <= {y, x, f} + 1;
        end
        {reads, begins, ends} <= {ap_start, begins[5:0], kx == 0 && ky == 0, ends[8:0], ap_start && ends_sum};
        src_address0 <= {row, 4'd0} + {4'd0, row} + {4'd0, column};
        weights_address0 <= {1'b0, f, 3'd0} + {4'd0, f} + {4'd0, ky, 1'b0} + {5'd0, ky} + {5'd0, kx};
        bias_address0 <= f;

        {pixel, weight, start} <= {src_q0, weights_q0, bias_q0};
        {low_half, high_half} <= {sum_of_four(products[71:0]), sum_of_four(products[143:72])};
        dot <= {low_half[19], low_half} + {high_half[19], high_half};
        sum <= (begins[6] ? start : sum) + {{11{dot[20]}}, dot};
        scaled <= sum >>> shift;
        dst_d0 <= scaled < 0 ? 8'd0 : scaled > 255 ? 8'd255 : scaled[7:0];

        if (dst_we0) dst_address0 <= dst_address0 + 1;
        if (ap_rst) {y, x, f, ky, kx, reads, ends, dst_address0} <= 0;
    end
endmodule
