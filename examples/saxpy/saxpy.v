// Written by hand, with the ports and the AMD cores that Vitis HLS gives this function:
//
//   void saxpy_kernel(const float x[1024], const float y[1024], float sum[1024], float a, uint32_t size_i);
module saxpy_kernel (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,
    input wire [31:0] a, size_i,

    output reg [9:0] x_address0,
    output wire x_ce0,
    input wire [31:0] x_q0,

    output reg [9:0] y_address0,
    output wire y_ce0,
    input wire [31:0] y_q0,

    output reg [9:0] sum_address0,
    output wire sum_ce0, sum_we0,
    output wire [31:0] sum_d0
);
    // Bit n of these is about the x that was asked for n + 1 cycles ago. Multiplying takes 5 cycles, and adding 7.
    reg [13:0] is_element, is_last;
    reg [31:0] x, y;
    wire [31:0] product;

    assign {x_ce0, y_ce0, sum_ce0, sum_we0} = {ap_start, is_element[4], is_element[13], is_element[13]};
    assign ap_ready = ap_start && x_address0 == size_i[9:0] - 10'd1;
    assign ap_done = is_last[13];

    saxpy_fmul_ip multiply (
        .aclk(ap_clk), .aclken(1'b1),
        .s_axis_a_tvalid(1'b1), .s_axis_a_tdata(a), .s_axis_b_tvalid(1'b1), .s_axis_b_tdata(x),
        .m_axis_result_tvalid(), .m_axis_result_tdata(product)
    );
    saxpy_fadd_ip add (
        .aclk(ap_clk), .aclken(1'b1),
        .s_axis_a_tvalid(1'b1), .s_axis_a_tdata(product), .s_axis_b_tvalid(1'b1), .s_axis_b_tdata(y),
        .m_axis_result_tvalid(), .m_axis_result_tdata(sum_d0)
    );

    always @(posedge ap_clk) begin
        {is_element, is_last, x, y} <= {is_element[12:0], ap_start, is_last[12:0], ap_ready, x_q0, y_q0};
        if (x_ce0) x_address0 <= ap_ready ? 0 : x_address0 + 1;
        if (y_ce0) y_address0 <= is_last[4] ? 0 : y_address0 + 1;
        if (sum_ce0) sum_address0 <= ap_done ? 0 : sum_address0 + 1;
        if (ap_rst) {is_element, is_last, x_address0, y_address0, sum_address0} <= 0;
    end
endmodule
