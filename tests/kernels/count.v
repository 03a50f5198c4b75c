// Answers each beat with its number in its packet.
module count (
    input wire clk,
    input wire rst,
    input wire [7:0] src_tdata,
    input wire src_tvalid,
    output wire src_tready,
    input wire src_tlast,
    output reg [7:0] dst_tdata,
    output wire dst_tvalid,
    input wire dst_tready
);
    assign src_tready = dst_tready;
    assign dst_tvalid = src_tvalid;

    always @(posedge clk)
        if (rst) dst_tdata <= 0;
        else if (src_tvalid && dst_tready) dst_tdata <= src_tlast ? 8'd0 : dst_tdata + 8'd1;
endmodule
