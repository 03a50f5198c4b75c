// A window kernel for any halo on up to three axes: each byte of a result is a hash of that byte of every neighbour.
module fold #(parameter LANES = 1, BYTES = 1, HALO = 0, ROWS = 1) (
    input wire [8*BYTES*(LANES+2*HALO)*ROWS-1:0] src_window,
    output reg [8*BYTES*LANES-1:0] dst_result
);
    reg [7:0] hash;
    integer i, row, x;

    always @(*) begin
        for (i = 0; i < BYTES * LANES; i = i + 1) begin
            hash = 0;
            for (row = 0; row < ROWS; row = row + 1)
                for (x = 0; x <= 2 * HALO; x = x + 1) hash = 3 * hash + src_window[8*(BYTES*((LANES+2*HALO)*row+x)+i)+:8];
            dst_result[8*i+:8] = hash;
        end
    end
endmodule
