// c += a @ b for a tile of 16 x 32 times one of 32 x 16.
// Eight sums, half a row of c, run down k together. They are added to c while the next eight begin.
module gemm_kernel (
    input wire clk,
    input wire rst,

    input wire a_available,
    output wire a_acquire, a_release, a_read,
    output wire [5:0] a_read_address,
    input wire [63:0] a_read_data,

    input wire b_available,
    output wire b_acquire, b_release, b_read,
    output wire [5:0] b_read_address,
    input wire [63:0] b_read_data,

    input wire c_available,
    output wire c_acquire, c_release, c_read,
    output wire [6:0] c_read_address, c_write_address,
    input wire [63:0] c_read_data,
    output wire [7:0] c_write,
    output reg [63:0] c_write_data
);
    reg is_reading;
    reg [3:0] m;
    reg half;
    reg [4:0] k;

    assign a_acquire = a_available && b_available && c_available && (!is_reading || a_release);
    assign a_release = is_reading && &{m, half, k};
    assign a_read = is_reading;
    assign a_read_address = {m, k[4:3]};
    assign {b_acquire, b_release, b_read, c_acquire} = {a_acquire, a_release, a_read, a_acquire};
    assign b_read_address = {k, half};

    // A word comes two cycles after its address. Then come a cycle each to pick, multiply and add.
    reg [2:0] lane1, lane2;
    reg [3:0] begins;
    reg [4:0] ends;
    reg signed [7:0] factor;
    reg [63:0] row;
    reg [8*32-1:0] sums, finished;

    genvar n;
    for (n = 0; n < 8; n = n + 1) begin : columns
        reg signed [15:0] product;
        always @(posedge clk) begin
            product <= factor * $signed(row[8*n+:8]);
            sums[32*n+:32] <= (begins[3] ? 32'd0 : sums[32*n+:32]) + {{16{product[15]}}, product};
        end
    end

    // Each of the four words takes four cycles: read, wait, add, write.
    reg is_adding;
    reg [1:0] phase;
    reg [6:0] word;

    assign c_read = is_adding && phase == 0;
    assign c_write = {8{is_adding && phase == 3}};
    assign {c_read_address, c_write_address} = {word, word};
    assign c_release = c_write[0] && &word;

    always @(posedge clk) begin
        is_reading <= a_acquire || (is_reading && !a_release);
        if (is_reading) {m, half, k} <= {m, half, k} + 1;
        {lane2, lane1} <= {lane1, k[2:0]};
        begins <= {begins[2:0], k == 0};
        ends <= {ends[3:0], is_reading && &k};
        {factor, row} <= {a_read_data[8*lane2+:8], b_read_data};

        c_write_data <= {c_read_data[63:32] + finished[63:32], c_read_data[31:0] + finished[31:0]};
        if (is_adding) {word, phase} <= {word, phase} + 1;
        if (c_write[0]) {finished, is_adding} <= {finished >> 64, !(&word[1:0])};
        if (ends[4]) {finished, is_adding} <= {sums, 1'b1};
        if (rst) {is_reading, m, half, k, ends, is_adding, word, phase} <= 0;
    end
endmodule
