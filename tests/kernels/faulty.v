// Kernels that copy tiles of 6 u64, and go wrong in the way that the parameter `bug` picks.

// 1: reads past its buffer. 2: writes past it. 3: writes before it holds a tile.
module faulty_memory (
    input wire clk, rst,
    input wire [7:0] bug,
    input wire src_available, dst_available,
    input wire [31:0] src_origin_x,
    output wire src_acquire, src_release, src_read, dst_acquire, dst_release,
    output wire [2:0] src_read_address, dst_write_address,
    input wire [63:0] src_read_data,
    output wire [7:0] dst_write,
    output wire [63:0] dst_write_data
);
    reg [7:0] step;
    reg [2:0] word;
    reg misbehaves;

    assign {src_acquire, dst_acquire} = {2{src_available && dst_available && step == 0}};
    assign {src_release, dst_release} = {2{step[7]}};
    assign src_read = |step[5:0];
    assign src_read_address = word + {2'd0, misbehaves && bug == 1};
    assign dst_write = {8{|step[7:2] || (bug == 3 && src_acquire)}};
    assign dst_write_address = word - 3'd2 + {2'd0, misbehaves && bug == 2};
    assign dst_write_data = src_read_data;

    always @(posedge clk) begin
        {step, word} <= {step[6:0], src_acquire, src_acquire ? 3'd0 : word + 3'd1};
        if (src_acquire) misbehaves <= src_origin_x == 12;
        if (rst) step <= 0;
    end
endmodule

// 1: reads past its array. 2: writes past it. 3: never returns. 4: leaves an element unwritten.
module faulty_hls (
    input wire ap_clk, ap_rst, ap_start,
    output wire ap_ready, ap_done,
    input wire [7:0] bug,
    input wire [31:0] origin_x,
    output wire [2:0] src_address0, dst_address0,
    output wire src_ce0, dst_ce0, dst_we0,
    input wire [63:0] src_q0,
    output wire [63:0] dst_d0
);
    reg [2:0] word;
    wire [7:0] active_bug = origin_x == 12 ? bug : 0;

    assign {src_ce0, src_address0} = {ap_start && word < 6, word + {2'd0, active_bug == 1}};
    assign {dst_ce0, dst_address0, dst_d0} = {word > 0, word - {2'd0, active_bug != 2}, src_q0};
    assign dst_we0 = dst_ce0 && !(bug == 4 && word == 3);
    assign {ap_ready, ap_done} = {2{word == 6 && active_bug != 3}};

    always @(posedge ap_clk) word <= ap_rst || word == 6 ? 0 : word + {2'd0, ap_start};
endmodule

// 1: never ends a packet. 2: adds the element before, unless that is in another tile.
module faulty_stream (
    input wire clk, rst,
    input wire [7:0] bug,
    input wire [63:0] src_tdata,
    input wire src_tvalid, src_tlast, dst_tready,
    output wire [63:0] dst_tdata,
    output wire dst_tvalid, dst_tlast, src_tready
);
    reg [63:0] previous;

    assign {dst_tvalid, src_tready} = {src_tvalid, dst_tready};
    assign dst_tlast = src_tlast && bug != 1;
    assign dst_tdata = src_tdata + (bug == 2 ? previous : 0);

    always @(posedge clk) if (rst || (src_tvalid && src_tready)) previous <= rst || src_tlast ? 0 : src_tdata;
endmodule
