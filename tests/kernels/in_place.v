// HLS ports for an array that is both read and written through two `bram` ports, and for scalars that are operands.
// It reverses each tile of 10 i32 and adds `offset`. `total` accumulates the old elements, and the result is the origin.
module in_place (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,
    output wire [31:0] data_Addr_A, data_Addr_B, data_Din_A, data_Din_B,
    input wire [31:0] data_Dout_A, data_Dout_B,
    output wire [3:0] data_WEN_A, data_WEN_B,
    output wire data_EN_A, data_EN_B, data_Clk_A, data_Rst_A,
    input wire [31:0] offset, total_i,
    output wire [31:0] total_o,
    output wire total_o_ap_vld,
    input wire [15:0] origin_i,
    output wire [15:0] ap_return
);
    reg [2:0] pair;
    reg writes;

    assign {data_Addr_A, data_Addr_B} = {27'd0, pair, 2'd0, 32'd36 - {27'd0, pair, 2'd0}};
    assign {data_EN_A, data_EN_B, data_WEN_A, data_WEN_B} = {{2{ap_start}}, {8{writes}}};
    assign {data_Din_A, data_Din_B} = {data_Dout_B + offset, data_Dout_A + offset};
    assign {data_Clk_A, data_Rst_A} = {ap_clk, ap_rst};
    assign {total_o_ap_vld, total_o} = {writes, total_i + data_Dout_A + data_Dout_B};
    assign {ap_ready, ap_done, ap_return} = {{2{writes && pair == 4}}, origin_i};

    always @(posedge ap_clk) begin
        writes <= ap_start && !writes;
        if (writes) pair <= ap_done ? 0 : pair + 1;
        if (ap_rst) {pair, writes} <= 0;
    end
endmodule
