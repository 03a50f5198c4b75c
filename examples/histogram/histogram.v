// Counts each pixel of a tile into its bin. It takes the tile's true size, so ragged tiles add nothing.
module histogram_kernel (
    input wire clk,
    input wire rst,

    input wire src_available,
    input wire [6:0] src_size_x,
    input wire [5:0] src_size_y,
    output wire src_acquire, src_release, src_read,
    output wire [7:0] src_read_address,
    input wire [63:0] src_read_data,

    input wire counts_available,
    output wire counts_acquire, counts_release, counts_read,
    output wire [6:0] counts_read_address, counts_write_address,
    input wire [63:0] counts_read_data,
    output wire [7:0] counts_write,
    output wire [63:0] counts_write_data
);
    reg is_counting;
    reg [5:0] x, last_x;
    reg [4:0] y, last_y;

    assign src_acquire = src_available && counts_available && (!is_counting || src_release);
    assign counts_acquire = src_acquire;
    assign src_read = is_counting;
    assign src_read_address = {y, x[5:3]};
    assign src_release = is_counting && x == last_x && y == last_y;

    // Bit i of these is about the pixel that was asked for i + 1 cycles ago.
    reg [7:0] is_pixel;
    reg [5:0] ends_tile;
    reg [2:0] lane1, lane2;
    // The last pixels, and the last words of two counts that were written. The newest are lowest.
    reg [6*8-1:0] pixels;
    reg [4*64-1:0] written;

    assign {counts_read, counts_read_address} = {is_pixel[2], pixels[7:1]};
    assign {counts_write, counts_write_address, counts_write_data} = {{8{is_pixel[5]}}, pixels[31:25], written[63:0]};
    assign counts_release = ends_tile[5];

    // A read misses the writes of the four pixels before it, so those are taken from `written`.
    reg [3:0] repeats;
    wire [63:0] latest = repeats[0] ? written[63:0] : repeats[1] ? written[127:64] : repeats[2] ? written[191:128]
        : repeats[3] ? written[255:192] : counts_read_data;
    integer age;

    always @(posedge clk) begin
        is_counting <= src_acquire || (is_counting && !src_release);
        x <= x == last_x ? 0 : x + 1;
        if (x == last_x) y <= y + 1;
        if (src_acquire) {x, y, last_x, last_y} <= {11'd0, src_size_x[5:0] - 6'd1, src_size_y[4:0] - 5'd1};

        {is_pixel, ends_tile} <= {is_pixel[6:0], is_counting, ends_tile[4:0], src_release};
        {lane2, lane1, pixels} <= {lane1, x[2:0], pixels[39:0], src_read_data[8*lane2+:8]};
        for (age = 0; age < 4; age = age + 1) repeats[age] <= is_pixel[4+age] && pixels[15:9] == pixels[8*age+17+:7];
        written <= {written[191:0], latest[63:32] + {31'd0, pixels[16]}, latest[31:0] + {31'd0, !pixels[16]}};
        if (rst) {is_counting, is_pixel, ends_tile} <= 0;
    end
endmodule
