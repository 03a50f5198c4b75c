`include "depth.vh"

module tables #(parameter HIGH_TABLE = "") (input wire [7:0] index, output wire [15:0] entry);
    reg [7:0] low[0:`TABLE_DEPTH-1], high[0:`TABLE_DEPTH-1];

    initial $readmemh("./squares.dat", low);
    initial $readmemh(HIGH_TABLE, high);
    assign entry = {high[index[7:4]], low[index[3:0]]};
endmodule
