// A window kernel in which every input byte counts, each with a weight of its own.
// `a` is u8 with halo x = [2, 1], y = [0, 1], z = [1, 1]. `b` is two u16 channels with halo y = [2, 0].
// `sum` is u32, and `place` is three u8 channels: the low byte of each element's position.
module weighted (
    input wire clk,
    input wire rst,
    input wire [2:0] valid,
    input wire [31:0] position_x,
    input wire [31:0] position_y,
    input wire [31:0] position_z,
    input wire [3*2*6*8-1:0] a_window,
    input wire [3*3*32-1:0] b_window,
    output reg [3*32-1:0] sum_result,
    output reg [3*24-1:0] place_result
);
    reg [31:0] sum;
    integer lane, row, x;

    always @(posedge clk) begin
        for (lane = 0; lane < 3; lane = lane + 1) begin
            sum = 0;
            for (row = 0; row < 6; row = row + 1)
                for (x = 0; x < 4; x = x + 1) sum = sum * 31 + {24'd0, a_window[8*(6*row+lane+x)+:8]};
            for (row = 0; row < 3; row = row + 1) sum = sum * 31 + b_window[32*(3*row+lane)+:32];
            sum_result[32*lane+:32] <= valid[lane] && !rst ? sum : 0;
            place_result[24*lane+:24] <= {position_z[7:0], position_y[7:0], position_x[7:0] + lane[7:0]};
        end
    end
endmodule
