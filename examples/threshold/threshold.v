// 255 where a pixel is above `level`, and 0 elsewhere, on plain AXI4-Stream ports.
module threshold_kernel (
    input wire aclk,
    input wire aresetn,
    input wire [7:0] level,

    input wire [63:0] s_axis_tdata,
    input wire s_axis_tlast,
    input wire s_axis_tvalid,
    output wire s_axis_tready,

    output reg [63:0] m_axis_tdata,
    output reg m_axis_tlast,
    output reg m_axis_tvalid,
    input wire m_axis_tready
);
    integer lane;

    assign s_axis_tready = !m_axis_tvalid || m_axis_tready;

    always @(posedge aclk) begin
        if (s_axis_tready) begin
            for (lane = 0; lane < 8; lane = lane + 1) m_axis_tdata[8*lane+:8] <= {8{s_axis_tdata[8*lane+:8] > level}};
            {m_axis_tvalid, m_axis_tlast} <= {s_axis_tvalid, s_axis_tlast};
        end
        if (!aresetn) m_axis_tvalid <= 0;
    end
endmodule
