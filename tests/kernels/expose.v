// A window kernel whose result is its whole window, so that a test sees every byte of padding.
module expose #(parameter BITS = 8) (
    input wire [BITS-1:0] src_window,
    output wire [BITS-1:0] dst_result
);
    assign dst_result = src_window;
endmodule
