// Adds `boost` to each pixel, up to white, a word of 8 pixels a cycle.
// A tile is 32 rows of 8 words. The kernel does not take its size, so it always gets a whole one.
module NAME_kernel (
    input wire clk,
    input wire rst,
    input wire [7:0] boost,

    input wire src_available,
    output wire src_acquire,
    output wire src_release,
    output wire src_read,
    output reg [7:0] src_read_address,
    input wire [63:0] src_read_data,

    input wire dst_available,
    output wire dst_acquire,
    output wire dst_release,
    output reg [7:0] dst_write_address,
    output wire [7:0] dst_write,
    output wire [63:0] dst_write_data
);
    // A word arrives two cycles after its address.
    reg is_reading, is_waiting, is_writing;

    assign src_acquire = src_available && dst_available && (!is_reading || src_release);
    assign dst_acquire = src_acquire;
    assign src_read = is_reading;
    assign src_release = is_reading && &src_read_address;
    assign dst_write = {8{is_writing}};
    assign dst_release = is_writing && &dst_write_address;

    genvar lane;
    for (lane = 0; lane < 8; lane = lane + 1) begin : pixels
        wire [8:0] sum = src_read_data[8*lane+:8] + boost;
        assign dst_write_data[8*lane+:8] = sum[8] ? 8'd255 : sum[7:0];
    end

    always @(posedge clk) begin
        {is_waiting, is_writing} <= {is_reading, is_waiting};
        is_reading <= src_acquire || (is_reading && !src_release);
        if (is_reading) src_read_address <= src_read_address + 1;
        if (is_writing) dst_write_address <= dst_write_address + 1;
        if (rst) {is_reading, is_waiting, is_writing, src_read_address, dst_write_address} <= 0;
    end
endmodule
