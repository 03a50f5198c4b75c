// Adds pairs.
module top (
    // Clock and reset
    input  wire aclk,
    input  wire reset,

    // Interface in
    input  wire [3:0] in_a,
    input  wire [3:0] in_b,
    input  wire in_valid,
    output wire in_ready,

    // Interface out
    output wire [4:0] out_sum,
    output wire out_valid,
    input  wire out_ready
);
    top$adder adder (
        .aclk(aclk),
        .reset(reset),
        .in_a(in_a),
        .in_b(in_b),
        .in_valid(in_valid),
        .in_ready(in_ready),
        .out_sum(out_sum),
        .out_valid(out_valid),
        .out_ready(out_ready)
    );
endmodule

// Adds the two halves of each pair.
module top$adder (
    // Clock and reset
    input  wire aclk,
    input  wire reset,

    // Interface in
    input  wire [3:0] in_a,
    input  wire [3:0] in_b,
    input  wire in_valid,
    output wire in_ready,

    // Interface out
    output reg  [4:0] out_sum,
    output reg  out_valid,
    input  wire out_ready
);
    assign in_ready = ~out_valid | out_ready;

    always @(posedge aclk)
        if (reset) out_valid <= 1'd0;
        else if (in_ready) out_valid <= in_valid;

    always @(posedge aclk)
        if (in_ready) out_sum <= {1'd0, in_a} + {1'd0, in_b};
endmodule
