// (2 * cell + its six neighbours + 4) / 8. The window is 3 planes of 3 rows of 6 cells.
module heat3d_kernel (
    input wire clk,
    input wire [3*3*6*16-1:0] before_window,
    output wire [4*16-1:0] after_result
);
    function automatic [18:0] at(input [3*3*6*16-1:0] window, input integer x, y, z);
        at = {3'd0, window[16*(x+6*y+18*z)+:16]};
    endfunction

    genvar x;
    for (x = 1; x <= 4; x = x + 1) begin : cells
        reg [18:0] along_x, along_y, along_z, own, in_plane, the_rest, total;
        always @(posedge clk) begin
            along_x <= at(before_window, x - 1, 1, 1) + at(before_window, x + 1, 1, 1);
            along_y <= at(before_window, x, 0, 1) + at(before_window, x, 2, 1);
            along_z <= at(before_window, x, 1, 0) + at(before_window, x, 1, 2);
            own <= (at(before_window, x, 1, 1) << 1) + 4;
            {in_plane, the_rest} <= {along_x + along_y, along_z + own};
            total <= in_plane + the_rest;
        end
        assign after_result[16*(x-1)+:16] = total[18:3];
    end
endmodule
