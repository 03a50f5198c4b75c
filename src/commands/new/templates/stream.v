// Adds `boost` to each pixel, up to white. A packet is a tile, row by row.
module NAME_kernel (
    input wire clk,
    input wire rst,
    input wire [7:0] boost,

    input wire [7:0] src_tdata,
    input wire src_tlast,
    input wire src_tvalid,
    output wire src_tready,

    output reg [7:0] dst_tdata,
    output reg dst_tlast,
    output reg dst_tvalid,
    input wire dst_tready
);
    wire [8:0] sum = src_tdata + boost;

    assign src_tready = !dst_tvalid || dst_tready;

    always @(posedge clk) begin
        if (src_tready) {dst_tvalid, dst_tlast, dst_tdata} <= {src_tvalid, src_tlast, sum[8] ? 8'd255 : sum[7:0]};
        if (rst) dst_tvalid <= 0;
    end
endmodule
