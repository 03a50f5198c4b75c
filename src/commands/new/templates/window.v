// The brightest pixel of each 3 x 3 neighbourhood. Add registers as you like: Tilewright measures the latency.
module NAME_kernel (
    input wire clk,
    // Row by row, the top left pixel in the lowest byte.
    input wire [9*8-1:0] src_window,
    output reg [7:0] dst_result
);
    function automatic [7:0] brightest(input [3*8-1:0] pixels);
        begin
            brightest = pixels[7:0] > pixels[15:8] ? pixels[7:0] : pixels[15:8];
            if (pixels[23:16] > brightest) brightest = pixels[23:16];
        end
    endfunction

    reg [3*8-1:0] rows;

    always @(posedge clk) begin
        rows <= {brightest(src_window[71:48]), brightest(src_window[47:24]), brightest(src_window[23:0])};
        dst_result <= brightest(rows);
    end
endmodule
