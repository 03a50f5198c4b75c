// A stream kernel of 3 lanes of RGB. It adds its tile's true width to each channel, and marks lanes without an element.
module sizes (
    input wire [71:0] src_tdata,
    input wire [8:0] src_tkeep,
    input wire src_tvalid, src_tlast, dst_tready,
    input wire [7:0] size_x,
    output wire [71:0] dst_tdata,
    output wire dst_tvalid, dst_tlast, src_tready
);
    assign {dst_tvalid, dst_tlast, src_tready} = {src_tvalid, src_tlast, dst_tready};

    genvar i;
    for (i = 0; i < 9; i = i + 1) assign dst_tdata[8*i+:8] = src_tkeep[i] ? src_tdata[8*i+:8] + size_x : 8'hee;
endmodule
