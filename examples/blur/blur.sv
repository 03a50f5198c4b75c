// Weighs each channel by (1, 4, 6, 4, 1) down and across, and divides by 256, rounding to nearest.
module blur_kernel #(
    parameter int LANES = 1
) (
    input logic clk,
    input logic [5*(LANES+4)*24-1:0] src_window,
    output logic [LANES*24-1:0] dst_result
);
    localparam int ROW_BYTES = 3 * (LANES + 4);

    logic [ROW_BYTES*12-1:0] columns;

    for (genvar i = 0; i < ROW_BYTES; i++) begin : down
        logic [5*8-1:0] taps;
        for (genvar row = 0; row < 5; row++) assign taps[8*row+:8] = src_window[8*(ROW_BYTES*row+i)+:8];
        binomial #(.BITS(8), .BIAS(0)) filter (.clk, .taps, .sum(columns[12*i+:12]));
    end

    for (genvar i = 0; i < 3 * LANES; i++) begin : across
        logic [5*12-1:0] taps;
        logic [15:0] sum;
        for (genvar x = 0; x < 5; x++) assign taps[12*x+:12] = columns[12*(3*x+i)+:12];
        binomial #(.BITS(12), .BIAS(128)) filter (.clk, .taps, .sum);
        assign dst_result[8*i+:8] = sum[15:8];
    end
endmodule

// BIAS + a + 4b + 6c + 4d + e, two cycles later.
module binomial #(
    parameter int BITS = 8,
    parameter int BIAS = 0
) (
    input logic clk,
    input logic [5*BITS-1:0] taps,
    output logic [BITS+3:0] sum
);
    logic [BITS-1:0] a, b, c, d, e;
    logic [BITS+3:0] outer, inner, centre;

    assign {e, d, c, b, a} = taps;

    always_ff @(posedge clk) begin
        outer <= {4'd0, a} + {4'd0, e} + BIAS[BITS+3:0];
        inner <= {2'd0, b, 2'd0} + {2'd0, d, 2'd0};
        centre <= {2'd0, c, 2'd0} + {3'd0, c, 1'd0};
        sum <= outer + inner + centre;
    end
endmodule
